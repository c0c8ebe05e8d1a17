package detect

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/check"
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
	c := begin("detect.DynamicTargets")
	defer c.release()
	predicted, truth := input(&c, "predictions", predictions), input(&c, "boxes", boxes)
	outputs := [...]argument[float32]{
		output(&c, "dst.Objectness", dst.Objectness), optionalOutput(&c, "dst.Classes", dst.Classes),
		optionalOutput(&c, "dst.Centers", dst.Centers), optionalOutput(&c, "dst.Scales", dst.Scales), optionalOutput(&c, "dst.Weights", dst.Weights),
	}
	objectness, classes, zeroed := &outputs[0], &outputs[1], outputs[2:]
	batch, n := predicted.boxList(&c, "(B,N,4)")
	_, m := truth.boxList(&c, "(B,M,4)")
	truth.is(&c, batch.with(m, 4))
	if objectness.shape != batch.with(n) {
		objectness.is(&c, batch.with(n, 1))
	}
	classes.is(&c, batch.with(n, classes.last(0)))
	for i := range zeroed {
		zeroed[i].is(&c, batch.with(n, 2))
	}
	for i := range outputs {
		apart(&c, &outputs[i], &predicted, &truth)
		for j := range i {
			apart(&c, &outputs[i], &outputs[j])
		}
	}
	if c.note(check.Number(c.fn, "ignoreIoU", ignoreIoU)); c.err != nil || objectness.size() == 0 {
		return c.err
	}

	targets, ignored := objectness.open(&c), borrow[bool](&c.arena, objectness.size())
	iouJob{c.level, targets, predicted.read(&c), truth.read(&c), n, m, Continuous, true}.start(batch.size())
	dispatch.CompareScalar(c.level, ignored, targets, ignoreIoU, generic.Greater)
	if clear(targets); m > 0 {
		dispatch.WhereScalar(c.level, targets, ignored, -1, targets)
	}
	dispatch.Fill(c.level, classes.open(&c), -1)
	for i := range zeroed {
		clear(zeroed[i].open(&c))
	}
	for i := range outputs {
		outputs[i].commit(&c)
	}
	return c.err
}
