package kernels

import (
	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
	"github.com/lanes/lanes/gen/vmath"
)

func init() {
	kernel := func(name, tester string, op func(simd.Vec) simd.Vec) emit.Kernel {
		k := anyFloat.elementwise(name, "dst, x []T", tester, unary(op, 2))
		k.Split = k.Split.Costing("2")
		return k
	}
	register("exponential",
		kernel("Exp", "withinULPs(2)", vmath.Exp),
		kernel("Log", "withinULPs(2)", vmath.Log),
		kernel("Sigmoid", "withinULPs(4)", sigmoidOf),
	)
}

// sigmoidOf returns 1/(1 + e^-x), as e^x/(1 + e^x) below zero so that nothing overflows.
func sigmoidOf(x simd.Vec) simd.Vec {
	one, e := x.Const(1), vmath.Exp(x.Or(x.Func().SplatBits(x.Type, x.Type.SignBit())))
	return x.Lt(x.Const(0)).Select(e, one).Div(one.Add(e))
}
