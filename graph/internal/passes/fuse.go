package passes

import (
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/graph/internal/ops"
)

// fuseSum has a layer add what is added to its result.
func fuseSum(r *rewriter, n *ir.Node) *ir.Value {
	return eitherWay(inputsOf(n.Out[0], ops.Add), func(y, other *ir.Value) *ir.Value {
		op, in := madeBy[ops.Layer](y)
		if in == nil || y.Uses != 1 || !isLinear(op, in) || !fitsIn(other, y) {
			return nil
		}
		return r.remake(y.Producer, op, with(in, ops.Residual, other)...)
	})
}

// fuseActivation has a layer apply the activation that follows it.
func fuseActivation(r *rewriter, n *ir.Node) *ir.Value {
	activate, ok := n.Op.(ops.Activate)
	if !ok {
		return nil
	}
	y := n.In[0]
	op, in := madeBy[ops.Layer](y)
	if in == nil || y.Uses != 1 || op.IsActivated() {
		return nil
	}
	return r.remake(y.Producer, op.Activated(activate.Activation), in...)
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
