package main

import (
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/kernels/tensor"
	"github.com/lanes/lanes/kernels/vision"
)

// canvas is the shape of an input that takes a photo. Its height and width may be tensor.Dynamic.
type canvas struct {
	batched                 bool
	layout                  vision.Layout
	channels, height, width int
}

// canvasOf finds the axes of an input. Where its sizes do not tell, the channels come first.
func canvasOf(spec tensor.FeedSpec) (canvas, error) {
	const open = tensor.Dynamic
	shape := spec.Shape
	if spec.Unchecked {
		shape = []int{1, open, open, open}
	}
	batched := len(shape) == 4 && (shape[0] == 1 || shape[0] == open)
	if batched {
		shape = shape[1:]
	}
	if len(shape) == 3 {
		for _, channels := range []int{3, 1, open} {
			c := canvas{batched: batched, channels: 3}
			if channels == 1 {
				c.channels = 1
			}
			switch channels {
			case shape[0]:
				c.layout, c.height, c.width = vision.Planar, shape[1], shape[2]
				return c, nil
			case shape[2]:
				c.layout, c.height, c.width = vision.Interleaved, shape[0], shape[1]
				return c, nil
			}
		}
	}
	return canvas{}, fmt.Errorf("the input %s is not one image of 1 or 3 channels: give it a .npy file", formatSpec(spec))
}

func (c canvas) shape() []int {
	shape := []int{1, c.channels, c.height, c.width}
	if c.layout == vision.Interleaved {
		shape = []int{1, c.height, c.width, c.channels}
	}
	if !c.batched {
		return shape[1:]
	}
	return shape
}

// follow sets the open sides to those of a photo, rounded up, or to its proportions if one is fixed.
func (c *canvas) follow(photo image.Point) {
	const stride = 32 // a network that halves its input five times and doubles it again takes only multiples
	roundUp := func(side int) int { return (side + stride - 1) / stride * stride }
	scaled := func(side, to, from int) int {
		return int(max(1, min(math.Round(float64(side)*float64(to)/float64(max(from, 1))), math.MaxInt32)))
	}
	switch {
	case c.width == tensor.Dynamic && c.height == tensor.Dynamic:
		c.width, c.height = roundUp(photo.X), roundUp(photo.Y)
	case c.width == tensor.Dynamic:
		c.width = scaled(photo.X, c.height, photo.Y)
	case c.height == tensor.Dynamic:
		c.height = scaled(photo.Y, c.width, photo.X)
	}
}

// toTensor returns img as the input wants it.
func (p *photoFlags) toTensor(spec tensor.FeedSpec, img image.Image, orientation vision.Orientation) (graph.Tensor, error) {
	p.used = true
	if p.shortSide != 0 && p.fit != vision.CenterCrop {
		return graph.Tensor{}, usagef("-short-side needs -fit center-crop")
	}
	c, err := canvasOf(spec)
	if err != nil {
		return graph.Tensor{}, err
	}
	if p.width == 0 {
		c.follow(orientation.Bounds(img.Bounds()).Size())
	} else if c.width, c.height = p.width, p.height; !fits(spec, c.shape()) {
		return graph.Tensor{}, usagef("-size gives the shape %s, which does not fit the input %s", formatShape(c.shape(), nil), formatSpec(spec))
	}
	o := vision.Options{
		Height: c.height, Width: c.width, Layout: c.layout, Grey: c.channels == 1, Order: p.order, Orientation: orientation,
		Fit: p.fit, ShortSide: p.shortSide, Resampling: p.resampling, Fill: [3]uint8{p.fill, p.fill, p.fill},
	}

	switch {
	case spec.Type == tensor.TypeUint8:
		if slices.ContainsFunc(p.given, func(name string) bool { return name == "scale" || name == "mean" || name == "std" }) {
			return graph.Tensor{}, usagef("the input %s takes plain levels: leave out -scale, -mean and -std", formatSpec(spec))
		}
		return letterbox[uint8](c, img, o)
	case isFloat(spec.Type):
		for i := range o.Mean {
			o.Mean[i], o.Std[i] = float32(p.mean[i]/p.scale), float32(p.std[i]/p.scale)
		}
		input, err := letterbox[float32](c, img, o)
		if err != nil {
			return input, err
		}
		return cast(input, spec.Type)
	}
	return graph.Tensor{}, fmt.Errorf("a photo becomes floats or uint8, so the input %s needs a .npy file", formatSpec(spec))
}

func letterbox[T float32 | uint8](c canvas, img image.Image, o vision.Options) (graph.Tensor, error) {
	planes := graph.Zeros(tensor.TypeOf[T](), c.channels, c.height, c.width)
	if err := planes.Err(); err != nil {
		return planes, err
	}
	values := graph.As[T](planes).Data()
	_, err := vision.Letterbox(values, img, o)
	return graph.Of(tensor.Of(values, c.shape()...)), err
}
