package pool

import (
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/sliding"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
)

// Indices sets dst to the position in x of each window's first maximum, or −1 for a window that holds only padding.
// Positions count in row-major order; with columnMajor, as if the spatial axes were reversed.
func Indices[T elem.Float, I elem.Index](dst, x *strided.Array, window *sliding.Window, columnMajor bool) {
	j := search[T, I]{dst: *dst, x: *x, window: *window}
	defer j.x.Pin().Release()
	for j.x.Rank < 2+sliding.MaxAxes {
		j.dst.Insert(2)
		j.x.Insert(2)
	}
	depth, height, width := j.x.Sizes[2], j.x.Sizes[3], j.x.Sizes[4]
	if j.steps = [...]int{height * width, width, 1}; columnMajor {
		j.steps = [...]int{1, depth, depth * height}
	}
	taps := tapsBefore(window[0], depth) * tapsBefore(window[1], height) * tapsBefore(window[2], width)
	parallel.For(j, dst.Len, parallel.Indexed.Times(taps).Of(dst.Len).On(dst.Crew))
}

// search has images of three spatial axes. Its items are the elements of dst.
type search[T elem.Float, I elem.Index] struct {
	dst, x strided.Array
	window sliding.Window
	steps  [sliding.MaxAxes]int // of a position, along each spatial axis
}

func (j search[T, I]) Run(from, to int) {
	dst, planeLen := elem.Slice[I](j.dst.Data), j.x.Product(2, j.x.Rank)
	for item := from; item < to && !j.dst.Crew.Stopped(); item++ {
		index, at := j.dst.Locate(item)
		found := j.firstMaximum(j.x.Offset+index[0]*j.x.Strides[0]+index[1]*j.x.Strides[1], index[2:])
		if found >= 0 {
			found += (index[0]*j.x.Sizes[1] + index[1]) * planeLen
		}
		dst[at] = I(found)
	}
}

// firstMaximum returns a position within the channel that starts at plane.
func (j *search[T, I]) firstMaximum(plane int, output []int) int {
	first, end := inside(&j.window, output, j.x.Sizes[2:])
	x, strides, found, best := elem.Slice[T](j.x.Data), j.x.Strides[2:], -1, T(0)
	for d := first[0]; d < end[0]; d += j.window[0].Dilation {
		for h := first[1]; h < end[1]; h += j.window[1].Dilation {
			for w := first[2]; w < end[2]; w += j.window[2].Dilation {
				if value := x[plane+d*strides[0]+h*strides[1]+w*strides[2]]; found < 0 || best == best && (value > best || value != value) {
					found, best = d*j.steps[0]+h*j.steps[1]+w*j.steps[2], value
				}
			}
		}
	}
	return found
}

// inside returns, for each spatial axis, the position of an output's first tap within an image of some sizes, and where its taps there end.
func inside(window *sliding.Window, output, sizes []int) (first, end [sliding.MaxAxes]int) {
	for i, a := range window {
		start := output[i]*a.Stride - a.Before
		first[i], end[i] = start+tapsBefore(a, -start)*a.Dilation, min(start+a.Reach(), sizes[i])
	}
	return first, end
}
