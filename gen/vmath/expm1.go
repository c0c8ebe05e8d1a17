package vmath

import (
	"math"

	"github.com/lanes/lanes/gen/simd"
)

// expm1Series is (e^r − 1 − r)/r² for |r| ≤ ln(2)/2. Its errors are relative to e^r − 1.
// Like every series here that has a form for each type, it comes from minimax.py.
var expm1Series = map[simd.Type][]float64{
	simd.F32: {0.49999997, 0.166665465, 0.041667413, 0.00836628303, 0.00138729671}, // 1.4e-8
	simd.F64: { // 3.1e-19
		0.5, 0.16666666666666677, 0.041666666666666574, 0.008333333333321143, 0.0013888888888942748, 0.00019841269887878893,
		2.48015872027059e-05, 2.7557242022376296e-06, 2.755737896695038e-07, 2.5109923703248992e-08, 2.088272458477966e-09,
	},
}

// Expm1 returns e^x − 1 for every x. Over all float32 the largest error is 1.29 ULP,
// at 59.316273 (0x1.da87bap+5).
func Expm1(x simd.Vec) simd.Vec {
	ft := formats[x.Type]
	// Beyond these bounds the result is −1 or +Inf anyway.
	clamped := x.Const((ft.bias + 1.25) * math.Ln2).FastMin(x.Const(-float64(ft.mantissaBits+4) * math.Ln2).FastMax(x))
	n, biased := splitExponent(clamped, ft.bias-1)
	r := clamped.SubProduct(n, x.Const(ft.ln2High)).SubProduct(n, x.Const(ft.ln2Low))
	// 2^n may overflow where the result does not, so half of everything comes first.
	half := scaledExpMinus(biased.Shl(ft.mantissaBits), r, 0.5)
	// Halving would cost the tiniest their last bit, and −0 its sign.
	return x.Abs().Lt(x.Const(0x1p-60)).Select(x, half.Add(half))
}

// scaledExpMinus returns scale·e^r − c for |r| ≤ ln(2)/2, where scale and c are powers of two.
// The terms that may cancel are added first, and exactly.
func scaledExpMinus(scale, r simd.Vec, c float64) simd.Vec {
	series, linear := Polynomial(r, expm1Series[r.Type]...), scale.Mul(r)
	return scale.Sub(r.Const(c)).Add(linear).AddProduct(linear.Mul(r), series)
}
