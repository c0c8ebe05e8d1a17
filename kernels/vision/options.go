package vision

import (
	"math"

	"github.com/lanes/lanes/internal/ground/check"
)

// Fit says where the image goes in the tensor.
type Fit int

// The fits. The first two keep the aspect ratio and fill the rest.
const (
	Center  Fit = iota // an odd pixel of fill goes right or below
	TopLeft            // as YOLOX wants
	Stretch            // to the whole tensor, as SSD wants
	// CenterCrop scales the short side to ShortSide and keeps the middle, like torchvision's
	// Resize and CenterCrop. Where the image is then smaller than the tensor, the rest is fill.
	CenterCrop
)

// Resampling is how the pixels of the tensor are made of those of the image.
type Resampling int

// The resamplings. Those of Pillow give exactly its levels, and Area is within one of the exact mean.
const (
	Linear       Resampling = iota // OpenCV's INTER_LINEAR: four pixels, however much the image shrinks
	SmoothLinear                   // Pillow's BILINEAR, which is torchvision's default
	SmoothCubic                    // Pillow's BICUBIC
	Nearest                        // Pillow's NEAREST: the pixel under the centre
	Area                           // OpenCV's INTER_AREA: the mean of what a pixel covers
)

// ChannelOrder is the order of the three colours.
type ChannelOrder int

// The channel orders.
const (
	RGB ChannelOrder = iota
	BGR
)

// Layout is the order of a tensor's axes.
type Layout int

// The layouts.
const (
	Planar      Layout = iota // (3, Height, Width)
	Interleaved               // (Height, Width, 3)
)

// Options describes the input that a model wants. Fill, Mean and Std are in the
// tensor's channel order, on the scale of 0 to 255.
type Options struct {
	// Height and Width are the tensor's, in pixels.
	Height, Width int
	Fit           Fit          // zero: Center
	Order         ChannelOrder // zero: RGB
	Layout        Layout       // zero: Planar
	// Fill is the colour around the image. It is normalised like any pixel. Zero: black.
	Fill [3]uint8
	// A level v becomes (v − Mean) / Std, where a Std of zero counts as 1. A tensor
	// of uint8 holds plain levels, so it needs a Mean of 0 and a Std of 0 or 1.
	Mean, Std [3]float32

	Resampling Resampling // zero: Linear
	// ShortSide is for CenterCrop. 0: just enough to cover the tensor.
	ShortSide   int
	Orientation Orientation // of the image's pixels; zero: Upright
	// Grey gives the tensor one channel, which uses the first of Fill, Mean and Std. Before it is
	// resized, a colour becomes 0.299·R + 0.587·G + 0.114·B, rounded as by Pillow's convert("L").
	Grey bool

	_ [0]func()
}

// DefaultOptions returns what YOLOv5 and its successors want: planar RGB from 0
// to 1, centred on grey 114.
func DefaultOptions(height, width int) Options {
	return Options{Height: height, Width: width, Fill: [3]uint8{114, 114, 114}, Std: [3]float32{255, 255, 255}}
}

// maxSide is the longest side of an image or a tensor: float32 holds every
// coordinate up to it, and int32 every byte offset in a row.
const maxSide = 1 << 24

// check checks the options against a destination of n elements.
func (o *Options) check(fn string, n int, float bool) error {
	size, err := check.Product(fn, "the tensor", o.channels(), o.Height, o.Width)
	sides := "3 × Height × Width"
	if o.Grey {
		sides = "Height × Width"
	}
	if err = check.First(
		err,
		check.Length(fn, "dst", n, sides, size),
		check.Between(fn, "Width", o.Width, 0, maxSide),
		check.Between(fn, "Height", o.Height, 0, maxSide),
		check.Choice(fn, "Fit", o.Fit, CenterCrop),
		check.Choice(fn, "Order", o.Order, BGR),
		check.Choice(fn, "Layout", o.Layout, Interleaved),
		check.Choice(fn, "Resampling", o.Resampling, Area),
		check.Choice(fn, "Orientation", o.Orientation, TurnCounterclockwise),
		check.Between(fn, "ShortSide", o.ShortSide, 0, maxSide),
	); err != nil {
		return err
	}
	if o.ShortSide != 0 && o.Fit != CenterCrop {
		return check.Errorf(check.ErrArgument, fn, "ShortSide is %d, want 0 unless Fit is CenterCrop", o.ShortSide)
	}
	scales := o.scales()
	for c, scale := range scales[:o.channels()] {
		switch {
		case !finite(o.Mean[c]) || !finite(o.Std[c]) || !finite(scale):
			return check.Errorf(check.ErrArgument, fn,
				"Mean is %v and Std is %v, want Mean, Std and 1/Std finite", o.Mean, o.Std)
		case !float && (o.Mean[c] != 0 || scale != 1):
			return check.Errorf(check.ErrArgument, fn,
				"Mean is %v and Std is %v, want both zero: a dst of uint8 holds plain levels", o.Mean, o.Std)
		}
	}
	return nil
}

func (o *Options) channels() int {
	if o.Grey {
		return 1
	}
	return 3
}

// scales returns the reciprocals of Std.
func (o *Options) scales() [3]float32 {
	scales := [3]float32{1, 1, 1}
	for c, std := range o.Std {
		if std != 0 {
			scales[c] = 1 / std
		}
	}
	return scales
}

func finite(x float32) bool { return math.Abs(float64(x)) <= math.MaxFloat32 }
