package ops

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/kernels/nn"
)

// Layer is a product or a convolution: an activation of X times Weights, plus Bias and Residual.
type Layer interface {
	ir.Packing
	IsActivated() bool
	Activated(a nn.Activation) ir.Op
}

// The inputs of a Layer. Bias has an element for each column or channel, and Residual broadcasts. Both may be nil, as are Weights that were packed.
const (
	X = iota
	Weights
	Bias
	Residual
)

// planLayer checks the bias and the residual for a result with so many columns or channels.
func planLayer(in []ir.Tensor, shape []int, outputs int) (ir.Plan, error) {
	if bias := &in[Bias]; !bias.Absent() && (bias.Rank != 1 || bias.Len != outputs) {
		return ir.Plan{}, shapeError("the bias has the shape %v, want [%d]", bias.Dims(), outputs)
	}
	result := strided.Shape{Rank: len(shape)}
	copy(result.Sizes[:], shape)
	if residual := &in[Residual]; !residual.BroadcastsTo(&result) {
		return ir.Plan{}, shapeError("what is added has the shape %v, want one that broadcasts to %v", residual.Dims(), shape)
	}
	return ir.Plan{Shapes: ir.Shaped(shape...), Overwrites: []int{Residual}}, nil
}

func epilogue[T nn.Float](in []ir.Tensor, activation nn.Activation) nn.Epilogue[T] {
	return nn.Epilogue[T]{Bias: ir.As[T](&in[Bias]), Residual: ir.As[T](&in[Residual]), Activation: activation}
}

// takeWeights returns those of a layer if they are constant, and the inputs without them.
func takeWeights(in []*ir.Value) (weights *ir.Value, rest []*ir.Value) {
	if weights = in[Weights]; weights == nil || !weights.Constant {
		return nil, nil
	}
	rest = slices.Clone(in)
	rest[Weights] = nil
	return weights, rest
}

// product is a float, so that it cannot overflow.
func product(sizes []int) float64 {
	p := 1.0
	for _, size := range sizes {
		p *= float64(size)
	}
	return p
}

// joinSizes returns them as 3×3.
func joinSizes(sizes []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(sizes), "[]"), " ", "×")
}
