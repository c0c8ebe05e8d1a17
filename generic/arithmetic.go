package generic

import (
	"math"

	"github.com/lanes/lanes/internal/elem"
)

// Add sets dst[i] to a[i] + b[i].
func Add[T elem.Number](dst, a, b []T) {
	for i := range dst {
		dst[i] = a[i] + b[i]
	}
}

// Subtract sets dst[i] to a[i] - b[i].
func Subtract[T elem.Number](dst, a, b []T) {
	for i := range dst {
		dst[i] = a[i] - b[i]
	}
}

// Multiply sets dst[i] to a[i] * b[i].
func Multiply[T elem.Number](dst, a, b []T) {
	for i := range dst {
		dst[i] = a[i] * b[i]
	}
}

// Divide sets dst[i] to a[i] / b[i].
func Divide[T elem.Float](dst, a, b []T) {
	for i := range dst {
		dst[i] = a[i] / b[i]
	}
}

// AddScalar sets dst[i] to a[i] + b.
func AddScalar[T elem.Number](dst, a []T, b T) {
	for i := range dst {
		dst[i] = a[i] + b
	}
}

// SubtractScalar sets dst[i] to a[i] - b.
func SubtractScalar[T elem.Number](dst, a []T, b T) {
	for i := range dst {
		dst[i] = a[i] - b
	}
}

// MultiplyScalar sets dst[i] to a[i] * b.
func MultiplyScalar[T elem.Number](dst, a []T, b T) {
	for i := range dst {
		dst[i] = a[i] * b
	}
}

// DivideScalar sets dst[i] to a[i] / b.
func DivideScalar[T elem.Float](dst, a []T, b T) {
	for i := range dst {
		dst[i] = a[i] / b
	}
}

// ScalarSubtract sets dst[i] to a - b[i].
func ScalarSubtract[T elem.Number](dst []T, a T, b []T) {
	for i := range dst {
		dst[i] = a - b[i]
	}
}

// ScalarDivide sets dst[i] to a / b[i].
func ScalarDivide[T elem.Float](dst []T, a T, b []T) {
	for i := range dst {
		dst[i] = a / b[i]
	}
}

// ScaleShift sets dst[i] to x[i]*scale + shift, rounding after each step.
func ScaleShift[T elem.Number](dst, x []T, scale, shift T) {
	for i := range dst {
		dst[i] = T(x[i]*scale) + shift //nolint:unconvert // it forbids fusing
	}
}

// magnitude returns |x|. The most negative integer has none, and stays.
func magnitude[T elem.Number](x T) T {
	if elem.IsFloat[T]() {
		return T(math.Abs(float64(x)))
	}
	if x < 0 {
		return -x
	}
	return x
}

// Abs sets dst[i] to |x[i]|.
func Abs[T elem.Number](dst, x []T) {
	for i := range dst {
		dst[i] = magnitude(x[i])
	}
}

// Sign sets dst[i] to -1 if x[i] is below zero, to 1 if it is above, and else to 0.
func Sign[T elem.Number](dst, x []T) {
	one := T(1)
	for i := range dst {
		switch {
		case x[i] > 0:
			dst[i] = one
		case x[i] < 0:
			dst[i] = -one
		default:
			dst[i] = 0
		}
	}
}

// Square sets dst[i] to x[i] * x[i].
func Square[T elem.Number](dst, x []T) {
	for i := range dst {
		dst[i] = x[i] * x[i]
	}
}

// Floor sets dst[i] to the greatest whole number that is not above x[i].
func Floor[T elem.Float](dst, x []T) {
	for i := range dst {
		dst[i] = T(math.Floor(float64(x[i])))
	}
}

// Round sets dst[i] to the whole number nearest to x[i], ties to even.
func Round[T elem.Float](dst, x []T) {
	for i := range dst {
		dst[i] = T(math.RoundToEven(float64(x[i])))
	}
}

// Sqrt sets dst[i] to √x[i].
func Sqrt[T elem.Float](dst, x []T) {
	for i := range dst {
		dst[i] = T(math.Sqrt(float64(x[i])))
	}
}
