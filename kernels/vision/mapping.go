package vision

import (
	"image"
	"math"

	"github.com/lanes/lanes/kernels/detect"
)

// Mapping takes coordinates in a tensor back to the image that it was made from.
// Coordinates are continuous: pixel (x, y) covers x to x+1 and y to y+1.
type Mapping struct {
	// Source is the image's bounds. A sub-image keeps its parent's coordinates.
	Source image.Rectangle
	// Content is where the image lies in the tensor. The rest is fill.
	Content image.Rectangle

	_ [0]func()
}

// place returns where an image goes in the tensor that o describes.
func place(source image.Rectangle, o *Options) Mapping {
	m := Mapping{Source: source}
	if source.Empty() || o.Width == 0 || o.Height == 0 {
		return m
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
	return m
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
