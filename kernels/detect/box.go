package detect

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

// Extent says how the length of a box's side is measured.
type Extent int

// The ways to measure.
const (
	Continuous Extent = iota // x1 − x0
	Inclusive                // x1 − x0 + 1: both corners are pixels of the box
)

func (e Extent) offset() float32 { return float32(e) }

// ToCenter converts boxes (…,4) from corner form to centre form: w = x1 − x0 and
// cx = x0 + w/2. It works in place.
func ToCenter(dst, boxes tensor.View[float32]) error {
	return mapBoxes("detect.ToCenter", dst, boxes, dispatch.BoxCenters)
}

// ToCorners converts boxes (…,4) from centre form to corner form. It works in place.
func ToCorners(dst, boxes tensor.View[float32]) error {
	return mapBoxes("detect.ToCorners", dst, boxes, dispatch.BoxCorners)
}

// Clip limits each y of boxes (…,4) to 0..height, and each x to 0..width. NaN stays. It works in place.
func Clip(dst, boxes tensor.View[float32], height, width float32) error {
	const fn = "detect.Clip"
	if err := check.First(check.NotNegative(fn, "width", width), check.NotNegative(fn, "height", height)); err != nil {
		return err
	}
	return mapBoxes(fn, dst, boxes, func(level dispatch.Level, dst, boxes []float32) {
		flat.ClipColumns(level, dst, boxes, []float32{0, 0, 0, 0}, []float32{width, height, width, height})
	})
}

func mapBoxes(fn string, dst, boxes tensor.View[float32], kernel func(level dispatch.Level, dst, boxes []float32)) error {
	if err := check.First(
		operand.Batched(fn, "boxes", boxes, "(…,4)", 4),
		operand.OutputLike(fn, "dst", dst, boxes),
		operand.SameOrApart(fn, "dst", dst, "boxes", boxes),
	); err != nil {
		return err
	}
	level := dispatch.Active()
	in, out := operand.Read(level, boxes), operand.Write(dst)
	defer in.Release()
	kernel(level, out.Data, in.Data)
	out.Commit(level)
	return nil
}

// Area sets dst (…) to the areas of boxes (…,4). That of a box flipped on one axis is negative.
func Area(dst, boxes tensor.View[float32], extent Extent) error {
	const fn = "detect.Area"
	if err := check.First(
		operand.Batched(fn, "boxes", boxes, "(…,4)", 4),
		operand.Output(fn, "dst", dst, operand.BatchOf(boxes, 1).Of()...),
		operand.Apart(fn, "dst", dst, "boxes", boxes),
		check.Choice(fn, "extent", extent, Inclusive),
	); err != nil {
		return err
	}
	level := dispatch.Active()
	in, out := operand.Read(level, boxes), operand.Write(dst)
	defer in.Release()
	dispatch.BoxAreas(level, out.Data, in.Data, extent.offset())
	out.Commit(level)
	return nil
}
