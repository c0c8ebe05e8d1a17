package nn

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/conv"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

// ConvMethod says how float32 filters of 3×3 are applied that have one group, and neither stride nor dilation.
// A strided transpose is several such filters if it has three taps to a stride along both axes, as
// one of 6×6 has at a stride of 2. All others are applied directly.
type ConvMethod int

// The methods. Winograd's take fewer products and more weights, and round worse: see docs/nn.md.
// In their tiles, an input that is NaN or infinite also spoils outputs whose windows it is not in.
const (
	Fastest   ConvMethod = iota // one of the others, by the number of channels and, in Conv, of output pixels
	Direct                      // each output is the sum of its window's products
	Winograd2                   // tiles of 2×2 outputs
	Winograd4                   // tiles of 4×4 outputs
)

// ConvOptions describes a convolution, but for the size of its window, which the weights have.
type ConvOptions struct {
	Window
	// Groups divides the channels into so many parts, each with filters of its own. 0 counts as 1.
	Groups int
	// Transposed asks for the transpose of that convolution, which enlarges images: the window
	// slides over dst, and Before and After are cut off it.
	Transposed bool
	// OutputPadding, if there is any, adds positions to the end of each spatial axis of a transpose.
	OutputPadding []int
	Method        ConvMethod

	_ [0]func()
}

// DefaultConvOptions returns a convolution with one group, a stride of 1 and no padding.
func DefaultConvOptions() ConvOptions { return ConvOptions{Groups: 1} }

// Conv sets dst to the convolution of the images x, padded with zeros, after the epilogue. As in
// PyTorch and ONNX the filters are not flipped, and weights has the shape [dst's channels,
// x's channels / groups, window…], or for a transpose [x's channels, dst's channels / groups, window…].
//
// It packs the weights at each call. For weights that stay, [PackConv] does that once.
// Both have the limit of [Pack], for the outputs of each group.
func Conv[T Float](dst, x, weights tensor.View[T], o ConvOptions, e Epilogue[T]) error {
	const fn = "nn.Conv"
	if err := check.First(operand.Readable(fn, "weights", weights), operand.Apart(fn, "dst", dst, "weights", weights)); err != nil {
		return err
	}
	var f Filters[T]
	if err := f.describe(fn, operand.Array(&weights), &o, dst.Len()/max(1, dst.Size(1))); err != nil {
		return err
	}
	return f.apply(fn, &dst, &x, &e)
}

// Filters is a convolution whose weights are laid out as the kernels read them. It takes
// images of any size, and is safe for concurrent use.
type Filters[T Float] struct {
	geometry convGeometry
	filters  conv.Filters[T]
}

// PackConv copies the weights and the options of a [Conv].
func PackConv[T Float](weights tensor.View[T], o ConvOptions) (*Filters[T], error) {
	const fn = "nn.PackConv"
	if err := operand.Readable(fn, "weights", weights); err != nil {
		return nil, err
	}
	f := new(Filters[T])
	if err := f.describe(fn, operand.Array(&weights), &o, math.MaxInt); err != nil {
		return nil, err
	}
	f.filters.Pack(dispatch.Active())
	return f, nil
}

// Conv is [Conv] with the weights and options of f.
func (f *Filters[T]) Conv(dst, x tensor.View[T], e Epilogue[T]) error {
	const fn = "nn.Filters.Conv"
	if err := f.check(fn); err != nil {
		return err
	}
	return f.apply(fn, &dst, &x, &e)
}

// Padded returns f with another Before, After and OutputPadding. The two share their weights.
func (f *Filters[T]) Padded(before, after, outputPadding []int) (Filters[T], error) {
	const fn = "nn.Filters.Padded"
	if err := f.check(fn); err != nil {
		return Filters[T]{}, err
	}
	padded := *f
	if err := padded.geometry.pad(fn, before, after, outputPadding); err != nil {
		return Filters[T]{}, err
	}
	padded.filters.Window = padded.geometry.window
	return padded, nil
}

// Method returns the one that f uses, which is not [Fastest].
func (f *Filters[T]) Method() ConvMethod {
	if f == nil {
		return Direct
	}
	return [...]ConvMethod{0: Direct, 2: Winograd2, 4: Winograd4}[f.filters.PackedSide()]
}

func (f *Filters[T]) check(fn string) error {
	if f == nil || f.geometry.rank == 0 {
		return check.Errorf(check.ErrArgument, fn, "the filters are empty, want those that PackConv returned")
	}
	return nil
}

// describe checks the options, and arranges the weights for outputs of about so many pixels.
func (f *Filters[T]) describe(fn string, weights *strided.Array, o *ConvOptions, pixels int) (err error) {
	g := &f.geometry
	if *g, err = newConvGeometry(fn, &weights.Shape, o); err != nil {
		return err
	}
	if err := checkPackable(fn, "weights", weights, g.out/g.groups); err != nil {
		return err
	}
	side := [...]int{Fastest: conv.FastestSide(g.in, g.out, pixels), Winograd2: 2, Winograd4: 4}[o.Method]
	f.filters = conv.Filters[T]{Weights: g.arrange(*weights), Window: g.window, Transposed: g.transposed, Side: side}
	return nil
}

func (f *Filters[T]) apply(fn string, dst, x *tensor.View[T], e *Epilogue[T]) error {
	out, in := operand.Array(dst), operand.Array(x)
	if err := check.First(out.Writable(fn, "dst"), in.Readable(fn, "x")); err != nil {
		return err
	}
	shape, err := f.geometry.outputShape(fn, in.Shape)
	if err != nil {
		return err
	}
	if err := check.First(out.Shaped(fn, "dst", &shape), out.Apart(fn, "dst", "x", in), e.check(fn, out, f.geometry.out)); err != nil || out.Len == 0 {
		return err
	}
	o := conv.Operands[T]{Images: imagesOf(*out, *in, e.residual(&shape)), Epilogue: e.output(out)}
	bias := operand.Read(o.Level, e.Bias)
	defer bias.Release()
	o.Epilogue.Bias = bias.Data
	f.filters.Apply(&o)
	return nil
}
