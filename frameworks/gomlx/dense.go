package gomlx

import (
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/shapeinference"
	"github.com/gomlx/compute/shapes"
)

func (f *function) FusedDense(input, weights, biases handle, config compute.DenseConfig) (_ handle, err error) {
	defer f.building("FusedDense")(&err)
	x, w, bias := f.float(input), f.operand(weights), f.optional(biases)
	shape := must(shapeinference.FusedDense(x.shape, w.shape, bias.shape, config))
	y := f.formulaFor(shape.DType).dense(f.widen(x), f.matrix(w, config.WeightLayout), f.widen(bias), config.Activation)
	if w.shape.Rank() > 2 {
		batch := x.shape.Rank() - 1
		y = f.reshape(y, f.sizes(x.node, axesBetween(0, batch)...), ints(shape.Dimensions[batch:]...))
	}
	return f.rounded(shape, y), nil
}

// matrix returns weights with a row for each input.
func (e *emitter) matrix(w *value, layout compute.DenseLayout) node {
	in := 0
	if layout == compute.DenseLayoutOutputsInput {
		in = w.shape.Rank() - 1
	}
	return e.regroup(e.widen(w), []int{in}, otherAxes(w.shape.Rank(), in))
}

// dense emits the nodes that the graph's compiler makes one step of. The bias may be nil.
func (f formula) dense(x, matrix, bias node, activation compute.ActivationConfig) node {
	y := f.op("MatMul", x, matrix)
	if bias != nil {
		y = f.add(y, f.reshape(bias, ints(-1)))
	}
	return f.activate(y, activation)
}

func (f *function) FusedDenseVJP(input, weights, biases, output, gradient handle, config compute.DenseConfig) (dx, dWeights, dBias handle, err error) {
	defer f.building("FusedDenseVJP")(&err)
	x, w, bias, y, grad := f.float(input), f.operand(weights), f.optional(biases), f.operand(output), f.operand(gradient)
	xShape, wShape, biasShape, err := shapeinference.FusedDenseVJP(x.shape, w.shape, bias.shape, y.shape, grad.shape, config)
	check(err)
	batch := axesBetween(0, x.shape.Rank()-1)
	rows := f.regroup(f.widen(x), batch, []int{len(batch)})
	dSums := f.formulaFor(xShape.DType).gradientFromOutput(f.widen(y), f.widen(grad), config.Activation)
	dSums = f.regroup(dSums, batch, axesBetween(len(batch), y.shape.Rank()))
	as := func(shape shapes.Shape, v *value, n node) handle {
		return f.rounded(shape, f.reshape(n, f.op("Shape", v.node)))
	}
	dx = as(xShape, x, f.op("MatMul", dSums, f.transpose(f.matrix(w, config.WeightLayout), 1, 0)))
	if config.WeightLayout == compute.DenseLayoutOutputsInput {
		dWeights = as(wShape, w, f.op("MatMul", f.transpose(dSums, 1, 0), rows))
	} else {
		dWeights = as(wShape, w, f.op("MatMul", f.transpose(rows, 1, 0), dSums))
	}
	if bias.node != nil {
		dBias = as(biasShape, bias, f.reduce("ReduceSum", dSums, false, 0))
	}
	return dx, dWeights, dBias, nil
}

func (f *function) FusedAttentionQKVProjection(input, weights, biasQ, biasK, biasV handle, queries, keys int) (q, k, v handle, err error) {
	defer f.building("FusedAttentionQKVProjection")(&err)
	x, w := f.float(input), f.operand(weights)
	require(queries > 0 && keys > 0 && w.shape.CheckDims(-1, queries+2*keys) == nil,
		"the weights have the shape %v, want a matrix with %d columns for queries and twice %d for keys and values", w.shape, queries, keys)
	shape, from := must(shapeinference.FusedDense(x.shape, w.shape, shapes.Invalid(), compute.DenseConfig{})), 0
	project := func(biases handle, width int) handle {
		bias, part := f.optional(biases), shape.Clone()
		require(bias.node == nil || bias.shape.Check(shape.DType, width) == nil, "a bias has the shape %v, want %d of %v", bias.shape, width, shape.DType)
		part.Dimensions[part.Rank()-1], from = width, from+width
		return f.rounded(part, f.formulaFor(shape.DType).dense(f.widen(x), f.narrow(f.widen(w), 1, from-width, from), f.widen(bias), compute.ActivationConfig{}))
	}
	return project(biasQ, queries), project(biasK, keys), project(biasV, keys), nil
}
