package flat

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/tuning"
)

// ArgMax is the position of each row's first NaN, or else its first maximum.
func ArgMax[T elem.Number, I elem.Index](level dispatch.Level, dst []I, x []T, cols int) {
	block := tuning.RunCost
	if cols <= block {
		dispatch.ArgMax(level, dst, x, cols)
		return
	}
	for r := range dst {
		row, best := x[r*cols:][:cols], 0
		for at := 0; at < cols; at += block {
			var found [1]int
			part := row[at:min(at+block, cols)]
			if dispatch.ArgMax(level, found[:], part, len(part)); generic.Beats(part[found[0]], row[best]) {
				best = at + found[0]
			}
		}
		dst[r] = I(best)
	}
}

// ArgMaxColumns is ArgMax down each of the first len(dst) columns of a matrix
// whose rows, at least one, are stride apart. x ends with its last element.
func ArgMaxColumns[T elem.Number, I elem.Index](level dispatch.Level, dst []I, x []T, rows, stride int) {
	const together = 64
	block := max(1, tuning.RunCost/together)
	if rows <= block {
		dispatch.ArgMaxColumns(level, dst, x, rows, stride)
		return
	}
	clear(dst)
	for top := 0; top < rows; top += block {
		height := min(block, rows-top)
		for first := 0; first < len(dst); first += together {
			var room [together]int32
			found := room[:min(together, len(dst)-first)]
			dispatch.ArgMaxColumns(level, found, x[top*stride+first:][:(height-1)*stride+len(found)], height, stride)
			for i, r := range found {
				if c, r := first+i, top+int(r); generic.Beats(x[r*stride+c], x[int(dst[c])*stride+c]) {
					dst[c] = I(r)
				}
			}
		}
	}
}
