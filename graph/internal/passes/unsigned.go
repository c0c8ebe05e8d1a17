package passes

import (
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/graph/internal/ops"
	"github.com/lanes/lanes/kernels/tensor"
)

// These rules make a uint8 of an int8 that the graph both quantises and reads, by adding 128 to both zero points. The layers are faster so.

// offerUnsigned emits q + 128 beside a Quantize to int8, and beside what moves its results. Such a twin is pruned if nothing reads it.
func offerUnsigned(r *rewriter, n *ir.Node) *ir.Value {
	if n.Out[0].Type != tensor.TypeInt8 {
		return nil
	}
	op, in := n.Op, slices.Clone(n.In)
	sources := sourcesOf(n)
	if quantize, ok := op.(ops.Quantize); ok && isPerTensor(in) && isFixedZero(in[ops.Zero]) {
		quantize.To = tensor.TypeUint8
		op, in[ops.Zero] = quantize, unsignedZero(in[ops.Zero])
	} else if sources == nil {
		return nil
	}
	for i, source := range sources {
		if in[i] = r.twins[source]; in[i] == nil {
			return nil
		}
	}
	for i, twin := range r.emitMany(slices.Repeat([]tensor.Type{tensor.TypeUint8}, len(n.Out)), op, in...) {
		r.twins[n.Out[i]] = twin
	}
	return nil
}

// readUnsigned has a layer or a Dequantize read the twin of its input.
func readUnsigned(r *rewriter, n *ir.Node) *ir.Value {
	zero := ops.Zero
	if _, ok := n.Op.(ops.QuantizedLayer); ok {
		zero = ops.InputZero
	} else if _, ok := n.Op.(ops.Dequantize); !ok || !isPerTensor(n.In) {
		return nil
	}
	twin := r.twins[n.In[ops.X]]
	if twin == nil || !isFixedZero(n.In[zero]) {
		return nil
	}
	return r.emit(n.Op, with(with(n.In, ops.X, twin), zero, unsignedZero(n.In[zero]))...)
}

func isFixedZero(zero *ir.Value) bool { return zero == nil || zero.Constant && zero.Len == 1 }

func unsignedZero(zero *ir.Value) *ir.Value {
	if zero == nil {
		return ops.Number(tensor.TypeUint8, 128)
	}
	return ops.Number(tensor.TypeUint8, 128+ops.Only[float64](&zero.Tensor))
}

// sourcesOf returns the first inputs of a node, if each element of its outputs is one of theirs.
func sourcesOf(n *ir.Node) []*ir.Value {
	if selects(n.Op) {
		return n.In[:1]
	}
	return partsOf(n)
}
