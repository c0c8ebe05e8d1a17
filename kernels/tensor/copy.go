package tensor

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// Copy sets dst to x, which broadcasts. It is how a strided view becomes contiguous.
func Copy[T Element](dst, x View[T]) error { return copyArray("tensor.Copy", &dst.array, &x.array) }

// Fill sets every element of dst to value. With 0 or 1 it is zeros-like or ones-like.
func Fill[T Element](dst View[T], value T) error {
	x := strided.Scalar(value)
	return copyArray("tensor.Fill", &dst.array, &x)
}

func copyArray(fn string, dst, x *strided.Array) error {
	if err := dst.Writable(fn, "dst"); err != nil {
		return err
	}
	if err := dst.Elementwise(fn, "x", x); err != nil {
		return err
	}
	strided.Copy(dispatch.Active(), dst, x)
	return nil
}

func fill[T Element](level dispatch.Level, dst *strided.Array, value T) {
	x := strided.Scalar(value)
	strided.Copy(level, dst, &x)
}

// temporary returns a contiguous array of scratch, for a crew to compute.
func temporary[T Element](s *shape, crew *parallel.Crew) (strided.Array, *scratch.Loan) {
	data, loan := scratch.Get[T](s.Product(0, s.Rank))
	a := strided.Contiguous(data, *s)
	a.Crew = crew
	return a, loan
}

// makeRows moves the axis last in each of the arrays.
func makeRows(axis int, arrays ...*strided.Array) {
	for _, a := range arrays {
		a.MoveAxis(axis, a.Rank-1)
	}
}
