package flat

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// Integers of one or two bytes are sorted by counting, a byte at a time from the low one.

// countingPays reports whether rows are long enough to make up for the counters.
func countingPays[T elem.Number](level dispatch.Level, cols int) bool {
	shortest := longestNarrow + 1
	if level == dispatch.Generic {
		shortest = 24
	} else if elem.Size[T]() == 1 {
		shortest = 512
	}
	return elem.Size[T]() <= 2 && cols >= shortest && uint64(cols) <= math.MaxUint32
}

// sortByCounting sets dst to each row's stable argsort or, if inverse, to its ranks.
func sortByCounting[T elem.Number, I elem.Index](level dispatch.Level, dst []I, x []T, cols int, descending, inverse bool) {
	// Flipping these bits gives unsigned numbers in the order wanted.
	var flip uint16
	if elem.IsSigned[T]() {
		flip = 1 << (8*min(elem.Size[T](), 2) - 1)
	}
	if descending {
		flip = ^flip
	}
	for ; len(x) > 0; x, dst = x[cols:], dst[cols:] {
		switch row := x[:cols]; {
		case isSorted(level, row, descending):
			for i := range row {
				dst[i] = I(i)
			}
		case elem.Size[T]() == 1:
			sortBytes(dst, elem.Slice[uint8](row), uint8(flip), inverse)
		case cols <= 1<<24:
			sortPairs[uint32](dst, elem.Slice[uint16](row), flip, inverse)
		default:
			sortPairs[uint64](dst, elem.Slice[uint16](row), flip, inverse)
		}
	}
}

func isSorted[T elem.Number](level dispatch.Level, row []T, descending bool) bool {
	var wrong [1024]bool
	relation := generic.Greater
	if descending {
		relation = generic.Less
	}
	for n := 16; len(row) > 1; row, n = row[n:], len(wrong) { // most rows fail at once
		n = min(n, len(row)-1)
		if dispatch.Compare(level, wrong[:n], row[:n], row[1:n+1], relation); dispatch.Count(level, wrong[:n]) > 0 {
			return false
		}
	}
	return true
}

// places holds, for each value of a byte, first its count and then its next place in the order.
//
// The loops over it take four elements at a time and finish each step for all four,
// since the CPU holds back loads that follow stores to addresses it does not know yet.
type places [256]uint32

func (p *places) start(flip uint8) {
	var next uint32
	for i := 0; i < len(p); i += 4 {
		first := uint8(i) ^ flip
		a, b, c, d := &p[first], &p[first^1], &p[first^2], &p[first^3]
		*a, *b, *c, *d, next = next, next+*a, next+*a+*b, next+*a+*b+*c, next+(*a+*b+*c+*d)
	}
}

// take returns the next place for the low byte of v. Unlike a method, it is inlined wherever its caller is instantiated.
func take[U elem.Unsigned](p *places, v U) uint32 {
	place := p[uint8(v)]
	p[uint8(v)] = place + 1
	return place
}

func sortBytes[I elem.Index](dst []I, x []uint8, flip uint8, inverse bool) {
	var p places
	for i := 0; i < len(x)-3; i += 4 {
		s, t, u, v := x[i], x[i+1], x[i+2], x[i+3]
		p[s]++
		p[t]++
		p[u]++
		p[v]++
	}
	for _, v := range x[len(x)&^3:] {
		p[v]++
	}
	p.start(flip)
	i := 0
	for ; !inverse && i < len(x)-3; i += 4 {
		s, t, u, v := x[i], x[i+1], x[i+2], x[i+3]
		a, b, c, d := take(&p, s), take(&p, t), take(&p, u), take(&p, v)
		dst[a], dst[b], dst[c], dst[d] = I(i), I(i+1), I(i+2), I(i+3)
	}
	for ; i < len(x); i++ {
		put(dst, take(&p, x[i]), i, inverse)
	}
}

func put[I elem.Index](dst []I, place uint32, position int, inverse bool) {
	if inverse {
		dst[position] = I(place)
	} else {
		dst[place] = I(position)
	}
}

// sortPairs carries each high byte, below its position, through the first pass. So both passes read in order.
func sortPairs[Item uint32 | uint64, I elem.Index](dst []I, x []uint16, flip uint16, inverse bool) {
	items, loan := scratch.Get[Item](len(x))
	defer loan.Release()
	var low, high places
	for _, v := range x {
		low[uint8(v)]++
		high[v>>8]++
	}
	low.start(uint8(flip))
	high.start(uint8(flip >> 8))
	item := func(i int, v uint16) Item { return Item(i)<<8 | Item(v>>8) }
	i := 0
	for ; i < len(x)-3; i += 4 {
		s, t, u, v := x[i], x[i+1], x[i+2], x[i+3]
		a, b, c, d := take(&low, s), take(&low, t), take(&low, u), take(&low, v)
		items[a], items[b], items[c], items[d] = item(i, s), item(i+1, t), item(i+2, u), item(i+3, v)
	}
	for ; i < len(x); i++ {
		items[take(&low, x[i])] = item(i, x[i])
	}
	for ; len(items) >= 4; items = items[4:] {
		s, t, u, v := items[0], items[1], items[2], items[3]
		a, b, c, d := take(&high, s), take(&high, t), take(&high, u), take(&high, v)
		put(dst, a, int(s>>8), inverse)
		put(dst, b, int(t>>8), inverse)
		put(dst, c, int(u>>8), inverse)
		put(dst, d, int(v>>8), inverse)
	}
	for _, v := range items {
		put(dst, take(&high, v), int(v>>8), inverse)
	}
}
