package gomlx

import (
	"slices"

	"github.com/lanes/lanes/graph"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
)

// A buffer has two or four packed elements in a byte, the first in the lowest bits. In a graph, each has a byte of its own.

// unpack replaces each byte along the last axis with its elements.
func (e *emitter) unpack(bytes node, t dtypes.DType) node {
	return e.emit("lanes.Unpack", attributes{"bits": graph.Int(t.Bits()), "to": graph.ElementType(storage[t])}, bytes)
}

// unpackAll returns the elements of a list of bytes in a shape.
func (f *function) unpackAll(bytes node, shape shapes.Shape) node {
	list, sizes := f.unpack(bytes, shape.DType), f.sizesOf(shape)
	if shape.IsDynamic() || shape.Size()%shape.DType.ValuesPerStorageUnit() != 0 {
		list = f.op("Slice", list, ints(0), f.op("ReduceProd", sizes))
	}
	return f.reshape(list, sizes)
}

// unpackedFrom returns the bytes that hold just the elements of x, in order, or nil if this graph has none.
func (e *emitter) unpackedFrom(x node) node {
	for _, n := range slices.Backward(e.graph.Nodes) {
		switch {
		case !slices.Contains(n.Outputs, x):
		case n.Op == "lanes.Unpack":
			return n.Inputs[0]
		case n.Op == "Reshape":
			x = n.Inputs[0]
		default:
			return nil
		}
	}
	return nil
}

// packAll undoes unpackAll. The bits after the last element are 0.
func (e *emitter) packAll(x node, t dtypes.DType) node {
	perByte, list := t.ValuesPerStorageUnit(), e.reshape(x, ints(-1))
	missing := e.op("Mod", e.op("Neg", e.op("Shape", list)), ints(perByte))
	rows := e.reshape(e.op("Pad", list, e.concat(0, ints(0), missing)), ints(-1, perByte))
	shifts := e.cast(e.op("Range", ints(0), ints(8), ints(t.Bits())), t)
	fields := e.op("lanes.ShiftLeft", e.op("BitwiseAnd", rows, e.number(t, float64(int(1)<<t.Bits()-1))), shifts)
	return e.cast(e.emit("lanes.ReduceBits", attributes{"operation": graph.Text("or"), "axes": intList(1)}, fields), dtypes.Uint8)
}
