package passes

import (
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/graph/internal/ops"
)

// The new weights are emitted as nodes, and so are computed by the kernels when those are folded.

// scaleWeights moves a batch norm, or arithmetic with a constant for each output, into the layer before it.
func scaleWeights(r *rewriter, n *ir.Node) *ir.Value {
	switch op := n.Op.(type) {
	case ops.BatchNorm:
		return r.foldBatchNorm(op, n.In)
	case ops.Binary:
		fold := func(y, c *ir.Value) *ir.Value { return r.foldArithmetic(y, op, c) }
		switch op {
		case ops.Add, ops.Mul:
			return eitherWay(n.In, fold)
		case ops.Sub, ops.Div:
			return fold(n.In[0], n.In[1])
		}
	}
	return nil
}

func (r *rewriter) foldBatchNorm(op ops.BatchNorm, in []*ir.Value) *ir.Value {
	l, ok := linearLayer(in[0])
	misfit := func(v *ir.Value) bool { return !v.Constant || v.Rank != 1 || v.Len != l.outputs }
	if !ok || l.rank-l.trailing != 2 || slices.ContainsFunc(in[1:], misfit) {
		return nil
	}
	scale, shift, mean, variance := in[1], in[2], in[3], in[4]
	scale = r.emit(ops.Div, scale, r.emit(ops.Sqrt, r.emit(ops.Add, variance, ops.Number(scale.Type, op.Epsilon))))
	return r.rescale(l, scale, r.emit(ops.Add, r.emit(ops.Mul, r.emit(ops.Sub, l.bias(), mean), scale), shift))
}

func (r *rewriter) foldArithmetic(y *ir.Value, op ops.Binary, c *ir.Value) *ir.Value {
	l, ok := linearLayer(y)
	if !ok || !l.isPerOutput(c) {
		return nil
	}
	c = r.emit(ops.Expand{}, r.reshape(c, -1), ops.Ints(l.outputs))
	var scale *ir.Value
	if op == ops.Mul || op == ops.Div {
		scale = r.emit(op, ops.Number(c.Type, 1), c)
	}
	return r.rescale(l, scale, r.emit(op, l.bias(), c))
}

// gemmBias makes a bias of what a Gemm adds, if it is one.
func gemmBias(r *rewriter, n *ir.Node) *ir.Value {
	op, ok := n.Op.(ops.MatMul)
	if !ok || op.Beta != 1 || n.In[ops.Residual] == nil || n.In[ops.Bias] != nil {
		return nil
	}
	c := n.In[ops.Residual]
	if l, ok := layerOf(n); !ok || !l.isPerOutput(c) || c.Len != l.outputs {
		return nil
	}
	return r.emit(op, n.In[ops.X], n.In[ops.Weights], r.reshape(c, -1), nil)
}

// A layer is the node of a product or a convolution whose weights and bias are constant.
type layer struct {
	*ir.Node
	outputs        int
	rank, trailing int   // of the result, at least; and how many of its axes come after that of the outputs
	scaleShape     []int // that of a scale for each output, when the weights have the sizes weightShape
	weightShape    []int
}

func layerOf(n *ir.Node) (l layer, ok bool) {
	if _, ok := n.Op.(ops.Layer); !ok {
		return l, false
	}
	w := n.In[ops.Weights]
	if w == nil || !areConstant(w, n.In[ops.Bias]) || w.Len == 0 || w.Rank < 2 {
		return l, false
	}
	switch op := n.Op.(type) {
	case ops.MatMul:
		l = layer{n, w.Sizes[1], max(1, n.Out[0].Rank), 0, []int{-1}, w.Dims()}
		if ok = w.Rank == 2; op.Matrices {
			l.rank = 2
		}
	case ops.QuantizedLayer:
		l, ok = layer{Node: n, outputs: w.Sizes[1], rank: max(1, n.Out[0].Rank)}, w.Rank == 2
		if op.Conv != nil {
			l, ok = layer{Node: n, outputs: w.Sizes[0], rank: w.Rank, trailing: w.Rank - 2}, true
		}
		scales := n.In[ops.WeightScales]
		ok = ok && scales != nil && scales.Constant && (scales.Len == 1 || slices.Equal(scales.List(), []int{l.outputs}))
	case ops.Conv:
		l, ok = layer{n, w.Sizes[0], w.Rank, w.Rank - 2, []int{-1, 1}, []int{w.Sizes[0], -1}}, w.Sizes[0]%op.Groups == 0
		if op.Transposed && ok {
			l.outputs, l.scaleShape, l.weightShape = op.Groups*w.Sizes[1], []int{op.Groups, 1, -1, 1}, []int{op.Groups, w.Sizes[0] / op.Groups, w.Sizes[1], -1}
		}
	}
	bias := n.In[ops.Bias]
	return l, ok && (bias == nil || bias.Rank == 1 && bias.Len == l.outputs)
}

// linearLayer returns the layer that makes y, if that is only weights and bias, and nothing else reads y.
func linearLayer(y *ir.Value) (l layer, ok bool) {
	if op, in := madeBy[ops.Layer](y); in == nil || y.Uses != 1 || !isLinear(op, in) {
		return l, false
	}
	return layerOf(y.Producer)
}

func isLinear(op ops.Layer, in []*ir.Value) bool { return !op.IsActivated() && in[ops.Residual] == nil }

// isPerOutput reports whether c is a constant that varies with nothing but the output.
func (l *layer) isPerOutput(c *ir.Value) bool {
	axis := c.Rank - 1 - l.trailing
	return c.Constant && c.Rank <= l.rank && (c.Len == 1 || c.Len == l.outputs && axis >= 0 && c.Sizes[axis] == c.Len)
}

func (l *layer) bias() *ir.Value {
	if bias := l.In[ops.Bias]; bias != nil {
		return bias
	}
	return ops.Number(l.Out[0].Type, 0)
}

// rescale returns a layer with another bias and, unless scale is nil, scaled weights.
func (r *rewriter) rescale(l layer, scale, bias *ir.Value) *ir.Value {
	in, scaled := with(l.In, ops.Bias, bias), ops.Weights
	switch _, ofBytes := l.Op.(ops.QuantizedLayer); {
	case scale == nil:
	case !isFinite(scale): // with an infinite weight, a sum would be NaN where the result was infinite
		return nil
	case ofBytes:
		scaled = ops.WeightScales
		in[scaled] = r.emit(ops.Mul, r.reshape(in[scaled], -1), scale)
	default:
		in[scaled] = r.reshape(r.emit(ops.Mul, r.reshape(in[scaled], l.weightShape...), r.reshape(scale, l.scaleShape...)), in[scaled].Dims()...)
	}
	if !areConstant(in[scaled], bias) { // the allowance is used up
		return nil
	}
	return r.remake(l.Node, l.Op, in...)
}
