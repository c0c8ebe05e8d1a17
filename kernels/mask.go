package kernels

import (
	"slices"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/dispatch/maths"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/ground/check"
)

// Where sets dst[i] to a[i] where cond[i] holds, else to b[i].
func Where[T Element](dst []T, cond []bool, a, b []T) error {
	const fn = "kernels.Where"
	if err := check.First(check.Elementwise(fn, dst, "cond", cond), check.Binary(fn, dst, a, b)); err != nil {
		return err
	}
	dispatch.Where(dispatch.Active(), dst, cond, a, b)
	return nil
}

// MaskedFill sets dst[i] to fill where mask[i] holds, else to x[i].
func MaskedFill[T Element](dst, x []T, mask []bool, fill T) error {
	const fn = "kernels.MaskedFill"
	if err := check.First(check.Elementwise(fn, dst, "x", x), check.Elementwise(fn, dst, "mask", mask)); err != nil {
		return err
	}
	dispatch.WhereScalar(dispatch.Active(), dst, mask, fill, x)
	return nil
}

// Relation is a comparison. With a NaN on either side, only NotEqual holds.
type Relation int

// The relations.
const (
	Equal Relation = iota
	NotEqual
	Less
	LessEqual
	Greater
	GreaterEqual
)

// Compare sets dst[i] to whether the relation holds between a[i] and b[i].
func Compare[T Number](dst []bool, a, b []T, r Relation) error {
	const fn = "kernels.Compare"
	if err := check.First(check.Binary(fn, dst, a, b), check.Choice(fn, "the relation", r, GreaterEqual)); err != nil {
		return err
	}
	dispatch.Compare(dispatch.Active(), dst, a, b, generic.Relation(r))
	return nil
}

// CompareScalar is [Compare] with the same b for every element.
func CompareScalar[T Number](dst []bool, a []T, b T, r Relation) error {
	const fn = "kernels.CompareScalar"
	if err := check.First(check.Elementwise(fn, dst, "a", a), check.Choice(fn, "the relation", r, GreaterEqual)); err != nil {
		return err
	}
	dispatch.CompareScalar(dispatch.Active(), dst, a, b, generic.Relation(r))
	return nil
}

// IsNaN sets dst[i] to whether x[i] is NaN.
func IsNaN[T Float](dst []bool, x []T) error {
	if err := check.Elementwise("kernels.IsNaN", dst, "x", x); err != nil {
		return err
	}
	dispatch.Compare(dispatch.Active(), dst, x, x, generic.NotEqual)
	return nil
}

// IsInf sets dst[i] to whether x[i] is +Inf or -Inf. For only one of them, use [CompareScalar].
func IsInf[T Float](dst []bool, x []T) error {
	if err := check.Elementwise("kernels.IsInf", dst, "x", x); err != nil {
		return err
	}
	maths.IsInf(dispatch.Active(), dst, x)
	return nil
}

// And sets dst[i] to a[i] && b[i].
func And(dst, a, b []bool) error {
	if !check.Paired(dst, a) || !check.Paired(dst, b) {
		return check.Binary("kernels.And", dst, a, b)
	}
	dispatch.And(dispatch.Active(), dst, a, b)
	return nil
}

// Or sets dst[i] to a[i] || b[i].
func Or(dst, a, b []bool) error {
	if !check.Paired(dst, a) || !check.Paired(dst, b) {
		return check.Binary("kernels.Or", dst, a, b)
	}
	dispatch.Or(dispatch.Active(), dst, a, b)
	return nil
}

// Xor sets dst[i] to a[i] != b[i].
func Xor(dst, a, b []bool) error {
	if !check.Paired(dst, a) || !check.Paired(dst, b) {
		return check.Binary("kernels.Xor", dst, a, b)
	}
	maths.Xor(dispatch.Active(), dst, a, b)
	return nil
}

// Not sets dst[i] to !x[i].
func Not(dst, x []bool) error {
	if !check.Paired(dst, x) {
		return check.Elementwise("kernels.Not", dst, "x", x)
	}
	dispatch.Not(dispatch.Active(), dst, x)
	return nil
}

// Count returns how many elements of mask are true.
func Count(mask []bool) int { return dispatch.Count(dispatch.Active(), mask) }

// Compact appends to dst the elements of x where mask holds, in order. Like
// append it leaves any further capacity alone, and on an error it returns dst as it came.
func Compact[T Element](dst, x []T, mask []bool) ([]T, error) {
	const fn = "kernels.Compact"
	if err := check.Length(fn, "mask", len(mask), "the length of x", len(x)); err != nil {
		return dst, err
	}
	level := dispatch.Active()
	grown, added := extend(dst, dispatch.Count(level, mask))
	if err := check.First(check.Apart(fn, "dst", added, "x", x), check.Apart(fn, "dst", added, "mask", mask)); err != nil {
		return dst, err
	}
	dispatch.Compact(level, added, x, mask)
	return grown, nil
}

// CompactIndices appends to dst the positions where mask holds, as [Compact] does their values.
func CompactIndices[I Index](dst []I, mask []bool) ([]I, error) {
	const fn = "kernels.CompactIndices"
	if err := check.IndexFits[I](fn, "dst", len(mask)); err != nil {
		return dst, err
	}
	level := dispatch.Active()
	grown, added := extend(dst, dispatch.Count(level, mask))
	if err := check.Apart(fn, "dst", added, "mask", mask); err != nil {
		return dst, err
	}
	dispatch.CompactIndices(level, added, mask, 0)
	return grown, nil
}

func extend[T Element](s []T, n int) (grown, added []T) {
	grown = slices.Grow(s, n)[:len(s)+n]
	return grown, grown[len(s):]
}
