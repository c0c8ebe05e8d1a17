package pool

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/dispatch/spatial"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/sliding"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// MaxGrad sets dst to zeros, and adds each element of grad where x has the first maximum of its window.
// All three are [batch, depth, height, width, channels], in any layout.
func MaxGrad[T elem.Float](level dispatch.Level, dst, grad, x *strided.Array, window *sliding.Window) {
	j := routing[T]{level: level, dst: *dst, grad: *grad, x: *x, window: *window, taps: 1}
	for i, a := range window {
		j.taps *= tapsBefore(a, x.Sizes[1+i])
	}
	parallel.For(j, dst.Sizes[0], (3 * parallel.Cheap).Times(j.taps).Of(grad.Len).On(dst.Crew))
}

// routing has an item for each image, since windows may overlap within one.
type routing[T elem.Float] struct {
	level        dispatch.Level
	dst, grad, x strided.Array
	window       sliding.Window
	taps         int // the most that a window has within an image
}

func (j routing[T]) Run(from, to int) {
	room, loan := scratch.Get[int](j.taps)
	defer loan.Release()
	for image := from; image < to; image++ {
		dst, grad, x := j.dst, j.grad, j.x
		for _, a := range [...]*strided.Array{&dst, &grad, &x} {
			a.Narrow(0, image, 1, 1)
		}
		sums, terms, scores := strided.Reserve[T](&dst), strided.Read[T](j.level, &grad), strided.Read[T](j.level, &x)
		clear(sums.Data)
		j.route(sums.Data, terms.Data, scores.Data, room)
		sums.Commit(j.level, &dst)
		terms.Release()
		scores.Release()
	}
}

// route takes the windows of a row that lie within the image at once, and the others one by one.
func (j *routing[T]) route(dst, grad, x []T, room []int) {
	across, width, channels := j.window[2], j.x.Sizes[3], j.x.Sizes[4]
	rows, cols := j.grad.Sizes[2], j.grad.Sizes[3]
	for line := 0; line < j.grad.Sizes[1]*rows && !j.dst.Crew.Stopped(); line++ {
		for col, n := 0, 0; col < cols; col += n {
			n = 1
			if start := col*across.Stride - across.Before; start >= 0 && start+across.Reach() <= width {
				n += (width - start - across.Reach()) / across.Stride
			}
			if taps := j.tapsOf(room[:0], [...]int{line / rows, line % rows, col}); len(taps) > 0 {
				spatial.AddAtMaxima(j.level, dst, x, grad[(line*cols+col)*channels:], taps, n, channels, min(across.Stride, width)*channels)
			}
		}
	}
}

// tapsOf appends where those of an output lie in a packed image.
func (j *routing[T]) tapsOf(taps []int, output [sliding.MaxAxes]int) []int {
	first, end := inside(&j.window, output[:], j.x.Sizes[1:])
	for d := first[0]; d < end[0]; d += j.window[0].Dilation {
		for h := first[1]; h < end[1]; h += j.window[1].Dilation {
			for w := first[2]; w < end[2]; w += j.window[2].Dilation {
				taps = append(taps, ((d*j.x.Sizes[2]+h)*j.x.Sizes[3]+w)*j.x.Sizes[4])
			}
		}
	}
	return taps
}
