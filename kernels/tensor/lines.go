package tensor

import (
	"github.com/lanes/lanes/internal/parallel"
	"github.com/lanes/lanes/internal/strided"
)

// lines is a contiguous tensor seen along one axis: planes, each of size rows and width columns.
// With a width of 1 the lines along the axis are contiguous, and kernels go
// along them. Otherwise they are the columns, and each gets a vector lane.
type lines struct{ planes, size, width int }

func linesOf(s *shape, axis int) lines {
	return lines{s.Product(0, axis), s.Sizes[axis], s.Product(axis+1, s.Rank)}
}

// narrow reports whether there are many planes that each fill only a fraction of a vector.
// Moving the axis to the front then puts them side by side.
func (l lines) narrow() bool { return 1 < l.width && l.width < 8 && l.planes >= 8 }

// lineKernel computes some of the lines. Each line's result depends on that line alone.
type lineKernel interface {
	// rows computes the contiguous lines from..to-1.
	rows(l lines, from, to int)
	// columns computes the columns from..to-1 of a plane.
	columns(l lines, plane, from, to int)
}

// span returns where the columns from..to-1 of a plane start and end.
func (l lines) span(plane, from, to int) (start, end int) {
	return plane*l.size*l.width + from, ((plane+1)*l.size-1)*l.width + to
}

// strip is how many columns workers take at the least.
const strip = 64

// eachLine runs the kernel on every line. There is at least one.
func eachLine[K lineKernel](kernel K, l lines, cost strided.Cost) {
	strips := (l.width-1)/strip + 1
	parallel.For(lineJob[K]{kernel, l, strips}, l.planes*strips, cost.Of(l.planes*l.size*l.width))
}

type lineJob[K lineKernel] struct {
	kernel K
	lines
	strips int // in a plane
}

func (j lineJob[K]) Run(from, to int) {
	if j.width == 1 {
		j.kernel.rows(j.lines, from, to)
		return
	}
	inGroups(from, to, j.strips, func(plane, from, to int) {
		j.kernel.columns(j.lines, plane, from*strip, min(to*strip, j.width))
	})
}

// inGroups cuts the items from..to-1 wherever a group of the given size ends,
// and calls body with each group and its own numbers for the items.
func inGroups(from, to, size int, body func(group, from, to int)) {
	for group := from / size; group*size < to; group++ {
		start := group * size
		body(group, max(from-start, 0), min(to-start, size))
	}
}

// arrange returns the lines of arrays that share a shape, after moving the axis where kernels do best with it.
func arrange(axis int, arrays ...*strided.Array) lines {
	l := linesOf(&arrays[0].Shape, axis)
	if !l.narrow() {
		return l
	}
	for _, a := range arrays {
		a.MoveAxis(axis, 0)
	}
	return lines{1, l.size, l.planes * l.width}
}

// makeRows moves the axis last in each of the arrays.
func makeRows(axis int, arrays ...*strided.Array) {
	for _, a := range arrays {
		a.MoveAxis(axis, a.Rank-1)
	}
}
