package flat

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/scratch"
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
	case cols <= sampleSize:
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

// firstBySelection finds the k least keys of a row's head. They bound the rest,
// which is then read once, a block at a time, for the few that are less.
func firstBySelection[K key, T elem.Number, I elem.Index](level dispatch.Level, dst []I, x []T, cols, k int, descending bool) {
	head := cols
	if k < cols/64 {
		head = min(cols, max(48*k, 256))
	}
	tolerated := 2*k + sampleSize
	block := min(cols, max(head, keyBatch))
	size := min(cols, block+tolerated)
	room, loan := scratch.Get[K](block + 2*size)
	defer loan.Release()
	keys, c := room[:block], candidates[K]{level: level, keys: room[block:][:size], positions: room[block+size:]}
	for ; len(x) > 0; x, dst = x[cols:], dst[k:] {
		makeKeys(level, keys[:head], x[:head], descending)
		c.n, c.cut = 0, nthKey(level, keys[:head], k-1)
		c.collectHead(keys[:head], k)
		for at := head; at < cols && c.cut > -1-greatestKey[K](); at += block {
			if c.n > tolerated {
				c.keep(k, keys)
			}
			n := min(block, cols-at)
			makeKeys(level, keys[:n], x[at:at+n], descending)
			c.collect(keys[:n], c.cut-1, at) // a later tie loses
		}
		if c.n > min(block, max(k+k/4, networkSize(level))) {
			c.keep(k, keys)
		}
		order := keys[:c.n]
		sortKeys(level, order, c.keys[:c.n])
		for i, at := range order[:k] {
			dst[i] = I(c.positions[at])
		}
	}
}

// candidates holds, in the order of their positions, keys among which are the least so far.
type candidates[K key] struct {
	level           dispatch.Level
	keys, positions []K
	n               int
	cut             K // enough of them are no greater
}

func (c *candidates[K]) collect(keys []K, most K, first int) {
	c.n += dispatch.CollectKeys(c.level, c.keys[c.n:], c.positions[c.n:], keys, most, first)
}

// collectHead collects the keys up to the cut, which is the k-th, but not many more of its ties than k.
func (c *candidates[K]) collectHead(keys []K, k int) {
	at := 0
	for step := max(2*k, 512); at < len(keys) && c.n < 2*k; at = min(at+step, len(keys)) {
		c.collect(keys[at:min(at+step, len(keys))], c.cut, at)
	}
	if c.cut > -1-greatestKey[K]() {
		c.collect(keys[at:], c.cut-1, at)
	}
}

// keep drops all but the k least. It overwrites spare, which holds at least k.
func (c *candidates[K]) keep(k int, spare []K) {
	chosen, loan := scratch.Get[bool](c.n)
	c.cut = markFirstKeys(c.level, chosen, c.keys[:c.n], k)
	for _, list := range [][]K{c.keys, c.positions} {
		dispatch.Compact(c.level, spare, list[:c.n], chosen)
		copy(list, spare[:k])
	}
	c.n = k
	loan.Release()
}
