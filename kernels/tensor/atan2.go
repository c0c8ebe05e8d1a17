package tensor

import (
	"math"

	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/strided"
)

// Atan2 sets dst to the angle of the point (b, a), as [math.Atan2] does.
func Atan2[T Float](dst, a, b View[T]) error {
	return elementwise("tensor.Atan2", atan2[T]{}, 8*parallel.Exponential, namesAB, &dst.array, &a.array, &b.array)
}

type atan2[T Float] struct{ slicesOnly }

func (atan2[T]) Apply(r strided.Run) {
	dst, a := strided.Slice[T](&r, 0), strided.Slice[T](&r, 1)
	for i, b := range strided.Slice[T](&r, 2) {
		dst[i] = T(math.Atan2(float64(a[i]), float64(b)))
	}
}
