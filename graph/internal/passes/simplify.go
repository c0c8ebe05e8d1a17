package passes

import (
	"math"
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/graph/internal/ops"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/nn"
)

// selectIndex makes a view of a Gather by one constant index.
func selectIndex(r *rewriter, n *ir.Node) *ir.Value {
	op, ok := n.Op.(ops.Gather)
	if !ok || !n.In[1].Constant || n.In[1].Rank != 0 {
		return nil
	}
	index := ops.Only[int64](&n.In[1].Tensor)
	if index != int64(int32(index)) {
		return nil
	}
	return r.emit(ops.Select{Axis: op.Axis, Index: int(index)}, n.In[0])
}

// constantClip makes an activation of a Clip whose bounds are constant.
func constantClip(r *rewriter, n *ir.Node) *ir.Value {
	if _, ok := n.Op.(ops.Clip); !ok || !isFloat(n.In[0]) {
		return nil
	}
	bounds := [...]float64{math.Inf(-1), math.Inf(1)}
	for i, bound := range n.In[1:] {
		if number, ok := numberIn(bound); ok && !math.IsNaN(number) {
			bounds[i] = number
		} else if bound != nil {
			return nil
		}
	}
	return r.emit(ops.Activate{Activation: nn.Clip(bounds[0], bounds[1])}, n.In[0])
}

// constantBound makes an activation of the maximum or the minimum with a number, as which frameworks spell ReLU.
func constantBound(r *rewriter, n *ir.Node) *ir.Value {
	if op, ok := n.Op.(ops.Binary); !ok || op != ops.Max && op != ops.Min {
		return nil
	}
	return eitherWay(n.In, func(x, c *ir.Value) *ir.Value {
		bound, ok := scalarBeside(x, c)
		switch {
		case !ok:
			return nil
		case n.Op == ops.Max:
			return r.emit(ops.Activate{Activation: nn.Clip(bound, math.Inf(1))}, x)
		}
		return r.emit(ops.Activate{Activation: nn.Clip(math.Inf(-1), bound)}, x)
	})
}

// emptyPad drops a Pad that adds nothing, as that to a multiple of a window does at the usual sizes.
func emptyPad(r *rewriter, n *ir.Node) *ir.Value {
	pad, ok := n.Op.(ops.Pad)
	if !ok || n.Plan == nil {
		return nil
	}
	before, after, _ := pad.Widths(r.tensorsOf(n.In)) // it has been planned
	if ops.AnyNonZero(before) || ops.AnyNonZero(after) {
		return nil
	}
	return n.In[0]
}

// padInConv has a convolution add the zeros that a Pad put around its images, be that before they are quantised or after.
func padInConv(r *rewriter, n *ir.Node) *ir.Value {
	conv, ok := convOf(n.Op)
	if !ok || n.Plan == nil || conv.Transposed || conv.AutoPad != ops.Explicit && conv.AutoPad != ops.Valid {
		return nil
	}
	x, zero := n.In[ops.X], (*ir.Value)(nil)
	layer, ofBytes := n.Op.(ops.QuantizedLayer)
	if ofBytes {
		zero = n.In[ops.InputZero]
	}
	quantize, rounded := madeBy[ops.Quantize](x)
	if isPerTensor(rounded) && x.Uses == 1 && areSameZero(rounded[ops.Zero], zero) {
		x, zero = rounded[ops.X], nil
	}
	pad := ops.Pad{Mode: kernels.PadConstant}
	in := inputsOf(x, pad)
	if in == nil || !areSameZero(in[1], zero) {
		return nil
	}
	before, after, _ := pad.Widths(r.tensorsOf(in)) // the Pad has been planned
	const widest = 1 << 16
	if before[0]|before[1]|after[0]|after[1] != 0 || slices.ContainsFunc(slices.Concat(before, after), func(width int) bool { return width < 0 || width > widest }) {
		return nil
	}
	for i := range conv.Before {
		before[2+i], after[2+i] = before[2+i]+conv.Before[i], after[2+i]+conv.After[i]
	}
	conv.Before, conv.After, conv.AutoPad = before[2:], after[2:], ops.Explicit
	if !ofBytes {
		return r.emit(conv, with(n.In, ops.X, in[0])...)
	}
	if x, layer.Conv = in[0], &conv; isFloat(x) {
		x = r.emitAs(quantize.To, quantize, with(rounded, ops.X, x)...)
	}
	return r.emit(layer, with(n.In, ops.X, x)...)
}

// wholePool makes a global pool of one whose window is the whole image.
func wholePool(r *rewriter, n *ir.Node) *ir.Value {
	op, ok := n.Op.(ops.Pool)
	if !ok || n.Plan == nil || op.Sum || op.IsPadded() || !areOnes(op.Dilation) || !slices.Equal(op.Size, n.In[0].List()[2:]) {
		return nil
	}
	return r.emit(ops.GlobalPool{Max: op.Max}, n.In[0])
}

// with returns a copy of some inputs, with one changed.
func with(in []*ir.Value, i int, v *ir.Value) []*ir.Value {
	in = slices.Clone(in)
	in[i] = v
	return in
}
