package flat

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/check"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/tuning"
)

// PadMode has the values of kernels.PadMode.
type PadMode int

// The padding modes.
const (
	PadConstant PadMode = iota
	PadEdge
	PadReflect
	PadWrap
)

// PadAxis is an axis of the input and its padding. A negative width crops.
type PadAxis struct{ Len, Before, After int }

// Padded returns the length of the axis in the output.
func (a PadAxis) Padded() int { return a.Len + a.Before + a.After }

// kept returns the part of the input that is not cropped.
func (a PadAxis) kept() (start, n int) {
	start = max(0, -a.Before)
	return start, a.Len - start - max(0, -a.After)
}

// Check checks the mode, and the widths of the axis called name against it.
func (a PadAxis) Check(fn, name string, mode PadMode) error {
	refuse := func(kind error, want string) error {
		return check.Errorf(kind, fn, "%s is %d, padded by (%d, %d): %s", name, a.Len, a.Before, a.After, want)
	}
	_, kept := a.kept()
	crops, widest := a.Before < 0 || a.After < 0, max(a.Before, a.After)
	switch {
	case a.Len < 0:
		return refuse(check.ErrShape, "want a length of at least 0")
	case a.Before < -a.Len || a.After < -a.Len || kept < 0:
		return refuse(check.ErrShape, "that crops more than there is")
	case max(a.Before, 0) > math.MaxInt-a.Len || max(a.After, 0) > math.MaxInt-a.Len-max(a.Before, 0):
		return refuse(check.ErrShape, "the sum overflows int")
	case mode < PadConstant || mode > PadWrap:
		return check.Choice(fn, "the padding mode", mode, PadWrap)
	case mode != PadConstant && kept == 0 && (crops || widest > 0):
		return refuse(check.ErrShape, "no element is left to repeat")
	case mode == PadReflect && crops && widest >= a.Len:
		return refuse(check.ErrArgument, "beside a crop, want a reflection shorter than the axis")
	case mode == PadWrap && crops && widest > kept:
		return refuse(check.ErrArgument, "beside a crop, want a wrap no longer than what is left")
	}
	return nil
}

// PadSegment is a stretch of an output axis. Its position i reads the input at
// From + Step·i, or holds the constant.
type PadSegment struct {
	Len, From, Step int
	Constant        bool
}

// Segment returns the segment that starts at position j of the output.
func (a PadAxis) Segment(j int, mode PadMode) PadSegment {
	t, left := j-a.Before, a.Padded()-j
	start, kept := a.kept()
	switch {
	case 0 <= t && t < a.Len:
		return PadSegment{Len: min(left, a.Len-t), From: t, Step: 1}
	case mode == PadWrap && kept > 1:
		into := modulo(t-start, kept)
		return PadSegment{Len: min(left, kept-into), From: start + into, Step: 1}
	case mode == PadReflect && a.Len > 1:
		if t < 0 {
			left = min(left, -t)
		}
		period := 2 * (a.Len - 1)
		phase := modulo(t, period)
		if phase < a.Len-1 {
			return PadSegment{Len: min(left, a.Len-phase), From: phase, Step: 1}
		}
		return PadSegment{Len: min(left, period-phase+1), From: period - phase, Step: -1}
	case t < 0:
		return PadSegment{Len: min(left, -t), From: start, Constant: mode == PadConstant}
	}
	return PadSegment{Len: left, From: start + kept - 1, Constant: mode == PadConstant}
}

func modulo(a, n int) int {
	if a %= n; a < 0 {
		return a + n
	}
	return a
}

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
	p := padder[T]{level: level, mode: mode, fill: [1]T{fill}}
	if row := axes[len(axes)-1]; len(dst) > row.Padded() { // one row would not repay the tables
		p.prepareNarrowSides(row)
		p.stream = len(dst)*elem.Size[T]() >= tuning.StreamBytes
	}
	p.pad(dst, x, axes, dstPlane, xPlane, once, Loop{len(x) / xPlane, dstPlane, xPlane})
}

// padBlockBytes is how much output gets all its segments before the next begins,
// so that those after the first find it in the cache.
const padBlockBytes = 16 << 10

type padder[T elem.Element] struct {
	level  dispatch.Level
	mode   PadMode
	fill   [1]T
	sides  narrowSides
	stream bool // long rows with narrow sides bypass the caches
}

// pad pads, for each step of two loops, the array that axes describe: of xSize elements, and then dstSize.
func (p *padder[T]) pad(dst, x []T, axes []PadAxis, dstSize, xSize int, outer, inner Loop) {
	block := padBlockBytes / elem.Size[T]()
	large := outer.Count*inner.Count*dstSize > block
	switch {
	case p.sides.usable && len(axes) <= 2 && outer.Count == 1 && axes[0].Len <= math.MaxInt32:
		p.padPlanes(dst, x, axes, inner)
	case outer.Count > 1 && (large || len(axes) > 1): // a further axis needs a loop of its own
		count := 1
		if len(axes) == 1 {
			count = block / (inner.Count * dstSize)
		}
		inSteps(outer, count, func(some Loop, dstAt, xAt int) { p.pad(dst[dstAt:], x[xAt:], axes, dstSize, xSize, some, inner) })
	case inner.Count > 1 && large:
		inSteps(inner, block/dstSize, func(some Loop, dstAt, xAt int) { p.pad(dst[dstAt:], x[xAt:], axes, dstSize, xSize, once, some) })
	case len(axes) == 1:
		p.padRows(dst, x, axes[0], outer, inner)
	default:
		p.padAxis(dst, x, axes, dstSize/axes[0].Padded(), xSize/axes[0].Len, inner)
	}
}

// padAxis pads an axis that is not the last, whose elements are arrays of the given sizes.
func (p *padder[T]) padAxis(dst, x []T, axes []PadAxis, dstSize, xSize int, planes Loop) {
	restUnpadded := len(axes) == 2 && axes[1].Before == 0 && axes[1].After == 0
	for j := 0; j < axes[0].Padded(); {
		s := axes[0].Segment(j, p.mode)
		if s.Step < 0 {
			s.Len, s.Step = 1, 0 // loops only run forward
		}
		switch out := dst[j*dstSize:]; {
		case s.Constant:
			MoveRows(p.level, Splat, out, p.fill[:], s.Len*dstSize, once, Loop{planes.Count, planes.DstStride, 0})
		case s.Step == 1 && restUnpadded:
			MoveRows(p.level, Forward, out, x[s.From*xSize:], s.Len*xSize, once, planes)
		default:
			p.pad(out, x[s.From*xSize:], axes[1:], dstSize, xSize, planes, Loop{s.Len, dstSize, s.Step * xSize})
		}
		j += s.Len
	}
}

func (p *padder[T]) padRows(dst, x []T, axis PadAxis, planes, rows Loop) {
	for j := 0; j < axis.Padded(); {
		s := axis.Segment(j, p.mode)
		switch {
		case s.Constant:
			MoveRows(p.level, Splat, dst[j:], p.fill[:], s.Len, Loop{planes.Count, planes.DstStride, 0}, Loop{rows.Count, rows.DstStride, 0})
		case s.Step == 0:
			MoveRows(p.level, Splat, dst[j:], x[s.From:], s.Len, planes, rows)
		case s.Step < 0:
			MoveRows(p.level, Backward, dst[j:], x[s.From-s.Len+1:], s.Len, planes, rows)
		default:
			MoveRows(p.level, Forward, dst[j:], x[s.From:], s.Len, planes, rows)
		}
		j += s.Len
	}
}
