package kernels

import (
	"github.com/lanes/lanes/gen/simd"
	"github.com/lanes/lanes/gen/vmath"
)

func init() {
	// The cost is that of the longest quotients, which take dozens of rounds.
	registerIn("maths", "remainder",
		anyNumber.computing("Remainder", "dst, a, b []T, floored bool", "64", "remainder", remainder(sliceOperand)),
		anyNumber.computing("RemainderScalar", "dst, a []T, b T, floored bool", "64", "remainderScalar", remainder(scalarOperand)),
	)
}

func remainder(bKind operandKind) func(*simd.Func) {
	return func(f *simd.Func) {
		dst, a, b := f.Slice("dst"), sliceOperand(f, "a"), bKind(f, "b")
		t, lane := dst.Elem, simd.F64
		if t == simd.F32 || t.Size() < 4 {
			lane = simd.F32
		}
		flag := f.Arg("floored").Splat(lane.Signed())
		rule := signRule{floored: flag.Gt(flag.Const(0))}
		throughFloats := func(a, b simd.Vec) simd.Vec { return rule.throughFloats(lane, a, b) }
		switch {
		case t.IsFloat():
			shortcut{
				applies: func(a, b simd.Vec) simd.Mask { return vmath.HasShortQuotient(a.Abs(), b.Abs()) },
				short:   rule.around(vmath.ShortRemainder),
				full:    rule.around(vmath.Remainder),
			}.emit(f, 2, a, b)
		case t.Size() == 8:
			shortcut{
				applies: func(a, b simd.Vec) simd.Mask { return vmath.IsSmall(a).And(vmath.IsSmall(b)) },
				short:   throughFloats,
				full:    rule.around(wideRemainder),
			}.emit(f, 2, a, b)
		default:
			f.Each(f.Len("dst"), lane, 1, func(s simd.Span) { s.Store(dst, throughFloats(a(s), b(s))) })
		}
	}
}

// wideRemainder is for 64-bit integers taken as unsigned. A zero divisor gives 0.
func wideRemainder(a, b simd.Vec) simd.Vec {
	return b.Ne(b.Const(0)).Keep(vmath.WideRemainder(a.As(simd.U64), b.As(simd.U64)).As(a.Type))
}

// signRule gives a remainder the sign of the divisor if floored, and else that of the dividend.
type signRule struct{ floored simd.Mask }

// around extends a remainder of sizes to operands with signs.
func (rule signRule) around(ofSizes func(a, b simd.Vec) simd.Vec) func(a, b simd.Vec) simd.Vec {
	return func(a, b simd.Vec) simd.Vec {
		t := a.Type
		if t == t.Unsigned() {
			return ofSizes(a, b)
		}
		isNegative := func(v simd.Vec) simd.Mask { return v.As(t.Signed()).Lt(v.Func().Splat(t.Signed(), 0)) }
		divisor := b.Abs()
		r, sign := ofSizes(a.Abs(), divisor), rule.floored.Select(b, a)
		r = isNegative(sign.Xor(a)).And(r.Ne(r.Const(0))).Select(divisor.Sub(r), r)
		if t.IsFloat() {
			return r.Or(sign.And(a.Func().SplatBits(t, t.SignBit())))
		}
		return isNegative(sign).Select(r.Neg(), r)
	}
}

// throughFloats returns the remainder of small integers in the low lanes, or 0 for a zero divisor.
// The floats have so many more digits that no quotient rounds to a whole number that it is not.
func (rule signRule) throughFloats(lane simd.Type, a, b simd.Vec) simd.Vec {
	t := a.Type
	toFloat := func(v simd.Vec) simd.Vec {
		if fitsInt32(t) {
			return v.Convert(simd.I32).Convert(lane)
		}
		return vmath.SmallToFloat(v.Convert(simd.I64))
	}
	a, b = toFloat(a), toFloat(b)
	quotient := a.Div(b)
	whole := quotient.Trunc()
	if t.IsSigned() {
		whole = rule.floored.Select(quotient.Floor(), whole)
	}
	r := b.Ne(b.Const(0)).Keep(a.SubProduct(whole, b))
	if fitsInt32(t) {
		return r.Convert(simd.I32)
	}
	return vmath.SmallToInteger(r, simd.I64)
}
