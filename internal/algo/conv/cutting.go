package conv

import (
	"github.com/lanes/lanes/internal/algo/dense"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/tuning"
)

// cut halves the boxes until one fits the cache, and there are as many as are wanted. No result depends on it.
func (j *job[T]) cut(workers, wanted int) {
	j.steps, j.counts, j.channelStep = extents(j.Dst.Sizes[:pixelAxes]), extents{1, 1, 1, 1}, j.Dst.Sizes[channelAxis]
	// Rows go first, so that a worker finds in its own cache those that it wrote in the layer before.
	streams := j.streams()
	for j.boxes() < workers && j.X.Strides[channelAxis] == 1 || streams && j.boxes() < wanted {
		if !j.halveAxis(0) && !j.halvePixels() {
			break
		}
	}
	for j.boxes() < wanted || !streams && j.boxBytes() > float64(tuning.SecondCacheBytes*3/4) || j.hasEndlessRows() {
		// Boxes of grouped channels share no input, where those of pixels overlap.
		if !j.halveAxis(0) && (j.bank.groups == 1 || !j.halveChannels()) && !j.halvePixels() {
			break
		}
	}
	// Each box of other channels fetches the whole input again, which only many of them repay.
	const manyChannels = 128
	for j.boxes() < workers || j.boxes() < wanted && j.channelStep >= manyChannels && j.bank.side == 0 {
		if !j.halveChannels() {
			break
		}
	}
}

// hasEndlessRows reports whether a row of a depthwise box, within which a crew cannot stop, takes milliseconds.
func (j *job[T]) hasEndlessRows() bool {
	const mostTerms = 1 << 26
	return j.bank.isDepthwise() && float64(j.steps[widthAxis])*float64(dense.WholeLines[T](j.channelStep))*float64(j.bank.points()) > mostTerms
}

// halvePixels cuts the outermost axis that it can.
func (j *job[T]) halvePixels() bool {
	return j.halveAxis(1) || j.halveAxis(heightAxis) || j.halveAxis(widthAxis)
}

// halveAxis leaves a box enough rows to repay reading the weights, and its windows not too much overlap
// with its neighbours', unless the windows are so large that memory matters more.
func (j *job[T]) halveAxis(axis int) bool {
	const leastRows, shortestOverlapping, mostBytes = 48, 4, 32 << 20
	step, unit, shortest := j.steps[axis], 1, 1
	if j.slide(axis).Size > 1 {
		unit, shortest = max(1, j.bank.side), shortestOverlapping
	}
	small := step <= shortest || j.steps.product() < 2*leastRows*max(1, j.bank.side*j.bank.side/2)
	if step <= unit || small && j.boxBytes() <= mostBytes {
		return false
	}
	j.steps[axis] = halfStep(j.Dst.Sizes[axis], step, unit)
	j.counts[axis] = (j.Dst.Sizes[axis]-1)/j.steps[axis] + 1
	return true
}

// halveChannels keeps panels, groups and lines whole.
func (j *job[T]) halveChannels() bool {
	unit := j.bank.out
	switch {
	case j.bank.groups == 1:
		_, unit = dense.TileSize[T](j.bank.level)
	case j.bank.isDepthwise() && j.X.Strides[channelAxis] == 1:
		unit *= 2 * dense.LineLen[T]() // memory fetches lines in pairs
	case j.bank.isDepthwise():
		unit *= dense.LineLen[T]()
	}
	if j.channelStep <= unit {
		return false
	}
	j.channelStep = halfStep(j.Dst.Sizes[channelAxis], j.channelStep, unit)
	return true
}

// halfStep returns a multiple of unit that cuts n into even parts, about half as long as step, which is more than unit.
func halfStep(n, step, unit int) int {
	return dense.EvenStep(n, ((step+1)/2+unit-1)/unit*unit, unit)
}

// boxBytes returns about how much memory a box works in. It is a float since that of a whole image could overflow.
func (j *job[T]) boxBytes() float64 {
	b, pixels := &j.bank, float64(j.steps.product())
	in, out := float64(max(1, j.channelStep/b.out)*b.in), pixels*float64(min(j.channelStep, j.channelsAtOnce()))
	if b.side > 0 {
		return pixels * (in + float64(j.channelStep)) * float64(elem.Size[T]()*b.points()/(b.side*b.side))
	}
	for axis, step := range j.steps {
		in *= float64(place(j.slide(axis), step).extent)
	}
	return (in + out) * float64(elem.Size[T]())
}

// channelsAtOnce returns how many channels of a box to finish before the next. Where
// each has its own plane, those are few, so that each is written in a long run.
func (j *job[T]) channelsAtOnce() int {
	const longRun = 256
	if j.bank.groups > 1 || j.Dst.Strides[channelAxis] == 1 || j.steps.product() < longRun {
		return j.channelStep
	}
	_, panel := dense.TileSize[T](j.bank.level)
	return panel
}
