package separable

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/dispatch/spatial"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
	"github.com/lanes/lanes/internal/ground/tuning"
)

const (
	narrow     = 8  // runs that are shorter leave lanes idle
	turnedRows = 32 // the rows that are transposed together, at least

	perNanosecond = 8 // taps of neighbouring elements
)

// sweep is a pass over one tile, whose input begins at the position origin of the axis.
type sweep[T elem.Float] struct {
	pass    *pass
	level   dispatch.Level
	crew    *parallel.Crew
	taps    []int
	factors []T
	origin  int
}

func (s *sweep[T]) outputs() int { return len(s.taps) / 2 }

// part returns the sweep of n outputs from the given one.
func (s sweep[T]) part(output, n int) sweep[T] {
	s.taps, s.factors = s.taps[2*output:][:2*n], s.factors[output*s.pass.factorsEach:]
	return s
}

// sheet is what one call of a kernel covers: rows of positions, each a run of width elements.
type sheet struct {
	width           int
	positions, rows flat.Loop // the positions are counted in x
}

// over merges the other axes into a run and as few loops as it can.
func (s *sweep[T]) over(dst, x *box[T]) {
	along := func(axis int) flat.Loop {
		return flat.Loop{Count: x.sizes[axis], DstStride: dst.strides[axis], XStride: x.strides[axis]}
	}
	loops, n := [maxRank]flat.Loop{{Count: 1, DstStride: 1, XStride: 1}, {Count: 1}}, 1
	for axis := maxRank - 1; axis >= 0; axis-- {
		switch next, inner := along(axis), &loops[n-1]; {
		case axis == s.pass.axis || next.Count == 1:
		case next.DstStride == inner.Count*inner.DstStride && next.XStride == inner.Count*inner.XStride:
			inner.Count *= next.Count
		default:
			loops[n], n = next, n+1
		}
	}
	s.nest(dst.data, x.data, sheet{loops[0].Count, along(s.pass.axis), loops[1]}, loops[2:max(2, n)])
}

// nest covers a sheet for each turn of the loops, of which the last is the outermost.
func (s *sweep[T]) nest(dst, x []T, h sheet, loops []flat.Loop) {
	switch {
	case len(loops) > 0:
		outer := loops[len(loops)-1]
		for i := range outer.Count {
			s.nest(dst[i*outer.DstStride:], x[i*outer.XStride:], h, loops[:len(loops)-1])
		}
	case s.repeatsElements(h):
		n := h.rows.Count * h.positions.Count
		dispatch.RepeatFew(s.level, dst[:n*s.pass.copies], x[:n], s.pass.copies)
	case h.width < narrow && h.rows.Count > 2 && h.positions.DstStride == h.width && h.positions.XStride == h.width:
		s.turned(dst, x, h)
	case h.rows.Count > 1 && h.rows.DstStride < h.positions.DstStride: // keep to the order of memory
		for o := range s.outputs() {
			one := s.part(o, 1)
			one.bounded(dst[o*h.positions.DstStride:], x, h)
		}
	default:
		s.bounded(dst, x, h)
	}
}

// repeatsElements reports whether the sweep writes each element of contiguous rows a few
// times over. The usual upsampling does, and then needs no transposition.
func (s *sweep[T]) repeatsElements(h sheet) bool {
	inputs, outputs, copies := h.positions.Count, s.outputs(), s.pass.copies
	contiguous := h.width == 1 && h.positions.DstStride == 1 && h.positions.XStride == 1 &&
		(h.rows.Count == 1 || h.rows.DstStride == outputs && h.rows.XStride == inputs)
	return contiguous && copies <= flat.MostInterleaved && copies*inputs == outputs
}

// turned transposes a few rows at a time, so that lanes run across them.
func (s *sweep[T]) turned(dst, x []T, h sheet) {
	const worthACall = 2048
	in, out := h.positions.Count*h.width, s.outputs()*h.width
	together := turnedRows * (1 + worthACall/turnedRows/(in+out))
	room, loan := scratch.Get[T](min(h.rows.Count, 2*together) * (in + out))
	for row, n := 0, 0; row < h.rows.Count; row += n {
		if n = h.rows.Count - row; n >= 2*together { // or else the last rows would be a sliver
			n = together
		}
		before, after, run := room[:n*in], room[n*in:][:n*out], n*h.width
		flat.Transpose(s.level, before, x[row*h.rows.XStride:], n, in, n, h.rows.XStride)
		s.bounded(after, before, sheet{run, flat.Loop{DstStride: run, XStride: run}, flat.Loop{Count: 1}})
		flat.Transpose(s.level, dst[row*h.rows.DstStride:], after, out, n, h.rows.DstStride, n)
	}
	loan.Release()
}

// bounded halves a sheet for as long as a single output, which dispatch cannot cut, is too much for one assembly call.
func (s *sweep[T]) bounded(dst, x []T, h sheet) {
	const shortestHalf = 64
	first, second := h, h
	switch {
	case s.crew.Stopped():
	case h.rows.Count*(1+h.width/perNanosecond) <= tuning.RunCost/s.pass.most:
		s.inParts(s.level, dst, x, h)
	case h.rows.Count > 1:
		first.rows.Count /= 2
		second.rows.Count -= first.rows.Count
		s.bounded(dst, x, first)
		s.bounded(dst[first.rows.Count*h.rows.DstStride:], x[first.rows.Count*h.rows.XStride:], second)
	case h.width >= 2*shortestHalf:
		first.width /= 2
		second.width -= first.width
		s.bounded(dst, x, first)
		s.bounded(dst[first.width:], x[first.width:], second)
	default: // plain Go can be preempted
		s.inParts(dispatch.Generic, dst, x, h)
	}
}

// inParts takes about a millisecond's outputs at a time, so that a crew can stop between them.
func (s *sweep[T]) inParts(level dispatch.Level, dst, x []T, h sheet) {
	const millisecond = 1 << 20
	each := int64(h.rows.Count) * int64(1+h.width/perNanosecond) * int64(s.pass.most)
	if float64(each)*float64(s.outputs()) <= millisecond {
		s.call(level, dst, x, h)
		return
	}
	for o, step := 0, int(max(1, millisecond/each)); o < s.outputs() && !s.crew.Stopped(); o += step {
		part := s.part(o, min(step, s.outputs()-o))
		part.call(level, dst[o*h.positions.DstStride:], x, h)
	}
}

func (s *sweep[T]) call(level dispatch.Level, dst, x []T, h sheet) {
	dstStep, xStep, rows, most := h.positions.DstStride, h.positions.XStride, h.rows, s.pass.most
	switch tapStep := s.pass.dilation * xStep; s.pass.combination {
	case Max:
		spatial.MaxTaps(level, dst, x, s.taps, s.origin, most, h.width, dstStep, xStep, tapStep, rows.Count, rows.DstStride, rows.XStride)
	case Mean:
		spatial.MeanTaps(level, dst, x, s.factors, s.taps, s.origin, most, h.width, dstStep, xStep, tapStep, rows.Count, rows.DstStride, rows.XStride)
	case Weighted:
		spatial.WeighTaps(level, dst, x, s.factors, s.taps, s.origin, most, h.width, dstStep, xStep, tapStep, rows.Count, rows.DstStride, rows.XStride)
	}
}
