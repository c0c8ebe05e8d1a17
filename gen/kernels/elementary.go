package kernels

import (
	"math"

	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
	"github.com/lanes/lanes/gen/vmath"
)

// computing is elementwise for a kernel that memory does not bound, so that streaming would gain nothing.
func (o operandTypes) computing(name, params, cost, tester string, body func(*simd.Func)) emit.Kernel {
	k := o.elementwise(name, params, tester, body)
	k.Split, k.Stream = k.Split.Costing(cost), false
	return k
}

func init() {
	const params = "dst, x []T"
	wave := func(w vmath.Wave) func(*simd.Func) { return unaryShortcut(vmath.IsModerate, w.OfModerate, w.Of) }
	// The testers compare with generic, whose Tanh, Sin and Cos are themselves over 1 ULP off in float64.
	registerIn("maths", "elementary",
		anyFloat.computing("Tanh", params, "2", "withinULPs(4)", longUnary(vmath.Tanh)),
		anyFloat.computing("Erf", params, "4", "withinULPs(2)", longUnary(vmath.Erf)),
		anyFloat.computing("Expm1", params, "2", "withinULPs(2)", longUnary(vmath.Expm1)),
		anyFloat.computing("Log1p", params, "4", "withinULPs(2)", unaryShortcut(hasFiniteLog1p, vmath.Log1pFinite, vmath.Log1p)),
		anyFloat.computing("Sin", params, "16", "withinULPs(3)", wave(vmath.Sin)),
		anyFloat.computing("Cos", params, "16", "withinULPs(3)", wave(vmath.Cos)),
	)
	registerIn("maths", "exact",
		anyFloat.ofSlice("Ceil", func(x simd.Vec) simd.Vec { return x.Neg().Floor().Neg() }),
		anyFloat.computing("Rsqrt", params, "2", "unary", unary(func(x simd.Vec) simd.Vec { return reciprocal(x.Sqrt()) })),
		emit.Kernel{
			Name: "IsInf", Signature: "[T Float](dst []bool, x []T)", Types: emit.Over(floats...),
			Split: emit.Elementwise, Tester: "predicate", Body: isInf,
		},
		emit.Kernel{
			Name: "Xor", Signature: "(dst, a, b []bool)",
			Split: emit.Elementwise, Tester: "binary", Body: binary(simd.Vec.Xor, sliceOperand, sliceOperand),
		},
	)
}

func hasFiniteLog1p(x simd.Vec) simd.Mask { return x.Gt(x.Const(-1)).And(x.Lt(x.Const(math.Inf(1)))) }

func reciprocal(x simd.Vec) simd.Vec { return x.Const(1).Div(x) }

func isInf(f *simd.Func) {
	dst, x := f.Slice("dst"), f.Slice("x")
	f.EachGroup(f.Len("dst"), x.Elem, 4, func(spans []simd.Span) {
		simd.StoreBools(dst, spans, func(s simd.Span) simd.Mask { return s.Load(x).Abs().Eq(f.Splat(x.Elem, math.Inf(1))) })
	})
}
