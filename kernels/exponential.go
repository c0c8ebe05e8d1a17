package kernels

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/check"
)

// Exp sets dst[i] to e^x[i], within 2 ULP. Results too small for a normal
// number are subnormal, and then 0; those too large are +Inf.
func Exp[T Float](dst, x []T) error {
	if !check.Paired(dst, x) {
		return check.Elementwise("kernels.Exp", dst, "x", x)
	}
	dispatch.Exp(dispatch.Active(), dst, x)
	return nil
}

// Log sets dst[i] to the natural logarithm of x[i], within 2 ULP.
// At either zero it is -Inf, and below zero NaN.
func Log[T Float](dst, x []T) error {
	if !check.Paired(dst, x) {
		return check.Elementwise("kernels.Log", dst, "x", x)
	}
	dispatch.Log(dispatch.Active(), dst, x)
	return nil
}

// Sigmoid sets dst[i] to 1 / (1 + e^-x[i]), within 4 ULP: so results near 0
// keep their relative precision. Nothing overflows on the way.
func Sigmoid[T Float](dst, x []T) error {
	if !check.Paired(dst, x) {
		return check.Elementwise("kernels.Sigmoid", dst, "x", x)
	}
	dispatch.Sigmoid(dispatch.Active(), dst, x)
	return nil
}
