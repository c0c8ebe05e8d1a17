package passes

import (
	"math"
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/graph/internal/ops"
	"github.com/lanes/lanes/kernels/tensor"
)

// What the rules for quantised graphs match.

// readsIntegers reports whether a node takes integers for the real numbers that they stand for.
func readsIntegers(n *ir.Node) bool {
	switch n.Op.(type) {
	case ops.Dequantize, ops.QuantizedLayer:
		return true
	}
	return false
}

// A grid is the real numbers that integers of a type stand for, where that is the same for a whole tensor and for all runs.
type grid struct {
	integers tensor.Type
	scale    float32
	zero     int32
}

// gridOf returns that of a Quantize or a Dequantize. Its scale is positive, and neither its points nor its inverse overflow.
func gridOf(n *ir.Node) (g grid, ok bool) {
	if n == nil {
		return g, false
	}
	switch op := n.Op.(type) {
	case ops.Quantize:
		g.integers = op.To
	case ops.Dequantize:
		g.integers = n.In[ops.X].Type
	default:
		return g, false
	}
	scale, zero := n.In[ops.Scale], n.In[ops.Zero]
	if !areConstant(scale, zero) || !isPerTensor(n.In) {
		return g, false
	}
	if g.scale = ops.Only[float32](&scale.Tensor); zero != nil {
		g.zero = ops.Only[int32](&zero.Tensor)
	}
	const largest = math.MaxFloat32 / (1 << 16)
	return g, g.scale > 1/largest && g.scale < largest
}

// isOn reports whether v is made by an O with the grid g.
func isOn[O ops.Quantize | ops.Dequantize](g grid, v *ir.Value) bool {
	if v.Producer == nil {
		return false
	}
	_, matches := v.Producer.Op.(O)
	found, ok := gridOf(v.Producer)
	return matches && ok && found == g
}

// isPerTensor reports whether the inputs of a Quantize or a Dequantize are known to have one scale and one zero point.
func isPerTensor(in []*ir.Value) bool {
	return in != nil && isSingle(in[ops.Scale], deepestRange) && isSingle(in[ops.Zero], deepestRange)
}

// deepestRange bounds the nodes from the extremes of a tensor to its zero point.
const deepestRange = 8

// isSingle reports whether v is left out or has one element, as what follows from a tensor's extremes has for any shape.
func isSingle(v *ir.Value, depth int) bool {
	if v == nil || v.Known() {
		return v == nil || v.Len == 1
	}
	if v.Producer == nil || depth == 0 {
		return false
	}
	switch op := v.Producer.Op.(type) {
	case ops.Reduce:
		return v.Producer.In[1] == nil && !op.NoopWithoutAxes
	case ops.Binary, ops.Unary, ops.Activate, ops.Compare, ops.Where, ops.Quantize:
		return !slices.ContainsFunc(v.Producer.In, func(in *ir.Value) bool { return !isSingle(in, depth-1) })
	}
	return false
}

func isByte(v *ir.Value) bool { return v.Type == tensor.TypeInt8 || v.Type == tensor.TypeUint8 }

// isZero reports whether v is left out, or is a constant of zeros.
func isZero(v *ir.Value) bool {
	return v == nil || isStored(v) && !slices.ContainsFunc(ops.Reals(&v.Tensor), func(n float64) bool { return n != 0 })
}

// areSameZero reports whether two zero points are known to be equal.
func areSameZero(a, b *ir.Value) bool {
	return a == b || isZero(a) && isZero(b) || a != nil && b != nil && areConstant(a, b) && slices.Equal(ops.Reals(&a.Tensor), ops.Reals(&b.Tensor))
}

// channelAxis returns the axis along which the scales of a planned Dequantize lie, if they are a list.
func channelAxis(n *ir.Node) (axis int, ok bool) {
	op, rank := n.Op.(ops.Dequantize), n.Out[0].Rank
	if n.Plan == nil || op.Block > 0 || n.In[ops.Scale].Len == 1 {
		return 0, false
	}
	return (op.Axis + rank) % rank, true
}

// reshapes reports whether an operator keeps the elements of its first input, in their order.
func reshapes(op ir.Op) bool {
	switch op.(type) {
	case ops.Reshape, ops.Flatten, ops.Squeeze, ops.Unsqueeze:
		return true
	}
	return false
}

// rearranges reports whether an operator has each element of its first input once, and no other.
func rearranges(op ir.Op) bool {
	switch op.(type) {
	case ops.Transpose, ops.DepthToSpace, ops.SpaceToDepth:
		return true
	}
	return reshapes(op)
}

// selects reports whether each element that an operator gives is one of its first input.
func selects(op ir.Op) bool {
	switch op.(type) {
	case ops.Slice, ops.Select, ops.Split, ops.Gather:
		return true
	}
	return rearranges(op)
}
