package passes

import (
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/graph/internal/ops"
)

// A model whose images have the channels last transposes them around each convolution. That costs
// nothing, since a transposition is a view, but it would keep a bias and an activation from being fused.

// transposeLast moves arithmetic in front of the transposition that puts the channels of a convolution last.
func transposeLast(r *rewriter, n *ir.Node) *ir.Value {
	switch n.Op.(type) {
	case ops.Binary, ops.Activate:
	default:
		return nil
	}
	for _, v := range n.In {
		source, order := transposition(v)
		if source == nil || n.Plan == nil || !putsChannelsLast(order) || !v.Equal(&n.Out[0].Shape) || !followsConv(source, deepestFormula) {
			continue
		}
		in := make([]*ir.Value, len(n.In))
		for i, operand := range n.In {
			if in[i] = operand; operand.Rank > 0 {
				in[i] = r.transpose(r.withRank(operand, v.Rank), undoing(order))
			}
		}
		return r.transpose(r.emit(n.Op, in...), order)
	}
	return nil
}

func putsChannelsLast(order []int) bool {
	last := len(order) - 1
	return last > 1 && order[last] == 1 && slices.IsSorted(order[:last])
}

// followsConv reports whether v is the result of a convolution, or of a few elementwise nodes after one.
func followsConv(v *ir.Value, depth int) bool {
	if op, in := madeBy[ops.Layer](v); in != nil && !isProduct(op) {
		return true
	}
	return depth > 0 && v != nil && v.Producer != nil && v.Producer.Plan.Maps() &&
		slices.ContainsFunc(v.Producer.In, func(in *ir.Value) bool { return followsConv(in, depth-1) })
}

// joinTransposes drops a transposition that undoes another.
func joinTransposes(_ *rewriter, n *ir.Node) *ir.Value {
	return undone(transposition(n.Out[0]))
}

// undone returns what x transposes, if an order of its axes gives just that. Else it returns nil.
func undone(x *ir.Value, order []int) *ir.Value {
	if source, earlier := transposition(x); slices.Equal(order, undoing(earlier)) {
		return source
	}
	return nil
}

// transposition returns what the planned value v transposes, and how. It returns nil for any other.
func transposition(v *ir.Value) (source *ir.Value, order []int) {
	op, in := madeBy[ops.Transpose](v)
	if in == nil || v.Producer.Plan == nil {
		return nil, nil
	}
	order, _ = op.Order(v.Rank) // it has been planned
	return in[0], order
}

// transpose emits x with its axes in an order, unless that undoes how x was made.
func (r *rewriter) transpose(x *ir.Value, order []int) *ir.Value {
	if source := undone(x, order); source != nil {
		return source
	}
	return r.emit(ops.Transpose{Axes: order}, x)
}

// withRank emits x with axes of size 1 in front, if it has too few.
func (r *rewriter) withRank(x *ir.Value, rank int) *ir.Value {
	if x.Rank == rank {
		return x
	}
	return r.reshape(x, append(slices.Repeat([]int{1}, rank-x.Rank), x.List()...)...)
}

// undoing returns the order of axes that undoes another.
func undoing(order []int) []int {
	back := make([]int, len(order))
	for i, axis := range order {
		back[axis] = i
	}
	return back
}
