package vmath

import (
	"math"

	"github.com/lanes/lanes/gen/simd"
)

// Log returns ln x for every x. Over all float32 the largest error is 0.89 ULP,
// at 1.2825141 (0x1.4852d8p+0).
func Log(x simd.Vec) simd.Vec {
	ft := formats[x.Type]
	subnormal := x.Lt(x.Const(math.Ldexp(1, 1-int(ft.bias))))
	normal := subnormal.Select(x.Mul(x.Const(math.Ldexp(1, ft.mantissaBits))), x)
	n, m := splitMantissa(normal)
	y := logSplit(n.Sub(subnormal.Keep(x.Const(float64(ft.mantissaBits)))), m)

	y = x.Lt(x.Const(math.Inf(1))).Select(y, x) // +Inf and NaN give themselves
	y = x.Eq(x.Const(0)).Select(x.Const(math.Inf(-1)), y)
	return x.Lt(x.Const(0)).Select(NaN(x.Func(), x.Type), y)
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
	whole := math.Ldexp(1, ft.mantissaBits)
	return shifted.Shr(ft.mantissaBits).As(x.Type).Or(x.Const(whole)).Sub(x.Const(whole + ft.bias)), m
}

// logSplit returns n·ln 2 + ln m.
func logSplit(n, m simd.Vec) simd.Vec {
	ft, r := formats[m.Type], m.Sub(m.Const(1))
	small := n.Mul(m.Const(ft.ln2Low))
	if m.Type == simd.F32 {
		small = small.AddProduct(r.Mul(r), Polynomial(r, logSeries...))
	} else {
		// ln(1+r) = 2·atanh s for s = r/(2+r), which is r − s·(r − 2s²/3 − 2s⁴/5 − …).
		s := r.Div(r.Add(m.Const(2)))
		s2, series := s.Mul(s), make([]float64, 10)
		for i := range series {
			series[i] = 2 / float64(2*i+3)
		}
		small = small.SubProduct(s, r.SubProduct(s2, Polynomial(s2, series...)))
	}
	return small.Add(r).AddProduct(n, m.Const(ft.ln2High))
}
