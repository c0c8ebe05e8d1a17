package gomlx

import (
	"math"

	"github.com/lanes/lanes/graph"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapeinference"
	"github.com/gomlx/compute/shapes"
)

func (f *function) ConvertDType(operand handle, to dtypes.DType) (_ handle, err error) {
	defer f.building("ConvertDType")(&err)
	x := f.operand(operand)
	return f.result(withType(x.shape, to), f.convert(x.node, x.shape.DType, to)), nil
}

func (e *emitter) convert(x node, from, to dtypes.DType) node {
	if from == to {
		return x
	}
	check(checkType(to))
	support(!to.IsPacked(), "converting to the packed %v", to)
	switch {
	case from == dtypes.Uint64 && to.IsFloat():
		return e.emit("lanes.FromUnsigned", attributes{"to": graph.ElementType(storage[to])}, x)
	case from.IsFloat() && to == dtypes.Uint64:
		return e.op("lanes.ToUnsigned", x)
	case from.IsFloat() && looksSigned(to):
		x = e.op("Clip", e.cast(x, dtypes.Int64), e.number(dtypes.Int64, 0), e.allOnes(to))
	case looksSigned(from) && from != dtypes.Uint64 && (to.IsFloat() || to.Bits() > from.Bits()):
		x = e.op("BitwiseAnd", e.cast(x, dtypes.Int64), e.allOnes(from))
	}
	return e.cast(x, to)
}

// allOnes returns the greatest value of a narrow unsigned type, as an int64.
func (e *emitter) allOnes(t dtypes.DType) node {
	return e.number(dtypes.Int64, math.Ldexp(1, t.Bits())-1)
}

// widen returns a float in its working type, or nil for one that is left out.
func (e *emitter) widen(v *value) node {
	if v.node == nil {
		return nil
	}
	return e.convert(v.node, v.shape.DType, working(v.shape.DType))
}

// rounded is result for a float that was computed in its working type.
func (f *function) rounded(shape shapes.Shape, wide node) handle {
	return f.result(shape, f.convert(wide, working(shape.DType), shape.DType))
}

// ordered maps the elements of a type to numbers that a graph orders alike, and unordered maps those back.
func (e *emitter) ordered(x node, t dtypes.DType) node {
	if t == dtypes.Bool {
		return e.cast(x, dtypes.Uint8)
	}
	return e.unordered(x, t)
}

func (e *emitter) unordered(x node, t dtypes.DType) node {
	switch {
	case t == dtypes.Bool:
		return e.cast(x, t)
	case looksSigned(t):
		return e.op("BitwiseXor", x, e.number(t, math.Inf(-1))) // the top bit
	}
	return x
}

func (f *function) Bitcast(operand handle, to dtypes.DType) (_ handle, err error) {
	defer f.building("Bitcast")(&err)
	x := f.operand(operand)
	check(checkType(to))
	from, bits := x.shape.DType, x.node
	require(from.Bits() >= to.Bits() || x.shape.Rank() > 0, "a scalar %v has too few bits for a %v", from, to)
	support(to != dtypes.Bool || from == to, "reading bits as %v", to)
	shape := must(shapeinference.Bitcast(x.shape, to))
	if !from.IsPacked() && !to.IsPacked() {
		return f.result(shape, f.bitCast(bits, to)), nil
	}
	if from.IsPacked() {
		bits = f.packAll(bits, from)
	} else {
		bits = f.reshape(f.bitCast(bits, dtypes.Uint8), ints(-1))
	}
	if to.IsPacked() {
		return f.result(shape, f.unpackAll(bits, shape)), nil
	}
	if bits = f.reshape(bits, f.sizesOf(shape), ints(to.Size())); to.Size() == 1 {
		bits = f.squeeze(bits, -1)
	}
	return f.result(shape, f.bitCast(bits, to)), nil
}

func (e *emitter) bitCast(x node, to dtypes.DType) node {
	if to == dtypes.Bool {
		return x
	}
	return e.emit("lanes.BitCast", attributes{"to": graph.ElementType(storage[to])}, x)
}
