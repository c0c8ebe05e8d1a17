package flat

import (
	"math/bits"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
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

// quicksort sorts up to longestPiece items of type K. It sets dst to the positions of wide items, or to narrow items whole.
type quicksort[K key, I elem.Index] struct {
	level        dispatch.Level
	dst          []I
	network      int
	positionBits int
	random       uint64
}

// sort sorts items[from:to] into the same part of dst, and may overwrite what follows that.
func (q *quicksort[K, I]) sort(items, spare []K, from, to int) {
	for to-from > q.network {
		middle := from + dispatch.PartitionItems(q.level, spare[from:to], items[from:to], q.pivot(items[from:to]))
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

// pivot returns a median of medians of nine items, which leaves neither part empty. They
// are a ninth apart from a random start, so that no input is slow every time.
func (q *quicksort[K, I]) pivot(items []K) K {
	q.random = q.random*6364136223846793005 + 1442695040888963407
	step := len(items) / 9
	start, _ := bits.Mul64(q.random, uint64(step))
	median := func(a, b, c K) K { return max(min(a, b), min(max(a, b), c)) }
	three := func(at int) K { return median(items[at], items[at+3*step], items[at+6*step]) }
	return median(three(int(start)), three(int(start)+step), three(int(start)+2*step))
}
