package vision

import (
	"cmp"
	"image"
	"math"

	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/kernels/detect"
)

// Mapping takes coordinates in a tensor back to the image that it was made from.
// Coordinates are continuous: pixel (x, y) covers x to x+1 and y to y+1.
type Mapping struct {
	// Source is the bounds of the upright picture. A sub-image keeps its parent's coordinates.
	Source image.Rectangle
	// Content is where the image lies in the tensor. The rest is fill.
	// With CenterCrop it reaches beyond the tensor.
	Content image.Rectangle

	_ [0]func()
}

// place returns where an image goes in the tensor that o describes.
func place(fn string, source image.Rectangle, o *Options) (Mapping, error) {
	m := Mapping{Source: source}
	if source.Empty() || o.Width == 0 || o.Height == 0 {
		return m, nil
	}
	if o.Fit == CenterCrop {
		return placeCrop(fn, source, o)
	}
	size := image.Pt(o.Width, o.Height)
	if o.Fit != Stretch {
		// In float64, step by step as Python does, so that near ties round as they did in training.
		w, h := float64(source.Dx()), float64(source.Dy())
		ratio := min(float64(o.Width)/w, float64(o.Height)/h)
		size = image.Pt(max(1, int(math.RoundToEven(ratio*w))), max(1, int(math.RoundToEven(ratio*h))))
	}
	m.Content.Max = size
	if o.Fit == Center {
		m.Content = m.Content.Add(image.Pt(o.Width, o.Height).Sub(size).Div(2))
	}
	return m, nil
}

// placeCrop rounds as torchvision does: the long side down, and the corner of the crop to even.
func placeCrop(fn string, source image.Rectangle, o *Options) (Mapping, error) {
	w, h := int64(source.Dx()), int64(source.Dy())
	width, height := int64(cmp.Or(o.ShortSide, o.Width)), int64(cmp.Or(o.ShortSide, o.Height))
	if width*h >= height*w {
		height = width * h / w
	} else {
		width = height * w / h
	}
	if max(width, height) > maxSide {
		return Mapping{}, check.Errorf(check.ErrShape, fn,
			"CenterCrop with a ShortSide of %d scales src from %d×%d to %d×%d, want sides of at most %d", o.ShortSide, w, h, width, height, maxSide)
	}
	start := func(resized, tensor int) int {
		if resized < tensor {
			return (tensor - resized) / 2
		}
		return -int(math.RoundToEven(float64(resized-tensor) / 2))
	}
	size := image.Pt(int(width), int(height))
	corner := image.Pt(start(size.X, o.Width), start(size.Y, o.Height))
	return Mapping{Source: source, Content: image.Rectangle{corner, corner.Add(size)}}, nil
}

// Point returns the place in the image of a point of the tensor, clipped to the
// image. NaN stays NaN.
func (m Mapping) Point(x, y float32) (imageX, imageY float32) {
	return toSource(x, m.Content.Min.X, m.Content.Dx(), m.Source.Min.X, m.Source.Dx()),
		toSource(y, m.Content.Min.Y, m.Content.Dy(), m.Source.Min.Y, m.Source.Dy())
}

func toSource(v float32, contentStart, contentSize, sourceStart, sourceSize int) float32 {
	within := min(max(float64(v)-float64(contentStart), 0), float64(contentSize))
	return float32(float64(sourceStart) + within*float64(sourceSize)/float64(max(contentSize, 1)))
}

// Box is [Mapping.Point] for both corners.
func (m Mapping) Box(b detect.Box) detect.Box {
	b.X0, b.Y0 = m.Point(b.X0, b.Y0)
	b.X1, b.Y1 = m.Point(b.X1, b.Y1)
	return b
}

// Detections moves the boxes of found to the image, in place.
func (m Mapping) Detections(found []detect.Detection) {
	for i := range found {
		found[i].Box = m.Box(found[i].Box)
	}
}

// Frame returns what [detect.Masks] and [detect.LabelMap] need to take a network's maps
// back to the image. Height and width are those of the tensor, as in [Options].
func (m Mapping) Frame(height, width int) detect.Frame {
	return detect.Frame{InputWidth: width, InputHeight: height, Source: m.Source, Content: m.Content}
}
