package flat

import (
	"math"
	"math/rand/v2"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// A key with its position needs a 64-bit item. Items of 32 bits sort twice as fast,
// but have room only for a bucket of keys. That is enough when few keys share one.

const (
	shortestNarrow = 512
	longestNarrow  = 16 << 10
)

// sortNarrow sets dst to the stable argsort of keys, unless they crowd into few buckets.
func sortNarrow[I elem.Index](level dispatch.Level, dst []I, keys []int32, least, most int32, positionBits int) (done bool) {
	n := len(keys)
	if n < shortestNarrow || n > longestNarrow {
		return false
	}
	var sample [sampleSize]int32
	sortSample(level, &sample, keys)
	gap := gapAroundZero(&sample)
	lo, hi := closeGap(least, gap), closeGap(most, gap)
	buckets := 1<<(32-positionBits) - 16 // leaves room for rounding, and for the buckets of zero
	scale := float32(buckets) / float32(hi-lo+2)
	if isCrowded(&sample, n, scale) {
		return false
	}

	room, loan := narrowRoom(level, n)
	defer loan.Release()
	dispatch.PackNarrowItems(level, room[:n], keys, gap, int32((lo+hi)/2), scale, positionBits)
	return settleTies(dst, keys, sortNarrowItems(level, dst, room, positionBits))
}

// sortSmallRange sets dst to the stable argsort of keys whose range is so small that each has a bucket to itself.
func sortSmallRange[K key, I elem.Index](level dispatch.Level, dst []I, keys []K, least K, positionBits int) {
	room, loan := narrowRoom(level, len(keys))
	defer loan.Release()
	dispatch.PackItems(level, room[:len(keys)], keys, least, 0, positionBits, 0)
	sortNarrowItems(level, dst, room, positionBits)
}

func narrowRoom(level dispatch.Level, n int) ([]int32, *scratch.Loan) {
	size := (n + 2*networkSize(level) + 15) &^ 15 // a network reads and writes past its items
	return scratch.Get[int32](3 * size)
}

// sortNarrowItems sets order to the positions of the items that start room, and returns where
// two neighbours share a bucket. Each third of room holds the items and a network.
func sortNarrowItems[I elem.Index](level dispatch.Level, order []I, room []int32, positionBits int) (ties []int32) {
	n, size := len(order), len(room)/3
	items, spare, sorted := room[:size], room[size:2*size], room[2*size:]
	q := quicksort[int32, int32]{level: level, dst: sorted, network: 2 * networkSize(level), random: rand.Uint64()}
	q.sort(items, spare, 0, n)
	sorted[n] = ^sorted[n-1]
	return spare[:dispatch.UnpackNarrowItems(level, order, spare[:n], sorted[:n+1], positionBits)]
}

// gapAroundZero returns a magnitude that hardly any key is below. For floats, the
// exponents that never occur would otherwise take nine buckets in ten.
func gapAroundZero(sample *[sampleSize]int32) int32 {
	const eightOctaves = 8 << 23
	least := uint32(math.MaxInt32)
	for _, key := range sample {
		least = min(least, uint32(key^key>>31)-1) // zero wraps round
	}
	return max(0, int32(least)-eightOctaves)
}

func closeGap(key, gap int32) int64 { return int64(key - min(max(key, -gap), gap)) }

// isCrowded estimates whether a third of n keys would share their bucket with another value.
func isCrowded(sorted *[sampleSize]int32, n int, scale float32) bool {
	// Two keys of a sample hardly ever share a bucket, so count those that are near.
	near, pairs := int64(float32(n/128)/scale), 0
	for i := 1; i < sampleSize; i++ {
		if distance := int64(sorted[i]) - int64(sorted[i-1]); uint64(distance-1) < uint64(near) {
			pairs++
		}
	}
	return pairs >= 12
}

// settleTies finishes the sort by insertion, where order[i] and order[i+1] shared a
// bucket. It gives up once that has cost about as much as sorting wide items.
func settleTies[K key, I elem.Index](order []I, keys []K, ties []int32) (done bool) {
	moves := 2 * len(order)
	for _, tie := range ties {
		at := int(tie)
		first, second := order[at], order[at+1]
		before, key := keys[first], keys[second]
		if before == key {
			continue
		}
		// Half of all pairs are swapped, so a branch would be mispredicted.
		swap := (first ^ second) & I((int64(key)-int64(before))>>63)
		order[at], order[at+1] = first^swap, second^swap
		for ; at > 0 && keys[order[at-1]] > key; at-- {
			order[at-1], order[at] = second, order[at-1]
			moves--
		}
		if moves < 0 {
			return false
		}
	}
	return true
}
