package gomlx

import (
	"cmp"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/kernels/tensor"
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapeinference"
)

// A quantization says what the codes in a matrix stand for.
type quantization struct {
	*shapeinference.QuantizationShapes // nil if there is none
	scale, zero                        blocks
}

// blocks is a matrix with a scale or a zero point for each block of codes. Along an axis of size 1 it broadcasts.
type blocks struct {
	value                // without a node if it is left out
	axis, size, span int // the axis has span codes, of which size share an entry
}

func (b blocks) count() int { return (b.span-1)/b.size + 1 }

func (f *function) quantization(given *compute.Quantization) (q quantization) {
	if given == nil {
		return q
	}
	q.scale.value, q.zero.value = *f.optional(given.Scale), *f.optional(given.ZeroPoint)
	q.QuantizationShapes = &shapeinference.QuantizationShapes{
		Scheme: given.Scheme, Scale: q.scale.shape, ZeroPoint: q.zero.shape, BlockAxis: given.BlockAxis, BlockSize: given.BlockSize,
		GGMLType: given.GGMLType, QuantizedDType: given.QuantizedDType, PackedDType: given.PackedDType,
	}
	return q
}

// overColumns lays b over a matrix of so many columns, of which some share an entry.
func (e *emitter) overColumns(b *blocks, size, cols int) {
	if b.node != nil {
		b.axis, b.size, b.span = 1, size, cols
		b.node = e.reshape(b.node, ints(-1, b.count()))
	}
}

// overWeights is overColumns for a matrix whose blocks may lie along either axis.
func (e *emitter) overWeights(b *blocks, layout shapeinference.BlockParamLayout, rows, cols int) {
	if e.overColumns(b, layout.ColBlockSize, cols); layout.RowBlockSize > 1 && layout.RowBlockSize < rows {
		b.axis, b.size, b.span = 0, layout.RowBlockSize, rows
	}
}

// blockwise applies an operator to each element of a matrix of some type, and the entry for its block.
func (e *emitter) blockwise(op string, x node, t dtypes.DType, b blocks) node {
	if b.node == nil {
		return x
	}
	switch entries := e.cast(b.node, t); {
	case b.size == 1 || b.count() == 1:
		return e.op(op, x, entries)
	case b.span%b.size != 0:
		return e.op(op, x, e.emit("Gather", along(b.axis), entries, e.op("Div", e.positions(ints(b.span), 0, 1), ints(b.size))))
	default:
		sizes := []node{e.sizes(x, 0), e.sizes(x, 1)}
		sizes[b.axis] = ints(b.count(), b.size)
		return e.reshape(e.op(op, e.reshape(x, sizes...), e.unsqueeze(entries, b.axis+1)), e.op("Shape", x))
	}
}

// codes returns a matrix with a byte for each code, or with GGML's blocks.
func (e *emitter) codes(x node, q quantization) node {
	if q.QuantizationShapes == nil || q.PackedDType == dtypes.InvalidDType {
		return x
	}
	return e.unpack(x, q.PackedDType)
}

// centred returns codes as a type, less their zero points.
func (e *emitter) centred(codes node, t dtypes.DType, q quantization) node {
	return e.blockwise("Sub", e.cast(codes, t), t, q.zero)
}

// dequantize returns the float32 that a matrix stands for, whose elements are stored as some type.
func (e *emitter) dequantize(x node, stored dtypes.DType, q quantization) node {
	switch x = e.codes(x, q); q.Scheme {
	case compute.QuantGGML:
		return e.emit("lanes.DecodeBlocks", attributes{"format": graph.Text(q.GGMLType.String())}, x)
	case compute.QuantNF4:
		if t := cmp.Or(q.PackedDType, stored); !t.IsPacked() { // a negative nibble counts from the end, which comes to the same
			x = e.op("BitwiseAnd", x, e.number(t, 15))
		}
		levels := compute.NF4LookupTable
		x = e.op("Gather", graph.Constant(graph.Of(tensor.Of(levels[:], len(levels)))), e.cast(x, dtypes.Int32))
	default:
		x = e.centred(x, dtypes.Float32, q)
	}
	return e.blockwise("Mul", x, dtypes.Float32, q.scale)
}

// quantize makes codes of a matrix of float32. The cast saturates.
func (e *emitter) quantize(x node, to dtypes.DType, q quantization) node {
	x = e.blockwise("Add", e.op("Round", e.blockwise("Div", x, dtypes.Float32, q.scale)), dtypes.Float32, q.zero)
	if q.ZeroPoint.DType.IsFloat() {
		x = e.op("Round", x)
	}
	return e.cast(x, to)
}
