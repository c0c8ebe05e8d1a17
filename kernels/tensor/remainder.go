package tensor

import (
	"github.com/lanes/lanes/dispatch/maths"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/strided"
)

// Mod sets dst to the remainder of a / b that has the sign of b, as [kernels.Mod] does.
func Mod[T Number](dst, a, b View[T]) error {
	return elementwise("tensor.Mod", remainder[T]{floored: true}, parallel.Exponential, namesAB, &dst.array, &a.array, &b.array)
}

// FMod sets dst to the remainder of a / b that has the sign of a, as [kernels.FMod] does.
func FMod[T Number](dst, a, b View[T]) error {
	return elementwise("tensor.FMod", remainder[T]{}, parallel.Exponential, namesAB, &dst.array, &a.array, &b.array)
}

type remainder[T Number] struct{ floored bool }

func (remainder[T]) Scalars(constant strided.Set) strided.Set { return constant & second }

func (k remainder[T]) Apply(r strided.Run) {
	if dst, a := strided.Slice[T](&r, 0), strided.Slice[T](&r, 1); r.Scalars == second {
		maths.RemainderScalar(r.Level, dst, a, strided.Value[T](&r, 2), k.floored)
	} else {
		maths.Remainder(r.Level, dst, a, strided.Slice[T](&r, 2), k.floored)
	}
}
