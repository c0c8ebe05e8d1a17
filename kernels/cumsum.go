package kernels

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/reduction"
	"github.com/lanes/lanes/internal/ground/check"
)

// CumSum sets each element of dst to the sum of its row of x, up to and including
// that position. It works in place. Integers wrap. Floats are added as float64s
// and rounded once more as they are stored, so a float32 sum does not drift.
func CumSum[T Number](dst, x []T, cols int) error {
	return cumSum("kernels.CumSum", dst, x, cols, false)
}

// ExclusiveCumSum is [CumSum] of the elements before each one, so each row starts with 0.
func ExclusiveCumSum[T Number](dst, x []T, cols int) error {
	return cumSum("kernels.ExclusiveCumSum", dst, x, cols, true)
}

func cumSum[T Number](fn string, dst, x []T, cols int, exclusive bool) error {
	_, err := check.Rows(fn, "x", len(x), cols)
	if err = check.First(err, check.Elementwise(fn, dst, "x", x)); err != nil {
		return err
	}
	reduction.CumSumRows(dispatch.Active(), dst, x, cols, exclusive)
	return nil
}
