package tensor

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/strided"
)

// Negate sets dst to −x. Integers wrap.
func Negate[T Number](dst, x View[T]) error {
	return elementwise("tensor.Negate", unary[T]{op: negate}, parallel.Cheap, namesX, &dst.array, &x.array)
}

// Abs sets dst to |x|.
func Abs[T Number](dst, x View[T]) error {
	return elementwise("tensor.Abs", unary[T]{op: abs}, parallel.Cheap, namesX, &dst.array, &x.array)
}

// Sign sets dst to −1, 0 or 1, as [kernels.Sign] does: NaN gives 0.
func Sign[T Number](dst, x View[T]) error {
	return elementwise("tensor.Sign", unary[T]{op: sign}, parallel.Cheap, namesX, &dst.array, &x.array)
}

// Square sets dst to x · x.
func Square[T Number](dst, x View[T]) error {
	return elementwise("tensor.Square", unary[T]{op: square}, parallel.Cheap, namesX, &dst.array, &x.array)
}

type unary[T Number] struct {
	slicesOnly
	op operation
}

func (u unary[T]) Apply(r strided.Run) {
	switch dst, x := strided.Slice[T](&r, 0), strided.Slice[T](&r, 1); u.op {
	case negate:
		var zero T
		dispatch.ScalarSubtract(r.Level, dst, -zero, x)
	case abs:
		dispatch.Abs(r.Level, dst, x)
	case sign:
		dispatch.Sign(r.Level, dst, x)
	case square:
		dispatch.Square(r.Level, dst, x)
	}
}
