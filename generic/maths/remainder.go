package maths

import (
	"math"

	"github.com/lanes/lanes/internal/elem"
)

// Remainder sets dst[i] to what is left of a[i] after whole multiples of b[i]. It has the sign of
// b[i] if floored, and else that of a[i]. A zero divisor gives NaN, or for integers 0.
func Remainder[T elem.Number](dst, a, b []T, floored bool) {
	for i := range dst {
		dst[i] = remainder(a[i], b[i], floored)
	}
}

// RemainderScalar is [Remainder] with the same b for every element.
func RemainderScalar[T elem.Number](dst, a []T, b T, floored bool) {
	for i := range dst {
		dst[i] = remainder(a[i], b, floored)
	}
}

func remainder[T elem.Number](a, b T, floored bool) T {
	var r T
	switch {
	case elem.IsFloat[T]():
		r = T(math.Mod(float64(a), float64(b)))
	case b == 0:
		return 0
	case elem.IsSigned[T]():
		r = T(int64(a) % int64(b))
	default:
		r = T(uint64(a) % uint64(b))
	}
	switch {
	case floored && r == 0:
		return T(math.Copysign(0, float64(b)))
	case floored && (r < 0) != (b < 0):
		return r + b
	}
	return r
}
