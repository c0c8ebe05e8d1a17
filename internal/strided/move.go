package strided

import (
	"slices"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/flat"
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
	switch loops := n.loops[:n.rank]; width {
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

// shortLoop is a count at which the calls around a loop cost more than its elements.
const shortLoop = 8

// move gives as many inner loops as it can to one kernel, and runs the others. It reorders loops.
func move[T elem.Element](level dispatch.Level, dst, x []T, from int, loops []flat.Loop) {
	once := flat.Loop{Count: 1}
	if len(loops) == 0 {
		dst[0] = x[from]
		return
	}
	inner, rest := loops[0], loops[1:]
	switch {
	case len(rest) > 0 && inner.DstStride == 1 && inner.XStride == 0 && rest[0].DstStride == inner.Count && rest[0].XStride == 1:
		each(rest[1:], 0, from, func(to, from int) {
			flat.Repeat(level, dst[to:][:rest[0].Count*inner.Count], x[from:][:rest[0].Count], 1, inner.Count)
		})
	case len(rest) == 1 && inner.DstStride == 1 && inner.XStride == 1 && rest[0].DstStride == inner.Count && rest[0].XStride == 0:
		flat.Repeat(level, dst[:rest[0].Count*inner.Count], x[from:][:inner.Count], inner.Count, rest[0].Count)
	case inner.DstStride == 1 && abs(inner.XStride) <= 1 && (inner.Count > shortLoop || slices.ContainsFunc(rest, forward)):
		how := [...]flat.Move{flat.Backward, flat.Splat, flat.Forward}[inner.XStride+1]
		rows, planes := once, once
		if take(&rest, &rows, forward) {
			take(&rest, &planes, forward)
		}
		each(rest, 0, from+min(0, (inner.Count-1)*inner.XStride), func(to, from int) {
			flat.MoveRows(level, how, dst[to:], x[from:], inner.Count, planes, rows)
		})
	case inner.DstStride == 1 && inner.XStride > 1 && slices.ContainsFunc(rest, contiguousInX):
		var cols flat.Loop
		take(&rest, &cols, contiguousInX)
		each(rest, 0, from, func(to, from int) {
			flat.Transpose(level, dst[to:], x[from:], inner.Count, cols.Count, cols.DstStride, inner.XStride)
		})
	default:
		if inner.Count <= shortLoop {
			slices.SortFunc(loops, func(a, b flat.Loop) int { return b.Count - a.Count })
		}
		each(rest, 0, from, func(to, from int) { moveOneByOne(dst[to:], x, from, loops[0]) })
	}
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
