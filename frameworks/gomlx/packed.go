package gomlx

import (
	"github.com/lanes/lanes/graph"
	"github.com/gomlx/compute/dtypes"
)

// A buffer has two or four packed elements in a byte, the first in the lowest bits. In a graph, each has a byte of its own.

// shifts lists where the elements of a byte start.
func (e *emitter) shifts(t dtypes.DType) node {
	return e.cast(e.op("Range", ints(0), ints(8), ints(t.Bits())), t)
}

// unpack adds a last axis to some bytes, with the elements of each.
func (e *emitter) unpack(bytes node, t dtypes.DType) node {
	spare, down := e.number(t, float64(8-t.Bits())), "lanes.ShiftRightArithmetic"
	if t.IsUnsigned() {
		down = "lanes.ShiftRightLogical"
	}
	return e.op(down, e.op("lanes.ShiftLeft", e.unsqueeze(e.cast(bytes, t), -1), e.sub(spare, e.shifts(t))), spare)
}

// unpackAll returns the elements of a list of bytes under some sizes.
func (e *emitter) unpackAll(bytes node, t dtypes.DType, sizes node) node {
	return e.reshape(e.op("Slice", e.reshape(e.unpack(bytes, t), ints(-1)), ints(0), e.op("ReduceProd", sizes)), sizes)
}

// packAll undoes unpackAll. The bits after the last element are 0.
func (e *emitter) packAll(x node, t dtypes.DType) node {
	perByte, list := t.ValuesPerStorageUnit(), e.reshape(x, ints(-1))
	missing := e.op("Mod", e.op("Neg", e.op("Shape", list)), ints(perByte))
	rows := e.reshape(e.op("Pad", list, e.concat(0, ints(0), missing)), ints(-1, perByte))
	fields := e.op("lanes.ShiftLeft", e.op("BitwiseAnd", rows, e.number(t, float64(int(1)<<t.Bits()-1))), e.shifts(t))
	return e.cast(e.emit("lanes.ReduceBits", attributes{"operation": graph.Text("or"), "axes": intList(1)}, fields), dtypes.Uint8)
}
