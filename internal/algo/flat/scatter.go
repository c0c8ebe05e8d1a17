package flat

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/dispatch/index"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/tuning"
)

// ScatterRows sets row idx[i] of dst to row i of x, in the order of i.
func ScatterRows[T elem.Element, I elem.Index](level dispatch.Level, dst, x []T, cols int, idx []I, mode IndexMode) {
	switch {
	case len(x) == 0:
	case mode == Strict:
		ScatterSpacedRows(level, dst, x, cols, cols, idx)
	default:
		inBlocks(level, idx, len(dst)/cols, mode, func(at int, positions []int64) {
			ScatterSpacedRows(level, dst, x[at*cols:(at+len(positions))*cols], cols, cols, positions)
		})
	}
}

// ScatterSpacedRows undoes GatherSpacedRows, in the order of idx.
func ScatterSpacedRows[T elem.Element, I elem.Index](level dispatch.Level, dst, x []T, cols, stride int, idx []I) {
	if size := elem.Size[T](); cols <= tuning.RunCost {
		index.ScatterRows(level, elem.Slice[byte](dst), elem.Slice[byte](x), cols*size, stride*size, idx)
		return
	}
	for row, i := range idx {
		Copy(level, dst[int(i)*stride:][:cols], x[row*cols:][:cols])
	}
}

// AddRowsAt adds row i of x to the elements of dst from starts[i] on, in the order of i.
func AddRowsAt[T elem.Float](level dispatch.Level, dst, x []T, cols int, starts []int64) {
	switch {
	case cols == 1:
		dispatch.ScatterAddRows(level, dst, x, 1, starts)
	case cols <= tuning.RunCost:
		index.AddRows(level, dst, x, cols, starts)
	default:
		for row, start := range starts {
			dispatch.Add(level, dst[start:][:cols], dst[start:][:cols], x[row*cols:][:cols])
		}
	}
}

// ScatterAddRows adds row i of x to row idx[i] of dst, in the order of i.
func ScatterAddRows[T elem.Number, I elem.Index](level dispatch.Level, dst, x []T, cols int, idx []I, mode IndexMode) {
	switch {
	case len(x) == 0:
	case mode == Strict:
		scatterAddRows(level, dst, x, cols, idx)
	default:
		inBlocks(level, idx, len(dst)/cols, mode, func(at int, positions []int64) {
			scatterAddRows(level, dst, x[at*cols:(at+len(positions))*cols], cols, positions)
		})
	}
}

func scatterAddRows[T elem.Number, I elem.Index](level dispatch.Level, dst, x []T, cols int, idx []I) {
	if cols <= tuning.RunCost {
		dispatch.ScatterAddRows(level, dst, x, cols, idx)
		return
	}
	for row, i := range idx {
		totals := dst[int(i)*cols:][:cols]
		dispatch.Add(level, totals, totals, x[row*cols:][:cols])
	}
}
