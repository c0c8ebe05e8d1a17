package tensor

import (
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/check"
)

// MaxRank is the most axes that a view has.
const MaxRank = strided.MaxRank

// View is a slice seen as a tensor, through a shape and strides. It is a value:
// its methods return new views of the same memory, and copy no elements.
//
// A view that was built wrongly carries its error, through further methods, to
// the operator that gets it. The zero View means "absent"; an empty or a wrong
// view never does.
type View[T Element] struct {
	_     [0]T
	array strided.Array
}

func wrong[T Element](err error) View[T] { return View[T]{array: strided.Array{Err: err}} }

// Of returns data as a row-major tensor. The shape must account for all of data.
// With no shape the view has rank 0, and one element.
func Of[T Element](data []T, shape ...int) View[T] {
	const fn = "tensor.Of"
	s, err := strided.ShapeOf(fn, "the shape", shape)
	if err != nil {
		return wrong[T](err)
	}
	if n := s.Product(0, s.Rank); n != len(data) {
		return wrong[T](check.Errorf(check.ErrShape, fn, "len(data) is %d, want %d (the shape %s)", len(data), n, strided.Format(shape)))
	}
	return View[T]{array: strided.Contiguous(data, s)}
}

// Strided returns the view whose element (i, j, …) is data[offset + i·strides[0] + j·strides[1] + …].
// Strides count elements, and may be zero or negative. Every element must lie within data.
func Strided[T Element](data []T, offset int, shape, strides []int) View[T] {
	const fn = "tensor.Strided"
	s, err := strided.ShapeOf(fn, "the shape", shape)
	if err = check.First(err, check.Length(fn, "strides", len(strides), "the length of shape", len(shape))); err != nil {
		return wrong[T](err)
	}
	if s.Product(0, s.Rank) > 0 && !staysWithin(len(data), offset, shape, strides) {
		return wrong[T](check.Errorf(check.ErrShape, fn, "the shape %s with strides %s and offset %d leaves data, want it within %d elements",
			strided.Format(shape), strided.Format(strides), offset, len(data)))
	}
	a := strided.Array{Data: elem.Slice[byte](data), Shape: s, Offset: offset, Width: uint8(elem.Size[T]())}
	copy(a.Strides[:], strides)
	a.Settle()
	return View[T]{array: a}
}

// staysWithin divides the room that is left, since multiplying the strides could overflow.
func staysWithin(n, offset int, shape, strides []int) bool {
	if offset < 0 || offset >= n {
		return false
	}
	below, above := offset, n-1-offset
	for axis, stride := range strides {
		steps := shape[axis] - 1
		if steps == 0 {
			continue
		}
		if stride < -(below/steps) || stride > above/steps {
			return false
		}
		below, above = below+min(0, steps*stride), above-max(0, steps*stride)
	}
	return true
}

// Scalar returns a view of rank 0 that holds the value itself, so it allocates
// nothing. It serves as an input only: for a destination of rank 0, use [Of].
func Scalar[T Element](value T) View[T] { return View[T]{array: strided.Scalar(value)} }

// Err returns what went wrong in building the view, or nil.
func (v View[T]) Err() error { return v.array.Err }

// IsAbsent reports whether v is the zero View.
func (v View[T]) IsAbsent() bool { return v.array.Absent() }

// IsContiguous reports whether [View.Data] is exactly the elements, in row-major order.
func (v View[T]) IsContiguous() bool { return v.array.Dense }

// Rank returns the number of axes.
func (v View[T]) Rank() int { return v.array.Rank }

// Len returns the number of elements: 0 for a view that is absent or wrong.
func (v View[T]) Len() int { return v.array.Len }

// Size returns the size of an axis, or 0 if there is no such axis.
func (v View[T]) Size(axis int) int { return entry(v.array.List(), axis) }

// Stride returns the distance in elements between neighbours along an axis, or 0 if there is no such axis.
func (v View[T]) Stride(axis int) int { return entry(v.array.Strides[:v.array.Rank], axis) }

func entry(list []int, axis int) int {
	if axis < 0 {
		axis += len(list)
	}
	if axis < 0 || axis >= len(list) {
		return 0
	}
	return list[axis]
}

// Shape returns a copy of the sizes of all axes.
func (v View[T]) Shape() []int { return v.array.List() }

// Strides returns a copy of the strides of all axes.
func (v View[T]) Strides() []int { return v.array.Strides[:v.array.Rank] }

// Data returns the memory under the view, from its lowest element to its
// highest. For a [Scalar] it is a new slice.
func (v View[T]) Data() []T {
	if v.array.Inline {
		return []T{elem.Bits[T](v.array.Value)}
	}
	return elem.Slice[T](v.array.Data)
}

// Offset returns the position in [View.Data] of the element whose indices are
// all 0. It is 0 unless a stride is negative.
func (v View[T]) Offset() int { return v.array.Offset }

// At returns one element. It is for tests and printing: loops belong in operators.
func (v View[T]) At(index ...int) (T, error) {
	const fn = "tensor.View.At"
	var zero T
	a := &v.array
	if err := check.First(a.Present(fn, "the view"), check.Length(fn, "index", len(index), "the rank", a.Rank)); err != nil {
		return zero, err
	}
	at := a.Offset
	for axis, i := range index {
		if i < 0 || i >= a.Sizes[axis] {
			return zero, check.Errorf(check.ErrIndex, fn, "the index is %s, want it within the shape %s", strided.Format(index), strided.Format(a.List()))
		}
		at += i * a.Strides[axis]
	}
	if a.Inline {
		return elem.Bits[T](a.Value), nil
	}
	return elem.Slice[T](a.Data)[at], nil
}
