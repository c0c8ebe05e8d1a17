package kernels

import (
	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
)

// operandTypes is a constraint, and those of its types that get assembly.
type operandTypes struct {
	constraint string
	types      []simd.Type
	signless   bool
}

var (
	anyFloat  = operandTypes{constraint: "Float", types: floats}
	anyNumber = operandTypes{constraint: "Number", types: everyNumber}
	// Integers wrap, so their sums and products have the same bits with a sign and without.
	wrapping = operandTypes{constraint: "Number", types: everyNumber, signless: true}
)

func (o operandTypes) elementwise(name, params, tester string, body func(*simd.Func)) emit.Kernel {
	return emit.Kernel{
		Name: name, Signature: "[T " + o.constraint + "](" + params + ")", Types: emit.Over(o.types...), Signless: o.signless,
		Split: emit.Elementwise, Stream: true, Tester: tester, Body: body,
	}
}

func (o operandTypes) ofSlice(name string, op func(simd.Vec) simd.Vec) emit.Kernel {
	return o.elementwise(name, "dst, x []T", "unary", unary(op))
}

func (o operandTypes) ofSlices(name string, op func(a, b simd.Vec) simd.Vec) emit.Kernel {
	return o.elementwise(name, "dst, a, b []T", "binary", binary(op, sliceOperand, sliceOperand))
}

func (o operandTypes) scalarOnRight(name string, op func(a, b simd.Vec) simd.Vec) emit.Kernel {
	return o.elementwise(name, "dst, a []T, b T", "binaryScalar", binary(op, sliceOperand, scalarOperand))
}

func (o operandTypes) scalarOnLeft(name string, op func(a, b simd.Vec) simd.Vec) emit.Kernel {
	return o.elementwise(name, "dst []T, a T, b []T", "scalarOnLeft", binary(op, scalarOperand, sliceOperand))
}

func init() {
	register("arithmetic",
		wrapping.ofSlices("Add", simd.Vec.Add),
		wrapping.ofSlices("Subtract", simd.Vec.Sub),
		wrapping.ofSlices("Multiply", simd.Vec.Mul),
		anyFloat.ofSlices("Divide", simd.Vec.Div),
		wrapping.scalarOnRight("AddScalar", simd.Vec.Add),
		wrapping.scalarOnRight("SubtractScalar", simd.Vec.Sub),
		wrapping.scalarOnRight("MultiplyScalar", simd.Vec.Mul),
		anyFloat.scalarOnRight("DivideScalar", simd.Vec.Div),
		wrapping.scalarOnLeft("ScalarSubtract", simd.Vec.Sub),
		anyFloat.scalarOnLeft("ScalarDivide", simd.Vec.Div),
		wrapping.elementwise("ScaleShift", "dst, x []T, scale, shift T", "scaleShift", scaleShift),
	)
	register("unary",
		anyNumber.ofSlice("Abs", simd.Vec.Abs),
		anyNumber.ofSlice("Sign", signum),
		wrapping.ofSlice("Square", timesItself),
		anyFloat.ofSlice("Floor", simd.Vec.Floor),
		anyFloat.ofSlice("Round", simd.Vec.Round),
		anyFloat.ofSlice("Sqrt", simd.Vec.Sqrt),
	)
}

// scaleShift rounds twice, as a CPU without fused multiply-add must.
func scaleShift(f *simd.Func) {
	scale, shift := f.SplatArg("scale"), f.SplatArg("shift")
	unary(func(x simd.Vec) simd.Vec { return x.Mul(scale).Add(shift) })(f)
}

func timesItself(x simd.Vec) simd.Vec { return x.Mul(x) }

func signum(x simd.Vec) simd.Vec {
	switch {
	case x.Type.IsFloat():
		return x.Abs().Gt(x.Const(0)).Keep(x.And(x.Func().SplatBits(x.Type, x.Type.SignBit())).Or(x.Const(1)))
	case x.Type.IsSigned():
		x = x.Max(x.Const(-1))
	}
	return x.Min(x.Const(1))
}
