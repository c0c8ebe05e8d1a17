package kernels

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/dispatch/maths"
	"github.com/lanes/lanes/internal/ground/check"
)

// Sin sets dst[i] to the sine of x[i] radians, within 2 ULP for every finite x[i]. ±Inf gives NaN.
func Sin[T Float](dst, x []T) error {
	if !check.Paired(dst, x) {
		return check.Elementwise("kernels.Sin", dst, "x", x)
	}
	maths.Sin(dispatch.Active(), dst, x)
	return nil
}

// Cos sets dst[i] to the cosine of x[i] radians, within 2 ULP for every finite x[i]. ±Inf gives NaN.
func Cos[T Float](dst, x []T) error {
	if !check.Paired(dst, x) {
		return check.Elementwise("kernels.Cos", dst, "x", x)
	}
	maths.Cos(dispatch.Active(), dst, x)
	return nil
}
