package tensor_test

import (
	"math"
	"testing"

	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

// In any layout, each of these must give the bits that its flat form gives for one element.
var (
	elementaryFunctions = []struct {
		name string
		op   func(dst, x view32) error
		flat func(dst, x []float32) error
	}{
		{"Negate", tensor.Negate[float32], kernels.Negate[float32]},
		{"Reciprocal", tensor.Reciprocal[float32], kernels.Reciprocal[float32]},
		{"Rsqrt", tensor.Rsqrt[float32], kernels.Rsqrt[float32]},
		{"Ceil", tensor.Ceil[float32], kernels.Ceil[float32]},
		{"Expm1", tensor.Expm1[float32], kernels.Expm1[float32]},
		{"Log1p", tensor.Log1p[float32], kernels.Log1p[float32]},
		{"Tanh", tensor.Tanh[float32], kernels.Tanh[float32]},
		{"Erf", tensor.Erf[float32], kernels.Erf[float32]},
		{"Sin", tensor.Sin[float32], kernels.Sin[float32]},
		{"Cos", tensor.Cos[float32], kernels.Cos[float32]},
	}
	powersAndRemainders = []struct {
		name string
		op   func(dst, a, b view32) error
		flat func(dst, a, b []float32) error
	}{
		{"Pow", tensor.Pow[float32], kernels.Pow[float32]},
		{"Mod", tensor.Mod[float32], kernels.Mod[float32]},
		{"FMod", tensor.FMod[float32], kernels.FMod[float32]},
	}
)

func TestMathsInAnyLayout(t *testing.T) {
	property(t, 20, func(d draw) {
		shape := d.shape(0)
		x, y := normal[float32](d, d.narrower(shape)), numbers[float32](d, d.narrower(shape))
		for _, fn := range elementaryFunctions {
			checkUnary(d, fn.name, x, shape, fn.op, func(x float32) float32 {
				one := []float32{x}
				testkit.Must(d, fn.flat(one, one))
				return one[0]
			})
		}
		for _, fn := range powersAndRemainders {
			checkBinary(d, fn.name, x, y, shape, fn.op, func(a, b float32) float32 {
				one := []float32{a}
				testkit.Must(d, fn.flat(one, one, []float32{b}))
				return one[0]
			})
		}
		checkUnary(d, "Negate", numbers[int8](d, shape), shape, tensor.Negate, func(x int8) int8 { return -x })

		special := build(d.narrower(shape), func([]int) float64 { return float64(d.r.IntN(3)-1) / float64(d.r.IntN(2)) })
		checkUnary(d, "IsNaN", special, shape, tensor.IsNaN, math.IsNaN)
		checkUnary(d, "IsInf", special, shape, tensor.IsInf, func(x float64) bool { return math.IsInf(x, 0) })
		p, q := bools(d, d.narrower(shape)), bools(d, d.narrower(shape))
		checkBinary(d, "Xor", p, q, shape, tensor.Xor, func(p, q bool) bool { return p != q })
	})
}

func TestMathsKeepsTheContract(t *testing.T) {
	out := make([]float32, 7)
	dst, shifted, x := tensor.Of(out[:6], 2, 3), tensor.Of(out[1:], 2, 3), tensor.Of([]float32{1, 2, 3, 4, 5, 6}, 2, 3)
	check := func(name string, op func(x view32) error) {
		clear(out)
		testkit.Refused(t, op(x.Transpose()), kernels.ErrShape, "tensor."+name+":", "[3 2]")
		testkit.Refused(t, op(shifted), kernels.ErrOverlap, "tensor."+name+":")
		testkit.Equal(t, name, out, make([]float32, 7))
		for _, operand := range []view32{x, x.Reverse(1), tensor.Scalar[float32](3)} {
			testkit.NoAllocations(t, name, func() error { return op(operand) })
		}
	}
	for _, fn := range elementaryFunctions {
		check(fn.name, func(x view32) error { return fn.op(dst, x) })
	}
	for _, fn := range powersAndRemainders {
		check(fn.name, func(b view32) error { return fn.op(dst, x, b) })
	}
	mask := tensor.Of(make([]bool, 6), 2, 3)
	testkit.Refused(t, tensor.IsNaN(mask, x.Transpose()), kernels.ErrShape, "tensor.IsNaN:")
	testkit.Refused(t, tensor.IsInf(mask, x.Transpose()), kernels.ErrShape, "tensor.IsInf:")
	testkit.Refused(t, tensor.Xor(mask, mask, mask.Reverse(0)), kernels.ErrOverlap, "tensor.Xor:")
}

func TestQuotient(t *testing.T) {
	got := make([]int8, 6)
	testkit.Must(t, tensor.Quotient(tensor.Of(got, 6), tensor.Of([]int8{7, -7, 7, -7, 7, -128}, 6), tensor.Of([]int8{2, 2, -2, -2, 0, -1}, 6)))
	testkit.Equal(t, "the quotients", got, []int8{3, -3, -3, 3, 0, -128})
	property(t, 10, func(d draw) {
		shape := d.shape(0)
		checkBinary(d, "Quotient", numbers[float64](d, d.narrower(shape)), normal[float64](d, d.narrower(shape)), shape,
			tensor.Quotient, func(a, b float64) float64 { return math.Trunc(a / b) })
	})
}

func TestRange(t *testing.T) {
	property(t, 10, func(d draw) {
		shape := d.shape(0)
		position := dense[bool]{shape: shape}.position
		floats, bytes := output[float32](d, shape), output[int8](d, shape)
		floats.expect(d, "Range", tensor.Range(floats.View, 1<<24, 0.25), func(i []int) float32 { return float32(1<<24 + float64(position(i))/4) })
		bytes.expect(d, "Range", tensor.Range(bytes.View, 5, -3), func(i []int) int8 { return int8(5 - 3*position(i)) })
	})
}

func TestCastWrapsOnlyIntegers(t *testing.T) {
	property(t, 10, func(d draw) {
		shape := d.shape(0)
		castsAsGo[int32, int64](d, shape)
		castsAsGo[int64, int32](d, shape)
		castsAsGo[int8, uint8](d, shape)
		castsAsGo[uint8, int8](d, shape)
		castsAsGo[uint64, int8](d, shape)
		castsAsGo[uint8, uint16](d, shape)
		castsAsGo[int16, uint8](d, shape)
		castsAsGo[float32, int32](d, shape)
	})
	got := make([]int8, 4)
	testkit.Must(t, tensor.Cast(tensor.Of(got, 4), tensor.Of([]float64{300, -300, -1.9, math.NaN()}, 4)))
	testkit.Equal(t, "the floats", got, []int8{127, -128, -1, 0})
}

func castsAsGo[D, S tensor.Number](d draw, shape []int) {
	x := build(d.narrower(shape), func([]int) S { return S(d.r.Uint64()) })
	checkUnary(d, "Cast", x, shape, tensor.Cast, func(x S) D { return D(x) })
}

func TestRoundToOddAvoidsRoundingTwice(t *testing.T) {
	// The first three are at and around the tie between the float16 1 and the next, closer than a float32 can tell.
	const tie = 1 + 0x1p-11
	x := []float64{tie - 0x1p-40, tie, tie + 0x1p-40, -tie - 0x1p-40, 65520 - 0x1p-30, 1e300, 1e-300, math.Inf(-1), 0}
	odd, halves := tensor.Of(make([]float32, len(x)), len(x)), make([]kernels.Float16, len(x))
	testkit.Must(t, tensor.RoundToOdd(odd, tensor.Of(x, len(x))))
	testkit.Equal(t, "the float32", odd.Data(), []float32{
		tie - 0x1p-23, tie, tie + 0x1p-23, -tie - 0x1p-23, 65520 - 0x1p-8, math.MaxFloat32, math.SmallestNonzeroFloat32, float32(math.Inf(-1)), 0,
	})
	if testkit.MisroundsToFloat16(tie) {
		return
	}
	testkit.Must(t, tensor.ToFloat16(tensor.Of(halves, len(x)), odd))
	testkit.Equal(t, "the float16", elem.Slice[uint16](halves), []uint16{0x3c00, 0x3c00, 0x3c01, 0xbc01, 0x7bff, 0x7c00, 0, 0xfc00, 0})
}
