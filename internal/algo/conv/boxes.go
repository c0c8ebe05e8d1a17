package conv

import (
	"slices"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/dense"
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

// walk is a plain convolution, cut into boxes. Its padding may be negative, and it follows the size of Dst, whatever After says.
type walk struct {
	Images
	form
	steps, counts extents // of the boxes
	channelStep   int
	fill          byte // each byte of the padding
}

func (m *Images) narrowOutput(axis, from, size, step int) {
	m.Dst.Narrow(axis, from, size, step)
	if !m.Residual.Absent() {
		m.Residual.Narrow(axis, from, size, step)
	}
}

// slide returns how the window moves along an axis of the pixels.
func (w *walk) slide(axis int) sliding.Axis {
	if axis == 0 {
		return sliding.Still
	}
	return w.window[axis-1]
}

func (w *walk) channelParts() int { return (w.Dst.Sizes[channelAxis]-1)/w.channelStep + 1 }

func (w *walk) boxes() int { return w.counts.product() * w.channelParts() }

// box returns one of the boxes, by its number.
func (w *walk) box(item int) box {
	b, position := box{firstOut: item % w.channelParts() * w.channelStep}, item/w.channelParts()
	b.channels = min(w.channelStep, w.Dst.Sizes[channelAxis]-b.firstOut)
	for axis := pixelAxes - 1; axis >= 0; axis-- {
		b.first[axis] = position % w.counts[axis] * w.steps[axis]
		b.sizes[axis] = min(w.steps[axis], w.Dst.Sizes[axis]-b.first[axis])
		position /= w.counts[axis]
	}
	return b
}

// offsets lists the positions of a grid in row-major order.
func (w *walk) offsets(room []int, origin int, sizes, strides *extents) []int {
	const few = 16 // do not repay a kernel's call
	room = room[:sizes.product()]
	room[0] = origin
	for axis, n := widthAxis, 1; axis >= 0; axis, n = axis-1, n*sizes[axis] {
		// What is listed so far is listed again, further along the axis.
		for done, all := n, n*sizes[axis]; done < all; done *= 2 {
			again, shift := room[done:min(2*done, all)], done/n*strides[axis]
			if len(again) >= few {
				dispatch.AddScalar(w.Level, again, room[:len(again)], shift)
				continue
			}
			for i := range again {
				again[i] = room[i] + shift
			}
		}
	}
	return room
}

// job is the walk of a convolution of floats.
type job[T elem.Float] struct {
	walk
	bank     bank[T]
	epilogue dense.Output[T]
}

func convolve[T elem.Float](b *bank[T], o *Operands[T]) {
	if b.multiplyPlanes(o) || b.multiplyPixels(o) {
		return
	}
	j, work := job[T]{walk{Images: o.Images, form: b.form}, *b, o.Epilogue}, b.cost().Of(o.Dst.Len).On(o.Dst.Crew)
	j.cut(work.Workers(), work.Pieces(), j.streams())
	parallel.For(j, j.boxes(), work)
}

func (j job[T]) Run(from, to int) {
	for item := from; item < to && !j.Dst.Crew.Stopped(); item++ {
		switch b := j.box(item); {
		case j.side > 0:
			j.byWinograd(&b)
		case j.isDepthwise():
			j.depthwise(&b)
		default:
			j.directly(&b)
		}
	}
}

// outputFrom returns the output whose rows are the pixels along an axis, from a pixel of a box.
func (j *job[T]) outputFrom(t *target, b *box, pixel, along int) dense.Output[T] {
	out := j.epilogue
	data, residual := t.from(b, pixel)
	out.Data, out.Bias, out.Residual = elem.Slice[T](data), dense.Skip(out.Bias, b.firstOut), elem.Slice[T](residual)
	out.Stride, out.ResidualStride = t.dst.strides[along], t.residual.strides[along]
	return out
}
