package kernels

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/dispatch/maths"
	"github.com/lanes/lanes/internal/ground/check"
)

// Mod sets dst[i] to a[i] - floor(a[i]/b[i])*b[i], which has the sign of b[i], as Python's % and
// NumPy's mod do. Only the result is rounded, however large the quotient, so a tiny
// negative a[i] can give b[i] itself. A zero divisor gives NaN, or for integers 0.
func Mod[T Number](dst, a, b []T) error {
	if !check.Paired(dst, a) || !check.Paired(dst, b) {
		return check.Binary("kernels.Mod", dst, a, b)
	}
	maths.Remainder(dispatch.Active(), dst, a, b, true)
	return nil
}

// FMod sets dst[i] to a[i] - trunc(a[i]/b[i])*b[i], which has the sign of a[i], as C's fmod,
// [math.Mod] and Go's % do. It is exact. A zero divisor gives NaN, or for integers 0.
func FMod[T Number](dst, a, b []T) error {
	if !check.Paired(dst, a) || !check.Paired(dst, b) {
		return check.Binary("kernels.FMod", dst, a, b)
	}
	maths.Remainder(dispatch.Active(), dst, a, b, false)
	return nil
}

// ModScalar is [Mod] with the same b for every element.
func ModScalar[T Number](dst, a []T, b T) error {
	if !check.Paired(dst, a) {
		return check.Elementwise("kernels.ModScalar", dst, "a", a)
	}
	maths.RemainderScalar(dispatch.Active(), dst, a, b, true)
	return nil
}

// FModScalar is [FMod] with the same b for every element.
func FModScalar[T Number](dst, a []T, b T) error {
	if !check.Paired(dst, a) {
		return check.Elementwise("kernels.FModScalar", dst, "a", a)
	}
	maths.RemainderScalar(dispatch.Active(), dst, a, b, false)
	return nil
}
