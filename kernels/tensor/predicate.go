package tensor

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/dispatch/maths"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/strided"
)

// IsNaN sets dst to whether x is NaN.
func IsNaN[T Float](dst View[bool], x View[T]) error {
	return elementwise("tensor.IsNaN", nanTest[T]{}, parallel.Cheap, namesX, &dst.array, &x.array)
}

type nanTest[T Float] struct{ slicesOnly }

func (nanTest[T]) Apply(r strided.Run) {
	x := strided.Slice[T](&r, 1)
	dispatch.Compare(r.Level, strided.Slice[bool](&r, 0), x, x, generic.NotEqual)
}

// IsInf sets dst to whether x is +Inf or −Inf.
func IsInf[T Float](dst View[bool], x View[T]) error {
	return elementwise("tensor.IsInf", infinityTest[T]{}, parallel.Cheap, namesX, &dst.array, &x.array)
}

type infinityTest[T Float] struct{ slicesOnly }

func (infinityTest[T]) Apply(r strided.Run) {
	maths.IsInf(r.Level, strided.Slice[bool](&r, 0), strided.Slice[T](&r, 1))
}

// Xor sets dst to a != b.
func Xor(dst, a, b View[bool]) error {
	return elementwise("tensor.Xor", exclusiveOr{}, parallel.Cheap, namesAB, &dst.array, &a.array, &b.array)
}

type exclusiveOr struct{ slicesOnly }

func (exclusiveOr) Apply(r strided.Run) {
	maths.Xor(r.Level, strided.Slice[bool](&r, 0), strided.Slice[bool](&r, 1), strided.Slice[bool](&r, 2))
}
