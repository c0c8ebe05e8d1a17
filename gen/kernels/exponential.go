package kernels

import (
	"math"

	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
	"github.com/lanes/lanes/gen/vmath"
)

func init() {
	kernel := func(name, tester string, body func(*simd.Func)) emit.Kernel {
		k := anyFloat.elementwise(name, "dst, x []T", tester, body)
		k.Split = k.Split.Costing("2")
		return k
	}
	register("exponential",
		kernel("Exp", "withinULPs(2)", longUnary(vmath.Exp)),
		kernel("Log", "withinULPs(2)", logarithm),
		kernel("Sigmoid", "withinULPs(4)", longUnary(sigmoidOf)),
	)
}

// sigmoidOf returns 1/(1 + e^-x), as e^x/(1 + e^x) below zero so that nothing overflows.
// Over all float32 the largest error is 2.41 ULP, at -4.157294 (-0x1.0a111ap+2).
func sigmoidOf(x simd.Vec) simd.Vec {
	one, e := x.Const(1), vmath.Exp(x.Or(x.Func().SplatBits(x.Type, x.Type.SignBit())))
	return x.Lt(x.Const(0)).Select(e, one).Div(one.Add(e))
}

// logarithm skips the special cases, a third of the work, where every element
// is positive and normal. Both ways give the same bits.
func logarithm(f *simd.Func) {
	dst, x := f.Slice("dst"), f.Slice("x")
	t := x.Elem
	leastNormal := map[simd.Type]float64{simd.F32: 0x1p-126, simd.F64: 0x1p-1022}[t]
	f.EachGroup(f.Len("dst"), t, 2, func(spans []simd.Span) {
		vs := several(len(spans), func(i int) simd.Vec { return spans[i].Load(x) })
		apply := func(log func(simd.Vec) simd.Vec) func() {
			return func() { f.Lockstep(len(spans), func(i int) { spans[i].Store(dst, log(vs[i])) }) }
		}
		if len(spans) == 1 {
			apply(vmath.Log)()
			return
		}
		// The sum is NaN or +Inf if either term is.
		usual := vs[0].FastMin(vs[1]).Ge(f.Splat(t, leastNormal)).And(vs[0].Add(vs[1]).Lt(f.Splat(t, math.Inf(1))))
		f.IfElse(usual.Not().Any(), apply(vmath.Log), apply(vmath.LogNormal))
	})
}
