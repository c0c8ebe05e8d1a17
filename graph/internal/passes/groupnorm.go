package passes

import (
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/graph/internal/ops"
)

// groupNorm finds an instance norm of images that are reshaped to have a channel for each group, and back.
// Those reshapes would cost a copy each, since convolutions keep the channels last.
func groupNorm(r *rewriter, n *ir.Node) *ir.Value {
	y := n.Out[0]
	normalized := beforeReshape(y)
	norm, in := madeBy[ops.GroupNorm](normalized)
	if in == nil || n.Plan == nil || norm.Groups != 0 || normalized.Uses != 1 {
		return nil
	}
	x, groups := beforeReshape(in[0]), normalized.Sizes[1]
	if x == nil || !x.Equal(&y.Shape) || x.Rank < 2 || x.Len == 0 || x.Sizes[0] != normalized.Sizes[0] || x.Sizes[1]%groups != 0 {
		return nil
	}
	perChannel := func(v *ir.Value) *ir.Value {
		return r.reshape(r.emit(ops.Expand{}, r.reshape(v, groups, 1), ops.Ints(groups, x.Sizes[1]/groups)), -1)
	}
	norm.Groups = groups
	return r.remake(normalized.Producer, norm, x, perChannel(in[1]), perChannel(in[2]))
}

// scaleGroupNorm gives a group norm the factor or the addend for each channel that follows it.
func scaleGroupNorm(r *rewriter, n *ir.Node) *ir.Value {
	op, ok := n.Op.(ops.Binary)
	if !ok || op != ops.Add && op != ops.Mul || n.Plan == nil {
		return nil
	}
	return eitherWay(n.In, func(y, c *ir.Value) *ir.Value {
		norm, in := madeBy[ops.GroupNorm](y)
		if in == nil || y.Uses != 1 {
			return nil
		}
		if l := (layer{outputs: y.Sizes[1], rank: y.Rank, trailing: y.Rank - 2}); !l.isPerOutput(c) || !isFinite(c) {
			return nil
		}
		c, scale := r.reshape(c, -1), in[1]
		if op == ops.Mul {
			scale = r.emit(op, scale, c)
		}
		return r.remake(y.Producer, norm, in[0], scale, r.emit(op, in[2], c))
	})
}
