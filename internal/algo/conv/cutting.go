package conv

import (
	"github.com/lanes/lanes/internal/algo/dense"
	"github.com/lanes/lanes/internal/ground/tuning"
)

// cut halves the boxes until one fits the cache, and there are as many as are wanted. No result depends on it.
// A convolution that streams needs only a few rows in the cache.
func (w *walk) cut(workers, wanted int, streams bool) {
	w.steps, w.counts, w.channelStep = extents(w.Dst.Sizes[:pixelAxes]), extents{1, 1, 1, 1}, w.Dst.Sizes[channelAxis]
	// Rows go first, so that a worker finds in its own cache those that it wrote in the layer before.
	for w.boxes() < workers && w.X.Strides[channelAxis] == 1 || streams && w.boxes() < wanted {
		if !w.halveAxis(0) && !w.halvePixels() {
			break
		}
	}
	for w.boxes() < wanted || !streams && w.boxBytes() > float64(tuning.SecondCacheBytes*3/4) || w.hasEndlessRows() {
		// Boxes of grouped channels share no input, where those of pixels overlap.
		if !w.halveAxis(0) && (w.groups == 1 || !w.halveChannels()) && !w.halvePixels() {
			break
		}
	}
	// Each box of other channels fetches the whole input again, which only many of them repay.
	const manyChannels = 128
	for w.boxes() < workers || w.boxes() < wanted && w.channelStep >= manyChannels && w.side == 0 {
		if !w.halveChannels() {
			break
		}
	}
}

// hasEndlessRows reports whether a row of a depthwise box, within which a crew cannot stop, takes milliseconds.
func (w *walk) hasEndlessRows() bool {
	const mostTerms = 1 << 26
	return w.isDepthwise() && float64(w.steps[widthAxis])*float64(w.wholeLines(w.channelStep))*float64(w.points()) > mostTerms
}

// halvePixels cuts the outermost axis that it can.
func (w *walk) halvePixels() bool {
	return w.halveAxis(1) || w.halveAxis(heightAxis) || w.halveAxis(widthAxis)
}

// halveAxis leaves a box enough rows to repay reading the weights, and its windows not too much overlap
// with its neighbours', unless the windows are so large that memory matters more.
func (w *walk) halveAxis(axis int) bool {
	const leastRows, shortestOverlapping, mostBytes = 48, 4, 32 << 20
	step, unit, shortest := w.steps[axis], 1, 1
	if w.slide(axis).Size > 1 {
		unit, shortest = max(1, w.side), shortestOverlapping
	}
	small := step <= shortest || w.steps.product() < 2*leastRows*max(1, w.side*w.side/2)
	if step <= unit || small && w.boxBytes() <= mostBytes {
		return false
	}
	w.steps[axis] = halfStep(w.Dst.Sizes[axis], step, unit)
	w.counts[axis] = (w.Dst.Sizes[axis]-1)/w.steps[axis] + 1
	return true
}

// halveChannels keeps panels, groups and lines whole.
func (w *walk) halveChannels() bool {
	unit := w.out
	switch {
	case w.groups == 1:
		unit = w.panel
	case w.isDepthwise() && w.X.Strides[channelAxis] == 1:
		unit *= 2 * w.line // memory fetches lines in pairs
	case w.isDepthwise():
		unit *= w.line
	}
	if w.channelStep <= unit {
		return false
	}
	w.channelStep = halfStep(w.Dst.Sizes[channelAxis], w.channelStep, unit)
	return true
}

// halfStep returns a multiple of unit that cuts n into even parts, about half as long as step, which is more than unit.
func halfStep(n, step, unit int) int {
	return dense.EvenStep(n, ((step+1)/2+unit-1)/unit*unit, unit)
}

// boxBytes returns about how much memory a box works in. It is a float since that of a whole image could overflow.
func (w *walk) boxBytes() float64 {
	pixels := float64(w.steps.product())
	in, out := float64(max(1, w.channelStep/w.out)*w.in), pixels*float64(min(w.channelStep, w.channelsAtOnce()))
	if w.side > 0 {
		return pixels * (in + float64(w.channelStep)) * float64(w.bytes*w.points()/(w.side*w.side))
	}
	for axis, step := range w.steps {
		in *= float64(place(w.slide(axis), step).extent)
	}
	return (in + out) * float64(w.bytes)
}

// channelsAtOnce returns how many channels of a box to finish before the next. Where
// each has its own plane, those are few, so that each is written in a long run.
func (w *walk) channelsAtOnce() int {
	const longRun = 256
	if w.groups > 1 || w.Dst.Strides[channelAxis] == 1 || w.steps.product() < longRun {
		return w.channelStep
	}
	return w.panel
}
