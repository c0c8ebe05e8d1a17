package passes

import (
	"math"
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/graph/internal/ops"
	"github.com/lanes/lanes/kernels/tensor"
)

// These rules drop a Quantize, share it, or move it up into a layer. Only a layer may round a near tie the other way.

// A conversion is what a Quantize or a Dequantize computes.
type conversion struct {
	x *ir.Value
	grid
}

// shareConversion has those of one value and one grid be one node.
func shareConversion(r *rewriter, n *ir.Node) *ir.Value {
	g, ok := gridOf(n)
	if !ok {
		return nil
	}
	key := conversion{n.In[ops.X], g}
	earlier := r.converted[key]
	if earlier == nil {
		r.converted[key] = n.Out[0]
	}
	return earlier
}

// quantizesTo returns the grid of a Quantize.
func quantizesTo(n *ir.Node) (grid, bool) {
	g, ok := gridOf(n)
	return g, ok && !isFloat(n.Out[0])
}

// roundTrip drops a Quantize that undoes a Dequantize.
func roundTrip(_ *rewriter, n *ir.Node) *ir.Value {
	if g, ok := quantizesTo(n); ok && isOn[ops.Dequantize](g, n.In[ops.X]) {
		return n.In[ops.X].Producer.In[ops.X]
	}
	return nil
}

// clipBySaturating drops a clip to bounds that the bytes cannot exceed anyway, as a ReLU's before a zero point that is the least of them.
func clipBySaturating(r *rewriter, n *ir.Node) *ir.Value {
	if _, ok := quantizesTo(n); !ok || !isByte(n.Out[0]) {
		return nil
	}
	activate, in := madeBy[ops.Activate](n.In[ops.X])
	lo, hi, clips := activate.Activation.AsClip()
	if in == nil || !clips {
		return nil
	}
	bounds := ir.Constant(ir.Of(tensor.Of([]float32{float32(lo), float32(hi), float32(math.Inf(-1)), float32(math.Inf(1))}, 4)))
	if ends := r.emit(n.Op, with(n.In, ops.X, bounds)...); !ends.Constant || !slices.Equal(ends.Data[:2], ends.Data[2:]) {
		return nil
	}
	return r.emit(n.Op, with(n.In, ops.X, in[0])...)
}

// poolBeforeRounding takes the maxima of the floats that some integers were made of, since rounding keeps their order.
func poolBeforeRounding(r *rewriter, n *ir.Node) *ir.Value {
	g, ok := quantizesTo(n)
	if !ok {
		return nil
	}
	pool, in := madeBy[ops.Pool](n.In[ops.X])
	if !pool.Max || n.In[ops.X].Uses != 1 || in[0].Uses != 1 || !isOn[ops.Dequantize](g, in[0]) {
		return nil
	}
	integers := in[0].Producer.In[ops.X]
	if _, ok := quantizesTo(integers.Producer); !ok || integers.Uses != 1 {
		return nil
	}
	rounding := integers.Producer
	maxima := r.emitAs(tensor.TypeFloat32, pool, rounding.In[ops.X])
	maxima.Producer.Name = n.In[ops.X].Producer.Name
	return r.emit(rounding.Op, with(rounding.In, ops.X, maxima)...)
}

// fuseQuantize has a layer of bytes round its results while they are in registers, even if they are rearranged or joined to others first.
func fuseQuantize(r *rewriter, n *ir.Node) *ir.Value {
	if _, ok := quantizesTo(n); !ok || !isByte(n.Out[0]) || !reachesLayer(n.In[ops.X], deepestFormula) {
		return nil
	}
	return r.quantizeEarly(n, n.In[ops.X], deepestFormula)
}

// reachesLayer reports whether y has results of a layer of bytes that are read nowhere else.
func reachesLayer(y *ir.Value, depth int) bool {
	if y.Producer == nil || y.Uses != 1 || depth == 0 {
		return false
	}
	_, ok := y.Producer.Op.(ops.QuantizedLayer)
	return ok || slices.ContainsFunc(partsOf(y.Producer), func(part *ir.Value) bool { return reachesLayer(part, depth-1) })
}

// partsOf returns the first inputs of a node, if its output is just their elements.
func partsOf(n *ir.Node) []*ir.Value {
	if _, joins := n.Op.(ops.Concat); joins {
		return n.In
	}
	if rearranges(n.Op) {
		return n.In[:1]
	}
	return nil
}

// quantizeEarly emits what a Quantize makes of y.
func (r *rewriter) quantizeEarly(quantize *ir.Node, y *ir.Value, depth int) *ir.Value {
	if g, _ := gridOf(quantize); isOn[ops.Dequantize](g, y) {
		return y.Producer.In[ops.X]
	}
	if !reachesLayer(y, depth) {
		return r.emit(quantize.Op, with(quantize.In, ops.X, y)...)
	}
	in := slices.Clone(y.Producer.In)
	if layer, ok := y.Producer.Op.(ops.QuantizedLayer); ok {
		layer.To, in[ops.OutputScale], in[ops.OutputZero] = quantize.Out[0].Type, quantize.In[ops.Scale], quantize.In[ops.Zero]
		return r.remake(y.Producer, layer, in...)
	}
	for i, part := range partsOf(y.Producer) {
		in[i] = r.quantizeEarly(quantize, part, depth-1)
	}
	return r.remake(y.Producer, y.Producer.Op, in...)
}
