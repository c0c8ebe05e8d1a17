package generic

import "github.com/lanes/lanes/internal/elem"

// IsNaN reports whether x is NaN.
func IsNaN[T elem.Number](x T) bool { return x != x }

// Smaller returns a if it is NaN or less than b, else b.
func Smaller[T elem.Number](a, b T) T {
	if a < b || IsNaN(a) {
		return a
	}
	return b
}

// Larger returns a if it is NaN or greater than b, else b.
func Larger[T elem.Number](a, b T) T {
	if a > b || IsNaN(a) {
		return a
	}
	return b
}

// Clipped raises x to lo, then lowers it to hi. A NaN anywhere comes out.
func Clipped[T elem.Number](x, lo, hi T) T { return Smaller(hi, Larger(lo, x)) }

// Minimum sets dst[i] to Smaller(a[i], b[i]).
func Minimum[T elem.Number](dst, a, b []T) {
	for i := range dst {
		dst[i] = Smaller(a[i], b[i])
	}
}

// Maximum sets dst[i] to Larger(a[i], b[i]).
func Maximum[T elem.Number](dst, a, b []T) {
	for i := range dst {
		dst[i] = Larger(a[i], b[i])
	}
}

// MinimumScalar sets dst[i] to Smaller(a[i], b).
func MinimumScalar[T elem.Number](dst, a []T, b T) {
	for i := range dst {
		dst[i] = Smaller(a[i], b)
	}
}

// MaximumScalar sets dst[i] to Larger(a[i], b).
func MaximumScalar[T elem.Number](dst, a []T, b T) {
	for i := range dst {
		dst[i] = Larger(a[i], b)
	}
}

// Clip clips every element to the same bounds.
func Clip[T elem.Number](dst, x []T, lo, hi T) {
	for i := range dst {
		dst[i] = Clipped(x[i], lo, hi)
	}
}

// ClipEach clips every element to its own bounds.
func ClipEach[T elem.Number](dst, x, lo, hi []T) {
	for i := range dst {
		dst[i] = Clipped(x[i], lo[i], hi[i])
	}
}

// ClipColumns clips rows of len(lo) columns. The last row may be short.
func ClipColumns[T elem.Number](dst, x, lo, hi []T) {
	for at := 0; at < len(x); at += len(lo) {
		ClipEach(dst[at:min(at+len(lo), len(x))], x[at:], lo, hi)
	}
}
