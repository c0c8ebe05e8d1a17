package passes

import (
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/graph/internal/ops"
	"github.com/lanes/lanes/internal/algo/dense"
)

// enlargement returns the images that v enlarges, and its Resize, if each channel is a weighted sum of the same channel.
func (r *rewriter) enlargement(v *ir.Value) (op ops.Resize, in []*ir.Value) {
	op, in = madeBy[ops.Resize](v)
	if in == nil || v.Producer.Plan == nil || v.Rank != 4 || !isFloat(v) || v.Len <= in[0].Len || !op.IsPlain(r.tensorsOf(in)) {
		return op, nil
	}
	return op, in
}

// broadcastInSum has arithmetic read a small image several times, where it was enlarged by repeating its pixels.
func broadcastInSum(r *rewriter, n *ir.Node) *ir.Value {
	op, ok := n.Op.(ops.Binary)
	if !ok || op != ops.Add && op != ops.Mul || n.Plan == nil {
		return nil
	}
	return eitherWay(n.In, func(large, enlarged *ir.Value) *ir.Value {
		resize, in := r.enlargement(enlarged)
		if in == nil || enlarged.Uses != 1 || !large.Equal(&enlarged.Shape) || !resize.Repeats(r.tensorsOf(in)) {
			return nil
		}
		small := in[0]
		batch, channels, rows, cols := small.Sizes[0], small.Sizes[1], small.Sizes[2], small.Sizes[3]
		blocks := r.reshape(large, batch, channels, rows, large.Sizes[2]/rows, cols, large.Sizes[3]/cols)
		return r.reshape(r.emit(op, blocks, r.reshape(small, batch, channels, rows, 1, cols, 1)), large.Dims()...)
	})
}

// convolveBeforeResize takes an enlarged image out of the concatenation that a pointwise convolution
// reads. Its part of the sums is computed while it is small, and then enlarged and added to the rest.
func convolveBeforeResize(r *rewriter, n *ir.Node) *ir.Value {
	conv, ok := n.Op.(ops.Conv)
	if !ok || n.Plan == nil || !isPointwise(conv, n.In[ops.Weights]) || n.In[ops.Residual] != nil {
		return nil
	}
	concat, parts := madeBy[ops.Concat](n.In[ops.X])
	if len(parts) != 2 || concat.Axis != 1 {
		return nil
	}
	weightsFor := func(part int) *ir.Value {
		return r.channels(n.In[ops.Weights], part*parts[0].Sizes[1], parts[part].Sizes[1])
	}
	const leastChannels = 32 // fewer would not repay adding the result
	for i, part := range parts {
		resize, in := r.enlargement(part)
		if in == nil || part.Sizes[1] < leastChannels || part.Len < 2*in[0].Len {
			continue
		}
		sums := r.emit(ops.Conv{Groups: 1}, in[0], weightsFor(i), nil, nil)
		if in[0].Product(2, 4) > 1 { // a single pixel broadcasts
			scales, sizes := in[2], in[3]
			if sizes != nil && sizes.Len > 0 {
				resize.Axes, sizes = []int{2, 3}, ops.Ints(part.List()[2:]...)
			}
			sums = r.emit(resize, sums, nil, scales, sizes)
		}
		return r.emit(conv, parts[1-i], weightsFor(1-i), n.In[ops.Bias], sums)
	}
	return nil
}

func isPointwise(conv ops.Conv, weights *ir.Value) bool {
	return weights != nil && weights.Constant && weights.Rank == 4 && weights.Product(2, 4) == 1 && conv.Groups == 1 &&
		!conv.Transposed && !conv.IsPadded() && areOnes(conv.Stride)
}

// spreadBlocks computes a transposed convolution whose windows lie side by side as a pointwise one, with the channels
// of a whole window. That is for outputs that by themselves would leave lanes idle.
func spreadBlocks(r *rewriter, n *ir.Node) *ir.Value {
	conv, ok := n.Op.(ops.Conv)
	if !ok || !conv.Transposed || conv.Groups != 1 || conv.IsPadded() || n.In[ops.Residual] != nil {
		return nil
	}
	l, ok := layerOf(n)
	if !ok || l.rank != 4 || l.outputs%dense.LineLen[float32]() == 0 {
		return nil
	}
	weights := n.In[ops.Weights]
	side, window := weights.Sizes[2], weights.List()[2:]
	if side != window[1] || !slices.Equal(conv.Stride, window) || conv.Taps != nil && !slices.Equal(conv.Taps, window) ||
		conv.Dilation != nil && !slices.Equal(conv.Dilation, []int{1, 1}) {
		return nil
	}
	weights = r.reshape(r.emit(ops.Transpose{Axes: []int{2, 3, 1, 0}}, weights), -1, weights.Sizes[0], 1, 1)
	bias := r.reshape(r.emit(ops.Expand{}, l.bias(), ops.Ints(side*side, l.outputs)), -1)
	return r.emit(ops.DepthToSpace{Side: side}, r.emit(ops.Conv{Groups: 1, Activation: conv.Activation}, n.In[ops.X], weights, bias, nil))
}
