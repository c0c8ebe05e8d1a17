package nn_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/tuning"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

type octet interface{ int8 | uint8 }

func leastOf[Q octet]() int {
	if elem.IsSigned[Q]() {
		return math.MinInt8
	}
	return 0
}

// drawOctet returns any value, and often an extreme one.
func drawOctet[Q octet](r *rand.Rand) Q {
	return Q(leastOf[Q]() + oneOf(r, 0, 255, r.IntN(256), r.IntN(256)))
}

// quantized is bytes, and the same less their zero points.
type quantized[Q octet] struct {
	values, zeros tensor.View[Q]
	centred       tensor.View[float64]
}

// drawQuantized draws bytes with one zero point or, if they are weights, perhaps one along an axis. Some
// weights stay so near it that neighbours just do, or just do not, suit the kernel that multiplies bytes.
func drawQuantized[Q octet](r *rand.Rand, weightsAxis int, shape ...int) quantized[Q] {
	zeros, reach, inner := []Q{drawOctet[Q](r)}, 255, 1
	if weightsAxis >= 0 {
		zeros, reach, inner = make([]Q, oneOf(r, 1, max(1, shape[weightsAxis]))), oneOf(r, 64, 64, 65, 127, 255), product(shape[weightsAxis+1:])
		for i := range zeros {
			if zeros[i] = Q(leastOf[Q]() + 128); reach != 127 {
				zeros[i] = drawOctet[Q](r)
			}
		}
	}
	q := quantized[Q]{blank[Q](shape...), tensor.Of(zeros, len(zeros)), blank[float64](shape...)}
	for i := range q.values.Data() {
		zero := int(zeros[i/inner%len(zeros)])
		value := min(max(int(drawOctet[Q](r)), zero-reach), zero+reach)
		q.values.Data()[i], q.centred.Data()[i] = Q(value), float64(value-zero)
	}
	return q
}

// drawByteDots switches VNNI or SDOT off half of the time, and returns what undoes that.
func drawByteDots(r *rand.Rand) (restore func()) {
	before := tuning.ByteDots
	tuning.ByteDots = r.IntN(2) == 0 && before
	return func() { tuning.ByteDots = before }
}

// quantizedCase is a layer, and its sums by the definition.
type quantizedCase[X octet] struct {
	name    string
	x       tensor.View[X]
	zero    X
	weights nn.QuantizedWeights
	sums    []float64
	shape   []int
	axis    int // of the outputs
}

var randomQuantized = randomChecks{convolveBytes[uint8, int8], convolveBytes[int8, uint8], multiplyBytes[uint8, uint8], multiplyBytes[int8, int8]}

func TestQuantizedLayersOfAnyShapeAndLayout(t *testing.T) { randomQuantized.repeat(t, 80) }

func FuzzQuantized(f *testing.F) { randomQuantized.fuzz(f) }

func convolveBytes[X, W octet](t *testing.T, r *rand.Rand) {
	xShape, weightsShape, shape, o := drawAffordableConv(r)
	for o.Transposed {
		xShape, weightsShape, shape, o = drawAffordableConv(r)
	}
	x, w := drawQuantized[X](r, -1, xShape...), drawQuantized[W](r, 0, weightsShape...)
	c := quantizedCase[X]{
		fmt.Sprintf("the convolution of %v by %v with %+v", xShape, weightsShape, o), inAnyLayout(t, r, x.values), x.zeros.Data()[0],
		nn.QuantizedFilters(scattered(t, r, w.values), scattered(t, r, w.zeros), o), plainConv(x.centred, w.centred, shape, o), shape, 1,
	}
	c.check(t, r, r.IntN(3) > 0)
}

func multiplyBytes[X, W octet](t *testing.T, r *rand.Rand) {
	rows, depth, cols, batch := drawProduct(r)
	batch = append([]int{2, 1, 1}[:oneOf(r, 0, 0, 0, 3)], batch...) // more axes than images have
	packed := r.IntN(2) == 0
	some := func(rank int, matrix ...int) (shape []int) {
		for _, size := range batch[len(batch)-rank:] {
			shape = append(shape, oneOf(r, 1, size, size))
		}
		return append(shape, matrix...)
	}
	bShape := some(map[bool]int{false: r.IntN(len(batch) + 1)}[packed], depth, cols)
	x, b := drawQuantized[X](r, -1, some(len(batch), rows, depth)...), drawQuantized[W](r, len(bShape)-1, bShape...)
	shape, err := nn.MatMulShape(nil, x.values.Shape(), bShape)
	testkit.Must(t, err)
	batch = slices.Clip(shape[:len(batch)])
	sums := plainProduct(elements(t, x.centred.Expand(append(batch, rows, depth)...)), elements(t, b.centred.Expand(append(batch, depth, cols)...)), product(batch), rows, depth, cols)
	c := quantizedCase[X]{
		fmt.Sprint("the product of ", x.values.Shape(), bShape), asAnyMatrix(t, r, x.values), x.zeros.Data()[0],
		nn.QuantizedMatrix(asAnyMatrix(t, r, b.values), b.zeros), sums, shape, len(shape) - 1,
	}
	c.check(t, r, packed)
}

// check draws what becomes of the sums. Its scales are powers of two, so that nothing rounds but the last step, and that often on a tie.
func (c *quantizedCase[X]) check(t *testing.T, r *rand.Rand, packed bool) {
	defer drawByteDots(r)()
	if drawMachine(t, r); packed {
		var err error
		c.weights, err = c.weights.Pack()
		testkit.Must(t, err)
	}
	outputs, inner, want := c.shape[c.axis], product(c.shape[c.axis+1:]), c.sums
	update := func(change func(y float64, i, output int) float64) {
		for i, y := range want {
			want[i] = change(y, i, i/inner%outputs)
		}
	}
	s := nn.Scaling{InputZero: int32(c.zero)}
	if r.IntN(2) == 0 {
		offsets := make([]int32, outputs)
		for i := range offsets {
			offsets[i] = r.Int32N(20001) - 10000
		}
		s.Offsets = tensor.Of(offsets, outputs)
		update(func(y float64, _, output int) float64 { return y + float64(offsets[output]) })
	}
	result := r.IntN(4)
	if result == 0 {
		applyAs[int32](t, r, c, &s)
		return
	}
	scales := make([]float32, oneOf(r, 1, max(1, outputs)))
	for i := range scales {
		scales[i] = 1 / float32(int(1)<<r.IntN(12))
	}
	s.InputScale, s.WeightScales = 0.5, scattered(t, r, tensor.Of(scales, len(scales)))
	update(func(y float64, _, output int) float64 { return float64(float32(y) * scales[output%len(scales)] / 2) })
	if r.IntN(2) == 0 {
		s.Epilogue.Bias = quarters[float32](r, outputs)
		update(func(y float64, _, output int) float64 { return float64(float32(y) + s.Epilogue.Bias.Data()[output]) })
	}
	if residual := quarters[float32](r, c.shape...); r.IntN(3) == 0 {
		s.Epilogue.Residual = layOut(t, r, residual, c.axis)
		update(func(y float64, i, _ int) float64 { return float64(float32(y) + residual.Data()[i]) })
	}
	switch lo, hi := float64(r.IntN(200)-150)/4, float64(r.IntN(900)-50)/4; r.IntN(3) {
	case 0:
		s.Epilogue.Activation = nn.Clip(lo, hi)
		update(func(y float64, _, _ int) float64 { return min(max(y, lo), hi) })
	case 1:
		s.Epilogue.Activation = nn.LeakyReLU(0.25)
		update(func(y float64, _, _ int) float64 { return max(y, y/4) })
	}
	if result == 1 {
		applyAs[float32](t, r, c, &s)
		return
	}
	least, apply := float64(math.MinInt8), applyAs[int8, X]
	if result == 2 {
		least, apply = 0, applyAs[uint8, X]
	}
	s.OutputScale, s.OutputZero = float32(oneOf(r, 1, 4, 64))/2, int32(least)+int32(drawOctet[uint8](r))
	update(func(y float64, _, _ int) float64 {
		return min(max(math.RoundToEven(y/float64(s.OutputScale))+float64(s.OutputZero), least), least+255)
	})
	apply(t, r, c, &s)
}

// layOut returns a copy of images or of matrices, whose outputs run along an axis.
func layOut[T tensor.Number](t *testing.T, r *rand.Rand, v tensor.View[T], axis int) tensor.View[T] {
	if axis == v.Rank()-1 {
		return asAnyMatrix(t, r, v)
	}
	return inAnyLayout(t, r, v)
}

func applyAs[D octet | int32 | float32, X octet](t *testing.T, r *rand.Rand, c *quantizedCase[X], s *nn.Scaling) {
	dst := layOut(t, r, blank[D](c.shape...), c.axis)
	testkit.Must(t, nn.ApplyQuantized(dst, c.x, &c.weights, s))
	testkit.Near(t, c.name, elements(t, dst), c.sums, 0, 0)
}

func TestQuantizedProductsOfVectors(t *testing.T) {
	matrix, vector := tensor.Of([]int8{1, 2, 3, -4, 5, 6, 7, 8, -9}, 3, 3), tensor.Of([]int8{2, 0, -1}, 3)
	for _, c := range []struct {
		x, b tensor.View[int8]
		want tensor.View[int32]
	}{
		{matrix, vector, tensor.Of([]int32{-1, -14, 23}, 3)},
		{vector, matrix, tensor.Of([]int32{-5, -4, 15}, 3)},
		{vector, vector, tensor.Of([]int32{5})},
		{tensor.Scalar[int8](2).Expand(3), tensor.Scalar[int8](7).Expand(2, 3, 1), tensor.Of([]int32{42, 42}, 2, 1)},
	} {
		dst, weights := blank[int32](c.want.Shape()...), nn.QuantizedMatrix(c.b, tensor.View[int8]{})
		testkit.Must(t, nn.ApplyQuantized(dst, c.x, &weights, &nn.Scaling{}))
		testkit.Equal(t, "dst", dst.Data(), c.want.Data())
	}
}

func TestQuantizedSumsReachTheEndOfInt32(t *testing.T) {
	x := func(depth int) tensor.View[uint8] { return tensor.Scalar[uint8](255).Expand(1, depth) }
	weights := func(depth int) nn.QuantizedWeights {
		return nn.QuantizedMatrix(tensor.Scalar[uint8](0).Expand(depth, 1), tensor.Scalar[uint8](255))
	}
	dst, deepest, tooDeep := blank[int32](1, 1), weights(nn.MaxQuantizedDepth), weights(nn.MaxQuantizedDepth+1)
	testkit.Must(t, nn.ApplyQuantized(dst, x(nn.MaxQuantizedDepth), &deepest, &nn.Scaling{}))
	testkit.Equal(t, "dst", dst.Data(), []int32{-255 * 255 * nn.MaxQuantizedDepth})
	testkit.Refused(t, nn.ApplyQuantized(dst, x(nn.MaxQuantizedDepth+1), &tooDeep, &nn.Scaling{}), kernels.ErrArgument, "overflow")
	_, err := tooDeep.Pack()
	testkit.Refused(t, err, kernels.ErrArgument, "overflow")
}

func TestAnOverflowLateInABatchLeavesDstUntouched(t *testing.T) {
	const depth = nn.MaxQuantizedDepth + 1
	dst, x := tensor.Of([]int32{7, 7}, 2, 1, 1), tensor.Scalar[uint8](255).Expand(1, depth)
	multiply := func(first, second uint8) error {
		weights := nn.QuantizedMatrix(tensor.Of([]uint8{first, second}, 2, 1, 1).Expand(2, depth, 1), tensor.View[uint8]{})
		return nn.ApplyQuantized(dst, x, &weights, &nn.Scaling{})
	}
	testkit.Refused(t, multiply(1, 255), kernels.ErrArgument, "overflow")
	testkit.Equal(t, "dst", dst.Data(), []int32{7, 7})
	testkit.Must(t, multiply(1, 254))
	testkit.Equal(t, "dst", dst.Data(), []int32{255 * depth, 255 * 254 * depth})
}

func TestEmptyQuantizedWeightsTakeNoRoom(t *testing.T) {
	vast := nn.QuantizedFilters(blank[int8](0, 1, 1<<27, 1), tensor.View[int8]{}, nn.ConvOptions{})
	testkit.NoAllocations(t, "Pack", func() error { _, err := vast.Pack(); return err })

	shallow, err := nn.QuantizedMatrix(blank[int8](0, 2), tensor.Scalar[int8](5)).Pack()
	testkit.Must(t, err)
	dst := blank[int32](1, 2)
	testkit.Must(t, nn.ApplyQuantized(dst, blank[uint8](1, 0), &shallow, &nn.Scaling{InputZero: 3, Offsets: tensor.Of([]int32{7, -8}, 2)}))
	testkit.Equal(t, "dst", dst.Data(), []int32{7, -8})
}

func TestQuantizedNaNIsTheLeastByte(t *testing.T) {
	weights, nan := nn.QuantizedMatrix(blank[int8](1, 1), tensor.View[int8]{}), tensor.Scalar(float32(math.NaN()))
	testkit.EachLevel(t, func(t *testing.T) {
		dst := blank[int8](1, 1)
		testkit.Must(t, nn.ApplyQuantized(dst, blank[uint8](1, 1), &weights, &nn.Scaling{InputScale: 1, WeightScales: nan, OutputScale: 1, OutputZero: 9}))
		testkit.Equal(t, "dst", dst.Data(), []int8{math.MinInt8})
	})
}

func TestPackedQuantizedFiltersServeAnyLevelAndPadding(t *testing.T) {
	r, o := testkit.Rand(0), nn.ConvOptions{Groups: 1, Window: nn.Window{Stride: []int{1, 1}, Dilation: []int{1, 1}, Before: []int{1, 0}, After: []int{0, 2}}}
	x, w, shape := drawQuantized[uint8](r, -1, 1, 16, 9, 9), blank[int8](20, 16, 3, 3), []int{1, 20, 8, 9}
	centred := blank[float64](w.Shape()...)
	for i := range w.Data() {
		w.Data()[i] = drawOctet[int8](r)
		centred.Data()[i] = float64(w.Data()[i])
	}
	want, s := plainConv(x.centred, centred, shape, o), nn.Scaling{InputZero: int32(x.zeros.Data()[0])}
	for _, level := range testkit.Levels(t) {
		testkit.Use(t, level)
		packed, err := nn.QuantizedFilters(w, tensor.View[int8]{}, nn.ConvOptions{}).Pack()
		testkit.Must(t, err)
		testkit.EachLevel(t, func(t *testing.T) {
			dst := channelsLast(t, blank[int32](shape...))
			testkit.NoAllocations(t, "packed filters", func() error {
				padded, err := packed.Padded(o.Before, o.After)
				testkit.Must(t, err)
				return nn.ApplyQuantized(dst, x.values, &padded, &s)
			})
			testkit.Near(t, "dst", elements(t, dst), want, 0, 0)
			testkit.NoAllocations(t, "filters that are not packed", func() error {
				unpacked := nn.QuantizedFilters(w, tensor.View[int8]{}, o)
				return nn.ApplyQuantized(dst, x.values, &unpacked, &s)
			})
		})
	}
}

func TestQuantizedLayersRefuseBadArguments(t *testing.T) {
	x, b, none, one := blank[uint8](2, 3), blank[int8](3, 4), tensor.View[int8]{}, tensor.Scalar[float32](1)
	weights, dst := nn.QuantizedMatrix(b, none), blank[uint8](2, 4)
	with := func(w nn.QuantizedWeights) error {
		return nn.ApplyQuantized(dst, x, &w, &nn.Scaling{WeightScales: one, OutputScale: 1})
	}
	scaled := func(s nn.Scaling) error { return nn.ApplyQuantized(dst, x, &weights, &s) }
	_, batched := nn.QuantizedMatrix(blank[int8](2, 3, 4), none).Pack()
	_, padded := weights.Padded(nil, nil)
	for _, c := range []struct {
		err, kind error
		words     string
	}{
		{with(nn.QuantizedWeights{}), kernels.ErrArgument, "empty"},
		{with(nn.QuantizedMatrix(tensor.Scalar[int8](1), none)), kernels.ErrShape, "at least one axis"},
		{with(nn.QuantizedMatrix(b, blank[int8](3))), kernels.ErrShape, "zeros"},
		{with(nn.QuantizedMatrix(blank[int8](0, 1<<27), none)), kernels.ErrShape, "134217728 outputs"},
		{with(nn.QuantizedMatrix(blank[int8](2, 4), none)), kernels.ErrShape, "as many columns"},
		{with(nn.QuantizedMatrix(blank[int8](3, 5), none)), kernels.ErrShape, "dst"},
		{with(nn.QuantizedMatrix(dst.Reshape(8).Slice(0, 0, 4).Expand(3, 4), tensor.View[uint8]{})), kernels.ErrOverlap, "weights"},
		{with(nn.QuantizedFilters(blank[int8](1, 1, 1), none, nn.ConvOptions{Transposed: true})), kernels.ErrArgument, "Transposed"},
		{nn.ApplyQuantized(dst, x, &weights, nil), kernels.ErrArgument, "nil"},
		{scaled(nn.Scaling{WeightScales: one}), kernels.ErrArgument, "OutputScale"},
		{scaled(nn.Scaling{WeightScales: one, OutputScale: 1, OutputZero: 256}), kernels.ErrArgument, "OutputZero"},
		{scaled(nn.Scaling{WeightScales: one, OutputScale: 1, InputZero: -1}), kernels.ErrArgument, "InputZero"},
		{scaled(nn.Scaling{WeightScales: blank[float32](3), OutputScale: 1}), kernels.ErrShape, "WeightScales"},
		{scaled(nn.Scaling{WeightScales: one, OutputScale: 1, Offsets: blank[int32](3)}), kernels.ErrShape, "Offsets"},
		{scaled(nn.Scaling{WeightScales: one, OutputScale: 1, Epilogue: nn.Epilogue[float32]{}.Scaled(2, 1)}), kernels.ErrArgument, "Scaled"},
		{nn.ApplyQuantized(blank[int32](2, 4), x, &weights, &nn.Scaling{Epilogue: nn.Epilogue[float32]{Activation: nn.ReLU()}}), kernels.ErrArgument, "int32"},
		{batched, kernels.ErrShape, "2 axes"},
		{padded, kernels.ErrArgument, "matrix"},
	} {
		testkit.Refused(t, c.err, c.kind, c.words)
	}
	testkit.Equal(t, "dst after an error", dst.Data(), blank[uint8](2, 4).Data())
}
