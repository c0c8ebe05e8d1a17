package passes

import (
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/graph/internal/ops"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

// These rules move each Dequantize down, until it meets a layer or a Quantize that has no need of it. None changes a bit.

// selectIntegers has a node that only moves elements move them before they are dequantised.
func selectIntegers(r *rewriter, n *ir.Node) *ir.Value {
	if !selects(n.Op) {
		return nil
	}
	op, in := madeBy[ops.Dequantize](n.In[0])
	if in == nil {
		return nil
	}
	if !isPerTensor(in) {
		var ok bool
		if op.Axis, ok = movedChannelAxis(n); !ok {
			return nil
		}
	}
	moved := r.emitMany(slices.Repeat([]tensor.Type{in[ops.X].Type}, len(n.Out)), n.Op, with(n.In, 0, in[ops.X])...)
	for i, q := range moved {
		r.replace(n.Out[i], r.emit(op, with(in, ops.X, q)...))
	}
	return nil
}

// movedChannelAxis returns where n puts the axis that has the scales of its input, if it keeps that whole.
func movedChannelAxis(n *ir.Node) (moved int, ok bool) {
	x, y := n.In[0], n.Out[0]
	axis, ok := channelAxis(x.Producer)
	if gather, gathers := n.Op.(ops.Gather); ok && gathers && gather.Axis == 0 {
		return axis - x.Rank, axis > 0
	}
	if !ok || n.Plan == nil {
		return 0, false
	}
	if _, order := transposition(y); order != nil {
		return slices.Index(order, axis), true
	}
	for moved, size := range y.List() {
		if reshapes(n.Op) && size == x.Sizes[axis] && y.Product(0, moved) == x.Product(0, axis) {
			return moved, true
		}
	}
	return 0, false
}

// gatherScales looks up integers, scales and zero points, where each row of a table has its own.
func gatherScales(r *rewriter, n *ir.Node) *ir.Value {
	if op, ok := n.Op.(ops.Gather); !ok || op.Axis != 0 {
		return nil
	}
	table := n.In[0]
	_, in := madeBy[ops.Dequantize](table)
	if in == nil || !isByte(in[ops.X]) || table.Rank != 2 {
		return nil
	}
	if axis, ok := channelAxis(table.Producer); !ok || axis != 0 {
		return nil
	}
	rows := func(v *ir.Value) *ir.Value {
		v = r.emitAs(v.Type, ops.Flatten{Axis: 1}, v)
		return r.emit(ops.Cast{To: tensor.TypeFloat32}, r.emitAs(v.Type, n.Op, v, n.In[1]))
	}
	steps := rows(in[ops.X])
	if !isZero(in[ops.Zero]) {
		steps = r.emit(ops.Sub, steps, rows(in[ops.Zero]))
	}
	return r.emit(ops.Mul, steps, rows(in[ops.Scale]))
}

// padIntegers surrounds integers with their zero point.
func padIntegers(r *rewriter, n *ir.Node) *ir.Value {
	pad, ok := n.Op.(ops.Pad)
	if !ok {
		return nil
	}
	op, in := madeBy[ops.Dequantize](n.In[0])
	if !isPerTensor(in) || pad.Mode == kernels.PadConstant && !isZero(n.In[1]) {
		return nil
	}
	return r.emit(op, with(in, ops.X, r.emitAs(in[ops.X].Type, pad, in[ops.X], in[ops.Zero], n.In[2], n.In[3]))...)
}

// joinIntegers concatenates those that are on one grid.
func joinIntegers(r *rewriter, n *ir.Node) *ir.Value {
	if _, ok := n.Op.(ops.Concat); !ok {
		return nil
	}
	first := n.In[0].Producer
	g, ok := gridOf(first)
	var parts []*ir.Value
	for _, v := range n.In {
		if !ok || !isOn[ops.Dequantize](g, v) {
			return nil
		}
		parts = append(parts, v.Producer.In[ops.X])
	}
	return r.emit(first.Op, with(first.In, ops.X, r.emitAs(g.integers, n.Op, parts...))...)
}

// dequantizeLate puts a Dequantize next to the one elementwise node that reads it. Until then the value is small, and they can share strips.
func dequantizeLate(r *rewriter, n *ir.Node) *ir.Value {
	if _, ok := n.Op.(ops.Binary); !ok || n.Plan == nil {
		return nil
	}
	in := slices.Clone(n.In)
	for i, v := range in {
		if op, integers := madeBy[ops.Dequantize](v); integers != nil && v.Uses == 1 {
			in[i] = r.emit(op, slices.Clone(integers)...)
		}
	}
	if slices.Equal(in, n.In) {
		return nil
	}
	return r.emit(n.Op, in...)
}
