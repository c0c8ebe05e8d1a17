package quant

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// AppendWeight appends the integers of a frozen model's weight to dst. As int8
// they exist only in the stage Int8.
//
// With [QuantizeActivation] and [DequantizeOutput] it serves operators that the
// framework runs itself, such as convolutions. They are not methods because
// methods cannot have type parameters.
func AppendWeight[Q Quantized](dst []Q, m *Model, name string) ([]Q, error) {
	const fn = "quant.AppendWeight"
	if m == nil {
		return dst, nilError(fn, "m")
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	first := Frozen
	if elem.Size[Q]() == 1 {
		first = Int8
	}
	t, err := m.frozenWeight(fn, name, first)
	if err != nil {
		return dst, err
	}
	return appendConverted(appendConverted(dst, t.words), t.bytes), nil
}

// QuantizeActivation is [Quantize] for an input of a frozen model's operator. It
// returns the scale, for [DequantizeOutput]: the stored one, or under AbsMax that of x.
func QuantizeActivation[Q Quantized](dst []Q, x []float32, m *Model, name string) (scale float32, err error) {
	const fn = "quant.QuantizeActivation"
	if m == nil {
		return 0, nilError(fn, "m")
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	if err := check.First(m.checkStage(fn, Frozen, Int8), checkQuantize(fn, dst, x, m.config.Activations.Bits)); err != nil {
		return 0, err
	}
	level := dispatch.Active()
	g, err := m.settledGrid(fn, level, x, name, activation)
	if err == nil {
		quantize(level, dst, x, g)
	}
	return g.scale, err
}

// DequantizeOutput is the one [Dequantize] that follows a frozen operator. The
// sums are of products of the named weight with an activation of the given scale.
// With Qw and Qa the greatest integers of the two, and sw the weight's scale:
//
//	dst[i] = (sums[i] * scale) / ((Qw * Qa) / sw)
func DequantizeOutput[A Accumulator](dst []float32, sums []A, m *Model, weight string, scale float32) error {
	const fn = "quant.DequantizeOutput"
	if m == nil {
		return nilError(fn, "m")
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	t, err := m.frozenWeight(fn, weight, Frozen)
	if err = check.First(err, check.Elementwise(fn, dst, "sums", sums), checkScale(fn, "scale", scale)); err != nil {
		return err
	}
	dequantize(dispatch.Active(), dst, sums, scale, m.maxRange(t))
	return nil
}

func nilError(fn, name string) error {
	return check.Errorf(check.ErrArgument, fn, "%s is nil, want a value", name)
}

func (m *Model) frozenWeight(fn, name string, first Stage) (*tracked, error) {
	if err := m.checkStage(fn, first, Int8); err != nil {
		return nil, err
	}
	t, err := m.find(fn, name, weight)
	if err == nil && t == nil {
		err = tensorError(fn, name, weight, "is unknown, want one that Freeze was given")
	}
	return t, err
}

// greatestProduct returns Qw · Qa.
func (m *Model) greatestProduct() int {
	return greatest(m.config.Weights.Bits) * greatest(m.config.Activations.Bits)
}

func (m *Model) maxRange(w *tracked) float32 {
	if w.scale == 0 {
		return float32(math.Inf(1))
	}
	return float32(m.greatestProduct()) / w.scale
}

// Layer is a dense layer or a 1×1 convolution that runs on integers. It never
// changes, and does not refer to its model.
type Layer struct {
	weights  *Matrix
	input    string
	rule     Rule
	bits     int
	scale    float32 // the stored one of the input
	maxRange float32
}

// Layer prepares the operator that multiplies the activation called input, with
// in channels, by the weight of that name. The model is in the stage Int8, and
// its activations have at most 8 bits. Sums must not be able to overflow int32,
// which at 8 bits allows 133,144 channels.
func (m *Model) Layer(weight, input string, in int, layout Layout) (*Layer, error) {
	const fn = "quant.Model.Layer"
	m.mu.RLock()
	defer m.mu.RUnlock()
	t, err := m.frozenWeight(fn, weight, Int8)
	if err != nil {
		return nil, err
	}
	config := m.config.Activations
	scale, err := m.storedScale(fn, input, activation)
	if err = check.First(err, check.Between(fn, "Activations.Bits, for int8,", config.Bits, minBits, 8),
		checkDepth(fn, in, m.greatestProduct())); err != nil {
		return nil, err
	}
	weights, err := newMatrix(fn, t.bytes, in, layout)
	if err != nil {
		return nil, err
	}
	return &Layer{weights, input, config.Rule, config.Bits, scale, m.maxRange(t)}, nil
}

// Forward is [QuantizeActivation], [MatMul] and [DequantizeOutput], with the same
// bits, and then adds a bias for each output channel unless that is nil. Shapes
// are those of MatMul.
func (l *Layer) Forward(dst, x, bias []float32, inner int) error {
	const fn = "quant.Layer.Forward"
	if l == nil || l.weights == nil {
		return check.Errorf(check.ErrArgument, fn, "got a zero value, want one from Model.Layer")
	}
	if err := check.First(checkProduct(fn, dst, x, l.weights, inner), checkBias(fn, dst, bias, l.weights)); err != nil {
		return err
	}
	level := dispatch.Active()
	scale, fault := settledScale(level, l.rule, l.scale, x)
	if fault != "" {
		return tensorError(fn, l.input, activation, fault)
	}
	q, loan := scratch.Get[int8](len(x))
	defer loan.Release()
	quantize(level, q, x, newGrid(scale, l.bits))
	multiply(level, dst, q, 0, l.weights, inner, output{scale: scale, maxRange: l.maxRange, bias: bias})
	return nil
}
