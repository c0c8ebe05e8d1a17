package flat

import (
	"math/bits"
	"math/rand/v2"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/scratch"
	"github.com/lanes/lanes/internal/tuning"
)

// This is a vector quicksort rather than a radix sort because the high bits of
// floats take few values. A radix pass over them keeps updating the same
// counters, and the CPU then stops running loads ahead of stores.

const largestNetwork = 128

// networkSize returns the most items that SortItems takes. SortNarrowItems takes twice as many.
func networkSize(level dispatch.Level) int {
	if level == dispatch.AVX512 {
		return largestNetwork
	}
	return 32
}

// quicksort sorts items of type K. It sets dst to the positions of wide items, or to narrow items whole.
type quicksort[K key, I elem.Index] struct {
	level        dispatch.Level
	dst          []I
	network      int
	positionBits int
	random       uint64
}

// sortHighBits sets dst to the stable argsort of (keys − least) >> drop.
func sortHighBits[K key, I elem.Index](level dispatch.Level, dst []I, keys []K, least K, drop, positionBits int) {
	q := quicksort[int64, I]{level: level, dst: dst, network: networkSize(level), positionBits: positionBits, random: rand.Uint64()}
	n, size := len(keys), (len(keys)+largestNetwork+7)&^7 // a network reads past its items
	room, loan := scratch.Get[int64](2 * size)
	dispatch.PackItems(level, room[:n], keys, least, drop, positionBits, 0)
	q.sort(room[:size], room[size:], 0, n)
	loan.Release()
}

// sort sorts items[from:to] into the same part of dst, and may overwrite what follows that.
func (q *quicksort[K, I]) sort(items, spare []K, from, to int) {
	for to-from > q.network {
		middle := from + q.partition(spare[from:to], items[from:to])
		items, spare = spare, items
		q.sort(items, spare, from, middle)
		from = middle
	}
	if elem.Size[K]() == 4 {
		dispatch.SortNarrowItems(q.level, elem.Slice[int32](q.dst[from:][:q.network]), elem.Slice[int32](items[from:][:q.network]), to-from)
	} else {
		sortByNetwork(q.level, q.dst[from:], elem.Slice[int64](items[from:]), to-from, q.positionBits, 0)
	}
}

// sortByNetwork sorts n items into as much of dst as there is, and may overwrite its rest.
func sortByNetwork[I elem.Index](level dispatch.Level, dst []I, items []int64, n, positionBits, first int) {
	size := networkSize(level)
	if size <= len(dst) {
		dispatch.SortItems(level, dst[:size], items[:size], n, positionBits, first)
		return
	}
	var room [largestNetwork]I
	dispatch.SortItems(level, room[:size], items[:size], n, positionBits, first)
	copy(dst, room[:n])
}

// partition splits items into dst, and returns the size of the lower part. Neither part is empty.
func (q *quicksort[K, I]) partition(dst, items []K) (below int) {
	pivot, run := q.pivot(items), tuning.RunCost&^15
	if len(items) <= run {
		return dispatch.PartitionItems(q.level, dst, items, pivot)
	}
	for n := len(items) % run; len(items) > 0; items, n = items[n:], run {
		below += dispatch.PartitionItems(q.level, dst[below:][:len(items)], items[:n], pivot)
	}
	return below
}

// pivot returns a median of medians of nine items. They are a ninth apart from
// a random start, so that no input is slow every time.
func (q *quicksort[K, I]) pivot(items []K) K {
	q.random = q.random*6364136223846793005 + 1442695040888963407
	step := len(items) / 9
	start, _ := bits.Mul64(q.random, uint64(step))
	median := func(a, b, c K) K { return max(min(a, b), min(max(a, b), c)) }
	three := func(at int) K { return median(items[at], items[at+3*step], items[at+6*step]) }
	return median(three(int(start)), three(int(start)+step), three(int(start)+2*step))
}
