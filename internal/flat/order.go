package flat

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/scratch"
	"github.com/lanes/lanes/internal/tuning"
)

// Ordering works on keys: integers that sort as the values do, in either direction.
type key interface{ int32 | int64 }

func makeKeys[K key, T elem.Number](level dispatch.Level, dst []K, x []T, descending bool) {
	if elem.Size[K]() == 4 {
		dispatch.OrderKeys32(level, elem.Slice[int32](dst), x, descending)
	} else {
		dispatch.OrderKeys64(level, elem.Slice[int64](dst), x, descending)
	}
}

// withoutKeys reports whether to compare the values themselves, in plain Go.
// Positions beside keys have 32 bits.
func withoutKeys(level dispatch.Level, cols int) bool {
	return level == dispatch.Generic || cols >= math.MaxInt32
}

// ArgSort is the stable argsort of each row.
func ArgSort[T elem.Number, I elem.Index](level dispatch.Level, dst []I, x []T, cols int, descending bool) {
	TopK(level, nil, dst, x, cols, cols, descending)
}

// Rank is the inverse of each row's ArgSort.
func Rank[T elem.Number, I elem.Index](level dispatch.Level, dst []I, x []T, cols int, descending bool) {
	if len(x) == 0 {
		return
	}
	rows := max(1, keyBatch/cols)
	order, loan := scratch.Get[I](min(len(x), rows*cols))
	defer loan.Release()
	for at := 0; at < len(x); at += len(order) {
		order = order[:min(len(order), len(x)-at)]
		ArgSort(level, order, x[at:at+len(order)], cols, descending)
		for start := 0; start < len(order); start += cols {
			ranks := dst[at+start:][:cols]
			for rank, i := range order[start : start+cols] {
				ranks[i] = I(rank)
			}
		}
	}
}

// TopK is the first k of each row's ArgSort, and their values unless values is empty.
func TopK[T elem.Number, I elem.Index](level dispatch.Level, values []T, indices []I, x []T, cols, k int, descending bool) {
	switch {
	case len(indices) == 0:
		return
	case withoutKeys(level, cols):
		room, loan := scratch.Get[int](cols)
		for row := range len(x) / cols {
			for i, position := range generic.FirstPositions(room, x[row*cols:][:cols], k, descending) {
				indices[row*k+i] = I(position)
			}
		}
		loan.Release()
	case k == 1 && descending:
		ArgMax(level, indices, x, cols)
	case elem.Size[T]() <= 4:
		firstPositions[int32](level, indices, x, cols, k, descending)
	default:
		firstPositions[int64](level, indices, x, cols, k, descending)
	}
	if k == 1 && len(values) > 0 {
		Pick(level, values, x, cols, indices, Strict)
		return
	}
	start, left := 0, k
	for i, position := range indices[:len(values)] {
		values[i] = x[start+int(position)]
		if left--; left == 0 {
			start, left = start+cols, k
		}
	}
}

// HardNegatives marks in each row the negatives (label 0) with the largest loss:
// ratio for each positive (label above 0), but at least atLeast.
func HardNegatives[T elem.Float, I elem.Index](level dispatch.Level, dst []bool, loss []T, labels []I, cols int, ratio float32, atLeast int) {
	for at := 0; at < len(loss); at += cols {
		dst, loss, labels := dst[at:at+cols], loss[at:at+cols], labels[at:at+cols]
		switch {
		case withoutKeys(level, cols):
			room, loan := scratch.Get[int](cols)
			generic.HardNegatives(dst, room, loss, labels, ratio, atLeast)
			loan.Release()
		case elem.Size[T]() == 4:
			hardNegatives[int32](level, dst, loss, labels, ratio, atLeast)
		default:
			hardNegatives[int64](level, dst, loss, labels, ratio, atLeast)
		}
	}
}

func hardNegatives[K key, T elem.Float, I elem.Index](level dispatch.Level, dst []bool, loss []T, labels []I, ratio float32, atLeast int) {
	keys, loan := scratch.Get[K](len(loss))
	defer loan.Release()
	positives, negatives := 0, 0
	if elem.Size[K]() == 4 {
		for at := 0; at < len(keys); at += tuning.RunCost {
			end := min(at+tuning.RunCost, len(keys))
			p, n := dispatch.NegativeKeys(level, elem.Slice[int32](keys[at:end]), elem.Slice[float32](loss[at:end]), labels[at:end])
			positives, negatives = positives+p, negatives+n
		}
	} else {
		dispatch.CompareScalar(level, dst, labels, 0, generic.Equal)
		positives, negatives = dispatch.CountOutside(level, labels, -1-I(elem.MaxIndex[I]()), 0), dispatch.Count(level, dst)
		makeKeys(level, keys, loss, true)
		dispatch.WhereElseScalar(level, keys, dst, keys, greatestKey[K]())
	}
	if k := generic.NegativesWanted(positives, negatives, ratio, atLeast); k > 0 {
		markFirstKeys(level, dst, keys, k)
	} else {
		clear(dst)
	}
}

func greatestKey[K key]() K { return K(^uint64(0) >> (65 - 8*elem.Size[K]())) }
