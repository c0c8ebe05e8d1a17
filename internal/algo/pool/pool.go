// Package pool takes the maximum or the mean of a window that slides over images.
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
	var filters [sliding.MaxAxes]separable.Filter
	axes := window[sliding.MaxAxes+2-x.Rank:]
	for i, axis := range axes {
		filters[i] = filterOf(st, axis, dst.Sizes[2+i], x.Sizes[2+i])
	}
	separable.Apply[T](level, dst, x, filters[:len(axes)])
}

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
		if st == PaddedMean {
			count = tapsBefore(a, inputs+a.After-start)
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
