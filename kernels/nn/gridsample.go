package nn

import (
	"github.com/lanes/lanes/internal/algo/resample"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

// Outside is what [GridSample] finds beyond the edges of an image: the padding_mode of ONNX and PyTorch.
type Outside int

// The choices.
const (
	OutsideZeros      Outside = iota
	OutsideBorder             // the nearest pixel of the image
	OutsideReflection         // the image, mirrored at the coordinates −1 and 1 again and again
)

// GridSampleOptions has the attributes of ONNX's GridSample.
type GridSampleOptions struct {
	Interpolation Interpolation // Nearest rounds ties to even, and Cubic has the slope −0.75
	Outside       Outside
	// AlignCorners puts −1 and 1 at the middles of the first and the last pixel, instead of at their outer edges.
	AlignCorners bool

	_ [0]func()
}

// DefaultGridSampleOptions returns the defaults of ONNX and PyTorch, whose interpolation is Linear.
func DefaultGridSampleOptions() GridSampleOptions { return GridSampleOptions{Interpolation: Linear} }

// GridSample sets each pixel of dst to the images x at a point of grid, which has the shape
// [batch, spatial axes of dst…, coordinates]. A point has a coordinate for each spatial axis, from the
// last to the first, and the image spans −1 to 1. Nearest copies bit for bit. A NaN coordinate gives NaN,
// unless another one lies among the zeros outside.
func GridSample[T Float](dst, x, grid tensor.View[T], options GridSampleOptions) error {
	const fn = "nn.GridSample"
	out, in := operand.Array(&dst), operand.Array(&x)
	if err := check.First(operand.Readable(fn, "x", x), checkImageRank(fn, "x", in.List())); err != nil {
		return err
	}
	shape := [...]int{in.Sizes[0], in.Sizes[1], operand.Any, operand.Any, operand.Any}
	if err := operand.Output(fn, "dst", dst, shape[:in.Rank]...); err != nil {
		return err
	}
	points := operand.BatchWithout(dst, 1).Then(in.Rank - 2)
	if err := check.First(
		operand.Input(fn, "grid", grid, points.Shape()...),
		operand.Apart(fn, "dst", dst, "x", x), operand.Apart(fn, "dst", dst, "grid", grid),
		operand.Want(fn, "x", x, in.Len > 0 || out.Len == 0, "no empty axis, since dst has none"),
		check.Choice(fn, "Interpolation", options.Interpolation, Cubic), check.Choice(fn, "Outside", options.Outside, OutsideReflection),
	); err != nil || out.Len == 0 {
		return err
	}
	resample.Sample[T](out, in, operand.Array(&grid), resample.Sampler{
		Interpolation: resample.Interpolation(options.Interpolation), Outside: resample.Outside(options.Outside), AlignCorners: options.AlignCorners,
	})
	return nil
}
