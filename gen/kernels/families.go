// Package kernels holds the source of every kernel, a file to a family. What a
// kernel computes is said by the function of the same name in package generic.
package kernels

import (
	"slices"
	"strings"

	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
)

var families []emit.Family

func register(name string, kernels ...emit.Kernel) { registerIn("", name, kernels...) }

// registerIn puts a family into a sub-package of asm, generic and dispatch, as all new ones are.
func registerIn(pkg, name string, kernels ...emit.Kernel) {
	families = append(families, emit.Family{Name: name, Package: pkg, Kernels: kernels})
}

// Families returns every family, by name.
func Families() []emit.Family {
	return slices.SortedFunc(slices.Values(families), func(a, b emit.Family) int { return strings.Compare(a.Name, b.Name) })
}

// The usual lists of types.
var (
	floats      = []simd.Type{simd.F32, simd.F64}
	numbers     = []simd.Type{simd.F32, simd.F64, simd.I32, simd.I64}
	everyNumber = []simd.Type{simd.F32, simd.F64, simd.I8, simd.I16, simd.I32, simd.I64, simd.U8, simd.U16, simd.U32, simd.U64}
	everySize   = []simd.Type{simd.U8, simd.U16, simd.U32, simd.U64}
	indexTypes  = []simd.Type{simd.I32, simd.I64}
)

// operand reads a parameter a span at a time, whether it is a slice or a scalar.
type operand func(simd.Span) simd.Vec

func sliceOperand(f *simd.Func, name string) operand {
	p := f.Slice(name)
	return func(s simd.Span) simd.Vec { return s.Load(p) }
}

func scalarOperand(f *simd.Func, name string) operand {
	v := f.SplatArg(name)
	return func(simd.Span) simd.Vec { return v }
}

// An operandKind is sliceOperand or scalarOperand.
type operandKind func(f *simd.Func, name string) operand

// binary returns the body of dst = op(a, b).
func binary(op func(a, b simd.Vec) simd.Vec, aKind, bKind operandKind) func(*simd.Func) {
	return func(f *simd.Func) {
		dst, a, b := f.Slice("dst"), aKind(f, "a"), bKind(f, "b")
		f.Map(dst, f.Len("dst"), func(s simd.Span) simd.Vec { return op(a(s), b(s)) })
	}
}

// unary returns the body of dst = op(x).
func unary(op func(simd.Vec) simd.Vec) func(*simd.Func) {
	return func(f *simd.Func) {
		dst, x := f.Slice("dst"), f.Slice("x")
		f.Each(f.Len("dst"), dst.Elem, 4, func(s simd.Span) { s.Store(dst, op(s.Load(x))) })
	}
}

// longUnary is unary for an op that is a long chain of operations.
func longUnary(op func(simd.Vec) simd.Vec) func(*simd.Func) {
	return func(f *simd.Func) {
		mapInLockstep(f, f.Slice("dst"), f.Slice("x"), f.Registers()/8, func(x func() simd.Vec) simd.Vec { return op(x()) })
	}
}

// mapInLockstep sets all of dst to op(x), so many vectors together.
func mapInLockstep(f *simd.Func, dst, x simd.Ptr, together int, op func(x func() simd.Vec) simd.Vec) {
	f.EachGroup(f.Len("dst"), dst.Elem, together, func(spans []simd.Span) {
		f.Lockstep(len(spans), func(i int) { spans[i].Store(dst, op(func() simd.Vec { return spans[i].Load(x) })) })
	})
}

// inLockstep is several for values that are long chains of operations.
func inLockstep(f *simd.Func, n int, value func(i int) simd.Vec) []simd.Vec {
	vs := make([]simd.Vec, n)
	f.Lockstep(n, func(i int) { vs[i] = value(i) })
	return vs
}

// several returns value(0), …, value(n-1).
func several(n int, value func(i int) simd.Vec) []simd.Vec {
	vs := make([]simd.Vec, n)
	for i := range vs {
		vs[i] = value(i)
	}
	return vs
}

// accumulators returns n variables that start as start.
func accumulators(n int, start simd.Vec) []simd.Vec {
	return several(n, func(int) simd.Vec { return start.Var() })
}
