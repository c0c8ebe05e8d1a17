// Package recurrent runs LSTM and GRU cells over packed weights.
package recurrent

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/dispatch/sequence"
	"github.com/lanes/lanes/internal/algo/dense"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// Kind is a kind of cell.
type Kind int

// The kinds. The zero Kind is that of a cell that was never packed.
const (
	LSTM          Kind = iota + 1
	GRU                // resets the product of the state and its weights
	ResetFirstGRU      // resets the state, and then multiplies
)

// Gates returns how many sums each unit has.
func (k Kind) Gates() int {
	if k == LSTM {
		return 4
	}
	return 3
}

// Weights has a row for each unit of each gate. The last three may be empty.
type Weights[T elem.Float] struct {
	Input, Hidden, InputBias, HiddenBias, Peepholes []T
}

// Cell has its own copy of the weights.
type Cell[T elem.Float] struct {
	Kind          Kind
	Inputs, Units int

	input, hidden layer[T]
	candidate     layer[T] // the rows of a GRU's hidden weights that the reset gate meets
	peepholes     []T
}

// Pack makes c the cell of these weights, in the memory that it has if that is enough.
func (c *Cell[T]) Pack(level dispatch.Level, kind Kind, inputs, units int, w Weights[T]) {
	rows := kind.Gates() * units
	direct := rows // those whose sums are simply added to the input's
	if kind != LSTM {
		direct -= units
	}
	c.Kind, c.Inputs, c.Units, c.peepholes = kind, inputs, units, append(c.peepholes[:0], w.Peepholes...)
	c.input.pack(level, w.Input, w.InputBias, rows, inputs)
	c.hidden.pack(level, w.Hidden, w.HiddenBias, direct, units)
	c.candidate.pack(level, w.Hidden[direct*units:], dense.Skip(w.HiddenBias, direct), rows-direct, units)
}

// layer is x·weightsᵀ + bias.
type layer[T elem.Float] struct {
	panels dense.Panels[T]
	bias   []T
}

func (l *layer[T]) pack(level dispatch.Level, weights, bias []T, rows, depth int) {
	room := l.panels.Data
	if n := dense.PanelsLen[T](depth, rows); cap(room) < n {
		room = dense.Aligned[T](n)
	}
	l.panels = dense.Pack(level, room, dense.RowMajor(weights, depth).Transposed(), depth, rows)
	l.bias = append(l.bias[:0], bias[:min(rows, len(bias))]...)
}

// apply sets out to the layer of so many rows of x, over the workers.
func (l *layer[T]) apply(level dispatch.Level, crew *parallel.Crew, out dense.Output[T], x []T, rows int) {
	out.Crew, out.Bias = crew, l.bias
	product := dense.Batch[T]{Product: dense.Product[T]{
		Level: level, Rows: rows, Depth: l.panels.Depth, Cols: l.panels.Cols, A: dense.RowMajor(x, l.panels.Depth), Packed: l.panels, Out: out,
	}}
	product.Multiply()
}

// State is a row of units for each sequence of a batch. A GRU has no C.
type State[T elem.Float] struct {
	H, C []T
	Crew *parallel.Crew // who updates it
}

// Run takes the state, which is not empty, through x of the shape [steps, batch, inputs].
// It leaves each step's H in y, unless that is absent.
func (c *Cell[T]) Run(level dispatch.Level, y, x *strided.Array, state State[T]) {
	const rowsAtOnce = 256 // of inputs: enough for their product to reach its peak, and few enough for the cache
	steps, batch := x.Sizes[0], x.Sizes[1]
	span, perStep := min(max(rowsAtOnce/batch, 1), steps), c.Kind.Gates()*len(state.H)
	gates, loan := scratch.Get[T](span * perStep)
	defer loan.Release()
	for first := 0; first < steps && !state.Crew.Stopped(); first += span {
		n := min(span, steps-first)
		xPart, yPart := someSteps(x, first, n), someSteps(y, first, n)
		in := strided.Read[T](level, &xPart)
		c.input.apply(level, state.Crew, dense.Into(gates, perStep/batch), in.Data, n*batch)
		in.Release()

		out := strided.Reserve[T](&yPart)
		for step := 0; step < n && !state.Crew.Stopped(); step++ {
			c.step(level, state, gates[step*perStep:][:perStep], batch)
			if !y.Absent() {
				copy(out.Data[step*len(state.H):], state.H)
			}
		}
		out.Commit(level, &yPart)
	}
}

func someSteps(a *strided.Array, first, n int) strided.Array {
	part := *a
	if !a.Absent() && n < a.Sizes[0] {
		part.Narrow(0, first, n, 1)
	}
	return part
}

// step updates the state. Gates starts as the input's part of the sums.
func (c *Cell[T]) step(level dispatch.Level, state State[T], gates []T, batch int) {
	units, stride := c.Units, len(gates)/batch
	c.hidden.apply(level, state.Crew, dense.Onto(gates, stride), state.H, batch)
	if c.Kind == LSTM {
		sequence.LSTMGates(level, state.H, state.C, gates, c.peepholes, units)
		return
	}
	room, loan := scratch.Get[T](2 * len(state.H))
	recurrent, factor := room[:len(state.H)], state.H
	if c.Kind == ResetFirstGRU {
		factor = room[len(state.H):]
		for row := range batch {
			dispatch.Sigmoid(level, factor[row*units:][:units], gates[row*stride:][:units])
		}
		dispatch.Multiply(level, factor, factor, state.H)
	}
	c.candidate.apply(level, state.Crew, dense.Into(recurrent, units), factor, batch)
	sequence.GRUGates(level, state.H, gates, recurrent, units, c.Kind == GRU)
	loan.Release()
}
