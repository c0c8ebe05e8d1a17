package maths

import (
	"math"

	"github.com/lanes/lanes/internal/elem"
)

// Pow sets dst[i] to a[i] to the power b[i].
func Pow[T elem.Number](dst, a, b []T) {
	for i := range dst {
		dst[i] = power(a[i], b[i])
	}
}

// PowScalar is [Pow] with the same b for every element.
func PowScalar[T elem.Number](dst, a []T, b T) {
	for i := range dst {
		dst[i] = power(a[i], b)
	}
}

func power[T elem.Number](a, b T) T {
	x, y := float64(a), float64(b)
	switch {
	case !elem.IsFloat[T]():
		return integerPower(a, b)
	case y == 1:
		return a
	case y == 2:
		return a * a
	case y == 3:
		return a * a * a
	case y == -1:
		return 1 / a
	case x == 0 || !isFinite(x) || !isFinite(y):
		return T(math.Pow(x, y))
	case y == 0.5:
		return T(math.Sqrt(x))
	case y == -0.5:
		return 1 / T(math.Sqrt(x))
	}
	// The error of math.Pow grows with the exponent, so it gives only the sign, or NaN.
	sign, size := math.Pow(math.Copysign(1, x), y), math.Abs(x)
	if log := y * math.Log(size); elem.Size[T]() == 4 || math.Abs(log) > 1000 {
		return T(sign * math.Exp(log))
	}
	return T(sign * logAsPair(size).scaled(y).exp())
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// integerPower wraps. With a negative exponent it truncates, and gives 0 for a base of 0.
func integerPower[T elem.Number](a, b T) T {
	if b < 0 && a != 1 && a+1 != 0 {
		return 0
	}
	result := T(1)
	for bits := uint64(b); bits != 0; bits, a = bits>>1, a*a { // for ±1, a negative b has the right parity
		if bits&1 != 0 {
			result *= a
		}
	}
	return result
}
