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
func PackItems[K elem.Index](dst []int64, keys []K, least K, drop, positionBits, first int) {
	for i, key := range keys {
		dst[i] = 1<<ItemBits | int64(uint64(int64(key)-int64(least))>>drop<<positionBits) | int64(first+i)
	}
}

// PartitionItems moves the items below pivot to the start of dst and the others
// to its end, in any order. What lies between is undefined. dst holds at least
// 16, and is longer than items by a multiple of 16.
func PartitionItems(dst, items []int64, pivot int64) (below int) {
	end := len(dst)
	for _, item := range items {
		if item < pivot {
			dst[below] = item
			below++
		} else {
			end--
			dst[end] = item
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
