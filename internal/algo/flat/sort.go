package flat

import (
	"math/bits"
	"math/rand/v2"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
	"github.com/lanes/lanes/internal/ground/tuning"
)

// longestRanked is the most keys that are sorted fastest by comparing every pair.
const longestRanked = 32

// sortKeys sets dst to the stable argsort of keys.
func sortKeys[K key, I elem.Index](level dispatch.Level, dst []I, keys []K) {
	if len(keys) <= longestRanked {
		var ranks [longestRanked]int32
		dispatch.RankKeys(level, ranks[:len(keys)], keys, len(keys))
		placeByRank(dst, ranks[:len(keys)])
		return
	}
	if looksMonotone(keys) && placeMonotone(level, dst, keys) {
		return
	}
	least, most, _ := surveyKeys(level, keys)
	positionBits := bits.Len(uint(len(keys) - 1))
	keyBits := bits.Len64(uint64(int64(most) - int64(least)))
	if keyBits+positionBits < 32 && len(keys) <= longestNarrow {
		sortSmallRange(level, dst, keys, least, positionBits)
		return
	}
	if elem.Size[K]() == 4 && sortNarrow(level, dst, elem.Slice[int32](keys), int32(least), int32(most), positionBits) {
		return
	}
	drop := max(0, keyBits+positionBits-generic.ItemBits)
	sortHighBits(level, dst, keys, least, most, drop, positionBits)
	if drop > 0 {
		sortTiedRuns(level, dst, keys, least, drop)
	}
}

// sortHighBits sets dst to the stable argsort of (keys − least) >> drop.
func sortHighBits[K key, I elem.Index](level dispatch.Level, dst []I, keys []K, least, most K, drop, positionBits int) {
	q := quicksort[int64, I]{level: level, dst: dst, network: networkSize(level), positionBits: positionBits, random: rand.Uint64()}
	n := len(keys)
	if n <= longestPiece {
		size := (n + largestNetwork + 7) &^ 7 // a network reads past its items
		room, loan := scratch.Get[int64](2 * size)
		defer loan.Release()
		dispatch.PackItems(level, room[:n], keys, least, drop, positionBits, 0)
		q.sort(room[:size], room[size:], 0, n)
		return
	}
	items := elem.Slice[int64](dst)
	if elem.Size[I]() < 8 {
		room, loan := scratch.Get[int64](n)
		defer loan.Release()
		items = room
	}
	dispatch.PackItems(level, items, keys, least, drop, positionBits, 0)
	const leastItem = 1 << generic.ItemBits
	sortLong(q, dst, items, leastItem, leastItem+(highBits(most, least, drop)+1)<<positionBits-1)
}

func highBits[K key](key, least K, drop int) int64 {
	return int64(uint64(int64(key)-int64(least)) >> drop)
}

// sortTiedRuns finishes an order by the high bits, for keys whose low bits did not fit beside the positions.
func sortTiedRuns[K key, I elem.Index](level dispatch.Level, order []I, keys []K, least K, drop int) {
	room, loan := scratch.Get[K](min(len(order), keyBatch))
	defer loan.Release()
	start, high := 0, int64(0)
	endRun := func(end int) {
		if end-start > 1 {
			sortRun(level, order[start:end], keys)
		}
		start = end
	}
	for at := 0; at < len(order); at += len(room) {
		sorted := room[:min(len(room), len(order)-at)]
		dispatch.Gather(level, sorted, keys, order[at:][:len(sorted)])
		for i, key := range sorted {
			if next := highBits(key, least, drop); next != high {
				endRun(at + i)
				high = next
			}
		}
	}
	endRun(len(order))
}

func surveyKeys[K key](level dispatch.Level, keys []K) (least, most K, descents int) {
	least, most = keys[0], keys[0]
	for at := 0; at < len(keys); at += tuning.RunCost {
		lo, hi, n := dispatch.SurveyKeys(level, keys[at:min(at+tuning.RunCost+1, len(keys))])
		least, most, descents = min(least, lo), max(most, hi), descents+n
	}
	return least, most, descents
}

// sortRun sorts positions by their keys.
func sortRun[K key, I elem.Index](level dispatch.Level, positions []I, keys []K) {
	n := len(positions)
	room, loan := scratch.Get[K](2 * n)
	defer loan.Release()
	theirKeys, order := room[:n], room[n:]
	dispatch.Gather(level, theirKeys, keys, positions)
	sortKeys(level, order, theirKeys)
	for i, at := range order {
		order[i] = K(positions[at])
	}
	for i, position := range order {
		positions[i] = I(position)
	}
}
