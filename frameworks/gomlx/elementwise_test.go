package gomlx_test

import (
	"slices"
	"testing"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
)

type (
	unary  = func(x value) (value, error)
	binary = func(a, b value) (value, error)
)

func (s *sketch) mapped(x value, ops ...unary) (results []value) {
	for _, op := range ops {
		results = append(results, s.must(op(x)))
	}
	return results
}

func (s *sketch) combined(a, b value, ops ...binary) (results []value) {
	for _, op := range ops {
		results = append(results, s.must(op(a, b)))
	}
	return results
}

func TestArithmeticAgrees(t *testing.T) {
	agreeFor(t, numbers, 3, func(s *sketch, t dtypes.DType) []value {
		a, b := s.x(t, 3, 1, 5), s.x(t, 1, 4, 5)
		divisor := s.between(t, 1, 9, 3, 4, 1)
		if t.IsInt() {
			divisor = s.must(s.BitwiseOr(b, divisor))
		}
		return slices.Concat(
			s.combined(a, b, s.Add, s.Sub, s.Mul, s.Min, s.Max, s.Equal, s.NotEqual, s.LessThan, s.LessOrEqual, s.GreaterThan, s.GreaterOrEqual),
			s.combined(a, divisor, s.Div, s.Rem), s.combined(a, s.between(t, 0, 5, 3, 1, 5), s.Pow), s.mapped(a, s.Abs, s.Sign),
			[]value{s.must(s.Clamp(s.x(t), a, s.x(t))), s.must(s.Clamp(s.x(t, 3, 1, 5), a, s.x(t))), s.must(s.Where(s.x(dtypes.Bool, 3, 4, 1), a, b))},
		)
	})
}

func TestFunctionsOfFloatsAgree(t *testing.T) {
	agreeFor(t, floats, 1, func(s *sketch, t dtypes.DType) []value {
		x, positive := s.must(s.Div(s.between(t, -9, 9, 40), s.between(t, 4, 4))), s.between(t, 1, 9, 40)
		return slices.Concat(
			s.mapped(x, s.Neg, s.Ceil, s.Floor, s.Exp, s.Expm1, s.Sin, s.Cos, s.Tanh, s.Erf, s.Logistic), s.combined(x, s.x(t, 40), s.Atan2),
			s.mapped(positive, s.Sqrt, s.Rsqrt, s.Log, s.Log1p), s.mapped(s.must(s.Log(x)), s.IsNaN, s.IsFinite),
		)
	})
}

func TestBitsAgree(t *testing.T) {
	agreeFor(t, integers, 3, func(s *sketch, t dtypes.DType) []value {
		a := s.x(t, 4, 9)
		return slices.Concat(
			s.combined(a, s.x(t, 1, 9), s.BitwiseAnd, s.BitwiseOr, s.BitwiseXor), s.mapped(a, s.BitwiseNot, s.BitCount, s.Clz),
			s.combined(a, s.between(t, -1, t.Bits()+1, 4, 9), s.ShiftLeft, s.ShiftRightLogical, s.ShiftRightArithmetic),
		)
	})
}

func TestConversionsAgree(t *testing.T) {
	agreeFor(t, append(numbers, dtypes.Bool), 2, func(s *sketch, t dtypes.DType) (results []value) {
		x := s.x(t, 20)
		if t.IsFloat() { // what a negative float becomes without a sign is up to the CPU
			x = s.must(s.Div(s.between(t, 0, 127, 20), s.between(t, 4, 4)))
		}
		for _, to := range append(numbers, dtypes.Bool) {
			results = append(results, s.must(s.ConvertDType(x, to)))
		}
		return results
	})
}

func TestBitcastsAgree(t *testing.T) {
	packed := []dtypes.DType{dtypes.Int4, dtypes.Uint4, dtypes.Int2, dtypes.Uint2}
	agreeFor(t, slices.Concat(integers, packed), 1, func(s *sketch, t dtypes.DType) (results []value) {
		for _, to := range slices.Concat(integers, packed) {
			sizes := []int{3, 4}
			if to.Bits() > t.Bits() {
				sizes = append(sizes, to.Bits()/t.Bits())
			}
			y := s.must(s.Bitcast(s.x(t, sizes...), to))
			results = append(results, y, s.must(s.ConvertDType(y, dtypes.Int32)))
		}
		return results
	})
	agreeFor(t, floats, 1, func(s *sketch, t dtypes.DType) []value {
		bytes := s.must(s.Bitcast(s.x(t, 5), dtypes.Uint8))
		return []value{bytes, s.must(s.Bitcast(bytes, t))}
	})
}

func TestReductionsAgree(t *testing.T) {
	reduced := func(s *sketch, x value, ops ...func(value, ...int) (value, error)) (results []value) {
		for _, op := range ops {
			results = append(results, s.must(op(x, s.someOf(3, s.random.IntN(4))...)))
		}
		return results
	}
	agreeFor(t, numbers, 8, func(s *sketch, t dtypes.DType) []value {
		x, axis := s.x(t, s.sizes(3, 3)...), s.random.IntN(3)
		running := compute.CumSumOptions{Exclusive: s.random.IntN(2) == 0, Reverse: s.random.IntN(2) == 0}
		results := append(reduced(s, x, s.ReduceSum, s.ReduceProduct, s.ReduceMin, s.ReduceMax),
			s.must(s.ArgMinMax(x, axis, dtypes.Int32, running.Reverse)), s.must(s.CumSum(x, axis, running)), s.must(s.CumMax(x, axis, running)))
		if t.IsInt() {
			results = append(results, reduced(s, x, s.ReduceBitwiseAnd, s.ReduceBitwiseOr, s.ReduceBitwiseXor)...)
		}
		return append(results, reduced(s, s.x(dtypes.Bool, 2, 3, 2), s.ReduceLogicalAnd, s.ReduceLogicalOr, s.ReduceLogicalXor)...)
	})
}
