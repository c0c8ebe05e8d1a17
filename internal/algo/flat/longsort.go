package flat

import (
	"math/bits"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

const (
	// partitionBlock is how many items a partition in place moves at a time.
	partitionBlock = 512
	heldItems      = 4 * partitionBlock

	shortPiece   = 2 * heldItems // is not worth cutting in place
	longestPiece = longestNarrow
	pieceRoom    = longestPiece + 2*largestNetwork // a network reads and writes past its items
)

// longSort cuts wide items, in place, into pieces that fit the caches. The
// items of a piece are close together, so narrow ones can usually stand in for them.
type longSort[I elem.Index] struct {
	wide quicksort[int64, I]
	room []int64 // for two pieces
	// trust is the length of the longest piece on which to try narrow items. They fail
	// where many keys are equal, which only sorting them shows.
	trust int
}

// sortLong sets dst to the positions of items, which are from least to most. It reorders them, and they may be dst.
func sortLong[I elem.Index](wide quicksort[int64, I], dst []I, items []int64, least, most int64) {
	room, loan := scratch.Get[int64](2 * pieceRoom)
	defer loan.Release()
	s := longSort[I]{wide: wide, room: room, trust: shortPiece}
	s.sort(dst, items, least, most)
}

func (s *longSort[I]) sort(dst []I, items []int64, least, most int64) {
	for len(items) >= shortestNarrow {
		n, pivot := len(items), s.wide.pivot(items)
		isSpread := min(pivot-least, most-pivot) > (most-least)/16
		if isSpread && n <= min(s.trust, longestPiece) {
			if s.sortByNarrow(dst, items, least, most) {
				s.trust += n
				return
			}
			s.trust -= 4 * n
			break
		}
		if n <= shortPiece || n <= longestPiece && s.trust < shortestNarrow {
			break
		}
		below := partitionInPlace(s.wide.level, items, s.room[:heldItems], pivot)
		s.sort(dst[:below], items[:below], least, pivot)
		dst, items, least = dst[below:], items[below:], pivot
	}
	s.sortWide(dst, items)
}

func (s *longSort[I]) sortWide(dst []I, items []int64) {
	q := s.wide
	q.dst = dst
	q.sort(s.room[:pieceRoom], s.room[pieceRoom:], 0, copy(s.room, items))
}

// sortByNarrow sorts a bucket of each item with its place in the piece, and then moves the items.
func (s *longSort[I]) sortByNarrow(dst []I, items []int64, least, most int64) (done bool) {
	level, n := s.wide.level, len(items)
	room, placeBits := elem.Slice[int32](s.room), bits.Len(uint(n-1))
	order, drop := room[3*pieceRoom:][:n], max(0, bits.Len64(uint64(most-least+1))+placeBits-32)
	dispatch.PackItems(level, room[:n], items, most-(most-least)/2, drop, placeBits, 0)
	ties := sortNarrowItems(level, order, room[:3*pieceRoom], placeBits)
	if len(ties) > n/3 || !settleTies(order, items, ties) {
		return false
	}
	dispatch.Gather(level, s.room[:n], items, order)
	dispatch.UnpackItems(level, dst, s.room[:n], s.wide.positionBits)
	return true
}

// partitionInPlace moves the items below pivot to the front, and returns their number. Taking
// some out to held frees both ends. Each block then comes from the end with less room,
// which keeps a block's worth free at either.
func partitionInPlace(level dispatch.Level, items, held []int64, pivot int64) (below int) {
	first, end, top := heldItems/2, len(items)-heldItems/2, len(items)
	copy(held, items[:first])
	copy(held[first:], items[end:])
	for first < end {
		n := min(end-first, partitionBlock)
		at, next := first, first+n
		if first-below <= top-end {
			first += n
		} else {
			at, next, end = end-n, end-2*n, end-n
		}
		lower, upper := items[below:below+partitionBlock], items[top-partitionBlock:top]
		count := dispatch.PartitionBlock(level, lower, upper, items[at:at+n], items[next:next+n], pivot)
		below, top = below+count, top-(n-count)
	}
	return below + dispatch.PartitionItems(level, items[below:top], held, pivot)
}
