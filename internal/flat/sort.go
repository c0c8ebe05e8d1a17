package flat

import (
	"math/bits"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/scratch"
)

const longestRanked = 256

// rankLimit returns the most keys that are sorted fastest by comparing every pair.
func rankLimit[K key](level dispatch.Level) int {
	vectorBytes := [...]int{dispatch.AVX2: 32, dispatch.AVX512: 64, dispatch.NEON: 16}[level]
	return longestRanked / 16 * vectorBytes / elem.Size[K]()
}

// sortKeys sets dst to the stable argsort of keys.
func sortKeys[K key, I elem.Index](level dispatch.Level, dst []I, keys []K) {
	switch {
	case len(keys) <= rankLimit[K](level):
		var ranks [longestRanked]int32
		dispatch.RankKeys(level, ranks[:len(keys)], keys, len(keys))
		placeByRank(dst, ranks[:len(keys)])
	case elem.Size[K]() == 4:
		radixSort(dst, elem.Slice[int32](keys))
	default:
		sortWideKeys(level, dst, elem.Slice[int64](keys))
	}
}

// sortWideKeys sorts by the highest 32 bits that vary, and then each run that ties on those.
func sortWideKeys[I elem.Index](level dispatch.Level, dst []I, keys []int64) {
	least, most := keys[0], keys[0]
	for _, key := range keys {
		least, most = min(least, key), max(most, key)
	}
	shift := max(0, bits.Len64(uint64(most-least))-32)
	high, loan := scratch.Get[int32](len(keys))
	defer loan.Release()
	for i, key := range keys {
		high[i] = int32(uint64(key-least)>>shift - 1<<31)
	}
	radixSort(dst, high)
	for start, end := 0, 1; shift > 0 && start < len(dst); start, end = end, end+1 {
		for end < len(dst) && high[dst[end]] == high[dst[start]] {
			end++
		}
		if end-start > 1 {
			sortRun(level, dst[start:end], keys)
		}
	}
}

// sortRun sorts positions by their keys.
func sortRun[I elem.Index](level dispatch.Level, positions []I, keys []int64) {
	n := len(positions)
	room, loan := scratch.Get[int64](2 * n)
	defer loan.Release()
	theirKeys, order := room[:n], room[n:]
	dispatch.Gather(level, theirKeys, keys, positions)
	sortKeys(level, order, theirKeys)
	for i, at := range order {
		order[i] = int64(positions[at])
	}
	for i, position := range order {
		positions[i] = I(position)
	}
}

const (
	digitBits = 11
	digitMask = 1<<digitBits - 1
)

// radixSort is a stable argsort in three passes, from the lowest digit up.
func radixSort[I elem.Index](dst []I, keys []int32) {
	var starts [3][1 << digitBits]uint32
	for _, key := range keys {
		u := uint32(key) ^ 1<<31
		starts[0][u&digitMask]++
		starts[1][u>>digitBits&digitMask]++
		starts[2][u>>(2*digitBits)]++
	}
	var low, middle, high uint32
	for d := range starts[0] {
		starts[0][d], low = low, low+starts[0][d]
		starts[1][d], middle = middle, middle+starts[1][d]
		starts[2][d], high = high, high+starts[2][d]
	}
	room, loan := scratch.Get[uint64](2 * len(keys))
	defer loan.Release()
	a, b := room[:len(keys)], room[len(keys):]
	for i, key := range keys {
		u := uint32(key) ^ 1<<31
		at := &starts[0][u&digitMask]
		a[*at] = uint64(u)<<32 | uint64(i)
		*at++
	}
	for _, item := range a {
		at := &starts[1][item>>(32+digitBits)&digitMask]
		b[*at] = item
		*at++
	}
	for _, item := range b {
		at := &starts[2][item>>(32+2*digitBits)]
		dst[*at] = I(uint32(item))
		*at++
	}
}
