// Package resample resizes images as ONNX's Resize does, by a table of taps for each axis.
package resample

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/separable"
	"github.com/lanes/lanes/internal/algo/sliding"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
)

// Method is how an output is made of the inputs around its position.
type Method struct {
	Interpolation             Interpolation
	Coordinates               Coordinates
	Rounding                  Rounding
	CubicA                    float64
	ExcludeOutside, Antialias bool
	Float32Positions          bool // of Nearest
	Extrapolation             float64
}

// Resize sets dst to x, resized along each spatial axis. Neither is empty.
func Resize[T elem.Float](level dispatch.Level, dst, x *strided.Array, m *Method, axes []Axis) {
	var firsts [sliding.MaxAxes]int
	inside, extrapolation := *dst, strided.Scalar(T(m.Extrapolation))
	for i := range axes {
		first, n := axes[i].inside(m.Coordinates)
		if n == 0 {
			strided.Copy(level, &inside, &extrapolation)
			return
		}
		if n < axes[i].Outputs {
			fillPart(level, inside, &extrapolation, 2+i, 0, first)
			fillPart(level, inside, &extrapolation, 2+i, first+n, axes[i].Outputs)
			inside.Narrow(2+i, first, n, 1)
		}
		firsts[i] = first
	}
	var filters [sliding.MaxAxes]separable.Filter
	for i := range axes {
		if n := inside.Sizes[2+i]; m.Interpolation == Nearest {
			filters[i] = nearestFilter(m, &axes[i], firsts[i], n)
		} else {
			filters[i] = weightedFilter(m, &axes[i], firsts[i], n)
		}
	}
	separable.Apply[T](level, &inside, x, filters[:len(axes)])
}

func fillPart(level dispatch.Level, dst strided.Array, value *strided.Array, axis, from, to int) {
	if from < to {
		dst.Narrow(axis, from, to-from, 1)
		strided.Copy(level, &dst, value)
	}
}
