package maths

import (
	"math"

	"github.com/lanes/lanes/internal/elem"
)

// Ceil rounds each element up to a whole number.
func Ceil[T elem.Float](dst, x []T) { each(dst, x, math.Ceil) }

// Rsqrt sets dst[i] to 1/√x[i], rounding the root and then the quotient.
func Rsqrt[T elem.Float](dst, x []T) {
	for i := range dst {
		dst[i] = 1 / T(math.Sqrt(float64(x[i])))
	}
}

// IsInf sets dst[i] to whether x[i] is +Inf or -Inf.
func IsInf[T elem.Float](dst []bool, x []T) {
	for i := range dst {
		dst[i] = math.IsInf(float64(x[i]), 0)
	}
}

// Xor sets dst[i] to a[i] != b[i].
func Xor(dst, a, b []bool) {
	for i := range dst {
		dst[i] = a[i] != b[i]
	}
}
