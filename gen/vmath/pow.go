package vmath

import (
	"math"

	"github.com/lanes/lanes/gen/simd"
)

// atanhSeries is (2·atanh s − 2s − 2s³/3)/s⁵ in powers of s², for |s| ≤ (√2−1)/(√2+1).
var atanhSeries = map[simd.Type][]float64{
	simd.F32: {0.400001526, 0.285470903, 0.23419632}, // 8.5e-12
	simd.F64: { // 7.6e-23
		0.3999999999999998, 0.28571428571443847, 0.2222222221778735, 0.1818181884438469, 0.15384558396522197,
		0.13336265894350624, 0.11675749663563303, 0.11982030937616105,
	},
}

// hugeExponent takes every base but ±1 to 0 or Inf, and yet its product with a logarithm is finite.
const hugeExponent = 0x1p70

// IsPlainPow is set where [PowPlain] applies: x is positive, normal and finite, and y is not huge.
func IsPlainPow(x, y simd.Vec) simd.Mask {
	normal := x.Ge(x.Const(formats[x.Type].leastNormal())).And(x.Lt(x.Const(math.Inf(1))))
	return normal.And(y.Abs().Lt(y.Const(hugeExponent)))
}

// PowPlain is Pow, in two thirds of the operations, where [IsPlainPow].
func PowPlain(x, y simd.Vec) simd.Vec { return expOfPair(logAsPair(splitMantissa(x)).times(y)) }

// Pow returns x^y for every x and y, with the special cases of C99. It is e^(y·ln|x|) in pairs of floats.
// Before its last rounding the error is below 0.4 ULP, so a power that is itself a float comes out exactly.
// On millions of arguments with large exponents, the largest error is 0.81 ULP.
func Pow(x, y simd.Vec) simd.Vec {
	zero, inf, size := x.Const(0), math.Inf(1), x.Abs()
	// 0 and Inf split into some number on their side of 1, and an infinite exponent does the rest.
	regular := size.Gt(zero).And(size.Lt(x.Const(inf)))
	exponent := within(regular.Select(y, y.Mul(size.Add(x.Const(inf)))), hugeExponent)
	power := expOfPair(logAsPair(splitAnyMantissa(size)).times(exponent))
	power = y.Eq(x.Const(0)).Or(size.Eq(x.Const(1))).Select(x.Const(1), power)

	whole, half := y.Trunc().Eq(y), y.Mul(x.Const(0.5))
	power = power.Or(whole.And(half.Trunc().Ne(half)).Keep(signOf(x)))
	return x.Lt(x.Const(0)).And(regular).AndNot(whole).Select(NaN(x.Func(), x.Type), power)
}

// logAsPair returns n·ln 2 + ln m. The exponential magnifies its relative error by up to 2^7 in
// float32 and 2^10 in float64, so it has a dozen bits more than one float.
func logAsPair(n, m simd.Vec) pair {
	ft := formats[m.Type]
	// ln m = 2·atanh s for s = (m−1)/(m+1), which is 2s + s³·(2/3 + s²·series).
	r := m.Sub(m.Const(1))
	s := r.Div(m.Add(m.Const(1)))
	twice := s.Add(s)
	rest := r.Sub(twice).SubProduct(s, r)
	head := twice.AddProduct(n, m.Const(ft.ln2High))
	excess := head.SubProduct(n, m.Const(ft.ln2High)).Sub(twice).SubProduct(n, m.Const(ft.ln2Low))

	// What the division left over adds rest/(1+s), or about rest·(1−s)·(1 + s² + s⁴).
	square := s.Mul(s)
	excess = excess.SubProduct(rest.SubProduct(rest, s), Polynomial(square, 1, 1, 1))

	const twoThirds = 2.0 / 3
	twoThirdsExcess := map[simd.Type]float64{simd.F32: 0x1p-24 / 3, simd.F64: -0x1p-53 / 3}[m.Type]
	cube := pair{square, square.SubProduct(s, s)}.times(s)
	excess = excess.AddProduct(cube.excess, m.Const(twoThirds))
	factor := plusSmallProduct(m.Const(twoThirds), square, Polynomial(square, atanhSeries[m.Type]...))
	excess = excess.AddProduct(cube.rounded, factor.excess.Add(m.Const(twoThirdsExcess)))
	log := plusSmallProduct(head, cube.rounded, factor.rounded)
	return pair{log.rounded, excess.Add(log.excess)}
}

// expOfPair returns e^p.
func expOfPair(p pair) simd.Vec {
	ft := formats[p.rounded.Type]
	x, excess := within(p.rounded, ft.expLimit()), within(p.excess, 1)
	n, timesPower := splitAnyExponent(x)
	x, excess = x.SubProduct(n, x.Const(ft.ln2High)), excess.AddProduct(n, x.Const(ft.ln2Low))
	// e^r = 1 + r + r²·series. What the first addition rounds away joins the last term.
	r := x.Sub(excess)
	linear := r.Add(x.Const(1))
	lost := x.Const(1).Sub(linear).Add(x).Sub(excess)
	return timesPower(linear.Add(lost.AddProduct(r.Mul(r), Polynomial(r, expm1Series[r.Type]...))))
}
