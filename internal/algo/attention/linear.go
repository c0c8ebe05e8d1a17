package attention

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/dense"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/elem"
)

// Linear is a call of linear attention whose Dst is not empty. A step is three products: it asks
// a head's state what it holds for the key, writes to it, and asks it about the query.
type Linear[T elem.Float] struct {
	Level                        dispatch.Level
	Crew                         *parallel.Crew
	Dst, Q, K, V, LogDecay, Beta Operand[T]
	States                       []T // a matrix of Depth×Width for each head, updated in place

	Batch, Heads, KeyHeads, Steps int
	Depth, Width                  int
	Decays                        int // for each step of a head: 0, 1, or Depth
	Scale                         T
	Normalize, TiledHeads         bool
}

// Attend computes Dst and States, over the workers.
func (p *Linear[T]) Attend() {
	heads := p.Batch * p.Heads
	parallel.For(linearJob[T]{*p}, heads, (3 * parallel.Cheap).Times(p.Depth).Of(heads*p.Steps*p.Width).On(p.Crew))
}

// linearJob has an item for each head of each sequence.
type linearJob[T elem.Float] struct{ Linear[T] }

func (j linearJob[T]) Run(from, to int) {
	var loans lender[T]
	r := recurrence[T]{
		Linear: j.Linear, query: loans.borrow(j.Depth), key: loans.borrow(j.Depth), spare: loans.borrow(j.Depth + 1),
		value: loans.borrow(j.Width), answer: loans.borrow(j.Width),
	}
	for item := from; item < to; item++ {
		r.state = j.States[item*j.Depth*j.Width:][:j.Depth*j.Width]
		for step := 0; step < j.Steps && !j.Crew.Stopped(); step++ {
			r.step(position{item / j.Heads, item % j.Heads, step})
		}
	}
	loans.release()
}

// recurrence is the state of one head, and the room for a step.
type recurrence[T elem.Float] struct {
	Linear[T]
	state, query, key, spare, value, answer []T
}

func (r *recurrence[T]) step(at position) {
	shared := position{at.batch, at.head / (r.Heads / r.KeyHeads), at.row}
	if r.TiledHeads {
		shared.head = at.head % r.KeyHeads
	}
	r.load(r.query, &r.Q, shared, r.Scale)
	r.load(r.key, &r.K, shared, 1)
	decay := r.decay(at)
	copy(r.value, r.V.line(r.value, at, 0, r.Width))
	if len(r.Beta.data) > 0 {
		correction := dense.Onto(r.value, r.Width)
		correction.Beta = r.Beta.data[r.Beta.start(at)]
		correction.Alpha = -correction.Beta * decay
		r.ask(correction, r.key)
	}
	write := dense.Product[T]{
		Level: r.Level, Rows: r.Depth, Depth: 1, Cols: r.Width,
		A: dense.RowMajor(r.key, 1), B: dense.RowMajor(r.value, r.Width), Out: dense.Onto(r.state, r.Width),
	}
	write.Out.Beta = decay
	write.Run()
	r.ask(dense.Into(r.answer, r.Width), r.query)
	r.Dst.setLine(at, r.answer)
}

// load sets dst to a multiple of a query or a key.
func (r *recurrence[T]) load(dst []T, from *Operand[T], at position, factor T) {
	const epsilon = 1e-6
	line := from.line(dst, at, 0, r.Depth)
	if squares := r.spare[:r.Depth]; r.Normalize {
		dispatch.Square(r.Level, squares, line)
		factor /= T(math.Sqrt(float64(flat.Reduce(r.Level, flat.Sum, squares)) + epsilon))
	}
	dispatch.MultiplyScalar(r.Level, dst, line, factor)
}

// decay scales the rows of the state if each has a factor of its own. One for all it leaves to the products, and returns.
func (r *recurrence[T]) decay(at position) T {
	if r.Decays == 0 {
		return 1
	}
	factors := r.spare[:r.Decays]
	dispatch.Exp(r.Level, factors, r.LogDecay.line(factors, at, 0, r.Decays))
	if r.Decays == 1 {
		return factors[0]
	}
	for i, factor := range factors {
		row := r.state[i*r.Width:][:r.Width]
		dispatch.MultiplyScalar(r.Level, row, row, factor)
	}
	return 1
}

// ask gives out the product of a row and the state.
func (r *recurrence[T]) ask(out dense.Output[T], row []T) {
	read := dense.Product[T]{
		Level: r.Level, Rows: 1, Depth: r.Depth, Cols: r.Width,
		A: dense.RowMajor(row, r.Depth), B: dense.RowMajor(r.state, r.Width), Out: out,
	}
	read.Run()
}
