package tensor

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/reduction"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/check"
)

// CumSum sets dst to the running sums along an axis, with the rules of [kernels.CumSum].
// It works in place. To sum from the end, reverse that axis of both views.
func CumSum[T Number](dst, x View[T], axis int) error {
	return cumSum[T]("tensor.CumSum", &dst.array, &x.array, axis, false)
}

// ExclusiveCumSum is [CumSum] of the elements before each one, so it starts with 0.
func ExclusiveCumSum[T Number](dst, x View[T], axis int) error {
	return cumSum[T]("tensor.ExclusiveCumSum", &dst.array, &x.array, axis, true)
}

func cumSum[T Number](fn string, dst, x *strided.Array, axis int, exclusive bool) error {
	axis, err := checkAlong(fn, "x", x, axis)
	if err = check.First(err, dst.Writable(fn, "dst")); err != nil {
		return err
	}
	if err = check.First(dst.Shaped(fn, "dst", &x.Shape), dst.SameOrApart(fn, "dst", "x", x)); err == nil {
		reduction.CumSum[T](dispatch.Active(), dst, x, axis, exclusive)
	}
	return err
}
