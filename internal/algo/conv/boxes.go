package conv

import (
	"slices"

	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/sliding"
	"github.com/lanes/lanes/internal/elem"
)

// extents has a number for each axis of the pixels.
type extents [pixelAxes]int

func (e *extents) product() int { return e[0] * e[1] * e[2] * e[3] }

// box is a part of the output.
type box struct {
	first, sizes       extents
	firstOut, channels int
}

// halves cuts the outermost axis of b that has several positions.
func (b *box) halves() (first, second box) {
	first, second = *b, *b
	axis := slices.IndexFunc(b.sizes[:], func(size int) bool { return size > 1 })
	first.sizes[axis] /= 2
	second.first[axis], second.sizes[axis] = b.first[axis]+first.sizes[axis], b.sizes[axis]-first.sizes[axis]
	return first, second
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

func (j *job[T]) channelParts() int { return (j.Dst.Sizes[channelAxis]-1)/j.channelStep + 1 }

func (j *job[T]) boxes() int { return j.counts.product() * j.channelParts() }

func convolve[T elem.Float](b *bank[T], o *Operands[T]) {
	if b.multiplyPlanes(o) || b.multiplyPixels(o) {
		return
	}
	j, work := job[T]{Operands: *o, bank: *b}, b.cost().Of(o.Dst.Len).On(o.Dst.Crew)
	j.cut(work.Workers(), work.Pieces())
	parallel.For(j, j.boxes(), work)
}

func (j job[T]) Run(from, to int) {
	for item := from; item < to && !j.Dst.Crew.Stopped(); item++ {
		b, position := box{firstOut: item % j.channelParts() * j.channelStep}, item/j.channelParts()
		b.channels = min(j.channelStep, j.Dst.Sizes[channelAxis]-b.firstOut)
		for axis := pixelAxes - 1; axis >= 0; axis-- {
			b.first[axis] = position % j.counts[axis] * j.steps[axis]
			b.sizes[axis] = min(j.steps[axis], j.Dst.Sizes[axis]-b.first[axis])
			position /= j.counts[axis]
		}
		switch {
		case j.bank.side > 0:
			j.byWinograd(&b)
		case j.bank.isDepthwise():
			j.depthwise(&b)
		default:
			j.directly(&b)
		}
	}
}
