package vmath

import (
	"math"

	"github.com/lanes/lanes/gen/simd"
)

// HasShortQuotient is set where [ShortRemainder] applies, for floats a and b that are not negative.
func HasShortQuotient(a, b simd.Vec) simd.Mask {
	limit := b.Mul(b.Const(formats[b.Type].wholeFrom()))
	return a.Lt(limit).And(limit.Lt(b.Const(math.Inf(1))))
}

// ShortRemainder is Remainder where b is finite and a float holds every whole number up to a/b.
// The rounded quotient may be 1 too large, and nothing else rounds.
func ShortRemainder(a, b simd.Vec) simd.Vec {
	r := a.SubProduct(a.Div(b).Trunc(), b)
	return r.Add(r.Lt(r.Const(0)).Keep(b))
}

// Remainder returns exactly what is left of a after whole multiples of b, for floats that are not negative.
// It is long division: each round takes away a multiple of b·2^k, for a k that keeps the quotient short.
func Remainder(a, b simd.Vec) simd.Vec {
	ft, exponentField := formats[a.Type], math.Inf(1)
	normal := b.Lt(b.Const(ft.leastNormal())).Select(b.Mul(b.Const(ft.wholeFrom())), b)
	mantissa, r := normal.AndNot(b.Const(exponentField)), a.Var()
	a.Func().Repeat(func() simd.Cond {
		multiple := r.And(b.Const(exponentField)).Or(mantissa).Mul(b.Const(1 / ft.wholeFrom()))
		r.Set(ShortRemainder(r, multiple.Max(b)))
		return r.Ge(b).Any()
	})
	return a.Lt(b).Select(a, r) // b may be +Inf
}

// WideRemainder returns a % b for U64 lanes, and anything where b is 0. Each half of the
// quotient is estimated in float64, a little low, which leaves at most one more b to take.
func WideRemainder(a, b simd.Vec) simd.Vec {
	f := a.Func()
	toFloat := func(v simd.Vec) simd.Vec {
		return SmallToFloat(v.And(v.Const(math.MaxUint32))).AddProduct(SmallToFloat(v.Shr(32)), f.Splat(simd.F64, 0x1p32))
	}
	inverse := f.Splat(simd.F64, 1-0x1p-50).Div(toFloat(b))
	high := SmallToInteger(SmallToFloat(a.Shr(32)).Mul(inverse).Floor(), simd.U64)
	a = a.Sub(high.Mul(b).Shl(32))
	a = a.Sub(SmallToInteger(toFloat(a).Mul(inverse).Floor(), simd.U64).Mul(b))
	return a.Sub(a.Ge(b).Keep(b))
}

// smallBias is a float64 whose last bit is worth 1, as is that of every number within 2^51 of it.
const smallBias = 0x1.8p52

// IsSmall is set in the I64 or U64 lanes that are within ±2^51.
func IsSmall(v simd.Vec) simd.Mask {
	if v.Type.IsSigned() {
		return v.Add(v.Const(0x1p51)).As(simd.U64).Shr(52).Eq(v.Func().Splat(simd.U64, 0))
	}
	return v.Shr(51).Eq(v.Const(0))
}

// SmallToFloat converts lanes for which [IsSmall] holds to F64, for which AVX2 has no instruction.
func SmallToFloat(v simd.Vec) simd.Vec {
	bias := v.Func().Splat(simd.F64, smallBias)
	return v.Add(bias.As(v.Type)).As(simd.F64).Sub(bias)
}

// SmallToInteger undoes SmallToFloat, giving lanes of type t.
func SmallToInteger(x simd.Vec, t simd.Type) simd.Vec {
	return x.Add(x.Const(smallBias)).As(t).Sub(x.Const(smallBias).As(t))
}
