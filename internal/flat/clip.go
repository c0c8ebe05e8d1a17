package flat

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/scratch"
	"github.com/lanes/lanes/internal/tuning"
)

// ClipColumns clips rows of len(lo) columns.
func ClipColumns[T elem.Number](level dispatch.Level, dst, x, lo, hi []T) {
	const wideEnough, vector, fewRows = 256, 16, 32
	switch cols := len(lo); {
	case len(x) == 0:
	case cols > tuning.RunCost:
		for at := 0; at < len(x); at += cols {
			dispatch.ClipEach(level, dst[at:at+cols], x[at:at+cols], lo, hi)
		}
	case vector%cols == 0 && len(x) >= wideEnough && level != dispatch.Generic:
		var wideLo, wideHi [vector]T // the kernel keeps that many in registers
		for i := range vector {
			wideLo[i], wideHi[i] = lo[i&(cols-1)], hi[i&(cols-1)]
		}
		dispatch.ClipColumns(level, dst, x, wideLo[:], wideHi[:])
	case cols >= wideEnough || len(x) < fewRows*cols || level == dispatch.Generic:
		dispatch.ClipColumns(level, dst, x, lo, hi)
	default:
		period := wholeVectors(level, cols, wideEnough)
		bounds, loan := scratch.Get[T](2 * period)
		Repeat(level, bounds[:period], lo, cols, period/cols)
		Repeat(level, bounds[period:], hi, cols, period/cols)
		dispatch.ClipColumns(level, dst, x, bounds[:period], bounds[period:])
		loan.Release()
	}
}

// wholeVectors returns the least length above floor that is whole rows and whole vectors.
// Bounds that were repeated further would crowd the first-level cache.
func wholeVectors(level dispatch.Level, cols, floor int) int {
	lanes := 8
	if level == dispatch.AVX512 {
		lanes = 16
	}
	unit := cols * lanes / min(cols&-cols, lanes)
	return (floor/unit + 1) * unit
}
