package graph

import (
	"math/bits"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/kernels/tensor"
)

// Tensor is a view whose element type is known at run time. Like a view, it carries
// the error of one that was built wrongly, and the zero Tensor is absent.
type Tensor struct {
	view    ir.Tensor
	room    []byte // all the memory that Run took for a result, which may be more than its elements
	donated bool
}

// Of returns v as a Tensor of the same memory.
func Of[T tensor.Feedable](v tensor.View[T]) Tensor { return Tensor{view: ir.Of(v)} }

// As returns t as a view of the same memory. The wrong T gives a view with an Err.
func As[T tensor.Feedable](t Tensor) tensor.View[T] {
	if want := tensor.TypeOf[T](); t.view.Width != 0 && t.view.Type != want {
		t = wrong(check.Errorf(check.ErrArgument, "graph.As", "the tensor has the type %v, want %v", t.view.Type, want))
	}
	return ir.As[T](&t.view)
}

func wrong(err error) Tensor { return Tensor{view: ir.Tensor{Array: strided.Array{Err: err}}} }

// Zeros returns a new row-major tensor, to be filled through [Tensor.Bytes] or [As].
// One beyond [DefaultMaxMemory] has an Err.
func Zeros(t tensor.Type, shape ...int) Tensor {
	const fn = "graph.Zeros"
	s, err := strided.ShapeOf(fn, "the shape", shape)
	if err = check.First(ir.CheckType(fn, t), err); err != nil {
		return wrong(err)
	}
	if s.Product(0, s.Rank) > DefaultMaxMemory/ir.Width(t) {
		return wrong(check.Errorf(check.ErrShape, fn, "the shape is %s, want at most %d bytes of %v", strided.Format(shape), DefaultMaxMemory, t))
	}
	return Tensor{view: ir.New(t, s)}
}

// FromBytes returns a row-major tensor of the given memory, which must be aligned for the type and just as long as the
// elements, or else one with an Err. It is for callers that know the type only at run time.
func FromBytes(t tensor.Type, memory []byte, shape ...int) Tensor {
	const fn = "graph.FromBytes"
	s, err := strided.ShapeOf(fn, "the shape", shape)
	if err = check.First(ir.CheckType(fn, t), err); err != nil {
		return wrong(err)
	}
	x, width := ir.Layout(t, s), ir.Width(t)
	switch {
	case len(memory)%width != 0 || len(memory)/width != x.Len:
		return wrong(check.Errorf(check.ErrShape, fn, "the memory has %d bytes, want %d for each element of the shape %s", len(memory), width, strided.Format(shape)))
	case x.Len > 0 && elem.Address(memory)%uintptr(min(width, bits.UintSize/8)) != 0:
		return wrong(check.Errorf(check.ErrArgument, fn, "the memory is not aligned for %v", t))
	}
	x.Bind(memory)
	return Tensor{view: x}
}

// Donated returns t as an input that [Program.Run] may compute a result in, which then has its memory. That is how a variable or
// a cache is updated in place. Its elements are arbitrary afterwards, whether or not the run succeeds.
// One that overlaps another input is only read.
func (t Tensor) Donated() Tensor {
	t.donated = true
	return t
}

// Err returns what went wrong in building t, or nil.
func (t Tensor) Err() error { return t.view.Err }

// IsAbsent reports whether t is the zero Tensor.
func (t Tensor) IsAbsent() bool { return t.view.Absent() }

// Type returns the type of the elements.
func (t Tensor) Type() tensor.Type { return t.view.Type }

// Shape returns a copy of the sizes of all axes.
func (t Tensor) Shape() []int { return t.view.Dims() }

// Len returns the number of elements.
func (t Tensor) Len() int { return t.view.Len }

// Bytes returns the elements in row-major order: the memory of t if it is contiguous, and otherwise a copy.
// It is nil if t is absent or wrong, or broadcast to more than 1 GiB.
func (t Tensor) Bytes() []byte {
	if t.view.Readable("graph.Tensor.Bytes", "the tensor") != nil {
		return nil
	}
	return t.view.Packed().Data
}
