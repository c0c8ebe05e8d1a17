package flat

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/tuning"
)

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
