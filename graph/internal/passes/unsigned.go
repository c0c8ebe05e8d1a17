package passes

import (
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/graph/internal/ops"
	"github.com/lanes/lanes/kernels/tensor"
)

// readUnsigned makes a uint8 of an int8 that the graph both quantises and reads, by adding 128 to both zero points. The layers are faster so.
func readUnsigned(r *rewriter, n *ir.Node) *ir.Value {
	zero := ops.Zero
	if _, ok := n.Op.(ops.QuantizedLayer); ok {
		zero = ops.InputZero
	} else if _, ok := n.Op.(ops.Dequantize); !ok || !isPerTensor(n.In) {
		return nil
	}
	if n.In[ops.X].Type != tensor.TypeInt8 || !isFixedZero(n.In[zero]) || !hasUnsignedTwin(n.In[ops.X], deepestFormula) {
		return nil
	}
	return r.emit(n.Op, with(with(n.In, ops.X, r.unsignedTwin(n.In[ops.X])), zero, unsignedZero(n.In[zero]))...)
}

// offerUnsigned emits the twin of a Quantize where that stands, so that it shares its strips and chains. It is pruned if nothing reads it.
func offerUnsigned(r *rewriter, n *ir.Node) *ir.Value {
	if op, ok := n.Op.(ops.Quantize); ok && op.To == tensor.TypeInt8 && hasUnsignedTwin(n.Out[0], 1) {
		r.unsignedTwin(n.Out[0])
	}
	return nil
}

func isFixedZero(zero *ir.Value) bool { return zero == nil || zero.Constant && zero.Len == 1 }

func unsignedZero(zero *ir.Value) *ir.Value {
	if zero == nil {
		return ops.Number(tensor.TypeUint8, 128)
	}
	return ops.Number(tensor.TypeUint8, 128+ops.Only[float64](&zero.Tensor))
}

// hasUnsignedTwin reports whether each element of q comes from a Quantize whose zero point can be changed.
func hasUnsignedTwin(q *ir.Value, depth int) bool {
	n := q.Producer
	if n == nil || depth == 0 {
		return false
	}
	if _, ok := n.Op.(ops.Quantize); ok {
		return isPerTensor(n.In) && isFixedZero(n.In[ops.Zero])
	}
	sources := sourcesOf(n)
	return sources != nil && !slices.ContainsFunc(sources, func(source *ir.Value) bool { return !hasUnsignedTwin(source, depth-1) })
}

// sourcesOf returns the first inputs of a node, if each element of its outputs is one of theirs.
func sourcesOf(n *ir.Node) []*ir.Value {
	const mostParts = 8 // which bounds the search
	if selects(n.Op) {
		return n.In[:1]
	}
	if len(n.In) > mostParts {
		return nil
	}
	return partsOf(n)
}

// unsignedTwin emits q + 128, once.
func (r *rewriter) unsignedTwin(q *ir.Value) *ir.Value {
	if r.twins[q] != nil {
		return r.twins[q]
	}
	n := q.Producer
	op, in := n.Op, slices.Clone(n.In)
	if quantize, ok := op.(ops.Quantize); ok {
		op, in[ops.Zero] = ops.Quantize{Granularity: quantize.Granularity, To: tensor.TypeUint8}, unsignedZero(in[ops.Zero])
	}
	for i, source := range sourcesOf(n) {
		in[i] = r.unsignedTwin(source)
	}
	for i, twin := range r.emitMany(slices.Repeat([]tensor.Type{tensor.TypeUint8}, len(n.Out)), op, in...) {
		r.twins[n.Out[i]] = twin
	}
	return r.twins[q]
}
