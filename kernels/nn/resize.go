package nn

import (
	"cmp"
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/resample"
	"github.com/lanes/lanes/internal/algo/sliding"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

// Interpolation is how [Resize] makes an output of the inputs around its position.
type Interpolation int

// The interpolations.
const (
	Nearest Interpolation = iota // a copy of one input
	Linear                       // of two along each axis
	Cubic                        // of four along each axis
)

// Coordinates is the rule by which [Resize] places output o of an axis among the
// inputs. They are ONNX's coordinate_transformation_modes. With n inputs and
// m outputs, the scale s is m/n, unless [ResizeOptions] gives it.
type Coordinates int

// The rules. Where m is 1, PyTorchHalfPixel and AlignCorners give 0, and CropAndResize the middle of the crop.
const (
	HalfPixel          Coordinates = iota // (o + ½)/s − ½
	HalfPixelSymmetric                    // that, plus (n − m/s)/2, which centres the outputs
	PyTorchHalfPixel                      // as HalfPixel
	AlignCorners                          // o·(n − 1)/(n·s − 1)
	Asymmetric                            // o/s
	TFHalfPixel                           // (o + ½)/s, or o if s is 1: tf_half_pixel_for_nn
	CropAndResize                         // (start + o·(end − start)/(n·s − 1))·(n − 1)
)

// NearestRounding is how [Nearest] makes a position whole. They are ONNX's nearest_modes.
type NearestRounding int

// The roundings.
const (
	RoundHalfDown NearestRounding = iota // round_prefer_floor
	RoundHalfUp                          // round_prefer_ceil
	RoundDown                            // floor
	RoundUp                              // ceil
)

// ResizeOptions has the attributes of ONNX's Resize, and its zero value their defaults.
// A list has one entry for each spatial axis, or none for the default.
type ResizeOptions struct {
	Interpolation Interpolation
	Coordinates   Coordinates
	Rounding      NearestRounding
	// Scales replaces the ratio of the sizes in the coordinates. A size of dst must
	// be that of x times its scale, rounded down or to the nearest.
	Scales []float64
	// CubicA is the slope of the cubic at the distance 1, from −3 to 0. 0 stands for
	// −0.75, as in PyTorch and OpenCV; Pillow and TensorFlow have −0.5.
	CubicA float64
	// ExcludeOutside drops the taps beyond an edge, and scales the other weights
	// to a sum of 1. By default they repeat the edge.
	ExcludeOutside bool
	// Antialias widens Linear and Cubic by 1/scale along an axis that shrinks.
	// With ExcludeOutside, that is what Pillow and PyTorch do.
	Antialias bool
	// CropStart and CropEnd are the region of CropAndResize, as fractions of x; by default 0 and 1.
	CropStart, CropEnd []float64
	// Extrapolation is the output wherever that region leaves x.
	Extrapolation float64
	// Float32Positions rounds the scale and each step of a position to float32, so that Nearest picks
	// the inputs that ONNX Runtime does. It has no effect on other interpolations, or on CropAndResize.
	Float32Positions bool

	_ [0]func()
}

// DefaultResizeOptions returns the options that PyTorch's interpolate has for an interpolation.
// PyTorch has its positions in float32, so where one is whole its Nearest may take the input before.
func DefaultResizeOptions(interpolation Interpolation) ResizeOptions {
	if interpolation == Nearest {
		return ResizeOptions{Coordinates: Asymmetric, Rounding: RoundDown}
	}
	return ResizeOptions{Interpolation: interpolation}
}

// maxResized bounds a spatial size, since each position takes some tens of bytes in a table.
const maxResized = 1 << 24

// Resize sets dst to the images x, resized to the spatial sizes of dst. Nearest
// copies bit for bit. An output that lies on an input takes no NaN or infinity from
// that input's neighbours, unless Antialias widens it. A spatial size is at most 2²⁴.
func Resize[T Float](dst, x tensor.View[T], options ResizeOptions) error {
	const fn = "nn.Resize"
	out, in := operand.Array(&dst), operand.Array(&x)
	if err := check.First(operand.Readable(fn, "x", x), checkImageRank(fn, "x", in.List())); err != nil {
		return err
	}
	shape := [...]int{in.Sizes[0], in.Sizes[1], operand.Any, operand.Any, operand.Any}
	if err := check.First(
		operand.Output(fn, "dst", dst, shape[:in.Rank]...), operand.Apart(fn, "dst", dst, "x", x),
		operand.Want(fn, "x", x, in.Len > 0 || out.Len == 0, "no empty axis, since dst has none"), options.check(fn, in.Rank-2),
	); err != nil {
		return err
	}
	var axes [sliding.MaxAxes]resample.Axis
	for i := range in.Rank - 2 {
		var err error
		if axes[i], err = options.axis(fn, i, out.Sizes[2+i], in.Sizes[2+i]); err != nil {
			return err
		}
	}
	if out.Len > 0 {
		method := options.method()
		resample.Resize[T](dispatch.Active(), out, in, &method, axes[:in.Rank-2])
	}
	return nil
}

func (o *ResizeOptions) check(fn string, axes int) error {
	return check.First(
		check.Choice(fn, "Interpolation", o.Interpolation, Cubic), check.Choice(fn, "Coordinates", o.Coordinates, CropAndResize),
		check.Choice(fn, "Rounding", o.Rounding, RoundUp), check.Float(fn, "CubicA", o.CubicA, o.CubicA >= -3 && o.CubicA <= 0, "-3 to 0"),
		checkFinitePerAxis(fn, "Scales", o.Scales, axes),
		checkFinitePerAxis(fn, "CropStart", o.CropStart, axes), checkFinitePerAxis(fn, "CropEnd", o.CropEnd, axes),
	)
}

func checkFinitePerAxis(fn, name string, list []float64, axes int) error {
	if len(list) == 0 {
		return nil
	}
	err := check.Length(fn, name, len(list), "the spatial axes", axes)
	for _, value := range list {
		err = check.First(err, check.Finite(fn, name, value))
	}
	return err
}

// axis describes spatial axis i. Tying its scale to its sizes bounds the width of an antialiasing filter.
func (o *ResizeOptions) axis(fn string, i, outputs, inputs int) (resample.Axis, error) {
	a := resample.Axis{Inputs: inputs, Outputs: outputs, Length: float64(outputs), End: 1}
	if max(inputs, outputs) > maxResized {
		return a, check.Errorf(check.ErrShape, fn, "axis %d has the size %d in x and %d in dst, want each at most %d", 2+i, inputs, outputs, maxResized)
	}
	if len(o.CropStart) > 0 {
		a.Start = o.CropStart[i]
	}
	if len(o.CropEnd) > 0 {
		a.End = o.CropEnd[i]
	}
	if len(o.Scales) == 0 {
		return a, nil
	}
	const slack = 0x1p-22 // the size may have been computed in float32
	scale, size := o.Scales[i], a.Length
	a.Length = float64(inputs) * scale
	if scale <= 0 || math.Round(a.Length*(1+slack)) < size || math.Floor(a.Length*(1-slack)) > size {
		return a, check.Errorf(check.ErrArgument, fn, "Scales[%d] is %v, want a number above 0 that takes the size %d of x to the %d of dst",
			i, scale, inputs, outputs)
	}
	return a, nil
}

func (o *ResizeOptions) method() resample.Method {
	return resample.Method{
		Interpolation: resample.Interpolation(o.Interpolation), Coordinates: resample.Coordinates(o.Coordinates),
		Rounding: resample.Rounding(o.Rounding), CubicA: cmp.Or(o.CubicA, -0.75),
		ExcludeOutside: o.ExcludeOutside, Antialias: o.Antialias, Extrapolation: o.Extrapolation, Float32Positions: o.Float32Positions,
	}
}
