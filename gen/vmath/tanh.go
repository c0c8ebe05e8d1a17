package vmath

import (
	"math"

	"github.com/lanes/lanes/gen/simd"
)

// cothSeries is r·coth r in powers of r², for |r| ≤ ln(2)/4.
var cothSeries = map[simd.Type][]float64{
	simd.F32: {1, 0.333332509, -0.0221337024}, // 2.2e-9
	simd.F64: { // 8.7e-19
		1, 0.33333333333333204, -0.02222222222160956, 0.00211640202246328, -0.0002116339286555138, 2.1186942740614306e-05,
	},
}

// Tanh returns tanh x for every x. It is odd, and never beyond ±1.
// Over all float32 the largest error is 2.68 ULP, at 0.17809929 (0x1.6cbf52p-3).
//
// With |x| = n·ln(2)/2 + r and g = r·coth r, e^2|x| is 2^n·(g + r)/(g − r). That quotient
// needs half the terms that a polynomial would, and its division merges with that of
// tanh |x| = (e^2|x| − 1)/(e^2|x| + 1), to give (h·(g+r) + r)/(h·(g+r) + g) for h = (2^n − 1)/2.
func Tanh(x simd.Vec) simd.Vec {
	ft := formats[x.Type]
	size := x.Const(float64(ft.mantissaBits+5) * math.Ln2 / 2).FastMin(x.Abs()) // from there on it is 1
	n, biased := roundProduct(size, 2*math.Log2E, ft.bias-1)
	r := size.SubProduct(n, x.Const(math.Ln2/2))
	if x.Type == simd.F64 { // the nearest float32 to ln 2 happens to be close enough by itself
		r = r.SubProduct(n, x.Const((math.Ln2-0x1.62e42fefa39efp-1)/2))
	}
	h := biased.Shl(ft.mantissaBits).Sub(x.Const(0.5))
	g := Polynomial(r.Mul(r), cothSeries[x.Type]...)
	sum := g.Add(r)
	return r.AddProduct(h, sum).Div(g.AddProduct(h, sum)).Or(signOf(x))
}
