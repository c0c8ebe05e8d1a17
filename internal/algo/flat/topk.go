package flat

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// keyBatch is how many keys are made at once, where they need not all be kept.
const keyBatch = 2048

// firstPositions sets dst to the first k positions in the order of each row.
func firstPositions[K key, T elem.Number, I elem.Index](level dispatch.Level, dst []I, x []T, cols, k int, descending bool) {
	const ranksAreCheaper = 16
	switch {
	case elem.Size[K]() == 4 && passesPay(level, cols, k):
		firstByPasses(level, dst, x, cols, k, descending)
	case cols > ranksAreCheaper && cols <= networkSize(level) && elem.Size[K]() == 4:
		firstByNetwork(level, dst, x, cols, k, descending)
	case cols <= longestRanked || cols <= sampleSize && elem.Size[T]() > 2:
		firstByRanks[K](level, dst, x, cols, k, descending)
	case k == cols:
		keys, loan := scratch.Get[K](cols)
		for at := 0; at < len(x); at += cols {
			makeKeys(level, keys, x[at:at+cols], descending)
			sortKeys(level, dst[at:at+cols], keys)
		}
		loan.Release()
	default:
		firstBySelection[K](level, dst, x, cols, k, descending)
	}
}

// passesPay reports whether to find the k least keys one at a time.
func passesPay(level dispatch.Level, cols, k int) bool {
	most := 12
	if cols <= networkSize(level) { // which sorts the whole row in the time of so many passes
		most = 7 + (cols-1)/64*2
	}
	return k <= min(most, 1+cols/8) && cols <= 16<<10/k
}

func firstByPasses[T elem.Number, I elem.Index](level dispatch.Level, dst []I, x []T, cols, k int, descending bool) {
	rows := min(len(x)/cols, max(1, keyBatch/cols))
	room, loan := scratch.Get[int32](rows * (cols + k))
	defer loan.Release()
	for len(x) > 0 {
		rows = min(rows, len(x)/cols)
		keys, positions := room[:rows*cols], room[rows*cols:][:rows*k]
		makeKeys(level, keys, x[:len(keys)], descending)
		dispatch.LeastKeys(level, positions, keys, cols, k)
		for i, position := range positions {
			dst[i] = I(position)
		}
		x, dst = x[len(keys):], dst[len(positions):]
	}
}

func firstByRanks[K key, T elem.Number, I elem.Index](level dispatch.Level, dst []I, x []T, cols, k int, descending bool) {
	batch := min(len(x), keyBatch/cols*cols)
	room, loan := scratch.Get[K](2 * batch)
	defer loan.Release()
	for len(x) > 0 {
		n := min(batch, len(x))
		keys, ranks := room[:n], elem.Slice[int32](room[batch:])[:n]
		makeKeys(level, keys, x[:n], descending)
		if cols <= longestRanked {
			dispatch.RankKeys(level, ranks, keys, cols)
		}
		for ; len(keys) > 0; keys, ranks, dst = keys[cols:], ranks[cols:], dst[k:] {
			if cols > longestRanked { // comparing every pair costs enough to look for an order first
				if looksMonotone(keys[:cols]) && placeMonotone(level, dst[:k], keys[:cols]) {
					continue
				}
				dispatch.RankKeys(level, ranks[:cols], keys[:cols], cols)
			}
			placeByRank(dst, ranks[:cols])
		}
		x = x[n:]
	}
}

// placeByRank inverts ranks, as far as dst reaches. Callers let it spill into
// rows that are still to come, since stopping at k would be an unpredictable branch.
func placeByRank[I elem.Index](dst []I, ranks []int32) {
	for i, rank := range ranks {
		if uint(rank) < uint(len(dst)) {
			dst[rank] = I(i)
		}
	}
}

func firstByNetwork[T elem.Number, I elem.Index](level dispatch.Level, dst []I, x []T, cols, k int, descending bool) {
	const positionBits = 16
	batch := min(len(x), keyBatch/cols*cols)
	room, loan := scratch.Get[int64](2*batch + largestNetwork)
	defer loan.Release()
	for len(x) > 0 {
		n := min(batch, len(x))
		keys, items := elem.Slice[int32](room)[:n], room[batch:]
		makeKeys(level, keys, x[:n], descending)
		dispatch.PackItems(level, items[:n], keys, math.MinInt32, 0, positionBits, 0)
		for at := 0; at < n; at, dst = at+cols, dst[k:] {
			sortByNetwork(level, dst, items[at:], cols, positionBits, at)
		}
		x = x[n:]
	}
}

func firstBySelection[K key, T elem.Number, I elem.Index](level dispatch.Level, dst []I, x []T, cols, k int, descending bool) {
	c, loan := newCandidates[K](level, cols, k)
	defer loan.Release()
	for ; len(x) > 0; x, dst = x[cols:], dst[k:] {
		c.scan(func(keys []K, at int) { makeKeys(level, keys, x[at:at+len(keys)], descending) })
		if c.n > min(len(c.spare), max(k+k/4, networkSize(level))) {
			c.keep()
		}
		order := c.spare[:c.n]
		sortKeys(level, order, c.keys[:c.n])
		for i, at := range order[:k] {
			dst[i] = I(c.positions[at])
		}
	}
}
