package passes

import (
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/graph/internal/ops"
	"github.com/lanes/lanes/internal/algo/dense"
)

// sharePacked has a product whose matrix an earlier one has packed use that copy.
func sharePacked(r *rewriter, n *ir.Node) *ir.Value {
	if !isProduct(n.Op) {
		return nil
	}
	switch earlier := r.packed[matrixOf(n)].(type) {
	case ops.MatMul:
		return r.emit(n.Op.(ops.MatMul).WithWeightsOf(&earlier), with(n.In, ops.Weights, nil)...)
	case ops.QuantizedLayer:
		return r.emit(n.Op.(ops.QuantizedLayer).WithWeightsOf(&earlier), with(with(n.In, ops.Weights, nil), ops.WeightZeros, nil)...)
	}
	return nil
}

// A matrix is what a product packs.
type matrix struct{ weights, zeros *ir.Value }

func matrixOf(n *ir.Node) matrix {
	if _, ok := n.Op.(ops.QuantizedLayer); ok {
		return matrix{n.In[ops.Weights], n.In[ops.WeightZeros]}
	}
	return matrix{weights: n.In[ops.Weights]}
}

// packWeights lays out constant weights as the kernels read them. Without the allowance for that, each run does it.
func packWeights(r *rewriter, n *ir.Node) *ir.Value {
	op, ok := n.Op.(ir.Packing)
	if !ok || packedBytes(n) > r.Allowance {
		return nil
	}
	packed, in, err := op.Pack(n.In)
	if err != nil {
		r.err = n.Blame(err)
	}
	if err == nil && packed != nil {
		if isProduct(packed) {
			r.packed[matrixOf(n)] = packed
		}
		r.Allowance -= packedBytes(n)
		n.Op, n.In, n.Plan = packed, in, nil
		r.settle(n)
	}
	return nil
}

// packedBytes returns about what the constants of a node take once packed.
func packedBytes(n *ir.Node) (bytes float64) {
	for i, v := range n.In {
		if v == nil || !v.Constant {
			continue
		}
		size := float64(v.Len) * float64(v.Width)
		if outputs := sideBySide(n.Op, v); i == ops.Weights && outputs > 0 {
			size *= float64(dense.WholeLines[float32](outputs)) / float64(outputs)
		}
		bytes += size
	}
	return bytes
}

// sideBySide returns how many outputs of a layer share a row of its packed weights, which is padded to whole lines.
func sideBySide(op ir.Op, weights *ir.Value) int {
	switch op := op.(type) {
	case ops.MatMul:
		return weights.Sizes[1]
	case ops.QuantizedLayer:
		if op.Conv == nil {
			return weights.Sizes[1]
		}
		return sideBySide(*op.Conv, weights)
	case ops.Conv:
		inputs, outputs := weights.Sizes[1], weights.Sizes[0]/op.Groups
		if op.Transposed {
			inputs, outputs = outputs, inputs
		}
		if inputs == 1 { // depthwise
			return outputs * op.Groups
		}
		return outputs
	}
	return 0
}
