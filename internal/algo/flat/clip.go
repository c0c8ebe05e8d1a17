package flat

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
	"github.com/lanes/lanes/internal/ground/tuning"
)

// ClipColumns clips rows of len(lo) columns.
func ClipColumns[T elem.Number](level dispatch.Level, dst, x, lo, hi []T) {
	const fewRows = 32
	perWord := max(1, 4/elem.Size[T]()) // narrow types need more elements to fill as many vectors
	wideEnough, vector := 256*perWord, 16*perWord
	switch cols := len(lo); {
	case len(x) == 0:
	case cols > tuning.RunCost:
		for at := 0; at < len(x); at += cols {
			dispatch.ClipEach(level, dst[at:at+cols], x[at:at+cols], lo, hi)
		}
	case vector%cols == 0 && len(x) >= wideEnough && level != dispatch.Generic:
		var wideLo, wideHi [64]T // the kernel keeps that many in registers
		for i := range vector {
			wideLo[i], wideHi[i] = lo[i&(cols-1)], hi[i&(cols-1)]
		}
		dispatch.ClipColumns(level, dst, x, wideLo[:vector], wideHi[:vector])
	case cols >= wideEnough || len(x) < fewRows*cols || level == dispatch.Generic:
		dispatch.ClipColumns(level, dst, x, lo, hi)
	default:
		period := min(len(x), wholeVectors(level, cols, perWord, wideEnough))
		bounds, loan := scratch.Get[T](2 * period)
		Repeat(level, bounds[:period], lo, cols, period/cols)
		Repeat(level, bounds[period:], hi, cols, period/cols)
		dispatch.ClipColumns(level, dst, x, bounds[:period], bounds[period:])
		loan.Release()
	}
}

// wholeVectors returns the least length above floor that is whole rows and whole vectors.
// Bounds that were repeated further would crowd the first-level cache.
func wholeVectors(level dispatch.Level, cols, perWord, floor int) int {
	lanes := 8 * perWord
	if level == dispatch.AVX512 {
		lanes *= 2
	}
	unit := cols * lanes / min(cols&-cols, lanes)
	return (floor/unit + 1) * unit
}
