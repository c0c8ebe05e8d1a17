package flat

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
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

// roomFor returns how many positions the selection of k takes without keys.
func roomFor(cols, k int) int { return k + min(cols-k, max(k, 64)) }

// ArgSort is the stable argsort of each row.
func ArgSort[T elem.Number, I elem.Index](level dispatch.Level, dst []I, x []T, cols int, descending bool) {
	TopK(level, nil, dst, x, cols, cols, descending)
}

// Rank is the inverse of each row's ArgSort.
func Rank[T elem.Number, I elem.Index](level dispatch.Level, dst []I, x []T, cols int, descending bool) {
	if len(x) == 0 {
		return
	}
	if countingPays[T](level, cols) {
		sortByCounting(level, dst, x, cols, descending, true)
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
	case k == cols && countingPays[T](level, cols):
		sortByCounting(level, indices, x, cols, descending, false)
	case withoutKeys(level, cols):
		room, loan := scratch.Get[int](roomFor(cols, k))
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

func greatestKey[K key]() K { return K(^uint64(0) >> (65 - 8*elem.Size[K]())) }
