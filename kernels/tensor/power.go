package tensor

import (
	"github.com/lanes/lanes/dispatch/maths"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/strided"
)

// Pow sets dst to a to the power b, as [kernels.Pow] does. The bits do not depend on how b is broadcast.
func Pow[T Number](dst, a, b View[T]) error {
	return elementwise("tensor.Pow", power[T]{}, 2*parallel.Exponential, namesAB, &dst.array, &a.array, &b.array)
}

type power[T Number] struct{}

func (power[T]) Scalars(constant strided.Set) strided.Set { return constant & second }

func (power[T]) Apply(r strided.Run) {
	if dst, a := strided.Slice[T](&r, 0), strided.Slice[T](&r, 1); r.Scalars == second {
		maths.PowScalar(r.Level, dst, a, strided.Value[T](&r, 2))
	} else {
		maths.Pow(r.Level, dst, a, strided.Slice[T](&r, 2))
	}
}
