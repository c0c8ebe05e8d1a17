package strided

import (
	"slices"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/elem"
)

// nest is the loops of a copy, innermost first. Its strides in x may be negative.
type nest struct {
	rank  int
	loops [MaxRank]flat.Loop
}

// wrap adds an outer loop, merging it with the last if it can.
func (n *nest) wrap(l flat.Loop) {
	if l.Count == 1 {
		return
	}
	if n.rank > 0 {
		if last := &n.loops[n.rank-1]; l.DstStride == last.Count*last.DstStride && l.XStride == last.Count*last.XStride {
			last.Count *= l.Count
			return
		}
	}
	n.loops[n.rank] = l
	n.rank++
}

// move copies elements of the given width, starting at the given positions.
func (n *nest) move(level dispatch.Level, width uint8, dst []byte, to int, x []byte, from int) {
	loops := n.loops[:n.rank]
	if wider := joinElements(loops, int(width), elem.Address(dst)+uintptr(to*int(width)), elem.Address(x)+uintptr(from*int(width))); wider > 0 {
		start := from * int(width)
		dst, to, x, from, width, loops = dst[to*int(width):], 0, x[start%wider:], start/wider, uint8(wider), loops[1:]
	}
	switch width {
	case 1:
		move(level, dst[to:], x, from, loops)
	case 2:
		move(level, elem.Slice[uint16](dst)[to:], elem.Slice[uint16](x), from, loops)
	case 4:
		move(level, elem.Slice[uint32](dst)[to:], elem.Slice[uint32](x), from, loops)
	default:
		move(level, elem.Slice[uint64](dst)[to:], elem.Slice[uint64](x), from, loops)
	}
}

// joinElements takes a short, contiguous inner loop as one wider element, if the strides and both
// addresses allow. It then rewrites the other loops and returns the new width, and otherwise 0.
func joinElements(loops []flat.Loop, width int, dst, x uintptr) int {
	if len(loops) < 2 || loops[0].DstStride != 1 || loops[0].XStride != 1 {
		return 0
	}
	count := loops[0].Count
	if count*width > 8 || count&(count-1) != 0 || (dst|x)%uintptr(count*width) != 0 ||
		slices.ContainsFunc(loops[1:], func(l flat.Loop) bool { return (l.DstStride|l.XStride)&(count-1) != 0 }) {
		return 0
	}
	for i := range loops[1:] {
		loops[1+i].DstStride /= count
		loops[1+i].XStride /= count
	}
	return count * width
}

// shortLoop is a count at which the calls around a loop cost more than its elements.
const shortLoop = 8

// move gives as many inner loops as it can to one kernel, and runs the others. It reorders loops.
func move[T elem.Element](level dispatch.Level, dst, x []T, from int, loops []flat.Loop) {
	if len(loops) == 0 {
		dst[0] = x[from]
		return
	}
	inner, rest, next := loops[0], loops[1:], once
	if len(rest) > 0 {
		next = rest[0]
	}
	filled := inner.DstStride == 1 && next.DstStride == inner.Count // the two inner loops leave no gap in dst
	repeats := filled && inner.XStride == 0 && next.XStride == 1
	crossing := -1
	if inner.DstStride == 1 && inner.XStride > 1 {
		crossing = slices.IndexFunc(rest, contiguousInX)
	}
	switch {
	case len(rest) == 1 && filled && inner.XStride == 1 && next.XStride == 0:
		flat.Repeat(level, dst[:next.Count*inner.Count], x[from:][:inner.Count], inner.Count, next.Count)
	case crossing >= 0 && inner.Count*rest[crossing].Count >= smallCall:
		transpose(level, dst, x, from, loops)
	case shuffleGroups(level, dst, x, from, loops):
	case (repeats || crossing >= 0 || abs(inner.XStride) > 1) && inner.Count*next.Count < smallCall && gatherGroups(level, dst, x, from, loops):
	case repeats:
		each(rest[1:], 0, from, func(to, from int) {
			flat.Repeat(level, dst[to:][:next.Count*inner.Count], x[from:][:next.Count], 1, inner.Count)
		})
	case inner.DstStride == 1 && abs(inner.XStride) <= 1 && (inner.Count > shortLoop || slices.ContainsFunc(rest, forward)):
		moveRows(level, [...]flat.Move{flat.Backward, flat.Splat, flat.Forward}[inner.XStride+1], dst, x, from+min(0, (inner.Count-1)*inner.XStride), inner.Count, rest)
	default:
		if inner.Count <= shortLoop {
			slices.SortFunc(loops, func(a, b flat.Loop) int { return b.Count - a.Count })
		}
		if loops[0].XStride >= 0 && level != dispatch.Generic {
			moveRows(level, flat.Forward, dst, x, from, 1, loops)
		} else {
			each(rest, 0, from, func(to, from int) { moveOneByOne(dst[to:], x, from, loops[0]) })
		}
	}
}

var once = flat.Loop{Count: 1}

// moveRows gives the kernel the first two of the loops around a row that go forward.
func moveRows[T elem.Element](level dispatch.Level, how flat.Move, dst, x []T, from, width int, loops []flat.Loop) {
	rows, planes := once, once
	if take(&loops, &rows, forward) {
		take(&loops, &planes, forward)
	}
	each(loops, 0, from, func(to, from int) { flat.MoveRows(level, how, dst[to:], x[from:], width, planes, rows) })
}

// transpose is move where the first loop is contiguous in dst, and another in x.
func transpose[T elem.Element](level dispatch.Level, dst, x []T, from int, loops []flat.Loop) {
	rows, cols, rest := loops[0], once, loops[1:]
	take(&rest, &cols, contiguousInX)
	each(rest, 0, from, func(to, from int) {
		flat.Transpose(level, dst[to:], x[from:], rows.Count, cols.Count, cols.DstStride, rows.XStride)
	})
}

func forward(l flat.Loop) bool { return l.XStride >= 0 }

func contiguousInX(l flat.Loop) bool { return l.XStride == 1 }

// take removes the first of the loops that suits, and reports whether there was one.
func take(loops *[]flat.Loop, taken *flat.Loop, suits func(flat.Loop) bool) bool {
	at := slices.IndexFunc(*loops, suits)
	if at >= 0 {
		*taken = (*loops)[at]
		copy((*loops)[at:], (*loops)[at+1:])
		*loops = (*loops)[:len(*loops)-1]
	}
	return at >= 0
}

// each calls body with the positions in dst and in x of every step of the loops.
func each(loops []flat.Loop, to, from int, body func(to, from int)) {
	if len(loops) == 0 {
		body(to, from)
		return
	}
	outer := loops[len(loops)-1]
	for i := range outer.Count {
		each(loops[:len(loops)-1], to+i*outer.DstStride, from+i*outer.XStride, body)
	}
}

func moveOneByOne[T elem.Element](dst, x []T, from int, l flat.Loop) {
	to := 0
	for range l.Count {
		dst[to] = x[from]
		to, from = to+l.DstStride, from+l.XStride
	}
}
