package tensor

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// lines is a contiguous tensor seen along one axis: planes, each of size rows and width columns.
// With a width of 1 the lines along the axis are contiguous, and kernels go
// along them. Otherwise they are the columns, and each gets a vector lane.
type lines struct{ planes, size, width int }

func linesOf(s *shape, axis int) lines {
	return lines{s.Product(0, axis), s.Sizes[axis], s.Product(axis+1, s.Rank)}
}

// span returns where the columns from..to-1 of a plane start and end.
func (l lines) span(plane, from, to int) (start, end int) {
	return plane*l.size*l.width + from, ((plane+1)*l.size-1)*l.width + to
}

// strip is how many columns workers take at the least.
const strip = 64

// softmaxKernel computes a softmax of x or, if there is a grad, the gradient for the softmax whose output is x.
type softmaxKernel[T Float] struct {
	level        dispatch.Level
	dst, x, grad []T
	log          bool
}

func (k softmaxKernel[T]) rows(l lines, from, to int) {
	switch dst, x := k.dst[from*l.size:to*l.size], k.x[from*l.size:to*l.size]; {
	case k.grad != nil:
		flat.SoftmaxGrad(k.level, dst, k.grad[from*l.size:to*l.size], x, l.size, k.log)
	case k.log:
		flat.LogSoftmax(k.level, dst, x, l.size)
	default:
		flat.Softmax(k.level, dst, x, l.size)
	}
}

func (k softmaxKernel[T]) columns(l lines, plane, from, to int) {
	start, end := l.span(plane, from, to)
	if dst, x := k.dst[start:end], k.x[start:end]; k.grad != nil {
		flat.SoftmaxGradColumns(k.level, dst, k.grad[start:end], x, l.size, to-from, l.width, k.log)
	} else {
		flat.SoftmaxColumns(k.level, dst, x, l.size, to-from, l.width, k.log, flat.StreamsPlanes(k.dst, k.x))
	}
}

// normalise runs the kernel on every line. Planes that are too narrow for its vectors,
// or too small for a call, go side by side, a few at a time, unless it makes rows of them anyway.
func normalise[T Float](k softmaxKernel[T], l lines, crew *parallel.Crew) {
	const blockElements, leastColumns, smallPlane = 4 << 10, 64, 256
	inRows := l.width == 1 || l.size > flat.SoftmaxTallColumn
	if inRows || l.planes == 1 || l.width >= 16 && (l.width >= leastColumns || l.size*l.width >= smallPlane) {
		strips := (l.width-1)/strip + 1
		parallel.For(lineJob[T]{k, l, strips}, l.planes*strips, parallel.Exponential.Of(len(k.x)).On(crew))
		return
	}
	together := min(l.planes, max(blockElements/l.size, leastColumns)/l.width)
	parallel.For(sideBySide[T]{k, l, together}, (l.planes-1)/together+1, parallel.Exponential.Of(len(k.x)).On(crew))
}

type sideBySide[T Float] struct {
	kernel softmaxKernel[T]
	lines
	together int // planes in a block
}

func (j sideBySide[T]) Run(from, to int) {
	k, room := j.kernel, j.together*j.size*j.width
	buffers, loan := scratch.Get[T](2 * room)
	for block := from; block < to; block++ {
		planes := min(j.together, j.planes-block*j.together)
		n := planes * j.size * j.width
		x := buffers[:n]
		turned := softmaxKernel[T]{k.level, x, x, nil, k.log}
		swapOuterAxes(k.level, x, k.x[block*room:][:n], planes, j.size)
		if k.grad != nil {
			turned.grad = buffers[room:][:n]
			swapOuterAxes(k.level, turned.grad, k.grad[block*room:][:n], planes, j.size)
		}
		turned.columns(lines{1, j.size, planes * j.width}, 0, 0, planes*j.width)
		swapOuterAxes(k.level, k.dst[block*room:][:n], x, j.size, planes)
	}
	loan.Release()
}

// swapOuterAxes sets dst (cols, rows, …) to x (rows, cols, …).
func swapOuterAxes[T Element](level dispatch.Level, dst, x []T, rows, cols int) {
	width := len(x) / (rows * cols)
	to := strided.Contiguous(dst, shape{Rank: 3, Sizes: [MaxRank]int{cols, rows, width}})
	from := strided.Contiguous(x, shape{Rank: 3, Sizes: [MaxRank]int{rows, cols, width}})
	from.MoveAxis(0, 1)
	to.Crew = parallel.Alone
	strided.Copy(level, &to, &from)
}

// lineJob has an item for each contiguous line, or else for each strip of a plane.
type lineJob[T Float] struct {
	kernel softmaxKernel[T]
	lines
	strips int // in a plane
}

func (j lineJob[T]) Run(from, to int) {
	if j.width == 1 {
		j.kernel.rows(j.lines, from, to)
		return
	}
	for plane := from / j.strips; plane*j.strips < to; plane++ {
		first := plane * j.strips
		j.kernel.columns(j.lines, plane, max(from-first, 0)*strip, min(min(to-first, j.strips)*strip, j.width))
	}
}
