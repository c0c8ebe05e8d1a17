package flat

import (
	"math"

	"github.com/lanes/lanes/internal/ground/check"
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

// IsPadded reports whether the axis gains or loses anything.
func (a PadAxis) IsPadded() bool { return a.Before != 0 || a.After != 0 }

// Kept returns the part of the input that is not cropped.
func (a PadAxis) Kept() (start, n int) {
	start = max(0, -a.Before)
	return start, a.Len - start - max(0, -a.After)
}

// Check checks the mode, and the widths of the axis called name against it.
func (a PadAxis) Check(fn, name string, mode PadMode) error {
	refuse := func(kind error, want string) error {
		return check.Errorf(kind, fn, "%s is %d, padded by (%d, %d): %s", name, a.Len, a.Before, a.After, want)
	}
	_, kept := a.Kept()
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
	start, kept := a.Kept()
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

// Period returns after how many positions the output repeats itself, if it does so at least four times, and else 0.
func (a PadAxis) Period(mode PadMode) int {
	if mode < PadReflect || a.Len < 2 || a.Before < 0 || a.After < 0 || a.Len > a.Padded()/4 {
		return 0
	}
	if mode == PadWrap {
		return a.Len
	}
	if period := 2 * (a.Len - 1); period <= a.Padded()/4 {
		return period
	}
	return 0
}

// Shortened returns an axis whose output starts as that of a, which has the given
// period. It is n long, or as much longer as it must be, up to two periods.
func (a PadAxis) Shortened(period, n int) PadAxis {
	before := a.Before % period
	return PadAxis{a.Len, before, max(0, n-before-a.Len)}
}

// Trimmed returns the axis without the positions that the output never reads, and how many of those come first.
func (a PadAxis) Trimmed(mode PadMode) (trimmed PadAxis, skipped int) {
	skipped, kept := a.Kept()
	end := skipped + kept
	if mode == PadReflect { // it mirrors the uncropped data
		skipped, end = max(0, min(skipped, a.Len-1-a.After)), max(end, min(a.Len-1, a.Before)+1)
	}
	return PadAxis{end - skipped, a.Before + skipped, a.After + a.Len - end}, skipped
}
