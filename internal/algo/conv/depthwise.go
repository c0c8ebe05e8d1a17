package conv

import (
	kernel "github.com/lanes/lanes/dispatch/dense"
	generic "github.com/lanes/lanes/generic/dense"
	"github.com/lanes/lanes/internal/algo/dense"
	"github.com/lanes/lanes/internal/algo/strided"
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

// packDepthwise lays out a row of all channels for each tap: first those a whole number of periods into their rows, and so on.
func (b *bank[T]) packDepthwise(weights *strided.Array) {
	clear(b.data)
	rest, period, stride := b.data, b.slidePeriod(), dense.WholeLines[T](b.groups*b.out)
	for first := range period {
		taps := *weights
		taps.Narrow(widthAxis, first, (taps.Sizes[widthAxis]-1-first)/period+1, period)
		taps.MoveAxis(groupAxis, inAxis-1)
		copyInto(b.level, rest, &taps, inAxis-1, stride)
		rest = rest[taps.Product(0, inAxis-1)*stride:]
	}
}

// slides lists the taps in that order, as the kernel takes them: up to LongestSlide at once.
func (b *bank[T]) slides(taps, lengths []int, perTap *extents) ([]int, []int) {
	depth, height, width, period := b.window[0].Size, b.window[1].Size, b.window[2].Size, b.slidePeriod()
	for first := range period {
		n := (width-1-first)/period + 1
		step := dense.EvenStep(n, generic.LongestSlide, 1)
		for row := range depth * height {
			for k := 0; k < n; k += step {
				taps = append(taps, row/height*perTap[1]+row%height*perTap[heightAxis]+(first+k*period)*perTap[widthAxis])
				lengths = append(lengths, min(step, n-k))
			}
		}
	}
	return taps, lengths
}

// depthwise computes a box a row of pixels at a time.
func (j *job[T]) depthwise(b *box) {
	t, ok := j.writtenInPlace(b)
	if !ok {
		j.stage(&t, b)
	}
	defer j.commit(&t, b)
	s := j.sourceOf(b)
	defer s.release()

	bank := &j.bank
	most, weights, stride := bank.window.Taps(), bank.data[b.firstOut:], dense.WholeLines[T](bank.groups*bank.out)
	tables, loan := scratch.Get[int](2 * most)
	defer loan.Release()
	taps, lengths := bank.slides(tables[:0], tables[most:most], &s.perTap)
	for plane := range b.sizes[0] * b.sizes[1] {
		out := t.rowsFrom(b, plane*b.sizes[heightAxis]*b.sizes[widthAxis], widthAxis)
		start := s.origin + plane/b.sizes[1]*s.perOutput[0] + plane%b.sizes[1]*s.perOutput[1]
		for y := 0; y < b.sizes[heightAxis] && !j.Dst.Crew.Stopped(); y++ {
			kernel.Depthwise(j.Level, out.Data[y*t.strides[heightAxis]:], s.data[start+y*s.perOutput[heightAxis]:], taps, lengths, weights,
				b.sizes[widthAxis], s.perOutput[widthAxis], stride, b.channels, out.Stride,
				out.Alpha, out.Bias, out.Beta, dense.Skip(out.Residual, y*t.residualStrides[heightAxis]), out.ResidualStride, out.Kind, out.P, out.Q)
		}
	}
}
