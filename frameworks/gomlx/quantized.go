package gomlx

import (
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapeinference"
	"github.com/gomlx/compute/shapes"
)

// A quantizedLayer is a dense layer whose weights are codes. Its input and output may be so too.
type quantizedLayer struct {
	shapeinference.QuantizedDenseInfo
	config                 shapeinference.QuantizedDenseConfigShapes
	codes                  *value // of the weights
	weights, input, output quantization
}

func (f *function) quantizedLayer(weights handle, config compute.FusedQuantizedDenseConfig) *quantizedLayer {
	l := &quantizedLayer{
		codes: f.operand(weights), weights: f.quantization(config.WeightQuantization),
		input: f.quantization(config.XQuantization), output: f.quantization(config.OutputQuantization),
	}
	l.config = shapeinference.QuantizedDenseConfigShapes{
		WeightQuantization: l.weights.QuantizationShapes, XQuantization: l.input.QuantizationShapes, OutputQuantization: l.output.QuantizationShapes,
		Activation: config.Activation, WeightLayout: config.WeightLayout,
	}
	return l
}

// fit checks a layer against its input and bias, and makes matrices of its scales and zero points.
func (e *emitter) fit(l *quantizedLayer, x, bias shapes.Shape) {
	l.QuantizedDenseInfo = must(shapeinference.FusedQuantizedDenseWithInfo(x, l.codes.shape, bias, l.config))
	sizes := pick([]int{l.K, l.N}, l.order())
	e.overWeights(&l.weights.scale, l.WeightScaleLayout, sizes[0], sizes[1])
	e.overWeights(&l.weights.zero, l.WeightZeroPointLayout, sizes[0], sizes[1])
	e.overColumns(&l.input.scale, l.XScaleLayout.ColBlockSize, l.K)
	e.overColumns(&l.input.zero, l.XZeroPointLayout.ColBlockSize, l.K)
	e.overColumns(&l.output.scale, l.OutputScaleLayout.ColBlockSize, l.N)
	e.overColumns(&l.output.zero, l.OutputZeroPointLayout.ColBlockSize, l.N)
}

// order is the transposition between the weights and a matrix with a row for each input.
func (l *quantizedLayer) order() []int {
	if l.config.WeightLayout == compute.DenseLayoutOutputsInput {
		return []int{1, 0}
	}
	return []int{0, 1}
}

// sumsIntegers reports whether all terms of a sum are products of codes, with one scale.
func (l *quantizedLayer) sumsIntegers() bool {
	block := pick([]int{l.WeightScaleLayout.RowBlockSize, l.WeightScaleLayout.ColBlockSize}, l.order())
	return l.XScaleLayout.ColBlockSize >= l.K && block[0] >= l.K
}

// realWeights returns them with a row for each input. The compiler packs those that are constant, as it does any floats.
func (e *emitter) realWeights(l *quantizedLayer) node {
	return e.transpose(e.dequantize(l.codes.node, l.codes.shape.DType, l.weights), l.order()...)
}

// rowsOf returns v as a matrix, which keeps its last axis.
func (e *emitter) rowsOf(v *value) node {
	last := v.shape.Rank() - 1
	return e.regroup(v.node, axesBetween(0, last), []int{last})
}

// batchedLike undoes rowsOf, for a matrix with any columns.
func (e *emitter) batchedLike(v *value, rows node) node {
	if v.shape.Rank() == 2 {
		return rows
	}
	return e.reshape(rows, e.sizes(v.node, axesBetween(0, v.shape.Rank()-1)...), e.sizes(rows, 1))
}

// FusedQuantizedDense ignores the hint QuantizedMatmul: floats are multiplied as they are.
func (f *function) FusedQuantizedDense(input, weights, biases handle, config compute.FusedQuantizedDenseConfig) (_ handle, err error) {
	defer f.building("FusedQuantizedDense")(&err)
	x, bias, l := f.operand(input), f.optional(biases), f.quantizedLayer(weights, config)
	f.fit(l, x.shape, bias.shape)
	if zero := &l.input.zero; zero.shape.DType.IsFloat() { // the stock back end takes this one as whole
		zero.node = f.op("Round", zero.node)
	}
	var y node
	switch in, rows := f.formulaFor(dtypes.Float32), f.rowsOf(x); {
	case config.XQuantization == nil:
		y = in.dense(f.cast(rows, in.t), f.realWeights(l), f.widen(bias), config.Activation)
	case l.sumsIntegers():
		y = in.activate(f.integerDense(l, rows, bias), config.Activation)
	default:
		y = in.dense(f.dequantize(rows, x.shape.DType, l.input), f.realWeights(l), f.widen(bias), config.Activation)
	}
	if config.OutputQuantization != nil {
		y = f.quantize(y, l.OutputShape.DType, l.output)
	}
	return f.result(l.OutputShape, f.cast(f.batchedLike(x, y), l.OutputShape.DType)), nil
}

// integerDense sums exactly, and scales the sums. A bias of integers is added before that, and one of floats after.
func (e *emitter) integerDense(l *quantizedLayer, rows node, bias *value) node {
	// The codes are transposed, and not the wider integers, so that those are computed in the order in which they are read.
	weights := l.weights
	weights.scale, weights.zero = e.transposed(weights.scale, l.order()), e.transposed(weights.zero, l.order())
	codes := e.transpose(e.codes(l.codes.node, weights), l.order()...)
	exact := dtypes.Int32
	if weights.zero.shape.DType.IsFloat() { // it may have a fraction
		exact = dtypes.Float64
	}
	sums := e.op("MatMul", e.centred(rows, exact, l.input), e.centred(codes, exact, weights))
	if bias.shape.DType == dtypes.Int32 {
		sums = e.add(sums, e.cast(bias.node, exact))
	}
	ones := e.op("Expand", e.number(dtypes.Float32, 1), ints(1, l.N))
	scales := e.mul(e.cast(l.input.scale.node, dtypes.Float32), e.blockwise("Mul", ones, dtypes.Float32, weights.scale))
	y := e.mul(e.cast(sums, dtypes.Float32), scales)
	if bias.shape.DType.IsFloat() {
		y = e.add(y, e.widen(bias))
	}
	return y
}

func (e *emitter) transposed(b blocks, order []int) blocks {
	if b.node != nil {
		b.node, b.axis = e.transpose(b.node, order...), order[b.axis]
	}
	return b
}

func (f *function) FusedQuantizedDenseVJP(
	input, weights, biases, output, gradient handle, config compute.FusedQuantizedDenseConfig,
) (dx, dBias handle, err error) {
	defer f.building("FusedQuantizedDenseVJP")(&err)
	x, bias, y, grad, l := f.optional(input), f.optional(biases), f.optional(output), f.operand(gradient), f.quantizedLayer(weights, config)
	xShape, biasShape, err := shapeinference.FusedQuantizedDenseVJP(x.shape, l.codes.shape, bias.shape, y.shape, grad.shape, l.config)
	check(err)
	f.fit(l, xShape, bias.shape)
	dSums := f.formulaFor(xShape.DType).gradientFromOutput(f.widen(y), f.widen(grad), config.Activation)
	dx = f.rounded(xShape, f.op("MatMul", dSums, f.transpose(f.realWeights(l), 1, 0)))
	if bias.node != nil {
		dBias = f.rounded(biasShape, f.reduce("ReduceSum", dSums, false, axesBetween(0, xShape.Rank()-1)...))
	}
	return dx, dBias, nil
}

// QuantizedGather takes the rows first, and decodes only those.
func (f *function) QuantizedGather(operand, indices handle, given *compute.Quantization) (_ handle, err error) {
	defer f.building("QuantizedGather")(&err)
	table, at, q := f.operand(operand), f.operand(indices), f.quantization(given)
	info := must(shapeinference.QuantizedGatherWithInfo(table.shape, at.shape, q.QuantizationShapes))
	count := table.shape.Dimensions[0]
	rows := f.reshape(f.convert(at.node, at.shape.DType, dtypes.Int64), ints(-1))
	rows = f.where(f.op("Less", rows, ints(0)), f.sub(rows, ints(count)), rows) // an error, where Gather would count from the end
	takeBlocks := func(b *blocks, layout shapeinference.BlockParamLayout) {
		if f.overColumns(b, layout.ColBlockSize, info.K); layout.Present && layout.RowBlockSize < count {
			b.node = f.takeRows(b.node, b.shape.DType, layout.NumColBlocks, f.op("Div", rows, ints(layout.RowBlockSize)))
		}
	}
	takeBlocks(&q.scale, info.ScaleLayout)
	takeBlocks(&q.zero, info.ZeroPointLayout)
	taken := f.takeRows(table.node, table.shape.DType, table.shape.Dimensions[1], rows)
	if given == nil || given.Scheme == compute.QuantNone {
		return f.result(info.OutputShape, f.batchedLike(at, f.codes(taken, q))), nil
	}
	return f.rounded(info.OutputShape, f.batchedLike(at, f.dequantize(taken, table.shape.DType, q))), nil
}

// takeRows gathers from a matrix of some type. It takes a packed one as bytes if it can, so that the rest is never unpacked.
func (e *emitter) takeRows(x node, t dtypes.DType, cols int, rows node) node {
	if t.IsPacked() && cols%t.ValuesPerStorageUnit() == 0 {
		if bytes := e.unpackedFrom(x); bytes != nil {
			return e.unpack(e.op("Gather", e.reshape(bytes, ints(-1, cols/t.ValuesPerStorageUnit())), rows), t)
		}
	}
	return e.op("Gather", x, rows)
}
