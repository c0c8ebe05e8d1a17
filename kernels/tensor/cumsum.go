package tensor

import (
	"slices"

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
	axis, err := checkRunning(fn, dst, x, axis)
	if err == nil {
		reduction.CumSum[T](dispatch.Active(), dst, x, axis, exclusive)
	}
	return err
}

// CumMax is [CumSum] for the greatest element so far, which stays NaN once it is.
func CumMax[T Number](dst, x View[T], axis int) error {
	axis, err := checkRunning("tensor.CumMax", &dst.array, &x.array, axis)
	if err != nil || x.Len() == 0 {
		return err
	}
	makeRows(axis, &dst.array, &x.array)
	level, rows := dispatch.Active(), strided.Reserve[T](&dst.array)
	strided.Flatten(level, rows.Data, &x.array)
	for row := range slices.Chunk(rows.Data, lastSize(&x.array)) {
		for i := 1; i < len(row); i++ {
			row[i] = max(row[i-1], row[i])
		}
	}
	rows.Commit(level, &dst.array)
	return nil
}

func checkRunning(fn string, dst, x *strided.Array, axis int) (int, error) {
	axis, err := checkAlong(fn, "x", x, axis)
	if err = check.First(err, dst.Writable(fn, "dst")); err != nil {
		return 0, err
	}
	return axis, check.First(dst.Shaped(fn, "dst", &x.Shape), dst.SameOrApart(fn, "dst", "x", x))
}
