package kernels

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/ground/check"
)

// LogSoftmax sets each row of dst to (x − max) − log Σ exp(x − max).
//
// An element of −Inf gives −Inf. A row that holds NaN or +Inf, or only −Inf, is
// all NaN. In float32 a result y is within 2e-6·max(1, |y|) of the exact one,
// times √(cols/1000) for rows longer than 1000.
func LogSoftmax[T Float](dst, x []T, cols int) error {
	if err := checkSoftmax("kernels.LogSoftmax", dst, x, cols); err != nil {
		return err
	}
	flat.LogSoftmax(dispatch.Active(), dst, x, cols)
	return nil
}

// Softmax sets each row of dst to exp(x − max) / Σ exp(x − max). The log of a
// result keeps the bound of [LogSoftmax], except that one near or below the
// least normal number may be 0.
func Softmax[T Float](dst, x []T, cols int) error {
	if err := checkSoftmax("kernels.Softmax", dst, x, cols); err != nil {
		return err
	}
	flat.Softmax(dispatch.Active(), dst, x, cols)
	return nil
}

func checkSoftmax[T Float](fn string, dst, x []T, cols int) error {
	if _, err := check.Rows(fn, "x", len(x), cols); err != nil {
		return err
	}
	return check.Elementwise(fn, dst, "x", x)
}
