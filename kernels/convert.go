package kernels

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/check"
)

// Convert sets dst[i] to x[i] as another type. Unlike Go's conversions it is
// defined for every value, and the same on every CPU:
//
//   - To a float, it rounds to the nearest, ties to even. What is too large becomes ±Inf.
//   - To an integer, it drops the fraction, and gives the type's nearer limit for
//     a value beyond it. NaN gives 0. For the nearest integer, call [Round] first.
func Convert[D, S Number](dst []D, x []S) error {
	if !check.Paired(dst, x) {
		return check.Elementwise("kernels.Convert", dst, "x", x)
	}
	flat.Convert(dispatch.Active(), dst, x)
	return nil
}

// ToFloat16 rounds each element to the nearest half float, subnormals included
// and ties to even. From 65520 up that is +Inf. NaN stays NaN.
func ToFloat16(dst []Float16, x []float32) error {
	if !check.Paired(dst, x) {
		return check.Elementwise("kernels.ToFloat16", dst, "x", x)
	}
	dispatch.ToFloat16(dispatch.Active(), elem.Slice[uint16](dst), x)
	return nil
}

// FromFloat16 sets dst[i] to the exact value of x[i].
func FromFloat16(dst []float32, x []Float16) error {
	if !check.Paired(dst, x) {
		return check.Elementwise("kernels.FromFloat16", dst, "x", x)
	}
	dispatch.FromFloat16(dispatch.Active(), dst, elem.Slice[uint16](x))
	return nil
}

// ToBFloat16 rounds each element to the nearest bfloat16, subnormals included
// and ties to even. The very largest float32s round to ±Inf. NaN stays NaN.
func ToBFloat16(dst []BFloat16, x []float32) error {
	if !check.Paired(dst, x) {
		return check.Elementwise("kernels.ToBFloat16", dst, "x", x)
	}
	dispatch.ToBFloat16(dispatch.Active(), elem.Slice[uint16](dst), x)
	return nil
}

// FromBFloat16 sets dst[i] to the exact value of x[i].
func FromBFloat16(dst []float32, x []BFloat16) error {
	if !check.Paired(dst, x) {
		return check.Elementwise("kernels.FromBFloat16", dst, "x", x)
	}
	dispatch.FromBFloat16(dispatch.Active(), dst, elem.Slice[uint16](x))
	return nil
}
