package flat

import (
	"math"
	"slices"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/dispatch/index"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/ground/scratch"
	"github.com/lanes/lanes/internal/ground/tuning"
)

// IndexMode has the values of kernels.IndexMode.
type IndexMode int

// The index modes.
const (
	Strict IndexMode = iota
	FromEnd
	Clamp
	Wrap
)

// fewIndices is how many plain Go is done with before assembly has started.
const fewIndices = 32

func levelForIndices(level dispatch.Level, n int) dispatch.Level {
	if n < fewIndices {
		return dispatch.Generic
	}
	return level
}

// CheckIndices checks the mode, and the indices called name into an axis of
// length n. It returns the mode to use, which is Strict if they need no change.
func CheckIndices[I elem.Index](level dispatch.Level, fn, name string, idx []I, n int, mode IndexMode) (IndexMode, error) {
	if uint(mode) > uint(Wrap) || len(idx) == 0 {
		return Strict, check.Choice(fn, "the index mode", mode, Wrap)
	}
	if n == 0 {
		return mode, check.Errorf(check.ErrIndex, fn, "%s[0] is %d, but the axis is empty", name, int64(idx[0]))
	}
	level = levelForIndices(level, len(idx))
	lo, hi := I(0), I(min(n-1, elem.MaxIndex[I]()))
	if !anyOutside(level, idx, hi) {
		return Strict, nil
	}
	if mode == FromEnd {
		lo = -1 - hi
	}
	if mode > FromEnd || mode == FromEnd && dispatch.CountOutside(level, idx, lo, hi) == 0 {
		return mode, nil
	}
	at := slices.IndexFunc(idx, func(i I) bool { return i < lo || i > hi })
	return mode, check.Errorf(check.ErrIndex, fn, "%s[%d] is %d, want %d to %d", name, at, int64(idx[at]), int64(lo), int64(hi))
}

// anyOutside starts from the end, which leaves in the caches what the caller reads first.
func anyOutside[I elem.Index](level dispatch.Level, idx []I, hi I) bool {
	const block = 2048
	if hi > math.MaxInt32 {
		return dispatch.CountOutside(level, idx, 0, hi) > 0
	}
	for end := len(idx); end > 0; end -= block {
		if dispatch.AnyOutside(level, idx[max(0, end-block):end], hi) > 0 {
			return true
		}
	}
	return false
}

// ResolveIndices sets dst to the positions, from 0 to n-1, that checked indices stand for.
func ResolveIndices[I elem.Index](level dispatch.Level, dst []int64, idx []I, n int, mode IndexMode) {
	switch mode {
	case Clamp:
		dispatch.ClampIndices(level, dst, idx, n)
	case Wrap:
		if exact := int64(1<<51 - 1); elem.Size[I]() == 8 && dispatch.CountOutside(level, idx, I(-exact), I(exact)) > 0 {
			level = dispatch.Generic
		}
		dispatch.WrapIndices(level, dst, idx, n)
	default:
		dispatch.IndicesFromEnd(level, dst, idx, n)
	}
}

// inBlocks resolves indices a block at a time, and hands use each block with its start.
func inBlocks[I elem.Index](level dispatch.Level, idx []I, n int, mode IndexMode, use func(at int, positions []int64)) {
	room, loan := scratch.Get[int64](min(len(idx), 1024))
	for at := 0; at < len(idx); at += len(room) {
		positions := room[:min(len(room), len(idx)-at)]
		ResolveIndices(level, positions, idx[at:at+len(positions)], n, mode)
		use(at, positions)
	}
	loan.Release()
}

// Gather sets dst[i] to x[idx[i]].
func Gather[T elem.Element, I elem.Index](level dispatch.Level, dst, x []T, idx []I, mode IndexMode) {
	if mode == Strict {
		dispatch.Gather(levelForIndices(level, len(idx)), dst, x, idx)
		return
	}
	inBlocks(level, idx, len(x), mode, func(at int, positions []int64) {
		dispatch.Gather(level, dst[at:at+len(positions)], x, positions)
	})
}

// Pick sets dst[row] to element idx[row] of that row of x.
func Pick[T elem.Element, I elem.Index](level dispatch.Level, dst, x []T, cols int, idx []I, mode IndexMode) {
	if mode == Strict {
		dispatch.Pick(levelForIndices(level, len(idx)), dst, x, cols, idx)
		return
	}
	inBlocks(level, idx, cols, mode, func(at int, positions []int64) {
		end := at + len(positions)
		dispatch.Pick(level, dst[at:end], x[at*cols:end*cols], cols, positions)
	})
}

// GatherRows sets row i of dst to row idx[i] of x.
func GatherRows[T elem.Element, I elem.Index](level dispatch.Level, dst, x []T, cols int, idx []I, mode IndexMode) {
	switch {
	case len(dst) == 0:
	case cols == 1:
		Gather(level, dst, x, idx, mode)
	case mode == Strict:
		GatherSpacedRows(level, dst, x, cols, cols, idx)
	default:
		inBlocks(level, idx, len(x)/cols, mode, func(at int, positions []int64) {
			GatherSpacedRows(level, dst[at*cols:(at+len(positions))*cols], x, cols, cols, positions)
		})
	}
}

// GatherSpacedRows sets row i of dst to the cols elements of x from idx[i]·stride on.
func GatherSpacedRows[T elem.Element, I elem.Index](level dispatch.Level, dst, x []T, cols, stride int, idx []I) {
	switch size := elem.Size[T](); {
	case cols == 1 && stride == 1:
		Gather(level, dst, x, idx, Strict)
	case cols > tuning.RunCost:
		for row, i := range idx {
			Copy(level, dst[row*cols:][:cols], x[int(i)*stride:][:cols])
		}
	case cols == stride:
		dispatch.GatherRows(level, elem.Slice[byte](dst), elem.Slice[byte](x), cols*size, idx)
	default:
		index.GatherRows(level, elem.Slice[byte](dst), elem.Slice[byte](x), cols*size, stride*size, idx)
	}
}
