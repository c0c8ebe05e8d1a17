package flat

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/dispatch/index"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/tuning"
)

// Pad pads the last axes, at least one, of any number of planes.
//
// Each axis of the output is a few segments, so each product of segments is a
// nest of loops over rows that are copied, reversed or filled.
func Pad[T elem.Element](level dispatch.Level, dst, x []T, axes []PadAxis, mode PadMode, fill T) {
	if len(x) == 0 || len(dst) == 0 {
		dispatch.Fill(level, dst, fill)
		return
	}
	dstPlane, xPlane := 1, 1
	for _, a := range axes {
		dstPlane, xPlane = dstPlane*a.Padded(), xPlane*a.Len
	}
	p := padder[T]{level: level, mode: mode, fill: [1]T{fill}, cell: 1}
	for ; len(axes) > 1 && !axes[len(axes)-1].IsPadded(); axes = axes[:len(axes)-1] {
		p.cell *= axes[len(axes)-1].Len
	}
	if row := axes[len(axes)-1]; len(dst) > row.Padded()*p.cell { // one row would not repay the tables
		p.prepareNarrowSides(row)
		p.stream = len(dst)*elem.Size[T]() >= tuning.StreamBytes
	}
	p.pad(dst, x, axes, dstPlane, xPlane, once, Loop{len(x) / xPlane, dstPlane, xPlane})
}

// padBlockBytes is how much output gets all its segments before the next begins,
// so that those after the first find it in the cache.
const padBlockBytes = 64 << 10

type padder[T elem.Element] struct {
	level  dispatch.Level
	mode   PadMode
	fill   [1]T
	cell   int // elements at each position of the last padded axis, such as the channels of a pixel
	sides  narrowSides
	stream bool // long rows with narrow sides bypass the caches
}

// pad pads, for each step of two loops, the array that axes describe: of xSize elements, and then dstSize.
func (p *padder[T]) pad(dst, x []T, axes []PadAxis, dstSize, xSize int, outer, inner Loop) {
	block := padBlockBytes / elem.Size[T]()
	large := outer.Count*inner.Count*dstSize > block
	switch {
	case p.sides.usable && len(axes) <= 2 && outer.Count == 1 && axes[0].Len <= math.MaxInt32 && axes[0].Period(p.mode) == 0:
		p.padPlanes(dst, x, axes, inner)
	case outer.Count > 1 && (large || len(axes) > 1): // a further axis needs a loop of its own
		count := 1
		if len(axes) == 1 {
			count = block / (inner.Count * dstSize)
		}
		inSteps(outer, count, func(some Loop, dstAt, xAt int) { p.pad(dst[dstAt:], x[xAt:], axes, dstSize, xSize, some, inner) })
	case inner.Count > 1 && large:
		inSteps(inner, block/dstSize, func(some Loop, dstAt, xAt int) { p.pad(dst[dstAt:], x[xAt:], axes, dstSize, xSize, once, some) })
	default:
		axis, period, cell := axes[0], axes[0].Period(p.mode), p.cell
		if period > 0 {
			axis = axis.Shortened(period, period)
		}
		if len(axes) == 1 {
			p.padLastAxis(dst, x, axis, outer, inner)
		} else {
			cell = dstSize / axes[0].Padded()
			p.padOuterAxis(dst, x, axis, axes[1:], cell, xSize/axis.Len, inner)
		}
		if period > 0 {
			p.prolong(dst, period*cell, dstSize, outer, inner)
		}
	}
}

func (p *padder[T]) padLastAxis(dst, x []T, axis PadAxis, planes, rows Loop) {
	middle := max(0, axis.Before) // goes first, as a steady stream that brings the sides' lines into the cache
	for _, part := range [][2]int{{middle, axis.Padded()}, {0, middle}} {
		for j := part[0]; j < part[1]; {
			s := axis.Segment(j, p.mode)
			s.Len = min(s.Len, part[1]-j)
			p.place(dst[j*p.cell:], x, s, p.cell, planes, rows)
			j += s.Len
		}
	}
}

// padOuterAxis pads an axis whose cells, of the given sizes, are padded by the rest.
// Its borders are copies of the cells in the middle, once those are done.
func (p *padder[T]) padOuterAxis(dst, x []T, axis PadAxis, rest []PadAxis, dstCell, xCell int, planes Loop) {
	padCells := func(j, from, n int) {
		p.pad(dst[j*dstCell:], x[from*xCell:], rest, dstCell, xCell, planes, Loop{n, dstCell, xCell})
	}
	start, kept := axis.Kept()
	middle := max(0, axis.Before)
	if kept > 0 {
		padCells(middle, start, kept)
	}
	for j := 0; j < axis.Padded(); {
		s := axis.Segment(j, p.mode)
		switch last := s.From + s.Step*(s.Len-1); {
		case j == middle && kept > 0:
		case s.Constant || start <= min(s.From, last) && max(s.From, last) < start+kept:
			s.From += axis.Before
			p.place(dst[j*dstCell:], dst, s, dstCell, once, withinDst(planes))
		default: // a reflection of what is cropped
			for i := range s.Len {
				padCells(j+i, s.From+s.Step*i, 1)
			}
		}
		j += s.Len
	}
}

func withinDst(l Loop) Loop { return Loop{l.Count, l.DstStride, l.DstStride} }

// place writes a segment of cells from x, for each step of two loops.
func (p *padder[T]) place(dst, x []T, s PadSegment, cell int, planes, rows Loop) {
	const longCell = 1 << 10
	switch {
	case s.Constant:
		MoveRows(p.level, Splat, dst, p.fill[:], s.Len*cell, Loop{planes.Count, planes.DstStride, 0}, Loop{rows.Count, rows.DstStride, 0})
	case s.Step == 1:
		MoveRows(p.level, Forward, dst, x[s.From*cell:], s.Len*cell, planes, rows)
	case cell == 1 && s.Step == 0:
		MoveRows(p.level, Splat, dst, x[s.From:], s.Len, planes, rows)
	case cell == 1:
		MoveRows(p.level, Backward, dst, x[s.From-s.Len+1:], s.Len, planes, rows)
	case s.Len <= min(planes.Count, rows.Count) || cell >= longCell: // kernels take two loops, so Go runs the shortest
		for i := range s.Len {
			MoveRows(p.level, Forward, dst[i*cell:], x[(s.From+s.Step*i)*cell:], cell, planes, rows)
		}
	default:
		if planes.Count > rows.Count {
			planes, rows = rows, planes
		}
		for i := range planes.Count {
			if out, in := dst[i*planes.DstStride:], x[i*planes.XStride:]; s.Step == 0 {
				p.repeatCell(out, in[s.From*cell:], cell, s.Len, rows)
			} else {
				p.mirrorCells(out, in[(s.From-s.Len+1)*cell:], cell, s.Len, rows)
			}
		}
	}
}

func (p *padder[T]) repeatCell(dst, x []T, cell, n int, rows Loop) {
	const oneByOne = 32
	few := min(n, oneByOne)
	MoveRows(p.level, Forward, dst, x, cell, rows, Loop{few, cell, 0})
	p.prolong(dst, few*cell, n*cell, once, rows)
}

// mirrorCells copies n cells, last to first, for each of the rows of one block.
func (p *padder[T]) mirrorCells(dst, x []T, cell, n int, rows Loop) {
	size, last := elem.Size[T](), rows.Count-1
	for at, step := 0, max(1, tuning.RunCost/cell); at < n; at += step {
		some := min(step, n-at)
		to, from := dst[at*cell:][:last*rows.DstStride+some*cell], x[(n-at-some)*cell:][:last*rows.XStride+some*cell]
		index.MirrorRows(p.level, elem.Slice[byte](to), elem.Slice[byte](from), cell*size, some, rows.Count, rows.DstStride*size, rows.XStride*size)
	}
}

// prolong repeats the first have elements until there are want, for each step of two loops.
// It doubles them only while they fit the cache, so that the rest costs no more than a fill.
func (p *padder[T]) prolong(dst []T, have, want int, planes, rows Loop) {
	const sourceBytes = 16 << 10
	for source := have; have < want; {
		n := min(source, want-have)
		MoveRows(p.level, Forward, dst[have:], dst, n, withinDst(planes), withinDst(rows))
		if have += n; have*elem.Size[T]() <= sourceBytes {
			source = have
		}
	}
}
