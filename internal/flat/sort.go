package flat

import (
	"math/bits"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/scratch"
	"github.com/lanes/lanes/internal/tuning"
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
	if elem.Size[K]() == 4 && sortNarrow(level, dst, elem.Slice[int32](keys), int32(least), int32(most), positionBits) {
		return
	}
	drop := max(0, bits.Len64(uint64(int64(most)-int64(least)))+positionBits-generic.ItemBits)
	sortHighBits(level, dst, keys, least, drop, positionBits)
	if drop == 0 {
		return
	}
	// Some bits did not fit beside the positions, so runs that tie on the others are still to be sorted.
	high := func(i int) uint64 { return uint64(int64(keys[dst[i]])-int64(least)) >> drop }
	for start, end := 0, 1; start < len(dst); start, end = end, end+1 {
		for end < len(dst) && high(end) == high(start) {
			end++
		}
		if end-start > 1 {
			sortRun(level, dst[start:end], keys)
		}
	}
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
