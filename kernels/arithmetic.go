package kernels

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/dispatch/maths"
	"github.com/lanes/lanes/internal/ground/check"
)

// Add sets dst[i] to a[i] + b[i]. Integers wrap.
func Add[T Number](dst, a, b []T) error {
	if !check.Paired(dst, a) || !check.Paired(dst, b) {
		return check.Binary("kernels.Add", dst, a, b)
	}
	dispatch.Add(dispatch.Active(), dst, a, b)
	return nil
}

// Subtract sets dst[i] to a[i] - b[i]. Integers wrap.
func Subtract[T Number](dst, a, b []T) error {
	if !check.Paired(dst, a) || !check.Paired(dst, b) {
		return check.Binary("kernels.Subtract", dst, a, b)
	}
	dispatch.Subtract(dispatch.Active(), dst, a, b)
	return nil
}

// Multiply sets dst[i] to a[i] * b[i]. Integers wrap.
func Multiply[T Number](dst, a, b []T) error {
	if !check.Paired(dst, a) || !check.Paired(dst, b) {
		return check.Binary("kernels.Multiply", dst, a, b)
	}
	dispatch.Multiply(dispatch.Active(), dst, a, b)
	return nil
}

// Divide sets dst[i] to a[i] / b[i]. A zero divisor gives ±Inf or NaN.
func Divide[T Float](dst, a, b []T) error {
	if !check.Paired(dst, a) || !check.Paired(dst, b) {
		return check.Binary("kernels.Divide", dst, a, b)
	}
	dispatch.Divide(dispatch.Active(), dst, a, b)
	return nil
}

// AddScalar is [Add] with the same b for every element.
func AddScalar[T Number](dst, a []T, b T) error {
	if !check.Paired(dst, a) {
		return check.Elementwise("kernels.AddScalar", dst, "a", a)
	}
	dispatch.AddScalar(dispatch.Active(), dst, a, b)
	return nil
}

// SubtractScalar is [Subtract] with the same b for every element.
func SubtractScalar[T Number](dst, a []T, b T) error {
	if !check.Paired(dst, a) {
		return check.Elementwise("kernels.SubtractScalar", dst, "a", a)
	}
	dispatch.SubtractScalar(dispatch.Active(), dst, a, b)
	return nil
}

// MultiplyScalar is [Multiply] with the same b for every element.
func MultiplyScalar[T Number](dst, a []T, b T) error {
	if !check.Paired(dst, a) {
		return check.Elementwise("kernels.MultiplyScalar", dst, "a", a)
	}
	dispatch.MultiplyScalar(dispatch.Active(), dst, a, b)
	return nil
}

// DivideScalar is [Divide] with the same b for every element.
// It divides: multiplying by 1/b is faster, but rounds twice.
func DivideScalar[T Float](dst, a []T, b T) error {
	if !check.Paired(dst, a) {
		return check.Elementwise("kernels.DivideScalar", dst, "a", a)
	}
	dispatch.DivideScalar(dispatch.Active(), dst, a, b)
	return nil
}

// ScaleShift sets dst[i] to x[i]*scale + shift. The product is rounded before
// the addition on every CPU, so it equals [MultiplyScalar] and then [AddScalar].
func ScaleShift[T Number](dst, x []T, scale, shift T) error {
	if !check.Paired(dst, x) {
		return check.Elementwise("kernels.ScaleShift", dst, "x", x)
	}
	dispatch.ScaleShift(dispatch.Active(), dst, x, scale, shift)
	return nil
}

// Negate sets dst[i] to -x[i]. Zeros change their sign, and integers wrap.
func Negate[T Number](dst, x []T) error {
	if !check.Paired(dst, x) {
		return check.Elementwise("kernels.Negate", dst, "x", x)
	}
	var zero T
	dispatch.ScalarSubtract(dispatch.Active(), dst, -zero, x) // from +0, +0 would stay +0
	return nil
}

// Reciprocal sets dst[i] to 1 / x[i], correctly rounded.
func Reciprocal[T Float](dst, x []T) error {
	if !check.Paired(dst, x) {
		return check.Elementwise("kernels.Reciprocal", dst, "x", x)
	}
	dispatch.ScalarDivide(dispatch.Active(), dst, 1, x)
	return nil
}

// Abs sets dst[i] to |x[i]|. The most negative integer of a type stays as it is.
func Abs[T Number](dst, x []T) error {
	if !check.Paired(dst, x) {
		return check.Elementwise("kernels.Abs", dst, "x", x)
	}
	dispatch.Abs(dispatch.Active(), dst, x)
	return nil
}

// Sign sets dst[i] to -1, 0 or 1 as x[i] is below, at or above zero.
// Both zeros give +0, and so does NaN.
func Sign[T Number](dst, x []T) error {
	if !check.Paired(dst, x) {
		return check.Elementwise("kernels.Sign", dst, "x", x)
	}
	dispatch.Sign(dispatch.Active(), dst, x)
	return nil
}

// Square sets dst[i] to x[i] * x[i]. Integers wrap.
func Square[T Number](dst, x []T) error {
	if !check.Paired(dst, x) {
		return check.Elementwise("kernels.Square", dst, "x", x)
	}
	dispatch.Square(dispatch.Active(), dst, x)
	return nil
}

// Floor rounds each element down to a whole number.
func Floor[T Float](dst, x []T) error {
	if !check.Paired(dst, x) {
		return check.Elementwise("kernels.Floor", dst, "x", x)
	}
	dispatch.Floor(dispatch.Active(), dst, x)
	return nil
}

// Ceil rounds each element up to a whole number. Between -1 and 0 that is -0.
func Ceil[T Float](dst, x []T) error {
	if !check.Paired(dst, x) {
		return check.Elementwise("kernels.Ceil", dst, "x", x)
	}
	maths.Ceil(dispatch.Active(), dst, x)
	return nil
}

// Round rounds each element to the nearest whole number. Ties go to the even
// one, as in NumPy and [math.RoundToEven] but not [math.Round].
func Round[T Float](dst, x []T) error {
	if !check.Paired(dst, x) {
		return check.Elementwise("kernels.Round", dst, "x", x)
	}
	dispatch.Round(dispatch.Active(), dst, x)
	return nil
}

// Sqrt sets dst[i] to √x[i], correctly rounded. Below zero it is NaN.
func Sqrt[T Float](dst, x []T) error {
	if !check.Paired(dst, x) {
		return check.Elementwise("kernels.Sqrt", dst, "x", x)
	}
	dispatch.Sqrt(dispatch.Active(), dst, x)
	return nil
}

// Rsqrt sets dst[i] to 1 / √x[i]. It equals [Sqrt] and then [Reciprocal], which is within 1.5 ULP.
func Rsqrt[T Float](dst, x []T) error {
	if !check.Paired(dst, x) {
		return check.Elementwise("kernels.Rsqrt", dst, "x", x)
	}
	maths.Rsqrt(dispatch.Active(), dst, x)
	return nil
}
