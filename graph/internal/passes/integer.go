package passes

import (
	"math"
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/graph/internal/ops"
	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

// integerLayer has a product or a convolution of dequantised bytes with dequantised constant weights sum the integers.
func integerLayer(r *rewriter, n *ir.Node) *ir.Value {
	if _, ok := n.Op.(ops.Layer); !ok {
		return nil
	}
	_, x := madeBy[ops.Dequantize](n.In[ops.X])
	_, w := madeBy[ops.Dequantize](n.In[ops.Weights])
	if !isPerTensor(x) || !isByte(x[ops.X]) || w == nil || !isByte(w[ops.X]) || !areConstant(w...) || w[ops.X].Len == 0 {
		return nil
	}
	layer, outputAxis, alpha := ops.QuantizedLayer{To: tensor.TypeFloat32}, 1, 1.0
	switch op := n.Op.(type) {
	case ops.Conv:
		if op.Transposed || op.IsActivated() {
			return nil
		}
		layer.Conv, outputAxis = &op, 0
	case ops.MatMul:
		if alpha = op.Alpha; op.Beta != 1 || op.IsActivated() || w[ops.X].Rank != 2 {
			return nil
		}
	}
	outputs := w[ops.X].Sizes[outputAxis]
	if axis, ok := channelAxis(n.In[ops.Weights].Producer); !isPerTensor(w) && (!ok || axis != outputAxis) || outputs == 0 {
		return nil
	}
	depth := w[ops.X].Len / outputs
	in := ops.QuantizedInputs(x[ops.X], x[ops.Zero], w[ops.X], w[ops.Zero])
	in[ops.InputScale], in[ops.WeightScales] = x[ops.Scale], r.emit(ops.Mul, r.reshape(w[ops.Scale], -1), ops.Number(tensor.TypeFloat32, alpha))
	if depth > nn.MaxQuantizedDepth || !isFinite(in[ops.WeightScales]) {
		return nil
	}
	in[ops.Bias], in[ops.Residual] = n.In[ops.Bias], n.In[ops.Residual]
	if added := in[ops.Residual]; layer.Conv == nil && in[ops.Bias] == nil && isRowOf(added, outputs) { // as a Gemm has its bias
		in[ops.Bias], in[ops.Residual] = added, nil
	}
	if offsets := offsetsIn(in, outputs, depth); offsets != nil {
		in[ops.Bias], in[ops.Offsets] = nil, r.emitAs(tensor.TypeInt32, ops.Reshape{}, offsets, ops.Ints(-1))
	} else if in[ops.Bias] != n.In[ops.Bias] {
		in[ops.Bias] = r.reshape(in[ops.Bias], -1)
	}
	return r.emit(layer, in...)
}

// integerProduct is integerLayer for a second operand that is computed. It comes after attention has been recognised, which is faster.
func integerProduct(r *rewriter, n *ir.Node) *ir.Value {
	left, right := plainProduct(n.Out[0])
	_, a := madeBy[ops.Dequantize](left)
	_, b := madeBy[ops.Dequantize](right)
	if n.Plan == nil || !isPerTensor(a) || !isPerTensor(b) || !isByte(a[ops.X]) || !isByte(b[ops.X]) || left.Sizes[left.Rank-1] > nn.MaxQuantizedDepth {
		return nil
	}
	in := ops.QuantizedInputs(a[ops.X], a[ops.Zero], b[ops.X], b[ops.Zero])
	in[ops.InputScale], in[ops.WeightScales] = a[ops.Scale], b[ops.Scale]
	return r.emit(ops.QuantizedLayer{To: tensor.TypeFloat32}, in...)
}

// isRowOf reports whether v is known to be one row of n elements, with or without the axis of rows.
func isRowOf(v *ir.Value, n int) bool {
	return v != nil && v.Known() && (slices.Equal(v.List(), []int{n}) || slices.Equal(v.List(), []int{1, n}))
}

// offsetsIn returns the integers that the bias of a layer is made of, if they count the same steps as its sums, and cannot make those overflow.
func offsetsIn(in []*ir.Value, outputs, depth int) *ir.Value {
	_, bias := madeBy[ops.Dequantize](in[ops.Bias])
	inputScale, ok := numberIn(in[ops.InputScale])
	if !ok || bias == nil || !areConstant(bias...) || !isStored(bias[ops.X]) || bias[ops.X].Type != tensor.TypeInt32 || !isRowOf(in[ops.Bias], outputs) || !isZero(bias[ops.Zero]) {
		return nil
	}
	if _, ok := channelAxis(in[ops.Bias].Producer); !ok && !isPerTensor(bias) {
		return nil
	}
	scales, weightScales := ops.Reals(&bias[ops.Scale].Tensor), ops.Reals(&in[ops.WeightScales].Tensor)
	room := math.MaxInt32 - float64(depth)*math.MaxUint8*math.MaxUint8
	for i, offset := range ops.Reals(&bias[ops.X].Tensor) {
		if math.Abs(offset) > room || !near(tensor.TypeFloat32, scales[i%len(scales)], inputScale*weightScales[i%len(weightScales)]) {
			return nil
		}
	}
	return bias[ops.X]
}

// scaleSums has a layer that gives bare sums apply the scales that follow it, as they do where ranges are measured at run time.
func scaleSums(r *rewriter, n *ir.Node) *ir.Value {
	return eitherWay(inputsOf(n.Out[0], ops.Mul), func(floats, scales *ir.Value) *ir.Value {
		sums := operandOf(floats, ops.Cast{To: tensor.TypeFloat32})
		layer, in := madeBy[ops.QuantizedLayer](sums)
		if layer.To != tensor.TypeInt32 || floats.Uses != 1 || sums.Uses != 1 || !fitsIn(scales, sums) {
			return nil
		}
		layer.To = tensor.TypeFloat32
		fuse := func(inputScale, weightScales *ir.Value) *ir.Value {
			if inputScale.Len != 1 || weightScales.Len != 1 && !isBiasFor(weightScales, sums, layer) {
				return nil
			}
			return r.remake(sums.Producer, layer, with(with(in, ops.InputScale, inputScale), ops.WeightScales, r.reshape(weightScales, -1))...)
		}
		if y := eitherWay(inputsOf(scales, ops.Mul), fuse); y != nil {
			return y
		}
		return fuse(ops.Number(tensor.TypeFloat32, 1), scales)
	})
}
