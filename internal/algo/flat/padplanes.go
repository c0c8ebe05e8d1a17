package flat

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/tuning"
)

// narrowSides describes the usual padding of a row, a few bytes on each side,
// to the kernel that writes whole planes in one pass.
type narrowSides struct {
	usable          bool
	tables          [2*generic.SideBytes/8 + 1]uint64 // as bytes: see generic.PadPlanes
	leftAt, rightAt int
}

func (p *padder[T]) prepareNarrowSides(a PadAxis) {
	size := p.cell * elem.Size[T]()
	if p.level == dispatch.Generic || a.Len*size < generic.SideBytes || a.Len*p.cell > tuning.RunCost ||
		min(a.Before, a.After) < 0 || max(a.Before, a.After) > generic.SideBytes/size || a.Before+a.After == 0 {
		return
	}
	tables := elem.Slice[byte](p.sides.tables[:])
	generic.Fill(elem.Slice[T](tables[2*generic.SideBytes:]), p.fill[0])
	p.sides.leftAt = p.describeSide(tables[:a.Before*size], a, 0)
	p.sides.rightAt = p.describeSide(tables[2*generic.SideBytes-a.After*size:2*generic.SideBytes], a, a.Before+a.Len)
	p.sides.usable = true
}

// describeSide fills the table for the output from position j on, and returns
// the byte of the input row from which it counts.
func (p *padder[T]) describeSide(table []byte, a PadAxis, j int) int {
	size := p.cell * elem.Size[T]()
	var room [generic.SideBytes]int32
	sources := room[:len(table)/size]
	a.sources(sources, j, p.mode)
	start := a.Len*size - generic.SideBytes
	for _, source := range sources {
		start = min(start, int(max(source, 0))*size)
	}
	for at, source := range sources {
		for i := range size {
			if table[at*size+i] = 128; source >= 0 {
				table[at*size+i] = byte(int(source)*size + i - start)
			}
		}
	}
	return start
}

// sources sets dst to what the output reads from position j on: -1 for the constant.
func (a PadAxis) sources(dst []int32, j int, mode PadMode) {
	for len(dst) > 0 {
		s := a.Segment(j, mode)
		if s.Constant {
			s.From = -1
		}
		n := min(s.Len, len(dst))
		for i := range dst[:n] {
			dst[i] = int32(s.From + s.Step*i)
		}
		dst, j = dst[n:], j+n
	}
}

// padPlanes pads one or two axes, of which the last has narrow sides.
func (p *padder[T]) padPlanes(dst, x []T, axes []PadAxis, planes Loop) {
	size, rows, row := elem.Size[T](), PadAxis{Len: 1}, axes[len(axes)-1]
	if len(axes) == 2 {
		rows = axes[0]
	}
	row = PadAxis{row.Len * p.cell, row.Before * p.cell, row.After * p.cell}
	var room [128]int32
	for j := 0; j < rows.Padded(); {
		from := room[:min(len(room), rows.Padded()-j)]
		for len(from) > 1 && len(from)*row.Padded() > tuning.RunCost {
			from = from[:len(from)/2]
		}
		rows.sources(from, j, p.mode)
		part := len(from) * row.Padded()
		inSteps(planes, tuning.RunCost/part, func(some Loop, dstAt, xAt int) {
			last := some.Count - 1
			out := dst[j*row.Padded()+dstAt:][:last*some.DstStride+part]
			rest := x[xAt:]                                            // all of it, so that the kernel sees how much is left to prefetch
			_ = rest[: last*some.XStride+rows.Len*row.Len : len(rest)] // checks the bounds, and reads nothing
			dispatch.PadPlanes(p.level, elem.Slice[byte](out), elem.Slice[byte](rest),
				from, elem.Slice[byte](p.sides.tables[:]), row.Len*size, row.Before*size, row.After*size,
				p.sides.leftAt, p.sides.rightAt, some.Count, some.DstStride*size, some.XStride*size, p.stream)
		})
		j += len(from)
	}
}
