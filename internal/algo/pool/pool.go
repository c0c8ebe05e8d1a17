// Package pool takes the maximum, the mean or the sum of a window that slides over images.
package pool

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/separable"
	"github.com/lanes/lanes/internal/algo/sliding"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
)

// Statistic is what is made of a window.
type Statistic int

// The statistics. A window that lies wholly in the padding has the maximum −Inf and the mean 0.
const (
	Max        Statistic = iota
	Mean                 // of the taps within the image
	PaddedMean           // of those within the padding too, as zeros
	Sum
)

// Slide sets dst to the statistic of each window of x. The last ones may reach beyond the padding.
func Slide[T elem.Float](level dispatch.Level, st Statistic, dst, x *strided.Array, window *sliding.Window) {
	if dst.Len == 0 {
		return
	}
	if x.Len == 0 {
		var value T
		if st == Max {
			value = T(math.Inf(-1))
		}
		nothing := strided.Scalar(value)
		strided.Copy(level, dst, &nothing)
		return
	}
	if axes := window[sliding.MaxAxes+2-x.Rank:]; len(axes) == 1 {
		slideAlongSignal[T](level, st, dst, x, axes[0])
	} else {
		slide[T](level, st, dst, x, axes...)
	}
}

// slideAlongSignal folds the middle of a long signal, where every window is whole, into
// the overlapping rows of an image. Those share one short filter, and fill the lanes.
func slideAlongSignal[T elem.Float](level dispatch.Level, st Statistic, dst, x *strided.Array, a sliding.Axis) {
	const shortestRow, fewestRows = 250, 4
	perRow := shortestRow + 4*((a.Reach()-1)/a.Stride) // outputs, so many that rows overlap little
	first := (a.Before + a.Stride - 1) / a.Stride
	start := first*a.Stride - a.Before
	rows := (x.Sizes[2] - start - a.Reach() + a.Stride) / a.Stride / perRow
	if rows < fewestRows {
		slide[T](level, st, dst, x, a)
		return
	}
	out, in := folded(*dst, first, rows, perRow, perRow), folded(*x, start, rows, perRow*a.Stride, (perRow-1)*a.Stride+a.Reach())
	slide[T](level, st, &out, &in, sliding.Still, sliding.Axis{Size: a.Size, Stride: a.Stride, Dilation: a.Dilation})
	slidePart[T](level, st, *dst, *x, a, 0, first)
	slidePart[T](level, st, *dst, *x, a, first+rows*perRow, dst.Sizes[2])
}

// folded returns rows of a signal, which begin at start and then step apart.
func folded(signal strided.Array, start, rows, step, length int) strided.Array {
	stride := signal.Strides[2]
	signal.Offset += start * stride
	signal.Rank = 4
	signal.Sizes[2], signal.Strides[2] = rows, step*stride
	signal.Sizes[3], signal.Strides[3] = length, stride
	signal.Settle()
	return signal
}

// slidePart sets the outputs from..to-1 of a signal, and reads only the inputs near them.
func slidePart[T elem.Float](level dispatch.Level, st Statistic, dst, x strided.Array, a sliding.Axis, from, to int) {
	if from == to {
		return
	}
	n, start := x.Sizes[2], from*a.Stride-a.Before
	low := min(max(start, 0), n-1)
	high := min(max(start+(to-from-1)*a.Stride+a.Reach(), low+1), n)
	a.Before, a.After = low-start, a.After+n-high
	dst.Narrow(2, from, to-from, 1)
	x.Narrow(2, low, high-low, 1)
	slide[T](level, st, &dst, &x, a)
}

func slide[T elem.Float](level dispatch.Level, st Statistic, dst, x *strided.Array, axes ...sliding.Axis) {
	var filters [sliding.MaxAxes]separable.Filter
	for i, axis := range axes {
		filters[i] = filterOf(st, axis, dst.Sizes[2+i], x.Sizes[2+i])
	}
	separable.Apply[T](level, dst, x, filters[:len(axes)])
}

// filterOf returns the filter of one axis. A negative Before skips the first inputs.
func filterOf(st Statistic, a sliding.Axis, outputs, inputs int) separable.Filter {
	combination := separable.Mean
	if st == Max {
		combination = separable.Max
	}
	f := separable.NewFilter(combination, outputs, tapsBefore(a, inputs), a.Dilation)
	for o := range outputs {
		start := o*a.Stride - a.Before
		skipped := tapsBefore(a, -start)
		count := tapsBefore(a, inputs-start) - skipped
		f.Set(o, min(max(start+skipped*a.Dilation, 0), inputs-1), count)
		switch st {
		case PaddedMean:
			count = tapsBefore(a, inputs+a.After-start)
		case Sum:
			count = 1
		}
		if st != Max {
			f.Factors(o)[0] = float64(max(count, 1))
		}
	}
	return f
}

// tapsBefore returns how many taps of a window lie less than distance from its start.
func tapsBefore(a sliding.Axis, distance int) int {
	switch {
	case distance <= 0:
		return 0
	case distance >= a.Reach():
		return a.Size
	}
	return (distance-1)/a.Dilation + 1
}
