package kernels

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/dispatch/maths"
	"github.com/lanes/lanes/internal/ground/check"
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

// Expm1 sets dst[i] to e^x[i] - 1, within 2 ULP however small x[i] is.
func Expm1[T Float](dst, x []T) error {
	if !check.Paired(dst, x) {
		return check.Elementwise("kernels.Expm1", dst, "x", x)
	}
	maths.Expm1(dispatch.Active(), dst, x)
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

// Log1p sets dst[i] to ln(1 + x[i]), within 2 ULP however small x[i] is.
// At -1 it is -Inf, and below that NaN.
func Log1p[T Float](dst, x []T) error {
	if !check.Paired(dst, x) {
		return check.Elementwise("kernels.Log1p", dst, "x", x)
	}
	maths.Log1p(dispatch.Active(), dst, x)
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

// Tanh sets dst[i] to the hyperbolic tangent of x[i], within 3 ULP and never beyond ±1.
func Tanh[T Float](dst, x []T) error {
	if !check.Paired(dst, x) {
		return check.Elementwise("kernels.Tanh", dst, "x", x)
	}
	maths.Tanh(dispatch.Active(), dst, x)
	return nil
}

// Erf sets dst[i] to the error function of x[i], within 2 ULP and never beyond ±1.
func Erf[T Float](dst, x []T) error {
	if !check.Paired(dst, x) {
		return check.Elementwise("kernels.Erf", dst, "x", x)
	}
	maths.Erf(dispatch.Active(), dst, x)
	return nil
}
