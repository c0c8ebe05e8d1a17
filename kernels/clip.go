package kernels

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/ground/check"
)

// Minimum sets dst[i] to a[i] if that is NaN or less than b[i], else to b[i].
// So a NaN on either side comes out, and of two zeros the second.
func Minimum[T Number](dst, a, b []T) error {
	if !check.Paired(dst, a) || !check.Paired(dst, b) {
		return check.Binary("kernels.Minimum", dst, a, b)
	}
	dispatch.Minimum(dispatch.Active(), dst, a, b)
	return nil
}

// Maximum sets dst[i] to a[i] if that is NaN or greater than b[i], else to b[i].
func Maximum[T Number](dst, a, b []T) error {
	if !check.Paired(dst, a) || !check.Paired(dst, b) {
		return check.Binary("kernels.Maximum", dst, a, b)
	}
	dispatch.Maximum(dispatch.Active(), dst, a, b)
	return nil
}

// MinimumScalar is [Minimum] with the same b for every element.
func MinimumScalar[T Number](dst, a []T, b T) error {
	if !check.Paired(dst, a) {
		return check.Elementwise("kernels.MinimumScalar", dst, "a", a)
	}
	dispatch.MinimumScalar(dispatch.Active(), dst, a, b)
	return nil
}

// MaximumScalar is [Maximum] with the same b for every element.
func MaximumScalar[T Number](dst, a []T, b T) error {
	if !check.Paired(dst, a) {
		return check.Elementwise("kernels.MaximumScalar", dst, "a", a)
	}
	dispatch.MaximumScalar(dispatch.Active(), dst, a, b)
	return nil
}

// Clip raises each element to lo and then lowers it to hi:
//
//	t := x[i]
//	if t < lo { t = lo }
//	if t > hi { t = hi }
//	dst[i] = t
//
// NaN and −0 stay, lo > hi gives hi, and a NaN bound gives NaN.
func Clip[T Number](dst, x []T, lo, hi T) error {
	if !check.Paired(dst, x) {
		return check.Elementwise("kernels.Clip", dst, "x", x)
	}
	dispatch.Clip(dispatch.Active(), dst, x, lo, hi)
	return nil
}

// ClipColumns is [Clip] for rows of len(lo) columns, each column with its own bounds.
func ClipColumns[T Number](dst, x, lo, hi []T) error {
	const fn = "kernels.ClipColumns"
	_, err := check.Rows(fn, "x", len(x), len(lo))
	if err = check.First(
		check.Length(fn, "hi", len(hi), "the length of lo", len(lo)), err,
		check.Elementwise(fn, dst, "x", x),
		check.Apart(fn, "dst", dst, "lo", lo),
		check.Apart(fn, "dst", dst, "hi", hi),
	); err != nil {
		return err
	}
	flat.ClipColumns(dispatch.Active(), dst, x, lo, hi)
	return nil
}
