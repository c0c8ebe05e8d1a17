package conv

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/dense"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/sliding"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/tuning"
)

// extents has a number for each axis of the pixels.
type extents [pixelAxes]int

func (e *extents) product() int { return e[0] * e[1] * e[2] * e[3] }

// box is a part of the output.
type box struct {
	first, sizes       extents
	firstOut, channels int
}

// job is a plain convolution, cut into boxes. Its padding may be negative, and it follows the size of Dst, whatever After says.
type job[T elem.Float] struct {
	Operands[T]
	bank          bank[T]
	steps, counts extents // of the boxes
	channelStep   int
}

func (o *Operands[T]) narrowOutput(axis, from, size, step int) {
	o.Dst.Narrow(axis, from, size, step)
	if !o.Residual.Absent() {
		o.Residual.Narrow(axis, from, size, step)
	}
}

// slide returns how the window moves along an axis of the pixels.
func (j *job[T]) slide(axis int) sliding.Axis {
	if axis == 0 {
		return sliding.Still
	}
	return j.bank.window[axis-1]
}

func convolve[T elem.Float](b *bank[T], o *Operands[T]) {
	j, channels := job[T]{Operands: *o, bank: *b}, o.Dst.Sizes[channelAxis]
	cost := parallel.Product.Times(b.window.Taps()*max(b.in, 2) + 4)
	if b.side > 0 {
		cost = parallel.Product.Times(b.points() * b.in / (b.side * b.side))
	}
	wanted := 1
	if workers := dispatch.Workers(); workers > 1 && cost.Shared(o.Dst.Len) {
		wanted = 2 * workers
	}
	j.cutPixels(wanted)
	j.cutChannels((wanted + j.counts.product() - 1) / j.counts.product())
	parallel.For(j, j.counts.product()*((channels+j.channelStep-1)/j.channelStep), cost.Of(o.Dst.Len))
}

// cutPixels halves the boxes until one fits the cache and there are as many as wanted, but
// leaves them enough rows to repay reading the weights.
func (j *job[T]) cutPixels(wanted int) {
	const leastRows = 48
	leastPixels := leastRows * max(1, j.bank.side*j.bank.side/2)
	j.steps, j.counts = extents(j.Dst.Sizes[:pixelAxes]), extents{1, 1, 1, 1}
	for j.steps.product() >= 2*leastPixels && (j.counts.product() < wanted || j.boxBytes() > float64(tuning.SecondCacheBytes/2)) {
		axis, unit := j.axisToHalve()
		if axis < 0 {
			return
		}
		size := j.Dst.Sizes[axis]
		j.steps[axis] = dense.EvenStep(size, ((j.steps[axis]+1)/2+unit-1)/unit*unit, unit)
		j.counts[axis] = (size + j.steps[axis] - 1) / j.steps[axis]
	}
}

// axisToHalve returns the outermost axis along which windows would not overlap too much, and the unit of its cuts.
func (j *job[T]) axisToHalve() (axis, unit int) {
	const shortestOverlapping = 4
	for axis, step := range j.steps {
		switch {
		case j.slide(axis).Size == 1 && step > 1:
			return axis, 1
		case step > shortestOverlapping:
			return axis, max(1, j.bank.side)
		}
	}
	return -1, 0
}

// boxBytes returns about how much memory a box works in. It is a float since that of a whole image could overflow.
func (j *job[T]) boxBytes() float64 {
	b := &j.bank
	in, out := float64(b.groups*b.in), float64(j.steps.product())*float64(b.groups*b.out)
	if b.side > 0 {
		return (in*float64(j.steps.product()) + out) * float64(elem.Size[T]()*b.points()/(b.side*b.side))
	}
	for axis, step := range j.steps {
		in *= float64(place(j.slide(axis), step).extent)
	}
	return (in + out) * float64(elem.Size[T]())
}

// cutChannels divides the output channels into about so many parts, of whole panels or whole groups.
func (j *job[T]) cutChannels(parts int) {
	const panels = 64
	channels, unit := j.Dst.Sizes[channelAxis], j.bank.out
	if j.bank.groups == 1 {
		unit = panels
	} else if j.bank.isDepthwise() {
		unit *= dense.LineLen[T]()
	}
	j.channelStep = dense.EvenStep(channels, (channels+parts-1)/parts, unit)
}

func (j job[T]) Run(from, to int) {
	for item := from; item < to; item++ {
		var b box
		position := item
		for axis := pixelAxes - 1; axis >= 0; axis-- {
			b.first[axis] = position % j.counts[axis] * j.steps[axis]
			b.sizes[axis] = min(j.steps[axis], j.Dst.Sizes[axis]-b.first[axis])
			position /= j.counts[axis]
		}
		b.firstOut = position * j.channelStep
		b.channels = min(j.channelStep, j.Dst.Sizes[channelAxis]-b.firstOut)
		if j.bank.side > 0 {
			j.byWinograd(&b)
		} else {
			j.directly(&b)
		}
	}
}
