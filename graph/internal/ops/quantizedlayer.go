package ops

import (
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

// QuantizedLayer is a [Layer] whose X and Weights are bytes, as [nn.ApplyQuantized] computes it.
type QuantizedLayer struct {
	Conv       *Conv       // says how the filters slide; nil for a product
	To         tensor.Type // int32 for the bare sums, float32, or a byte
	Activation nn.Activation

	packed      *nn.QuantizedWeights
	weightSizes []int // of what is packed
}

// The further inputs of a QuantizedLayer. Zero points and Offsets may be nil, as are the scales that its type has no use for.
const (
	InputScale = Residual + 1 + iota
	InputZero
	WeightScales // one, or one for each output
	WeightZeros  // likewise
	Offsets      // an int32 for each output, which is added to its sums
	OutputScale
	OutputZero
	quantizedInputs
)

// QuantizedInputs returns those of a QuantizedLayer that gives the bare sums.
func QuantizedInputs(x, zero, weights, weightZeros *ir.Value) []*ir.Value {
	in := [quantizedInputs]*ir.Value{X: x, InputZero: zero, Weights: weights, WeightZeros: weightZeros}
	return in[:]
}

func (o QuantizedLayer) String() string {
	if o.Conv == nil {
		return "QuantizedMatMul"
	}
	conv := *o.Conv
	conv.weightSizes = o.weightSizes
	return "Quantized" + conv.String()
}

// IsActivated reports whether the result is anything but the scaled sums.
func (o QuantizedLayer) IsActivated() bool {
	return o.Activation != nn.Activation{} || o.To != tensor.TypeFloat32
}

// Activated returns the layer with an activation.
func (o QuantizedLayer) Activated(a nn.Activation) ir.Op {
	o.Activation = a
	return o
}

func (o QuantizedLayer) Plan(in []ir.Tensor) (ir.Plan, error) {
	weights := o.weightSizes
	if o.packed == nil {
		weights = in[Weights].Dims()
	}
	if o.Conv == nil {
		return o.planProduct(in, weights)
	}
	return o.planConv(in, weights)
}

func (o QuantizedLayer) planProduct(in []ir.Tensor, weights []int) (ir.Plan, error) {
	x, outputs := &in[X], 1
	shape, err := nn.MatMulShape(nil, x.List(), weights)
	if err != nil {
		return ir.Plan{}, err
	}
	if len(weights) > 1 {
		outputs = weights[len(weights)-1]
	}
	plan, err := planQuantized(in, shape, outputs)
	plan.Run, plan.Work = o.run(o.packed, nn.ConvOptions{}), product(shape)*float64(x.Sizes[x.Rank-1])
	return plan, err
}

func (o QuantizedLayer) planConv(in []ir.Tensor, weights []int) (ir.Plan, error) {
	options, shape, err := o.Conv.fit(&in[X], weights)
	if err != nil {
		return ir.Plan{}, err
	}
	plan, err := planQuantized(in, shape, shape[1])
	plan.Order, plan.Work = ir.ChannelsLast, product(shape)*product(weights[1:])
	if err != nil || o.packed == nil {
		plan.Run = o.run(nil, options)
		return plan, err
	}
	plan.Rows = slidingRows(options.Window, weights[2:], func(before, after [2]int, out, in []ir.Tensor) error {
		band, err := o.packed.Padded(before[:], after[:])
		if err != nil {
			return err
		}
		return o.apply(&band, out, in)
	})
	padded, err := o.packed.Padded(options.Before, options.After)
	plan.Run = o.run(&padded, options)
	return plan, err
}

// planQuantized is planLayer with a check of the further inputs.
func planQuantized(in []ir.Tensor, shape []int, outputs int) (ir.Plan, error) {
	checkPerOutput := func(name string, t *ir.Tensor) error {
		if t.Len == 1 {
			return nil
		}
		return checkShape(name, t, outputs)
	}
	plan, err := planLayer(in, shape, outputs)
	return plan, check.First(err, checkShape("the bias", &in[Offsets], outputs),
		checkSingle("the input's scale", &in[InputScale]), checkSingle("the input's zero point", &in[InputZero]),
		checkPerOutput("the weights' scale", &in[WeightScales]), checkPerOutput("the weights' zero point", &in[WeightZeros]))
}

// run takes the weights from the inputs, unless they are packed.
func (o QuantizedLayer) run(packed *nn.QuantizedWeights, options nn.ConvOptions) run {
	if packed != nil {
		return func(out, in []ir.Tensor) error { return o.apply(packed, out, in) }
	}
	return func(out, in []ir.Tensor) error {
		weights := o.weights(in[Weights], in[WeightZeros], options)
		return o.apply(&weights, out, in)
	}
}

func (o *QuantizedLayer) weights(weights, zeros ir.Tensor, options nn.ConvOptions) nn.QuantizedWeights {
	switch zeros, signed := withAxes(zeros, 1), weights.Type == tensor.TypeInt8; {
	case o.Conv == nil && signed:
		return nn.QuantizedMatrix(ir.As[int8](&weights), ir.As[int8](&zeros))
	case o.Conv == nil:
		return nn.QuantizedMatrix(ir.As[uint8](&weights), ir.As[uint8](&zeros))
	case signed:
		return nn.QuantizedFilters(ir.As[int8](&weights), ir.As[int8](&zeros), options)
	default:
		return nn.QuantizedFilters(ir.As[uint8](&weights), ir.As[uint8](&zeros), options)
	}
}

// apply calls the kernel directly, since the arguments of a function value would escape.
func (o *QuantizedLayer) apply(weights *nn.QuantizedWeights, out, in []ir.Tensor) error {
	scales := withAxes(in[WeightScales], 1)
	scaling := nn.Scaling{
		InputScale: firstOrZero[float32](&in[InputScale]), InputZero: zeroPointIn(&in[InputZero]),
		OutputScale: firstOrZero[float32](&in[OutputScale]), OutputZero: zeroPointIn(&in[OutputZero]),
		WeightScales: ir.As[float32](&scales), Offsets: ir.As[int32](&in[Offsets]), Epilogue: epilogue[float32](in, o.Activation),
	}
	if in[X].Type == tensor.TypeInt8 {
		return applyQuantized(&out[0], ir.As[int8](&in[X]), weights, &scaling)
	}
	return applyQuantized(&out[0], ir.As[uint8](&in[X]), weights, &scaling)
}

func applyQuantized[T int8 | uint8](dst *ir.Tensor, x tensor.View[T], weights *nn.QuantizedWeights, scaling *nn.Scaling) error {
	switch dst.Type {
	case tensor.TypeUint8:
		return nn.ApplyQuantized(ir.As[uint8](dst), x, weights, scaling)
	case tensor.TypeInt8:
		return nn.ApplyQuantized(ir.As[int8](dst), x, weights, scaling)
	case tensor.TypeInt32:
		return nn.ApplyQuantized(ir.As[int32](dst), x, weights, scaling)
	}
	return nn.ApplyQuantized(ir.As[float32](dst), x, weights, scaling)
}

func zeroPointIn(t *ir.Tensor) int32 {
	if t.Type == tensor.TypeInt8 {
		return int32(firstOrZero[int8](t))
	}
	return int32(firstOrZero[uint8](t))
}

// Pack takes constant filters or a constant matrix, with their zero points.
func (o QuantizedLayer) Pack(in []*ir.Value) (ir.Op, []*ir.Value, error) {
	weights, rest := takeWeights(in)
	if weights == nil || o.Conv == nil && weights.Rank != 2 {
		return nil, nil, nil
	}
	var zeros ir.Tensor
	if v := in[WeightZeros]; v != nil {
		if !v.Constant || v.Rank > 1 && v.Len != 1 { // which Plan refuses
			return nil, nil, nil
		}
		zeros, rest[WeightZeros] = v.Tensor, nil
	}
	var options nn.ConvOptions
	if o.Conv != nil {
		options = o.Conv.options(o.Conv.Window.Window)
	}
	packed, err := o.weights(weights.Tensor, zeros, options).Pack()
	o.packed, o.weightSizes = &packed, weights.Dims()
	return o, rest, err
}

// WithWeightsOf returns o with the matrix that another product has packed.
func (o QuantizedLayer) WithWeightsOf(other *QuantizedLayer) QuantizedLayer {
	o.packed, o.weightSizes = other.packed, other.weightSizes
	return o
}
