package kernels

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/dispatch/maths"
	"github.com/lanes/lanes/internal/ground/check"
)

// Pow sets dst[i] to a[i] to the power b[i].
//
// Floats have the special cases of C99 and [math.Pow], and are within 1 ULP. The exponents
// 1, 2, 3, -1, 0.5 and -0.5 give a, a*a, a*a*a, 1/a, √a and 1/√a, so 3 and -0.5 are within 1.5 ULP.
//
// Integers wrap. A negative exponent gives 0, unless the base is 1 or -1.
func Pow[T Number](dst, a, b []T) error {
	if !check.Paired(dst, a) || !check.Paired(dst, b) {
		return check.Binary("kernels.Pow", dst, a, b)
	}
	maths.Pow(dispatch.Active(), dst, a, b)
	return nil
}

// PowScalar is [Pow] with the same b for every element, and gives the same bits.
// For the six exponents that Pow names it is as fast as their formulas.
func PowScalar[T Number](dst, a []T, b T) error {
	if !check.Paired(dst, a) {
		return check.Elementwise("kernels.PowScalar", dst, "a", a)
	}
	maths.PowScalar(dispatch.Active(), dst, a, b)
	return nil
}
