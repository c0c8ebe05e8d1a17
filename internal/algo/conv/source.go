package conv

import (
	"github.com/lanes/lanes/dispatch"
	generic "github.com/lanes/lanes/generic/dense"
	"github.com/lanes/lanes/internal/algo/sliding"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// source is the input of a box, with its padding, and with the channels of a pixel side by side.
type source struct {
	data              []byte
	origin            int     // of the first output's first tap
	perOutput, perTap extents // strides. They count elements, as origin does
	loan              *scratch.Loan
}

func (s *source) release() {
	if s.loan != nil {
		s.loan.Release()
	}
}

// placement is how the inputs along an axis lie in a copy: in segments, each of every step-th position of x.
type placement struct {
	segments, length, step int
	extent                 int
	perOutput, perTap      int
}

// place finds the shorter of two placements for so many outputs: all that the windows span, or
// a segment for each tap. So wide dilations and strides cost no more than their taps.
func place(a sliding.Axis, outputs int) placement {
	step := gcd(a.Stride, a.Dilation)
	perOutput, perTap := a.Stride/step, a.Dilation/step
	if span := int64(outputs-1)*int64(perOutput) + int64((a.Size-1)*perTap) + 1; span <= int64(a.Size)*int64(outputs) {
		return placement{1, int(span), step, int(span), perOutput, perTap}
	}
	return placement{a.Size, outputs, a.Stride, a.Size * outputs, 1, outputs}
}

// around returns the channels of x from the given one where they lie, with no padding. It reports
// whether a kernel may read reach elements of each pixel there that the box needs.
func (w *walk) around(b *box, channel, reach int) (s source, ok bool) {
	x := &w.X
	s.data, s.origin = x.Data, x.Offset+channel
	last := s.origin
	for axis, outputs := range b.sizes {
		a, stride := w.slide(axis), x.Strides[axis]
		first := b.first[axis]*a.Stride - a.Before
		s.origin, last = s.origin+first*stride, last+(min(first+(outputs-1)*a.Stride+a.Reach(), x.Sizes[axis])-1)*stride
		s.perOutput[axis], s.perTap[axis] = a.Stride*stride, a.Dilation*stride
	}
	if x.Roomy {
		s.data = x.Data[:cap(x.Data)]
	}
	return s, x.Offset == 0 && x.Strides[channelAxis] == 1 && last+reach <= len(s.data)/int(x.Width)
}

// touchesPadding reports whether any window of a box does.
func (w *walk) touchesPadding(b *box) bool {
	for axis := 1; axis < pixelAxes; axis++ {
		if !w.isInside(axis, b.first[axis], 0) || !w.isInside(axis, b.first[axis]+b.sizes[axis]-1, w.slide(axis).Size-1) {
			return true
		}
	}
	return false
}

// isInside reports whether a tap of an output falls on x, and not on its padding.
func (w *walk) isInside(axis, output, tap int) bool {
	a := &w.window[axis-1]
	return uint(output*a.Stride+tap*a.Dilation-a.Before) < uint(w.X.Sizes[axis])
}

// within returns which of the n positions first, first+step and so on are from 0 to size−1.
func within(first, step, n, size int) (from, to int) {
	to = max(0, min(n, (size-first+step-1)/step))
	return min(to, max(0, (step-1-first)/step)), to
}

// channelRange is n channels of x from the given one, each so many times over, in pixels that start pitch apart.
type channelRange struct{ first, n, copies, pitch int }

// gather copies the input of a box to scratch, and leaves a line to spare after it.
func (w *walk) gather(first, outputs *extents, channels channelRange) (s source) {
	var places [pixelAxes]placement
	var strides extents
	n := channels.pitch
	for axis := pixelAxes - 1; axis >= 0; axis-- {
		p := place(w.slide(axis), outputs[axis])
		places[axis], strides[axis], s.perOutput[axis], s.perTap[axis] = p, n, p.perOutput*n, p.perTap*n
		n *= p.extent
	}
	width := int(w.X.Width)
	s.data, s.loan = scratch.Get[byte](n*width + generic.LineBytes)
	if clear(s.data[n*width:]); n == 0 {
		return s
	}
	segments := extents{places[0].segments, places[1].segments, places[2].segments, places[3].segments}
	for i := range segments.product() {
		part, to := segment{strides: strides, channels: channels}, 0
		for axis := pixelAxes - 1; axis >= 0; axis-- {
			a, p, tap := w.slide(axis), &places[axis], i%segments[axis]
			part.first[axis], part.lengths[axis], part.steps[axis] = first[axis]*a.Stride+tap*a.Dilation-a.Before, p.length, p.step
			to, i = to+tap*p.length*strides[axis], i/segments[axis]
		}
		w.copySegment(s.data[to*width:], &part)
	}
	return s
}

// segment is evenly spaced pixels of x, of which some may be padding, and the strides of their copy.
type segment struct {
	first, lengths, steps, strides extents
	channels                       channelRange
}

func (w *walk) copySegment(dst []byte, s *segment) {
	var from, to extents // the pixels that are inside x
	x, start := w.X, 0
	for axis, first := range s.first {
		step := s.steps[axis]
		if from[axis], to[axis] = within(first, step, s.lengths[axis], w.X.Sizes[axis]); from[axis] == to[axis] {
			w.fillAround(dst, s, 0, extents{}, extents{})
			return
		}
		x.Narrow(axis, first+from[axis]*step, to[axis]-from[axis], step)
		start += from[axis] * s.strides[axis]
	}
	if s.channels.pitch > s.channels.n*s.channels.copies { // the gaps might hold subnormals, which are slow
		from, to = extents{}, extents{}
	}
	w.fillAround(dst, s, 0, from, to)

	x.Narrow(channelAxis, s.channels.first, s.channels.n, 1)
	x.Insert(channelAxis + 1)
	copied := strided.Array{Data: dst, Offset: start, Shape: x.Shape, Width: x.Width, Crew: w.Dst.Crew}
	copy(copied.Strides[:], s.strides[:])
	copied.Sizes[channelAxis+1], copied.Strides[channelAxis], copied.Strides[channelAxis+1] = s.channels.copies, s.channels.copies, 1
	copied.Settle()
	strided.Copy(w.Level, &copied, &x)
}

// fillAround makes padding of the pixels of a segment that are not between from and to, along the axes from the given one.
func (w *walk) fillAround(dst []byte, s *segment, axis int, from, to extents) {
	stride := s.strides[axis] * int(w.X.Width)
	if axis == widthAxis {
		w.pad(dst[:from[axis]*stride])
		w.pad(dst[to[axis]*stride : s.lengths[axis]*stride])
		return
	}
	for i := range s.lengths[axis] {
		if from[axis] <= i && i < to[axis] {
			w.fillAround(dst[i*stride:], s, axis+1, from, to)
		} else {
			w.fillAround(dst[i*stride:], s, axis+1, extents{}, extents{})
		}
	}
}

func (w *walk) pad(dst []byte) {
	if w.fill == 0 {
		clear(dst)
	} else {
		dispatch.Fill(w.Level, dst, w.fill)
	}
}

// sourceOf returns the input channels that a box needs. A kernel may read so many elements beyond those of a pixel.
func (w *walk) sourceOf(b *box, beyond int) source {
	channels := w.channelsOf(b)
	if s, ok := w.around(b, channels.first, channels.n+beyond); ok && !w.touchesPadding(b) {
		return s
	}
	return w.gather(&b.first, &b.sizes, channels)
}

// channelsOf returns the input channels of a box. In a depthwise convolution each output gets its own copy.
func (w *walk) channelsOf(b *box) channelRange {
	if w.isDepthwise() {
		return channelRange{first: b.firstOut / w.out, n: b.channels / w.out, copies: w.out, pitch: b.channels}
	}
	n := max(1, b.channels/w.out) * w.in
	return channelRange{first: b.firstOut / w.out * w.in, n: n, copies: 1, pitch: n}
}
