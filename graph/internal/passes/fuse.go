package passes

import (
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/graph/internal/ops"
)

// fuseSum has a layer add what is added to its result.
func fuseSum(r *rewriter, n *ir.Node) *ir.Value {
	return eitherWay(inputsOf(n.Out[0], ops.Add), func(y, other *ir.Value) *ir.Value {
		result := beforeUnflattening(y)
		op, in := madeBy[ops.Layer](result)
		if in == nil || result.Uses != 1 || !isLinear(op, in) || !fitsIn(other, y) {
			return nil
		}
		if in[ops.Bias] == nil && isBiasFor(other, result, op) && result == y {
			return r.remake(y.Producer, op, with(in, ops.Bias, r.reshape(other, -1))...)
		}
		if result != y {
			if other.Len != y.Len {
				return nil
			}
			other = r.reshape(other, result.Dims()...)
		}
		return r.remakeAs(y, result, op, with(in, ops.Residual, other))
	})
}

// isBiasFor reports whether v, which broadcasts to the result y of a layer, has just an element for each column or channel.
func isBiasFor(v, y *ir.Value, op ops.Layer) bool {
	fromEnd := 1
	product, ofFloats := op.(ops.MatMul)
	if !isProduct(op) {
		fromEnd = y.Rank - 1
	} else if weights := y.Producer.In[ops.Weights]; ofFloats && product.Beta != 1 || weights != nil && weights.Rank < 2 {
		return false
	}
	return v.Rank >= fromEnd && v.Len == y.Sizes[y.Rank-fromEnd] && v.Len == v.Sizes[v.Rank-fromEnd]
}

// fuseActivation has a layer apply the activation that follows it.
func fuseActivation(r *rewriter, n *ir.Node) *ir.Value {
	activate, ok := n.Op.(ops.Activate)
	if !ok {
		return nil
	}
	result := beforeUnflattening(n.In[0])
	op, in := madeBy[ops.Layer](result)
	if in == nil || result.Uses != 1 || op.IsActivated() {
		return nil
	}
	return r.remakeAs(n.In[0], result, op.Activated(activate.Activation), in)
}

// beforeUnflattening returns the product of which y is only another shape, or else y. Exporters flatten tokens, since Gemm takes matrices.
func beforeUnflattening(y *ir.Value) *ir.Value {
	product := beforeReshape(y)
	if op, _ := madeBy[ops.Layer](product); !isProduct(op) || y.Uses != 1 || !y.Known() {
		return y
	}
	return product
}

// remakeAs remakes the layer of a result, which is y or another shape of it, and returns it in the shape of y.
func (r *rewriter) remakeAs(y, result *ir.Value, op ir.Op, in []*ir.Value) *ir.Value {
	remade := r.remake(result.Producer, op, in...)
	if result == y {
		return remade
	}
	return r.reshape(remade, y.Dims()...)
}

// fuseGate turns x + x·g into x·(1 + g), which is one pass less over x if g is small.
func fuseGate(r *rewriter, n *ir.Node) *ir.Value {
	return eitherWay(inputsOf(n.Out[0], ops.Add), func(x, product *ir.Value) *ir.Value {
		return eitherWay(inputsOf(product, ops.Mul), func(same, gate *ir.Value) *ir.Value {
			if same != x || product.Uses != 1 || !isFloat(x) || !fitsIn(gate, x) || gate.Len == x.Len {
				return nil
			}
			return r.emit(ops.Mul, x, r.emit(ops.Add, gate, ops.Number(x.Type, 1)))
		})
	})
}
