package generic

import (
	"slices"

	"github.com/lanes/lanes/internal/elem"
)

// ItemBits is how many bits of an item hold its key and its position.
const ItemBits = 61

// PackItems makes an item of each key: (key − least) >> drop, followed by its
// position, counted from first. Items are all different, so any sort of them is
// stable. The bit above ItemBits is set, which makes them normal numbers as float64.
// A narrower dst gets their low bits.
func PackItems[D, K elem.Index](dst []D, keys []K, least K, drop, positionBits, first int) {
	for i, key := range keys {
		dst[i] = D(1<<ItemBits | int64(uint64(int64(key)-int64(least))>>drop<<positionBits) | int64(first+i))
	}
}

// PartitionItems moves the items below pivot to the start of dst and the others
// to its end, in any order. Both slices have the same length, of at least 16.
func PartitionItems[K elem.Index](dst, items []K, pivot K) (below int) {
	return partition(dst, dst, items, pivot)
}

// PartitionBlock is PartitionItems to the start of lower and the end of upper, whose rest is undefined. Each has
// room for all the items, and for 16. Assembly meanwhile prefetches the last slice, which is as long as items.
func PartitionBlock(lower, upper, items, _ []int64, pivot int64) (below int) {
	return partition(lower, upper, items, pivot)
}

func partition[K elem.Index](lower, upper, items []K, pivot K) (below int) {
	end := len(upper)
	for _, item := range items {
		if item < pivot {
			lower[below] = item
			below++
		} else {
			end--
			upper[end] = item
		}
	}
	return below
}

// SortItems sorts the first n items and writes their positions, less first, to dst, whose
// rest is undefined. Both slices are as long as n may be: 128 for AVX-512, and 32 otherwise.
func SortItems[I elem.Index](dst []I, items []int64, n, positionBits, first int) {
	for i, item := range slices.Sorted(slices.Values(items[:n])) {
		dst[i] = I(item&(1<<positionBits-1) - int64(first))
	}
}

// UnpackItems sets dst to the positions of the items.
func UnpackItems[I elem.Index](dst []I, items []int64, positionBits int) {
	for i, item := range items {
		dst[i] = I(item & (1<<positionBits - 1))
	}
}

// PackNarrowItems makes a 32-bit item of each key: a bucket, followed by its position.
// A greater key never has a lesser bucket. To spread keys over the buckets it closes
// the gap from −gap to gap, but keeps 0 and −1, the keys of zero, in buckets of their own.
// The buckets must fit beside the positions.
func PackNarrowItems(dst, keys []int32, gap, center int32, scale float32, positionBits int) {
	for i, key := range keys {
		closed := key - min(max(key, -gap), gap)
		bucket := int32(float32(closed-center)*scale) + min(max(key, -2), 1)
		dst[i] = bucket<<positionBits | int32(i)
	}
}

// SortNarrowItems sorts the first n items into dst, whose rest is undefined. Both
// slices are as long as n may be: 256 for AVX-512, and 64 otherwise.
func SortNarrowItems(dst, items []int32, n int) {
	copy(dst, items[:n])
	sortInt32s(dst[:n])
}

// UnpackNarrowItems sets dst to the positions of the items, of which there is one more. It lists in
// ties, which is as long as dst, each i whose item shares a bucket with the next. The rest of ties is undefined.
func UnpackNarrowItems[I elem.Index](dst []I, ties, items []int32, positionBits int) (count int) {
	for i := range dst {
		dst[i] = I(items[i] & (1<<positionBits - 1))
		if items[i]>>positionBits == items[i+1]>>positionBits {
			ties[count] = int32(i)
			count++
		}
	}
	return count
}
