package passes

import (
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/graph/internal/ops"
)

// joinRows multiplies rows by a matrix before they are reordered, while they still make one tall matrix.
// Tokens that were moved in front of the batch would make a small product each.
func joinRows(r *rewriter, n *ir.Node) *ir.Value {
	if !isProduct(n.Op) || n.Plan == nil || n.In[ops.Residual] != nil || n.In[ops.Weights] != nil && n.In[ops.Weights].Rank != 2 {
		return nil
	}
	reorder, in := madeBy[ops.Transpose](n.In[ops.X])
	if last := len(reorder.Axes) - 1; last < 2 || reorder.Axes[last] != last {
		return nil
	}
	if _, earlier := madeBy[ops.Transpose](in[0]); earlier != nil { // this one may undo that one
		return nil
	}
	return r.emit(reorder, r.emit(n.Op, with(n.In, ops.X, in[0])...))
}
