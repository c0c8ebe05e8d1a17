package conv

import (
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/sliding"
	"github.com/lanes/lanes/internal/algo/strided"
)

// The axes of weights, as this package takes them.
const (
	groupAxis = 0 // then depth, height and width
	inAxis    = 4
	outAxis   = 5
)

// form is what a plain convolution is, whatever its elements.
type form struct {
	window          sliding.Window
	groups, in, out int // in and out are the channels of one group
	side            int // of Winograd's tiles, or 0
	bytes           int // that an element of a box takes, roughly
	line, panel     int // how many channels the kernels read at once, and how many they compute
}

func formOf(weights *strided.Shape, window sliding.Window) form {
	return form{window: window, groups: weights.Sizes[groupAxis], in: weights.Sizes[inAxis], out: weights.Sizes[outAxis]}
}

// isDepthwise reports whether vectors run across the groups, whose own channels would not fill one.
func (f *form) isDepthwise() bool { return f.groups > 1 && f.in == 1 && f.out < f.line }

// suitsWinograd reports whether the filters are 3×3, with one group, and neither stride nor dilation.
func (f *form) suitsWinograd() bool {
	plain3 := func(a sliding.Axis) bool { return a.Size == 3 && a.Stride == 1 && a.Dilation == 1 }
	return f.groups == 1 && f.window[0].Size == 1 && plain3(f.window[1]) && plain3(f.window[2])
}

// points returns how many matrices of in×out weights a group has.
func (f *form) points() int {
	if f.side > 0 {
		return (f.side + 2) * (f.side + 2)
	}
	return f.window.Taps()
}

// wholeLines rounds a number of channels up to what the kernels read of them.
func (f *form) wholeLines(channels int) int { return (channels + f.line - 1) &^ (f.line - 1) }

// cost returns roughly the time of one output.
func (f *form) cost() parallel.Cost {
	const moving, transforming, depthwiseTap = 8, 64, 4 // in terms of a product
	switch {
	case f.side > 0:
		return parallel.Product.Times(f.points()*f.in/(f.side*f.side) + transforming)
	case f.isDepthwise():
		return parallel.Product.Times(f.points()*depthwiseTap + moving)
	}
	return parallel.Product.Times(f.points()*f.in + moving).Times(f.wholeLines(f.out) / f.out)
}
