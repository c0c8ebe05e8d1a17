package nn_test

import (
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

type convCase struct {
	nn.ConvOptions
	Activation string
}

func TestConvAgreesWithPyTorch(t *testing.T) {
	eachGolden(t, "conv", func(t *testing.T, c convCase, all arrays) {
		convolveGolden[float32](t, c, all)
		convolveGolden[float64](t, c, all)
	})
}

func convolveGolden[T nn.Float](t *testing.T, c convCase, all arrays) {
	x, weights := golden[T](all, "x"), golden[T](all, "weights")
	e := nn.Epilogue[T]{Bias: golden[T](all, "bias"), Residual: golden[T](all, "residual"), Activation: activations[c.Activation]}
	shape, err := nn.ConvShape(nil, x.Shape(), weights.Shape(), c.ConvOptions)
	testkit.Must(t, err)
	testkit.Equal(t, "the shape", shape, all["want"].Shape)
	for _, c.Method = range []nn.ConvMethod{nn.Direct, nn.Winograd2} { // whose transforms are exact on these values
		for _, images := range [][2]tensor.View[T]{{blank[T](shape...), x}, {channelsLast(t, blank[T](shape...)), channelsLast(t, x)}} {
			testkit.Must(t, nn.Conv(images[0], images[1], weights, c.ConvOptions, e))
			nearActivated(t, images[0], all["want"].Data)
		}
	}
}

// plainConv is the definition: each tap joins a position of the strided side to one of the other. Every list of o is given.
func plainConv[T nn.Float](x, weights tensor.View[T], shape []int, o nn.ConvOptions) []float64 {
	near, far := shape, x.Shape()
	if o.Transposed {
		near, far = far, near
	}
	sums, w, in := make([]float64, product(shape)), weights.Shape(), x.Data()
	nearPixels, farPixels, taps := product(near[2:]), product(far[2:]), product(w[2:])
	for pair := range nearPixels * taps {
		farPixel, inside := 0, true
		for axis := range near[2:] {
			position, tap := pair/taps/product(near[3+axis:])%near[2+axis], pair%taps/product(w[3+axis:])%w[2+axis]
			at := position*o.Stride[axis] + tap*o.Dilation[axis] - o.Before[axis]
			farPixel, inside = farPixel*far[2+axis]+at, inside && at >= 0 && at < far[2+axis]
		}
		for i := 0; inside && i < near[0]*w[0]*w[1]; i++ {
			image, nearChannel, inGroup := i/w[1]/w[0], i/w[1]%w[0], i%w[1]
			farChannel, weight := nearChannel/(w[0]/o.Groups)*w[1]+inGroup, float64(weights.Data()[(nearChannel*w[1]+inGroup)*taps+pair%taps])
			to, from := (image*near[1]+nearChannel)*nearPixels+pair/taps, (image*far[1]+farChannel)*farPixels+farPixel
			if o.Transposed {
				to, from = from, to
			}
			sums[to] += weight * float64(in[from])
		}
	}
	return sums
}

// drawConv returns the shapes of x and the weights, and options, of one of the kinds that have a path of their own.
func drawConv(r *rand.Rand) (x, weights []int, o nn.ConvOptions) {
	axes, winograd := oneOf(r, 1, 2, 2, 3), r.IntN(4) == 0
	in, out := oneOf(r, r.IntN(4), 1+r.IntN(20), 1+r.IntN(600)), oneOf(r, r.IntN(5), 1+r.IntN(20), 1+r.IntN(150))
	o = nn.ConvOptions{Groups: 1, Transposed: r.IntN(4) == 0, Method: nn.Direct}
	switch kind := r.IntN(4); {
	case winograd:
		axes, o.Method = max(axes, 2), []nn.ConvMethod{nn.Winograd2, nn.Winograd4}[r.IntN(2)]
	case kind == 0:
		o.Groups, in, out = 2+r.IntN(70), 1, oneOf(r, 1, 1, 2, 3, 17)
	case kind == 1:
		o.Groups = 2 + r.IntN(4)
	}
	x, weights = []int{oneOf(r, 1, 1, 1, r.IntN(4), 30), o.Groups * in}, []int{o.Groups * out, in}
	if o.Transposed {
		weights = []int{o.Groups * in, out}
	}
	for axis := range axes {
		size, stride, dilation := oneOf(r, 1, 1, 2, 3, 3, 5), oneOf(r, 1, 1, 2, 2+r.IntN(4)), oneOf(r, 1, 1, 1, 2, 1+r.IntN(12))
		if winograd {
			size, stride, dilation = map[bool]int{false: 1, true: 3}[axis >= axes-2], 1, 1
		}
		x, weights = append(x, oneOf(r, r.IntN(4), 1+r.IntN(12), 1+r.IntN(40), 1+r.IntN(200))), append(weights, size)
		o.Stride, o.Dilation = append(o.Stride, stride), append(o.Dilation, dilation)
		o.Before, o.After = append(o.Before, oneOf(r, 0, size/2*dilation, r.IntN(5))), append(o.After, oneOf(r, 0, size/2*dilation, r.IntN(5)))
		if o.Transposed {
			o.OutputPadding = append(o.OutputPadding, r.IntN(stride))
		}
	}
	return x, weights, o
}

var randomConvolutions = randomChecks{convolveAtRandom[float32], convolveAtRandom[float64]}

func TestConvOfAnyShapeAndLayout(t *testing.T) { randomConvolutions.repeat(t, 200) }

func FuzzConv(f *testing.F) { randomConvolutions.fuzz(f) }

// drawAffordableConv is drawConv for one that fits its images and is quick, with the shape of its result.
func drawAffordableConv(r *rand.Rand) (xShape, weightsShape, shape []int, o nn.ConvOptions) {
	for affordable := false; !affordable; {
		xShape, weightsShape, o = drawConv(r)
		var err error
		if shape, err = nn.ConvShape(nil, xShape, weightsShape, o); err == nil {
			pixels := max(1, shape[0]) * max(product(shape[2:]), product(xShape[2:]))
			affordable = float64(pixels)*float64(product(weightsShape)+8*product(weightsShape[2:])+shape[1]) < float64(testkit.Trials(300_000))
		}
	}
	return xShape, weightsShape, shape, o
}

func convolveAtRandom[T nn.Float](t *testing.T, r *rand.Rand) {
	xShape, weightsShape, shape, o := drawAffordableConv(r)
	x, weights := quarters[T](r, xShape...), quarters[T](r, weightsShape...)
	want := plainConv(x, weights, shape, o)
	layout := func(v tensor.View[T]) tensor.View[T] { return inAnyLayout(t, r, v) }
	if r.IntN(2) == 0 {
		layout = func(v tensor.View[T]) tensor.View[T] { return channelsLast(t, v) }
	}
	dst := layout(blank[T](shape...))
	e := drawEpilogue(t, r, dst, 1, want, layout)
	drawMachine(t, r)
	if x, weights = layout(x), scattered(t, r, weights); r.IntN(2) == 0 {
		filters, err := nn.PackConv(weights, o)
		testkit.Must(t, err)
		clear(weights.Data())
		testkit.Must(t, filters.Conv(dst, x, e))
	} else {
		testkit.Must(t, nn.Conv(dst, x, weights, o, e))
	}
	bound := 0.0
	if o.Method == nn.Winograd4 {
		bound = 1e-5 * math.Sqrt(float64(9*xShape[1]))
	}
	testkit.Near(t, fmt.Sprintf("the convolution of %v by %v with %+v", xShape, weightsShape, o), elements(t, dst), want, bound, 0)
}

// TestConvErrors holds each method to the error that docs/nn.md states, as a share of the outputs' root mean square.
func TestConvErrors(t *testing.T) {
	if testing.Short() {
		t.Skip("the sums must be long")
	}
	for _, channels := range []int{16, 64, 256} {
		r, o := testkit.Rand(channels), nn.ConvOptions{Groups: 1, Window: nn.Window{Stride: []int{1, 1}, Dilation: []int{1, 1}, Before: []int{0, 0}}}
		x, weights, dst := normal[float32](r, 1, channels, 14, 14), normal[float32](r, 16, channels, 3, 3), blank[float32](1, 16, 12, 12)
		want, rootMeanSquare := plainConv(x, weights, dst.Shape(), o), math.Sqrt(float64(9*channels))
		testkit.EachLevel(t, func(t *testing.T) {
			for method, bound := range map[nn.ConvMethod]float64{nn.Direct: 3e-6, nn.Winograd2: 3e-6, nn.Winograd4: 2e-5, nn.Fastest: 2e-5} {
				o.Method = method
				testkit.Must(t, nn.Conv(dst, x, weights, o, nn.Epilogue[float32]{}))
				testkit.Near(t, fmt.Sprint("dst by method ", method), dst.Data(), want, bound*rootMeanSquare, 0)
			}
		})
	}
}

func TestConvIsTheSameOnAnyMachineAndInAnyLayout(t *testing.T) {
	side, channels := 5+testkit.Trials(16), 16+testkit.Trials(8)/8*8
	padded := nn.Window{Before: []int{1, 1}, After: []int{1, 1}}
	testkit.EachLevel(t, func(t *testing.T) {
		r := testkit.Rand(0)
		for _, o := range []nn.ConvOptions{
			{Groups: 1, Window: padded, Method: nn.Winograd4}, {Groups: channels, Window: padded}, {Groups: 4, Window: padded},
			{Groups: 1, Window: nn.Window{Stride: []int{2, 2}}}, {Groups: 8, Window: nn.Window{Stride: []int{2, 1}}, Transposed: true},
		} {
			x, weights := normal[float32](r, 1, channels, side, side), normal[float32](r, channels, channels/o.Groups, 3, 3)
			shape, err := nn.ConvShape(nil, x.Shape(), weights.Shape(), o)
			testkit.Must(t, err)
			filters, err := nn.PackConv(weights, o)
			testkit.Must(t, err)
			first, last, xLast, e := blank[float32](shape...), channelsLast(t, blank[float32](shape...)), channelsLast(t, x), nn.Epilogue[float32]{Activation: nn.GELU()}
			sameOnAnyMachine(t, last, func() error { return filters.Conv(last, xLast, e) })
			testkit.NoAllocations(t, "Conv", func() error { return nn.Conv(first, x, weights, o, e) })
			testkit.Equal(t, "with channels first", first.Data(), elements(t, last))
		}
	})
}

func TestPaddedFilters(t *testing.T) {
	r, none := testkit.Rand(0), nn.Epilogue[float32]{}
	window := func(stride int) nn.Window {
		return nn.Window{Stride: []int{stride, stride}, Dilation: []int{1, 1}, Before: []int{1, 1}, After: []int{1, 1}}
	}
	for _, o := range []nn.ConvOptions{
		{Groups: 1, Window: window(1), Method: nn.Winograd2}, {Groups: 1, Window: window(2)}, {Groups: 4, Window: window(1)},
		{Groups: 2, Window: window(2), Transposed: true}, {Groups: 4, Window: window(3), Transposed: true},
	} {
		x, weights := quarters[float32](r, 1, 4, 5, 6), quarters[float32](r, 4, 4/o.Groups, 3, 3)
		agrees := func(f *nn.Filters[float32], o nn.ConvOptions) {
			shape, err := nn.ConvShape(nil, x.Shape(), weights.Shape(), o)
			testkit.Must(t, err)
			dst := blank[float32](shape...)
			testkit.Must(t, f.Conv(dst, x, none))
			testkit.Near(t, fmt.Sprintf("dst with %+v", o), dst.Data(), plainConv(x, weights, shape, o), 0, 0)
		}
		filters, err := nn.PackConv(weights, o)
		testkit.Must(t, err)
		other := o
		if other.Before, other.After = []int{0, 2}, []int{3, 0}; o.Transposed {
			other.OutputPadding = []int{1, 0}
		}
		padded, err := filters.Padded(other.Before, other.After, other.OutputPadding)
		testkit.Must(t, err)
		agrees(&padded, other)
		agrees(filters, o)
		bare, err := padded.Padded(nil, nil, nil)
		testkit.Must(t, err)
		other.Before, other.After, other.OutputPadding = []int{0, 0}, nil, nil
		agrees(&bare, other)

		_, err = filters.Padded([]int{1}, nil, nil)
		testkit.Refused(t, err, kernels.ErrShape, "nn.Filters.Padded", "len(Before) is 1")
		_, err = filters.Padded(nil, []int{0, -1}, nil)
		testkit.Refused(t, err, kernels.ErrArgument, "After")
	}
	_, err := new(nn.Filters[float32]).Padded(nil, nil, nil)
	testkit.Refused(t, err, kernels.ErrArgument, "PackConv")
}

func TestConvWithAbsurdWindowsIsCheap(t *testing.T) {
	const far = 1 << 26
	x, weights, dst := tensor.Of([]float32{1, 2, 3, 4}, 1, 1, 2, 2), quarters[float32](testkit.Rand(0), 1, 1, 3, 3), blank[float32](1, 1, 2, 2)
	weights.Data()[4] = 2
	wide := nn.Window{Dilation: []int{far, far}, Before: []int{far, far}, After: []int{far, far}}
	for _, transposed := range []bool{false, true} {
		testkit.Must(t, nn.Conv(dst, x, weights, nn.ConvOptions{Window: wide, Transposed: transposed}, nn.Epilogue[float32]{}))
		testkit.Equal(t, "dst", dst.Data(), []float32{2, 4, 6, 8})
	}
	dst, wide.Stride, wide.Dilation = blank[float32](1, 1, 3, 3), wide.Dilation, nil
	testkit.Must(t, nn.Conv(dst, x, tensor.Scalar[float32](2).Expand(1, 1, 1, 1), nn.ConvOptions{Window: wide}, nn.Epilogue[float32]{}))
	testkit.Equal(t, "dst", dst.Data(), slices.Concat(make([]float32, 4), []float32{2}, make([]float32, 4)))
}

func TestTransposedConvWithAPhaseForEachTap(t *testing.T) {
	n := testkit.Trials(1000)
	weights, dst := quarters[float32](testkit.Rand(0), 1, 1, n), blank[float32](1, 1, n)
	o := nn.ConvOptions{Window: nn.Window{Stride: []int{n}}, Transposed: true}
	testkit.Must(t, nn.Conv(dst, tensor.Of([]float32{1}, 1, 1, 1), weights, o, nn.Epilogue[float32]{}))
	testkit.Equal(t, "dst", dst.Data(), weights.Data())
}

func TestConvCopiesFewOfItsWindowsIfTheyAreLarge(t *testing.T) {
	if testing.Short() {
		t.Skip("the windows must be large")
	}
	const channels, pixels = 1 << 19, 90
	one, dst := tensor.Scalar[float32](1), blank[float32](1, 1, pixels)
	filters, err := nn.PackConv(one.Expand(1, channels, 1), nn.ConvOptions{})
	testkit.Must(t, err)
	testkit.UseWorkers(t, 1)
	testkit.ScratchWithin(t, "Conv", 100<<20, func() error { return filters.Conv(dst, one.Expand(1, channels, pixels), nn.Epilogue[float32]{}) })
	testkit.Equal(t, "dst", dst.Data(), slices.Repeat([]float32{channels}, pixels))
}

func TestConvWithoutInputChannelsIgnoresItsWindow(t *testing.T) {
	const wide = 1 << (bits.UintSize/2 - 5)
	sizes, e := []int{wide, wide}, nn.Epilogue[float32]{Bias: tensor.Of([]float32{7}, 1)}
	for _, c := range []struct {
		weights tensor.View[float32]
		o       nn.ConvOptions
	}{
		{blank[float32](1, 0, wide, wide), nn.ConvOptions{Window: nn.Window{Before: []int{wide - 1, wide - 1}}}},
		{blank[float32](0, 1, wide, wide), nn.ConvOptions{Window: nn.Window{Before: []int{wide - 1, wide - 1}, Stride: sizes}, Transposed: true}},
	} {
		filters, err := nn.PackConv(c.weights, c.o)
		testkit.Must(t, err)
		dst := blank[float32](1, 1, 1, 1)
		testkit.Must(t, filters.Conv(dst, blank[float32](1, 0, 1, 1), e))
		testkit.Equal(t, "dst", dst.Data(), []float32{7})
	}
}

func TestConvRefusals(t *testing.T) {
	r, none := testkit.Rand(0), nn.Epilogue[float32]{}
	dst, x, weights := blank[float32](1, 4, 3, 3), normal[float32](r, 1, 4, 5, 5), normal[float32](r, 4, 4, 3, 3)
	with := func(o nn.ConvOptions) error { return nn.Conv(dst, x, weights, o, none) }
	testkit.Refused(t, with(nn.ConvOptions{Groups: 3}), kernels.ErrShape, "nn.Conv", "multiple of Groups, 3")
	testkit.Refused(t, with(nn.ConvOptions{Groups: 2}), kernels.ErrShape, "[1 4 5 5]", "8 channels")
	testkit.Refused(t, with(nn.ConvOptions{Groups: -1}), kernels.ErrArgument, "Groups is -1")
	testkit.Refused(t, with(nn.ConvOptions{Method: 9}), kernels.ErrArgument, "Method")
	testkit.Refused(t, with(nn.ConvOptions{OutputPadding: []int{1, 1}}), kernels.ErrArgument, "Transposed")
	testkit.Refused(t, with(nn.ConvOptions{Window: nn.Window{Stride: []int{2}}}), kernels.ErrShape, "len(Stride) is 1, want 2")
	testkit.Refused(t, with(nn.ConvOptions{Window: nn.Window{Stride: []int{1, 0}}}), kernels.ErrArgument, "Stride is [1 0]")
	testkit.Refused(t, with(nn.ConvOptions{Window: nn.Window{Before: []int{math.MaxInt, 0}}}), kernels.ErrArgument, "Before")
	testkit.Refused(t, with(nn.ConvOptions{Window: nn.Window{Dilation: []int{1, 3}}}), kernels.ErrShape, "axis 3 has 5 positions", "7")
	testkit.Refused(t, with(nn.ConvOptions{Window: nn.Window{After: []int{1, 1}}}), kernels.ErrShape, "dst", "[1 4 4 4]")
	testkit.Refused(t, with(nn.ConvOptions{Transposed: true, Window: nn.Window{After: []int{7, 0}}}), kernels.ErrShape, "0 positions")
	o := nn.DefaultConvOptions()
	testkit.Refused(t, nn.Conv(dst, x, weights.Reshape(16, 9), o, none), kernels.ErrShape, "weights", "3 to 5 axes")
	testkit.Refused(t, nn.Conv(dst, x, weights.Slice(3, 0, 0), o, none), kernels.ErrShape, "[3 0]")
	testkit.Refused(t, nn.Conv(dst, dst, weights.Slice(2, 0, 1).Slice(3, 0, 1), o, none), kernels.ErrOverlap, "dst and x")
	testkit.Refused(t, nn.Conv(dst, x, weights, o, nn.Epilogue[float32]{Bias: x}), kernels.ErrShape, "Bias")
	testkit.Refused(t, new(nn.Filters[float32]).Conv(dst, x, none), kernels.ErrArgument, "PackConv")
	_, err := nn.PackConv(tensor.Scalar[float32](1).Expand(1, 1<<23, 3, 3), o)
	testkit.Refused(t, err, kernels.ErrShape, "nn.PackConv", "weights", "rounded up")
	untouched(t, dst)
}

// FuzzConvOptions wants, of any options at all, the right result or an error with dst untouched.
func FuzzConvOptions(f *testing.F) {
	f.Add(uint8(5), uint8(3), 2, 1, 1, 0, 2, 0, false)
	f.Add(uint8(2), uint8(4), 1<<20, 1<<20, 1<<21, 1<<21, 1, 3, true)
	f.Fuzz(func(t *testing.T, length, size uint8, stride, dilation, before, after, groups, extra int, transposed bool) {
		o := nn.ConvOptions{
			Window: nn.Window{Stride: []int{stride}, Dilation: []int{dilation}, Before: []int{before}, After: []int{after}},
			Groups: groups, Transposed: transposed,
		}
		if extra != 0 {
			o.OutputPadding = []int{extra}
		}
		r, perGroup := testkit.Rand(0), 4/max(groups, 1)
		x, weights := quarters[float32](r, 2, 4, int(length)), quarters[float32](r, 4, perGroup, int(size%16))
		shape, err := nn.ConvShape(nil, x.Shape(), weights.Shape(), o)
		if err != nil || shape[2] > 1000 {
			dst := blank[float32](2, 4, 3)
			if nn.Conv(dst, x, weights, o, nn.Epilogue[float32]{}) == nil {
				t.Fatalf("a dst of the wrong shape was accepted, where ConvShape gives %v and %v", shape, err)
			}
			untouched(t, dst)
			return
		}
		dst := blank[float32](shape...)
		testkit.Must(t, nn.Conv(dst, x, weights, o, nn.Epilogue[float32]{}))
		o.Groups = max(groups, 1)
		testkit.Near(t, "dst", dst.Data(), plainConv(x, weights, shape, o), 0, 0)
	})
}
