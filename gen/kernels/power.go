package kernels

import (
	"math"

	"github.com/lanes/lanes/gen/simd"
	"github.com/lanes/lanes/gen/vmath"
)

func init() {
	registerIn("maths", "power",
		anyNumber.computing("Pow", "dst, a, b []T", "16", "power", power),
		anyNumber.computing("PowScalar", "dst, a []T, b T", "16", "powerScalar", powerOfScalar),
	)
}

// simplePowers are the exponents that need no logarithm. They are computed so wherever
// they occur, since the layout of a tensor decides whether an exponent comes as a scalar.
var simplePowers = []struct {
	exponent float64
	of       func(simd.Vec) simd.Vec
}{
	{2, timesItself},
	{3, func(x simd.Vec) simd.Vec { return x.Mul(x).Mul(x) }},
	{0.5, halfPower},
	{-0.5, func(x simd.Vec) simd.Vec { return reciprocal(halfPower(x)) }},
	{-1, reciprocal},
	{1, func(x simd.Vec) simd.Vec { return x }},
}

// halfPower is √x, except that −0 gives +0 and −Inf gives +Inf.
func halfPower(x simd.Vec) simd.Vec {
	return x.Eq(x.Const(math.Inf(-1))).Select(x.Const(math.Inf(1)), x).Sqrt().Abs()
}

// mayBeSimple is set for the exponents that have at most two binary digits, as all of simplePowers do.
func mayBeSimple(y simd.Vec) simd.Mask {
	laterDigits := map[simd.Type]uint64{simd.F32: 1<<22 - 1, simd.F64: 1<<51 - 1}[y.Type]
	return y.AndNot(y.Func().SplatBits(y.Type, laterDigits)).Eq(y)
}

func power(f *simd.Func) {
	eachPower(f, sliceOperand(f, "b"), shortcut{
		applies: func(x, y simd.Vec) simd.Mask { return vmath.IsPlainPow(x, y).AndNot(mayBeSimple(y)) },
		short:   vmath.PowPlain,
		full: func(x, y simd.Vec) simd.Vec {
			result := vmath.Pow(x, y).Var()
			for _, simple := range simplePowers {
				is := y.Eq(y.Const(simple.exponent))
				f.If(is.Any(), func() { result.Set(is.Select(simple.of(x), result)) })
			}
			return result
		},
	})
}

func powerOfScalar(f *simd.Func) {
	dst, a, b := f.Slice("dst"), f.Slice("a"), f.SplatArg("b")
	candidates := simplePowers
	if !b.Type.IsFloat() {
		candidates = simplePowers[:1] // the square
	}
	for _, simple := range candidates {
		f.If(b.Eq(b.Const(simple.exponent)).Any(), func() {
			f.Each(f.Len("dst"), dst.Elem, 4, func(s simd.Span) { s.Store(dst, simple.of(s.Load(a))) })
			f.Return()
		})
	}
	eachPower(f, scalarOperand(f, "b"), shortcut{vmath.IsPlainPow, vmath.PowPlain, vmath.Pow})
}

func eachPower(f *simd.Func, b operand, ofFloats shortcut) {
	dst, a := f.Slice("dst"), sliceOperand(f, "a")
	if dst.Elem.IsFloat() {
		ofFloats.emit(f, f.Registers()/8, a, b)
		return
	}
	f.Each(f.Len("dst"), dst.Elem, 1, func(s simd.Span) { s.Store(dst, integerPower(a(s), b(s))) })
}

// integerPower squares and multiplies until the largest exponent runs out of bits.
func integerPower(x, y simd.Vec) simd.Vec {
	one := x.Const(1)
	result := one
	if x.Type.IsSigned() {
		// 1/x^n truncates to 0 unless x is ±1, and then only the parity of n matters.
		negative := y.Lt(x.Const(0))
		result, y = negative.And(x.Abs().Ne(one)).Select(x.Const(0), one), negative.Select(y.And(one), y)
	}
	result, x = result.Var(), x.Var()
	bits := y.As(y.Type.Unsigned()).Var()
	x.Func().Repeat(func() simd.Cond {
		result.Set(bits.And(bits.Const(1)).Eq(bits.Const(1)).Select(result.Mul(x), result))
		x.Set(x.Mul(x))
		bits.Set(bits.Shr(1))
		return bits.Ne(bits.Const(0)).Any()
	})
	return result
}
