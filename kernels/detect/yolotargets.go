package detect

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/ground/scratch"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

// YOLOv3Targets is the result of [DynamicTargets]. All but Objectness may be absent.
type YOLOv3Targets struct {
	// Objectness, (B,N,1) or (B,N), is −1 for a prediction that is not to be trained as background, else 0.
	Objectness tensor.View[float32]
	// Centers, Scales and Weights are (B,N,2), and all 0.
	Centers, Scales, Weights tensor.View[float32]
	// Classes is (B,N,C), and all −1.
	Classes tensor.View[float32]

	_ [0]func()
}

// DynamicTargets gives the targets of YOLOv3 that depend on its predictions (B,N,4):
// one whose largest IoU with boxes (B,M,4) is above ignoreIoU, usually 0.7, is ignored.
// Padding such as (−1,−1,−1,−1) overlaps nothing. A NaN IoU, or an M of 0, ignores nothing.
func DynamicTargets(dst YOLOv3Targets, predictions, boxes tensor.View[float32], ignoreIoU float32) error {
	const fn = "detect.DynamicTargets"
	batch, n, m := operand.BatchOf(predictions, 2), predictions.Size(-2), boxes.Size(-2)
	if err := check.First(
		checkBoxes(fn, "predictions", predictions, "(B,N,4)"),
		checkBoxes(fn, "boxes", boxes, "(B,M,4)"),
		operand.Input(fn, "boxes", boxes, batch.Of(m, 4)...),
		dst.check(fn, predictions, boxes),
		check.Number(fn, "ignoreIoU", ignoreIoU),
	); err != nil || dst.Objectness.Len() == 0 {
		return err
	}

	level := dispatch.Active()
	predicted, truth, out := operand.Read(level, predictions), operand.Read(level, boxes), operand.Write(dst.Objectness)
	defer predicted.Release()
	defer truth.Release()
	ignored, loan := scratch.Get[bool](len(out.Data))
	defer loan.Release()
	iouJob{level, out.Data, predicted.Data, truth.Data, n, m, Continuous, largestIoU}.start(batch.Len())
	dispatch.CompareScalar(level, ignored, out.Data, ignoreIoU, generic.Greater)
	if clear(out.Data); m > 0 {
		dispatch.WhereScalar(level, out.Data, ignored, -1, out.Data)
	}
	out.Commit(level)

	fill := func(v tensor.View[float32], value float32) {
		out := operand.Write(v)
		dispatch.Fill(level, out.Data, value)
		out.Commit(level)
	}
	fill(dst.Classes, -1)
	fill(dst.Centers, 0)
	fill(dst.Scales, 0)
	fill(dst.Weights, 0)
	return nil
}

func (dst *YOLOv3Targets) check(fn string, predictions, boxes tensor.View[float32]) error {
	each := operand.BatchOf(predictions, 1)
	objectness := each
	if dst.Objectness.Rank() != predictions.Rank()-1 {
		objectness = each.Then(1)
	}
	return check.First(
		operand.Output(fn, "dst.Objectness", dst.Objectness, objectness.Of()...),
		operand.OptionalOutput(fn, "dst.Classes", dst.Classes, each.Of(dst.Classes.Size(-1))...),
		operand.OptionalOutput(fn, "dst.Centers", dst.Centers, each.Of(2)...),
		operand.OptionalOutput(fn, "dst.Scales", dst.Scales, each.Of(2)...),
		operand.OptionalOutput(fn, "dst.Weights", dst.Weights, each.Of(2)...),
		operand.Disjoint(fn,
			operand.Out("dst.Objectness", dst.Objectness), operand.Out("dst.Classes", dst.Classes),
			operand.Out("dst.Centers", dst.Centers), operand.Out("dst.Scales", dst.Scales), operand.Out("dst.Weights", dst.Weights),
			operand.In("predictions", predictions), operand.In("boxes", boxes)),
	)
}
