package conv

import (
	kernel "github.com/lanes/lanes/dispatch/dense"
	generic "github.com/lanes/lanes/generic/dense"
	"github.com/lanes/lanes/internal/algo/dense"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// slidePeriod returns how far apart the taps of a row are that meet the same input from neighbouring
// outputs, or the size of a row if none do. The kernel takes such taps together, and loads that input once.
func (b *bank[T]) slidePeriod() int {
	a := b.window[len(b.window)-1]
	if a.Stride%a.Dilation != 0 {
		return a.Size
	}
	return min(a.Size, a.Stride/a.Dilation)
}

// packDepthwise lays out a row of all channels for each tap. In a row of the window,
// those come first that are a whole number of periods into it, and so on.
func (b *bank[T]) packDepthwise(weights *strided.Array) {
	clear(b.data)
	at, period, stride := 0, b.slidePeriod(), dense.WholeLines[T](b.groups*b.out)
	for phase := range period {
		taps := *weights
		taps.Narrow(widthAxis, phase, (taps.Sizes[widthAxis]-1-phase)/period+1, period)
		taps.MoveAxis(groupAxis, inAxis-1)
		perRow := b.window[2].Size * stride
		copyInto(b.level, b.data[at:], &taps, [strided.MaxRank]int{b.window[1].Size * perRow, perRow, stride, b.out, 1, 1})
		at += taps.Sizes[2] * stride
	}
}

// depthwise computes a box. Its kernel skips the padding, so it mostly reads x where it lies.
func (j *job[T]) depthwise(b *box) {
	const fewPixels = 24
	var s source
	var inPlace bool
	if j.hasWholePixels() {
		// The kernel reads whole lines, which at the end of x it may not. Only a small box around that end is copied.
		if s, inPlace = j.around(b, b.firstOut, dense.WholeLines[T](b.channels)); !inPlace && b.sizes.product() > fewPixels {
			first, second := b.halves()
			j.depthwise(&first)
			j.depthwise(&second)
			return
		}
	}
	if !inPlace {
		s = j.gather(&b.first, &b.sizes, j.channelsOf(b))
		defer s.release()
	}
	t, ok := j.writtenInPlace(b)
	if !ok {
		j.stage(&t, b)
	}
	j.slideOverRows(b, &s, &t)
	j.commit(&t, b)
}

// hasWholePixels reports whether x has an input for each output channel, side by side, and no axis that runs backwards.
func (j *job[T]) hasWholePixels() bool {
	return j.out == 1 && j.X.Strides[channelAxis] == 1 && j.X.Offset == 0
}

// streams reports whether j is a depthwise convolution that takes no scratch, and so needs only a few rows in the cache.
func (j *job[T]) streams() bool {
	if !j.isDepthwise() || !j.hasWholePixels() {
		return false
	}
	_, ok := j.writtenInPlace(&box{})
	return ok
}

func (j *job[T]) slideOverRows(b *box, s *source, t *target) {
	window, stride := &j.window, dense.WholeLines[T](j.groups*j.out)
	room, loan := scratch.Get[int](generic.SlideFields * (window[2].Size + window.Taps()))
	defer loan.Release()
	across := j.slidesAcross(room[:0], b, s.perTap[widthAxis], stride)
	for plane := range b.sizes[0] * b.sizes[1] {
		out, z := j.outputFrom(t, b, plane*b.sizes[heightAxis]*b.sizes[widthAxis], widthAxis), plane%b.sizes[1]
		start := s.origin + plane/b.sizes[1]*s.perOutput[0] + z*s.perOutput[1]
		for y := 0; y < b.sizes[heightAxis] && !j.Dst.Crew.Stopped(); y++ {
			slides := across[len(across):]
			for dz := range window[0].Size {
				for dy := range window[1].Size {
					if j.isInside(1, b.first[1]+z, dz) && j.isInside(heightAxis, b.first[heightAxis]+y, dy) {
						input := start + y*s.perOutput[heightAxis] + dz*s.perTap[1] + dy*s.perTap[heightAxis]
						slides = appendMoved(slides, across, input, (dz*window[1].Size+dy)*window[2].Size*stride)
					}
				}
			}
			kernel.Depthwise(j.Level, out.Data[y*t.dst.strides[heightAxis]:], elem.Slice[T](s.data), j.bank.data[b.firstOut:], slides,
				0, b.sizes[widthAxis], s.perOutput[widthAxis], stride, b.channels, out.Stride,
				out.Alpha, out.Bias, out.Beta, dense.Skip(out.Residual, y*t.residual.strides[heightAxis]), out.ResidualStride, out.Kind, out.P, out.Q)
		}
	}
}

// slidesAcross lists the taps of one row of the window, as they are packed and as the kernel takes them.
func (j *job[T]) slidesAcross(slides []int, b *box, perTap, weightStride int) []int {
	a, period, weight := j.slide(widthAxis), j.bank.slidePeriod(), 0
	for phase := range period {
		n := (a.Size-1-phase)/period + 1
		for k, step := 0, dense.EvenStep(n, generic.LongestSlide, 1); k < n; k += step {
			tap, length := phase+k*period, min(step, n-k)
			first, end := within(b.first[widthAxis]*a.Stride+tap*a.Dilation-a.Before, a.Stride, b.sizes[widthAxis]+length-1, j.X.Sizes[widthAxis])
			slides, weight = append(slides, tap*perTap, weight, length, first, end), weight+length*weightStride
		}
	}
	return slides
}

// appendMoved appends slides, with their inputs and their weights so much further on.
func appendMoved(dst, slides []int, input, weight int) []int {
	at := len(dst)
	for dst = append(dst, slides...); at < len(dst); at += generic.SlideFields {
		dst[at+generic.SlideInput] += input
		dst[at+generic.SlideWeight] += weight
	}
	return dst
}
