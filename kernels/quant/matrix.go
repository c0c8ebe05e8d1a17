package quant

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/check"
)

// Layout is the order of a weight matrix's axes.
type Layout int

// The layouts.
const (
	// OutIn has a row for each output channel, as convolutions and PyTorch's Linear do.
	OutIn Layout = iota
	// InOut has a row for each input channel, as Paddle's mul and ONNX's MatMul do.
	InOut
)

// Matrix is int8 weights, packed for [MatMul]. It never changes.
type Matrix struct {
	in, out int
	panels  []int8 // each has the weights of generic.PanelWidth output channels
}

// NewMatrix packs a copy of the weights w, for in input channels, and
// len(w)/in output channels. Neither number may be 0.
func NewMatrix(w []int8, in int, layout Layout) (*Matrix, error) {
	return newMatrix("quant.NewMatrix", w, in, layout)
}

func newMatrix(fn string, w []int8, in int, layout Layout) (*Matrix, error) {
	out, err := check.Rows(fn, "w", len(w), in)
	if err = check.First(err, check.Choice(fn, "layout", layout, InOut)); err != nil {
		return nil, err
	}
	if out == 0 {
		return nil, check.Errorf(check.ErrShape, fn, "w is empty, want at least one channel in and out")
	}
	m := &Matrix{in: in, out: out}
	size, err := check.Product(fn, "the packed weights", panelsFor(out), generic.PanelWidth, in+in%2)
	if err != nil {
		return nil, err
	}
	m.panels = make([]int8, size)
	outStride, inStride := in, 1
	if layout == InOut {
		outStride, inStride = 1, out
	}
	for channel := range out {
		panel := m.panel(channel / generic.PanelWidth)
		for k := range in {
			panel[generic.PanelIndex(k, channel%generic.PanelWidth)] = w[channel*outStride+k*inStride]
		}
	}
	return m, nil
}

func panelsFor(cols int) int { return (cols + generic.PanelWidth - 1) / generic.PanelWidth }

func (m *Matrix) panel(i int) []int8 {
	size := generic.PanelLen(m.in)
	return m.panels[i*size:][:size]
}

// MatMul multiplies 8-bit activations, less their zero point, by weights. It is
// exact for every value. The shape of x is (any, in, inner), and of dst (any, out, inner):
//
//	dst[n][o][p] = Σ (x[n][i][p] − zero) · w[o][i], over i
//
// So inner is 1 for a dense layer and for a 1×1 convolution with its channels
// last. With the channels first it is height · width.
//
// It is an error if any values could overflow int32. That allows 131,071 input
// channels for int8 with a zero point of 0, and 65,793 whatever the zero point.
func MatMul[A Byte](dst []int32, x []A, zero A, w *Matrix, inner int) error {
	const fn = "quant.MatMul"
	if err := checkByteProduct(fn, dst, x, zero, w, inner); err != nil {
		return err
	}
	multiply(dispatch.Active(), dst, x, zero, w, inner, output{})
	return nil
}

// MatMulDequantize is [MatMul] with its sums converted before they leave the
// registers. In float32, with no fused multiply-add:
//
//	dst[n][o][p] = sum * (scale * scales[o]) + bias[o]
//
// The scale is that of x, as [QuantizeAffine] takes it. Scales are those of the
// weights: one for each output channel, or one for all. The bias may be nil.
func MatMulDequantize[A Byte](dst []float32, x []A, scale float32, zero A, w *Matrix, scales, bias []float32, inner int) error {
	const fn = "quant.MatMulDequantize"
	err := checkByteProduct(fn, dst, x, zero, w, inner)
	if err != nil {
		return err
	}
	if len(scales) != 1 {
		err = check.Length(fn, "scales", len(scales), "one for each output channel, or 1", w.out)
	}
	if err = check.First(err, checkScale(fn, "scale", scale), checkScales(fn, scales),
		check.Apart(fn, "dst", dst, "scales", scales), checkBias(fn, dst, bias, w)); err != nil {
		return err
	}
	if len(scales) == 1 {
		scale, scales = scale*scales[0], nil
	}
	multiply(dispatch.Active(), dst, x, zero, w, inner, output{scale: scale, scales: scales, maxRange: 1, bias: bias})
	return nil
}

func checkByteProduct[D elem.Number, A Byte](fn string, dst []D, x []A, zero A, w *Matrix, inner int) error {
	if w == nil || w.out == 0 {
		return check.Errorf(check.ErrArgument, fn, "w is nil or a zero value, want one from NewMatrix")
	}
	lo, hi := generic.ByteRange[A]()
	return check.First(checkDepth(fn, w.in, max(int(zero)-lo, hi-int(zero))*-math.MinInt8), checkProduct(fn, dst, x, w, inner))
}

func checkDepth(fn string, in, greatestProduct int) error {
	if limit := math.MaxInt32 / greatestProduct; in > limit {
		return check.Errorf(check.ErrShape, fn, "the inner dimension is %d input channels, want at most %d: products of up to %d could overflow int32",
			in, limit, greatestProduct)
	}
	return nil
}

func checkProduct[D, X elem.Number](fn string, dst []D, x []X, w *Matrix, inner int) error {
	itemLen, err := check.Product(fn, "the input channels of inner elements", w.in, inner)
	if err != nil {
		return err
	}
	items, err := check.Rows(fn, "x", len(x), itemLen)
	if err != nil {
		return err
	}
	want, err := check.Product(fn, "dst", items, w.out, inner)
	return check.First(err, check.Length(fn, "dst", len(dst), "that of x, with output for input channels", want), check.Apart(fn, "dst", dst, "x", x))
}

func checkBias(fn string, dst, bias []float32, w *Matrix) error {
	if bias == nil {
		return nil
	}
	return check.First(check.Length(fn, "bias", len(bias), "one for each output channel", w.out), check.Apart(fn, "dst", dst, "bias", bias))
}
