package vmath

import (
	"math"

	"github.com/lanes/lanes/gen/simd"
)

// Log returns ln x for every x. Over all float32 the largest error is 0.89 ULP,
// at 1.2825141 (0x1.4852d8p+0).
func Log(x simd.Vec) simd.Vec { return logLimits(x, 0, logSplit(splitAnyMantissa(x))) }

// logLimits returns y where x is finite and above the pole of a logarithm, and its special values elsewhere.
func logLimits(x simd.Vec, pole float64, y simd.Vec) simd.Vec {
	y = x.Lt(x.Const(math.Inf(1))).Select(y, x) // +Inf and NaN give themselves
	y = x.Eq(x.Const(pole)).Select(x.Const(math.Inf(-1)), y)
	return x.Lt(x.Const(pole)).Select(NaN(x.Func(), x.Type), y)
}

// Log1p returns ln(1 + x) for every x. Over all float32 the largest error is 1.46 ULP,
// at 0.414265 (0x1.a83516p-2).
func Log1p(x simd.Vec) simd.Vec { return logLimits(x, -1, Log1pFinite(x)) }

// Log1pFinite is Log1p for a finite x above −1.
func Log1pFinite(x simd.Vec) simd.Vec {
	one, bits := x.Const(1), x.Type.Unsigned()
	sum := x.Add(one)
	n, m := splitMantissa(sum)
	exponent := sum.As(bits).Sub(m.As(bits))
	scaled := func(v simd.Vec) simd.Vec { return v.As(bits).Sub(exponent).As(x.Type) }
	// m − 1 is x/2^n + (1/2^n − 1), without the rounding of the sum. For the largest n, 1/2^n wraps below 0.
	r := scaled(x).Add(scaled(x.Const(1)).FastMax(x.Const(0)).Sub(x.Const(1)))
	return logReduced(n, r).Or(signOf(x)) // for −0
}

// LogNormal is Log for a positive normal x. NaN and +Inf give NaN.
func LogNormal(x simd.Vec) simd.Vec { return logSplit(splitMantissa(x)).AddProduct(x, x.Const(0)) }

// LogOfSum is LogNormal for a softmax's sum, which all of a row's results wait for.
// In float32 its chain is half as long, and its error from 1 to 2³³ is up to 1.6 ULP.
func LogOfSum(x simd.Vec) simd.Vec {
	if x.Type == simd.F64 {
		return LogNormal(x)
	}
	n, m := splitMantissa(x)
	r := m.Sub(m.Const(1))
	first, square := r.AddProduct(n.AddProduct(x, x.Const(0)), n.Const(math.Ln2)), r.Mul(r)
	var byParity [2][]float64
	for i, c := range logSeries {
		byParity[i%2] = append(byParity[i%2], c)
	}
	return first.AddProduct(square, Polynomial(square, byParity[0]...).AddProduct(r, Polynomial(square, byParity[1]...)))
}

// logSeries is (ln(1+r) − r)/r² in float32, for r from √½−1 to √2−1; minimax: 4.1e-9 of ln(1+r).
var logSeries = []float64{
	-0.499999881, 0.333333254, -0.250015825, 0.200019747, -0.166090816, 0.141818136, -0.132429853, 0.129044935, -0.0762185603,
}

// splitAnyMantissa is splitMantissa for an x that may be subnormal.
func splitAnyMantissa(x simd.Vec) (n, m simd.Vec) {
	ft := formats[x.Type]
	subnormal := x.Lt(x.Const(ft.leastNormal()))
	n, m = splitMantissa(subnormal.Select(x.Mul(x.Const(ft.wholeFrom())), x))
	return n.Sub(subnormal.Keep(x.Const(float64(ft.mantissaBits)))), m
}

// splitMantissa returns n and m, from √½ up to √2, such that x = m·2^n.
func splitMantissa(x simd.Vec) (n, m simd.Vec) {
	ft, bits := formats[x.Type], x.Type.Unsigned()
	rootHalf := x.Const(math.Sqrt2 / 2).As(bits)
	// This addition carries into the exponent just when the mantissa reaches √2.
	carry := map[simd.Type]uint64{
		simd.F32: uint64(math.Float32bits(1) - math.Float32bits(math.Sqrt2/2)),
		simd.F64: math.Float64bits(1) - math.Float64bits(math.Sqrt2/2),
	}[x.Type]
	shifted := x.As(bits).Add(x.Func().SplatBits(bits, carry))
	m = shifted.And(x.Func().SplatBits(bits, 1<<ft.mantissaBits-1)).Add(rootHalf).As(x.Type)

	// An integer in the low bits of 2^mantissaBits is that much more, as a float.
	whole := ft.wholeFrom()
	return shifted.Shr(ft.mantissaBits).As(x.Type).Or(x.Const(whole)).Sub(x.Const(whole + ft.bias)), m
}

// logSplit returns n·ln 2 + ln m.
func logSplit(n, m simd.Vec) simd.Vec { return logReduced(n, m.Sub(m.Const(1))) }

// logReduced returns n·ln 2 + ln(1+r), for r from √½−1 to √2−1.
func logReduced(n, r simd.Vec) simd.Vec {
	ft := formats[r.Type]
	small := n.Mul(r.Const(ft.ln2Low))
	if r.Type == simd.F32 {
		small = small.AddProduct(r.Mul(r), Polynomial(r, logSeries...))
	} else {
		// ln(1+r) = 2·atanh s for s = r/(2+r), which is r − s·(r − 2s²/3 − 2s⁴/5 − …).
		s := r.Div(r.Add(r.Const(2)))
		s2, series := s.Mul(s), make([]float64, 10)
		for i := range series {
			series[i] = 2 / float64(2*i+3)
		}
		small = small.SubProduct(s, r.SubProduct(s2, Polynomial(s2, series...)))
	}
	return small.Add(r).AddProduct(n, r.Const(ft.ln2High))
}
