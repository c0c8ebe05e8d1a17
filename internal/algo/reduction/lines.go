package reduction

import (
	"math/bits"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/dispatch/reduce"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

const (
	// narrowWidth is the width below which rows are better transposed than moved one by one.
	narrowWidth = 8
	// tinyArea is the most elements that are not worth a kernel call.
	tinyArea = 256
	// batchLen is how many elements are worked on at a time where they must stay in the nearest cache.
	batchLen = 4096
)

// tiny reports whether there are several planes, none of them worth a kernel call.
func (l lines) tiny() bool { return l.planes >= 4 && l.size*l.width <= tinyArea }

// sideBySide lays batches of tiny planes beside each other, so that one call of
// columns does them all. It is given a result for each column, and l.size packed rows.
func sideBySide[T, R elem.Number](level dispatch.Level, dst []R, x []T, l lines, columns func(results []R, rows []T)) {
	area := l.size * l.width
	batch := min(l.planes, max(32, batchLen/area&^15))
	rows, rowsLoan := scratch.Get[T](batch * area)
	turned, turnedLoan := scratch.Get[R](batch * l.width)
	for first := 0; first < l.planes; first += batch {
		n := min(batch, l.planes-first)
		in, out := x[first*area:][:n*area], dst[first*l.width:][:n*l.width]
		if l.width < narrowWidth {
			flat.Transpose(level, rows, in, n, area, n, area)
			columns(turned[:len(out)], rows[:len(in)])
			flat.Transpose(level, out, turned, l.width, n, l.width, n)
			continue
		}
		flat.MoveRows(level, flat.Forward, rows, in, l.width,
			flat.Loop{Count: l.size, DstStride: len(out), XStride: l.width}, flat.Loop{Count: n, DstStride: l.width, XStride: area})
		columns(turned[:len(out)], rows[:len(in)])
		copy(out, turned)
	}
	rowsLoan.Release()
	turnedLoan.Release()
}

// reduceLines reduces each line to one element of dst.
func reduceLines[T elem.Number](level dispatch.Level, r flat.Reduction, dst, x []T, l lines) {
	if l.width == 1 {
		flat.ReduceRows(level, r, dst, x, l.size)
		return
	}
	switch area, together := l.size*l.width, rowsToJoin[T](l); {
	case l.tiny() && (!hasPlanes(r) || l.width < narrowWidth && together == 1):
		sideBySide(level, dst, x, l, func(results, rows []T) { flat.ReduceColumns(level, r, results, rows, l.size, len(results)) })
	case hasPlanes(r) && l.size <= generic.ColumnBlock:
		reducePlanes(level, r, dst, x, l, l.width, area)
	case together > 1:
		reduceJoined(level, r, dst, x, l, together)
	default:
		for plane := range l.planes {
			flat.ReduceColumns(level, r, dst[plane*l.width:][:l.width], x[plane*area:], l.size, l.width)
		}
	}
}

// hasPlanes reports whether there is a kernel that does many planes in one call.
func hasPlanes(r flat.Reduction) bool { return r == flat.Sum || r == flat.Min || r == flat.Max }

// reducePlanes calls that kernel. The strides are those between planes.
func reducePlanes[T elem.Number](level dispatch.Level, r flat.Reduction, dst, x []T, l lines, dstStride, xStride int) {
	switch r {
	case flat.Sum:
		reduce.SumPlanes(level, dst, x, l.planes, l.size, l.width, dstStride, xStride)
	case flat.Min:
		reduce.MinPlanes(level, dst, x, l.planes, l.size, l.width, dstStride, xStride)
	default:
		reduce.MaxPlanes(level, dst, x, l.planes, l.size, l.width, dstStride, xStride)
	}
}

// rowsToJoin returns how many narrow rows to take as one that fills its vectors: 1 if they are wide or few.
func rowsToJoin[T elem.Number](l lines) int {
	const wideBytes, joinedBytes = 256, 2048
	rowBytes := l.width * elem.Size[T]()
	if l.size <= generic.ColumnBlock || rowBytes >= wideBytes {
		return 1
	}
	forOneBlock := max(8, 1<<bits.Len(uint(l.size-1)/generic.ColumnBlock))
	return min(forOneBlock, 1<<(bits.Len(uint(joinedBytes/rowBytes))-1))
}

// reduceJoined reduces the joined rows of each plane to one. Taken apart
// again, that is reduced together with the rows that were left over.
func reduceJoined[T elem.Number](level dispatch.Level, r flat.Reduction, dst, x []T, l lines, together int) {
	wide, left := lines{l.planes, l.size / together, together * l.width}, l.size%together
	area, stride := l.size*l.width, (together+left)*l.width
	partial, loan := scratch.Get[T](l.planes * stride)
	if hasPlanes(r) && wide.size <= generic.ColumnBlock {
		reducePlanes(level, r, partial, x, wide, stride, area)
	} else {
		for plane := range l.planes {
			flat.ReduceColumns(level, r, partial[plane*stride:][:wide.width], x[plane*area:], wide.size, wide.width)
		}
	}
	if left > 0 {
		flat.MoveRows(level, flat.Forward, partial[wide.width:], x[wide.size*wide.width:], left*l.width,
			flat.Loop{Count: 1}, flat.Loop{Count: l.planes, DstStride: stride, XStride: area})
	}
	reduceLines(level, r, dst, partial, lines{l.planes, together + left, l.width})
	loan.Release()
}
