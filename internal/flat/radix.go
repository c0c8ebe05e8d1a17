package flat

import (
	"math/bits"

	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/scratch"
)

// An item is a key in its high half and the key's position in its low half.
type item = uint64

const (
	widestDigit = 11
	// cachedItems is how many items, with as many spare, stay in the second-level cache.
	cachedItems = 48 << 10
)

// counts has a count, or the next free place, for each value of a digit.
type counts [1 << widestDigit]uint32

// digit is a field of an item.
type digit struct {
	shift uint
	mask  item
}

func (d digit) of(it item) item { return it >> (d.shift % 64) & d.mask % (1 << widestDigit) }

// radixSort sets dst to the stable argsort of (keys − least) >> drop, which has width bits.
func radixSort[K key, I elem.Index](dst []I, keys []K, least K, drop, width int) {
	room, loan := scratch.Get[item](2 * len(keys))
	items, spare := room[:len(keys)], room[len(keys):]
	for i, key := range keys {
		items[i] = item(key-least)>>(uint(drop)%64)<<32 | item(i)
	}
	sortItems(dst, items, spare, width)
	loan.Release()
}

// sortItems sorts by the low width bits of the keys, and writes the positions to dst.
func sortItems[I elem.Index](dst []I, items, spare []item, width int) {
	switch n := len(items); {
	case n <= 24 || width == 0:
		insertionSort(items)
		for i, it := range items {
			dst[i] = I(uint32(it))
		}
	case n > cachedItems && width > widestDigit:
		splitItems(dst, items, spare, width)
	default:
		sortCachedItems(dst, items, spare, width)
	}
}

func insertionSort(items []item) {
	for i, it := range items {
		for ; i > 0 && items[i-1] > it; i-- {
			items[i] = items[i-1]
		}
		items[i] = it
	}
}

// splitItems makes one pass by the highest digit, so that the others can stay in the cache.
func splitItems[I elem.Index](dst []I, items, spare []item, width int) {
	width -= widestDigit
	d := digit{uint(32 + width), 1<<widestDigit - 1}
	var places counts
	for _, it := range items {
		places[d.of(it)]++
	}
	toPlaces(places[:])
	scatter(spare, items, &places, d)
	start := 0
	for _, end := range places {
		sortItems(dst[start:end], spare[start:end], items[:int(end)-start], width)
		start = int(end)
	}
}

// sortCachedItems makes a pass for each digit, from the lowest up. Fewer items get
// narrower digits, since each value of a digit costs about as much as an item.
func sortCachedItems[I elem.Index](dst []I, items, spare []item, width int) {
	widest := min(max(bits.Len(uint(len(items))), 6), widestDigit)
	passes := (width + widest - 1) / widest
	size := uint((width + passes - 1) / passes)
	d := digit{32, 1<<size - 1}
	var tables [2]counts
	places, next := &tables[0], &tables[1]
	for _, it := range items {
		places[d.of(it)]++
	}
	for range passes - 1 {
		toPlaces(places[:1<<size])
		scatterAndCount(spare, items, places, next, d, digit{d.shift + size, d.mask})
		clear(places[:1<<size])
		items, spare, places, next, d.shift = spare, items, next, places, d.shift+size
	}
	toPlaces(places[:1<<size])
	for _, it := range items {
		at := &places[d.of(it)]
		dst[*at] = I(uint32(it))
		*at++
	}
}

// toPlaces turns each count into the sum of those before it.
func toPlaces(counts []uint32) {
	var total uint32
	for i, n := range counts {
		counts[i], total = total, total+n
	}
}

func scatter(dst, items []item, places *counts, d digit) {
	for _, it := range items {
		at := &places[d.of(it)]
		dst[*at] = it
		*at++
	}
}

// scatterAndCount also counts the digit of the next pass.
func scatterAndCount(dst, items []item, places, next *counts, d, nextDigit digit) {
	for _, it := range items {
		at := &places[d.of(it)]
		dst[*at] = it
		*at++
		next[nextDigit.of(it)]++
	}
}
