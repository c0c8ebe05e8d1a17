package flat

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/dispatch/reduce"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/tuning"
)

// Extreme is the element that a search finds, unless there is a NaN.
type Extreme bool

// The extremes.
const (
	Greatest Extreme = false
	Least    Extreme = true
)

// Beats reports whether a takes the place of b, which came before it.
func Beats[T elem.Number](e Extreme, a, b T) bool {
	if e == Least {
		return a < b || generic.IsNaN(a) && !generic.IsNaN(b)
	}
	return generic.Beats(a, b)
}

// ArgMax is [ArgBest] for the greatest element.
func ArgMax[T elem.Number, I elem.Index](level dispatch.Level, dst []I, x []T, cols int) {
	ArgBest(level, Greatest, dst, x, cols)
}

// ArgBest is the position of each row's first NaN, or else of the first of its extremes.
func ArgBest[T elem.Number, I elem.Index](level dispatch.Level, e Extreme, dst []I, x []T, cols int) {
	block := tuning.RunCost
	if cols <= block {
		search(level, e, dst, x, cols, alongRows)
		return
	}
	for r := range dst {
		row, best := x[r*cols:][:cols], 0
		for at := 0; at < cols; at += block {
			var found [1]I
			part := row[at:][:min(block, cols-at)]
			if search(level, e, found[:], part, len(part), alongRows); Beats(e, part[found[0]], row[best]) {
				best = at + int(found[0])
			}
		}
		dst[r] = I(best)
	}
}

// ArgBestColumns is ArgBest down each of the first len(dst) columns of a matrix whose rows,
// at least one, are stride apart. The caller bounds their number, and with it a kernel call.
func ArgBestColumns[T elem.Number, I elem.Index](level dispatch.Level, e Extreme, dst []I, x []T, rows, stride int) {
	search(level, e, dst, x, rows, stride)
}

// alongRows is the stride for which search takes packed rows, not columns.
const alongRows = 0

// search looks among n elements for each result. The usual types have kernels of their own for the maximum.
func search[T elem.Number, I elem.Index](level dispatch.Level, e Extreme, dst []I, x []T, n, stride int) {
	size, unsigned := elem.Size[T](), !elem.IsSigned[T]()
	switch ownKernel := e == Greatest && (size >= 4 && !unsigned || level == dispatch.Generic); {
	case ownKernel && stride == alongRows:
		dispatch.ArgMax(level, dst, x, n)
	case ownKernel:
		dispatch.ArgMaxColumns(level, dst, x, n, stride)
	case !unsigned:
		searchInOrder(level, e, false, dst, x, n, stride)
	case size == 1:
		searchInOrder(level, e, true, dst, elem.Slice[int8](x), n, stride)
	case size == 2:
		searchInOrder(level, e, true, dst, elem.Slice[int16](x), n, stride)
	case size == 4:
		searchInOrder(level, e, true, dst, elem.Slice[int32](x), n, stride)
	default:
		searchInOrder(level, e, true, dst, elem.Slice[int64](x), n, stride)
	}
}

func searchInOrder[T elem.Number, I elem.Index](level dispatch.Level, e Extreme, unsigned bool, dst []I, x []T, n, stride int) {
	if stride == alongRows {
		reduce.ArgBest(level, dst, x, n, e == Least, unsigned)
	} else {
		reduce.ArgBestColumns(level, dst, x, n, stride, e == Least, unsigned)
	}
}
