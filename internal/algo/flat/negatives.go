package flat

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
	"github.com/lanes/lanes/internal/ground/tuning"
)

// mostHeld is the longest row whose keys or positions are all held at once: beyond the anchors of most detectors.
const mostHeld = 128 << 10

// HardNegatives marks in each row the negatives (label 0) with the largest loss:
// ratio for each positive (label above 0), but at least atLeast.
func HardNegatives[T elem.Float, I elem.Index](level dispatch.Level, dst []bool, loss []T, labels []I, cols int, ratio float32, atLeast int) {
	for at := 0; at < len(loss); at += cols {
		row := minedRow[T, I]{level, dst[at : at+cols], loss[at : at+cols], labels[at : at+cols], ratio, atLeast}
		switch {
		case withoutKeys(level, cols):
			held := cols
			if cols > mostHeld {
				held = roomFor(cols, row.wanted())
			}
			room, loan := scratch.Get[int](held)
			generic.HardNegatives(row.dst, room, row.loss, row.labels, ratio, atLeast)
			loan.Release()
		case elem.Size[T]() == 4:
			markHardest[int32](&row)
		default:
			markHardest[int64](&row)
		}
	}
}

// minedRow is the arguments of HardNegatives for one row. Until its marks are known, dst serves as scratch.
type minedRow[T elem.Float, I elem.Index] struct {
	level   dispatch.Level
	dst     []bool
	loss    []T
	labels  []I
	ratio   float32
	atLeast int
}

func markHardest[K key, T elem.Float, I elem.Index](row *minedRow[T, I]) {
	cols := len(row.loss)
	if cols > mostHeld {
		markAmongCandidates[K](row)
		return
	}
	keys, loan := scratch.Get[K](cols)
	defer loan.Release()
	positives, negatives := negativeKeys(row, keys, 0)
	if k := generic.NegativesWanted(positives, negatives, row.ratio, row.atLeast); k > 0 {
		markFirstKeys(row.level, row.dst, keys, k)
	} else {
		clear(row.dst)
	}
}

// markAmongCandidates reads the labels twice, so that it need not hold the keys of a long row.
func markAmongCandidates[K key, T elem.Float, I elem.Index](row *minedRow[T, I]) {
	k := row.wanted()
	if k == 0 {
		clear(row.dst)
		return
	}
	c, loan := newCandidates[K](row.level, len(row.loss), k)
	defer loan.Release()
	c.scan(func(keys []K, at int) { negativeKeys(row, keys, at) })
	c.keep()
	clear(row.dst)
	for _, at := range c.positions[:k] {
		row.dst[at] = true
	}
}

func (r *minedRow[T, I]) wanted() int {
	positives, negatives := r.count(0, len(r.labels))
	return generic.NegativesWanted(positives, negatives, r.ratio, r.atLeast)
}

// count counts the labels from..to-1, and sets that part of dst where they are negatives.
func (r *minedRow[T, I]) count(from, to int) (positives, negatives int) {
	for at := from; at < to; at += selectionBlock { // so that the second look finds them in the cache
		dst, labels := r.dst[at:min(at+selectionBlock, to)], r.labels[at:min(at+selectionBlock, to)]
		dispatch.CompareScalar(r.level, dst, labels, 0, generic.Equal)
		positives += dispatch.CountOutside(r.level, labels, -1-I(elem.MaxIndex[I]()), 0)
		negatives += dispatch.Count(r.level, dst)
	}
	return positives, negatives
}

// negativeKeys is generic.NegativeKeys for either float, from a position of the row on.
func negativeKeys[K key, T elem.Float, I elem.Index](row *minedRow[T, I], keys []K, from int) (positives, negatives int) {
	level, loss, labels := row.level, row.loss[from:][:len(keys)], row.labels[from:]
	if elem.Size[K]() == 8 {
		positives, negatives = row.count(from, from+len(keys))
		makeKeys(level, keys, loss, true)
		dispatch.WhereElseScalar(level, keys, row.dst[from:][:len(keys)], keys, greatestKey[K]())
		return positives, negatives
	}
	for at := 0; at < len(keys); at += tuning.RunCost {
		end := min(at+tuning.RunCost, len(keys))
		p, n := dispatch.NegativeKeys(level, elem.Slice[int32](keys[at:end]), elem.Slice[float32](loss[at:end]), labels[at:end])
		positives, negatives = positives+p, negatives+n
	}
	return positives, negatives
}
