package passes

import (
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/graph/internal/ops"
)

// broadcastLast has an elementwise node read what its inputs repeat, and repeats its result if it must.
// Some frameworks spell each broadcast out, and a gradient starts as one number for a whole tensor.
func broadcastLast(r *rewriter, n *ir.Node) *ir.Value {
	if !n.Plan.Maps() || n.Out[0].Len == 0 {
		return nil
	}
	in := slices.Clone(n.In)
	for i, v := range in {
		in[i] = unrepeated(v)
	}
	if slices.Equal(in, n.In) {
		return nil
	}
	y := r.emit(n.Op, in...)
	if y.Equal(&n.Out[0].Shape) {
		return y
	}
	return r.emit(ops.Expand{}, y, ops.Ints(n.Out[0].Dims()...))
}

// unrepeated returns what v is a broadcast of, or else v.
func unrepeated(v *ir.Value) *ir.Value {
	if _, in := madeBy[ops.Expand](v); in != nil {
		return in[0]
	}
	if v == nil || !v.Constant || v.Len == 0 {
		return v
	}
	once := v.Tensor
	for axis, stride := range v.Strides[:v.Rank] {
		if stride == 0 {
			once.Narrow(axis, 0, 1, 1)
		}
	}
	if once.Len == v.Len {
		return v
	}
	return ir.Constant(once)
}
