package tensor

import (
	"math"

	"github.com/lanes/lanes/dispatch/maths"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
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

// Quotient sets dst to a / b without its fraction, as Go divides integers. A zero divisor gives them 0.
func Quotient[T Number](dst, a, b View[T]) error {
	return elementwise("tensor.Quotient", quotient[T]{}, parallel.Exponential, namesAB, &dst.array, &a.array, &b.array)
}

type quotient[T Number] struct{ slicesOnly }

func (quotient[T]) Apply(r strided.Run) {
	dst, a := strided.Slice[T](&r, 0), strided.Slice[T](&r, 1)
	for i, b := range strided.Slice[T](&r, 2) {
		switch {
		case elem.IsFloat[T]():
			dst[i] = T(math.Trunc(float64(a[i] / b)))
		case b == 0:
			dst[i] = 0
		default:
			dst[i] = a[i] / b
		}
	}
}
