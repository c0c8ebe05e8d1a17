package nn

import (
	"cmp"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/recurrent"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/ground/scratch"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

// CellWeights is the weights of a recurrent cell as PyTorch keeps them: a block of rows for each gate.
type CellWeights[T Float] struct {
	Input  tensor.View[T] // W, of the shape [gates·units, inputs]
	Hidden tensor.View[T] // R, of the shape [gates·units, units]
	// InputBias and HiddenBias belong to W·x and to R·h. Each is absent or has the shape [gates·units].
	InputBias, HiddenBias tensor.View[T]

	_ [0]func()
}

// LSTM is a cell of long short-term memory with packed weights. With the biases left out, a step is
//
//	i  = σ(Wi·x + Ri·h + pi⊙c)
//	f  = σ(Wf·x + Rf·h + pf⊙c)
//	g  = tanh(Wg·x + Rg·h)
//	c′ = f⊙c + i⊙g
//	o  = σ(Wo·x + Ro·h + po⊙c′)
//	h′ = o⊙tanh(c′)
//
// It holds no state, so goroutines can share it.
type LSTM[T Float] struct{ cell recurrent.Cell[T] }

// PackLSTM copies weights whose gates are in PyTorch's order: i, f, g, o. Peepholes is absent, or has
// the shape [3·units] in the order i, f, o. ONNX has the orders i, o, f, g and i, o, f. Each matrix has the limit of [Pack].
func PackLSTM[T Float](w CellWeights[T], peepholes tensor.View[T]) (*LSTM[T], error) {
	l := new(LSTM[T])
	if err := w.pack("nn.PackLSTM", &l.cell, recurrent.LSTM, peepholes); err != nil {
		return nil, err
	}
	return l, nil
}

// Repack is [PackLSTM] into the memory of l, which may be the zero LSTM. Nothing else may use l meanwhile.
func (l *LSTM[T]) Repack(w CellWeights[T], peepholes tensor.View[T]) error {
	return w.pack("nn.LSTM.Repack", l.packed(), recurrent.LSTM, peepholes)
}

// Step takes one step on x of the shape [batch, inputs]. The states have the shape [batch, units].
// newH may be h, and newC may be c. An h or c that is absent counts as zeros.
func (l *LSTM[T]) Step(newH, newC, x, h, c tensor.View[T]) error {
	const fn = "nn.LSTM.Step"
	if err := operand.Writable(fn, "newC", newC); err != nil {
		return err
	}
	call := cellOperands[T]{newH: newH, newC: newC, x: x, h: h, c: c}
	return call.step(fn, l.packed())
}

// Run takes a [LSTM.Step] for each position of x, of the shape [steps, batch, inputs], and multiplies the
// inputs of many steps at once. It sets y, of the shape [steps, batch, units], to each step's h, and newH and
// newC to the last state; any of the three may be absent. To run backwards, reverse the first axis of x and y.
func (l *LSTM[T]) Run(y, newH, newC, x, h, c tensor.View[T]) error {
	call := cellOperands[T]{y, newH, newC, x, h, c}
	return call.run("nn.LSTM.Run", l.packed())
}

func (l *LSTM[T]) packed() *recurrent.Cell[T] {
	if l == nil {
		return nil
	}
	return &l.cell
}

// GRU is a gated recurrent unit with packed weights. With the biases left out, a step is
//
//	r  = σ(Wr·x + Rr·h)
//	z  = σ(Wz·x + Rz·h)
//	n  = tanh(Wn·x + r⊙(Rn·h))
//	h′ = (1 − z)⊙n + z⊙h
//
// It holds no state, so goroutines can share it.
type GRU[T Float] struct{ cell recurrent.Cell[T] }

// GRUOptions chooses between the two forms of a [GRU].
type GRUOptions struct {
	// ResetFirst has Rn·(r⊙h) + bias in place of r⊙(Rn·h + bias). That is ONNX's
	// default, a linear_before_reset of 0.
	ResetFirst bool

	_ [0]func()
}

// DefaultGRUOptions returns PyTorch's form, which in ONNX is a linear_before_reset of 1.
func DefaultGRUOptions() GRUOptions { return GRUOptions{} }

// PackGRU copies weights whose gates are in PyTorch's order: r, z, n. ONNX has the order z, r, n.
func PackGRU[T Float](w CellWeights[T], options GRUOptions) (*GRU[T], error) {
	g := new(GRU[T])
	if err := w.pack("nn.PackGRU", &g.cell, options.kind(), tensor.View[T]{}); err != nil {
		return nil, err
	}
	return g, nil
}

// Repack is to [PackGRU] what [LSTM.Repack] is to [PackLSTM].
func (g *GRU[T]) Repack(w CellWeights[T], options GRUOptions) error {
	return w.pack("nn.GRU.Repack", g.packed(), options.kind(), tensor.View[T]{})
}

func (o GRUOptions) kind() recurrent.Kind {
	if o.ResetFirst {
		return recurrent.ResetFirstGRU
	}
	return recurrent.GRU
}

// Step is [LSTM.Step] for a cell whose only state is h.
func (g *GRU[T]) Step(newH, x, h tensor.View[T]) error {
	call := cellOperands[T]{newH: newH, x: x, h: h}
	return call.step("nn.GRU.Step", g.packed())
}

// Run is [LSTM.Run] for a cell whose only state is h.
func (g *GRU[T]) Run(y, newH, x, h tensor.View[T]) error {
	call := cellOperands[T]{y: y, newH: newH, x: x, h: h}
	return call.run("nn.GRU.Run", g.packed())
}

func (g *GRU[T]) packed() *recurrent.Cell[T] {
	if g == nil {
		return nil
	}
	return &g.cell
}

func (w *CellWeights[T]) pack(fn string, cell *recurrent.Cell[T], kind recurrent.Kind, peepholes tensor.View[T]) error {
	if cell == nil {
		return check.Errorf(check.ErrArgument, fn, "the cell is nil")
	}
	if err := operand.Input(fn, "Hidden", w.Hidden, operand.Any, operand.Any); err != nil {
		return err
	}
	rows, units, gates := w.Hidden.Size(0), w.Hidden.Size(1), kind.Gates()
	if rows%gates != 0 || rows/gates != units {
		return check.Errorf(check.ErrShape, fn, "Hidden has the shape %s, want [%d·units, units]", strided.Format(w.Hidden.Shape()), gates)
	}
	if err := check.First(
		operand.Input(fn, "Input", w.Input, rows, operand.Any), operand.OptionalInput(fn, "peepholes", peepholes, 3*units),
		operand.OptionalInput(fn, "InputBias", w.InputBias, rows), operand.OptionalInput(fn, "HiddenBias", w.HiddenBias, rows),
		checkPackable(fn, "Input", operand.Array(&w.Input), rows), checkPackable(fn, "Hidden", operand.Array(&w.Hidden), rows),
	); err != nil {
		return err
	}
	level := dispatch.Active()
	var read [5]operand.Elements[T]
	for i, v := range [...]tensor.View[T]{w.Input, w.Hidden, w.InputBias, w.HiddenBias, peepholes} {
		read[i] = operand.Read(level, v)
	}
	cell.Pack(level, kind, w.Input.Size(1), units, recurrent.Weights[T]{
		Input: read[0].Data, Hidden: read[1].Data, InputBias: read[2].Data, HiddenBias: read[3].Data, Peepholes: read[4].Data,
	})
	for i := range read {
		read[i].Release()
	}
	return nil
}

// cellOperands is the arguments of either cell, of which all but x may be absent.
type cellOperands[T Float] struct{ y, newH, newC, x, h, c tensor.View[T] }

func checkCellPacked[T Float](fn string, cell *recurrent.Cell[T]) error {
	if cell == nil || cell.Kind == 0 {
		return check.Errorf(check.ErrArgument, fn, "the cell has no weights, want one from PackLSTM or PackGRU")
	}
	return nil
}

func (o *cellOperands[T]) step(fn string, cell *recurrent.Cell[T]) error {
	if err := checkCellPacked(fn, cell); err != nil {
		return err
	}
	if err := check.First(operand.Input(fn, "x", o.x, operand.Any, cell.Inputs), operand.Writable(fn, "newH", o.newH)); err != nil {
		return err
	}
	operand.Array(&o.x).Insert(0)
	return o.run(fn, cell)
}

func (o *cellOperands[T]) run(fn string, cell *recurrent.Cell[T]) error {
	if err := o.check(fn, cell); err != nil {
		return err
	}
	n := o.x.Size(1) * cell.Units
	if n == 0 || o.y.Len()+o.newH.Len()+o.newC.Len() == 0 {
		return nil
	}
	level := dispatch.Active()
	room, loan := scratch.Get[T](2 * n)
	state := recurrent.State[T]{H: room[:n], C: room[n:]}
	state.Crew = cmp.Or(operand.Array(&o.y).Crew, operand.Array(&o.newH).Crew, operand.Array(&o.newC).Crew)
	clear(room)
	loadState(level, state.H, operand.Array(&o.h))
	loadState(level, state.C, operand.Array(&o.c))
	cell.Run(level, operand.Array(&o.y), operand.Array(&o.x), state)
	storeState(level, operand.Array(&o.newH), state.H)
	storeState(level, operand.Array(&o.newC), state.C)
	loan.Release()
	return nil
}

func loadState[T Float](level dispatch.Level, state []T, from *strided.Array) {
	if !from.Absent() {
		strided.Flatten(level, state, from)
	}
}

func storeState[T Float](level dispatch.Level, to *strided.Array, state []T) {
	if !to.Absent() {
		strided.Unflatten(level, to, state)
	}
}

// maxEmptySteps bounds a run in which no operand takes memory for a step, so that a mere shape cannot hang it.
const maxEmptySteps = 1 << 20

func (o *cellOperands[T]) check(fn string, cell *recurrent.Cell[T]) error {
	if err := checkCellPacked(fn, cell); err != nil {
		return err
	}
	if err := operand.Input(fn, "x", o.x, operand.Any, operand.Any, cell.Inputs); err != nil {
		return err
	}
	steps, batch, units := o.x.Size(0), o.x.Size(1), cell.Units
	y, newH, newC := operand.Array(&o.y), operand.Array(&o.newH), operand.Array(&o.newC)
	x, h, c := operand.Array(&o.x), operand.Array(&o.h), operand.Array(&o.c)
	return check.First(
		operand.Want(fn, "x", o.x, cell.Inputs > 0 || !y.Absent() || steps <= maxEmptySteps, "at most 2²⁰ steps, since it has no inputs and y is absent"),
		operand.OptionalOutput(fn, "y", o.y, steps, batch, units),
		operand.OptionalOutput(fn, "newH", o.newH, batch, units), operand.OptionalInput(fn, "h", o.h, batch, units),
		operand.OptionalOutput(fn, "newC", o.newC, batch, units), operand.OptionalInput(fn, "c", o.c, batch, units),
		y.Apart(fn, "y", "newH", newH), y.Apart(fn, "y", "newC", newC), newH.Apart(fn, "newH", "newC", newC),
		y.Apart(fn, "y", "x", x), y.Apart(fn, "y", "h", h), y.Apart(fn, "y", "c", c),
		newH.Apart(fn, "newH", "x", x), newH.SameOrApart(fn, "newH", "h", h), newH.Apart(fn, "newH", "c", c),
		newC.Apart(fn, "newC", "x", x), newC.Apart(fn, "newC", "h", h), newC.SameOrApart(fn, "newC", "c", c))
}
