package loss

import (
	"fmt"
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

// MultiBox is the loss of SSD. For each image,
//
//	Class = Σ cross-entropy over its positives and hard negatives / D
//	Box   = Σ smooth L1 over the coordinates of its positives / D
//	Total = Class + BoxWeight·Box
//
// where D is the number of positives in the whole batch, but at least 1. The hard
// negatives are the ⌈max(MinNegatives, NegativeRatio·positives)⌉ background anchors
// of the image with the largest cross-entropy. A NaN comes first, and of equals the earlier.
type MultiBox struct {
	// NegativeRatio is the hard negatives for each positive. 0 leaves only MinNegatives.
	NegativeRatio float32
	// MinNegatives is the least number of hard negatives in an image. With 0, an
	// image without positives adds nothing.
	MinNegatives int
	// Beta is that of [SmoothL1Options]: 0 gives the L1 loss.
	Beta float32
	// BoxWeight is the weight of Box in Total. 0 trains the classes alone.
	BoxWeight float32
	// Positives is D for a batch that is split over devices: the sum over all of
	// them of [MultiBoxBatch.Positives]. 0 stands for this batch's.
	Positives int
	// GradScale multiplies the gradients alone; 0 makes them zero.
	GradScale float32

	_ [0]func()
}

// DefaultMultiBox returns a NegativeRatio of 3, and a Beta, BoxWeight and GradScale of 1.
func DefaultMultiBox() MultiBox {
	return MultiBox{NegativeRatio: 3, Beta: 1, BoxWeight: 1, GradScale: 1}
}

// MultiBoxBatch is the predictions and targets for B images, with N anchors and C classes.
type MultiBoxBatch struct {
	// Logits is (B, N, C+1), with the background first. Boxes and BoxTargets are
	// (B, N, 4); only the rows of positives are read.
	Logits, Boxes, BoxTargets tensor.View[float32]
	// Labels is (B, N): 1 to C for a positive, 0 for the background, and
	// negative for an anchor that is ignored.
	Labels tensor.View[int32]

	_ [0]func()
}

// Positives returns how many labels are above 0.
func (b MultiBoxBatch) Positives() (int, error) {
	if err := operand.Input("loss.MultiBoxBatch.Positives", "Labels", b.Labels, operand.Any, operand.Any); err != nil {
		return 0, err
	}
	level := dispatch.Active()
	labels := operand.Read(level, b.Labels)
	defer labels.Release()
	return countAbove(level, labels.Data, 0), nil
}

func countAbove(level dispatch.Level, labels []int32, limit int32) int {
	return dispatch.CountOutside(level, labels, math.MinInt32, limit)
}

// MultiBoxResult is the outputs of [MultiBox.Compute].
type MultiBoxResult struct {
	// Total, Class and Box have an element for each image.
	Total, Class, Box []float32
	// GradLogits and GradBoxes get the gradient of the sum of Total, with the
	// choice of negatives held fixed. Either may be absent.
	GradLogits, GradBoxes tensor.View[float32]
	// Negatives, (B, N), marks the hard negatives. It may be absent.
	Negatives tensor.View[bool]

	_ [0]func()
}

// Compute sets dst to the loss of the batch. For contiguous views its scratch
// memory is a few bytes for each anchor of one image, on each worker.
func (m MultiBox) Compute(dst MultiBoxResult, batch MultiBoxBatch) error {
	const fn = "loss.MultiBox.Compute"
	if err := check.First(m.check(fn), batch.check(fn)); err != nil {
		return err
	}
	if err := dst.check(fn, &batch); err != nil {
		return err
	}
	level, classes := dispatch.Active(), batch.Logits.Size(2)
	labels := operand.Read(level, batch.Labels)
	defer labels.Release()
	if last := int32(min(classes-1, math.MaxInt32)); countAbove(level, labels.Data, last) > 0 {
		bad := func(label int32) bool { return label > last }
		return labelError(fn, "Labels", labels.Data, batch.Labels.Shape(), bad, fmt.Sprintf("at most %d", classes-1))
	}
	if m.Positives == 0 {
		m.Positives = max(1, countAbove(level, labels.Data, 0))
	}

	gradLogits, gradBoxes, negatives := operand.Write(dst.GradLogits), operand.Write(dst.GradBoxes), operand.Write(dst.Negatives)
	job := multiBoxJob{
		MultiBox: m, level: level, anchors: batch.Logits.Size(1), classes: classes,
		total: dst.Total, class: dst.Class, box: dst.Box,
		logits: batch.Logits, boxes: batch.Boxes, targets: batch.BoxTargets,
		all: anchorData{gradLogits.Data, gradBoxes.Data, labels.Data, negatives.Data},
	}
	parallel.For(job, len(dst.Total), parallel.Exponential.Of(batch.Logits.Len()+3*len(labels.Data)))
	gradLogits.Commit(level)
	gradBoxes.Commit(level)
	negatives.Commit(level)
	return nil
}

func (m *MultiBox) check(fn string) error {
	return check.First(
		check.FiniteNotNegative(fn, "NegativeRatio", m.NegativeRatio),
		check.Between(fn, "MinNegatives", m.MinNegatives, 0, math.MaxInt),
		check.FiniteNotNegative(fn, "Beta", m.Beta),
		check.FiniteNotNegative(fn, "BoxWeight", m.BoxWeight),
		check.Between(fn, "Positives", m.Positives, 0, math.MaxInt),
		check.Finite(fn, "GradScale", m.GradScale),
	)
}

func (b *MultiBoxBatch) check(fn string) error {
	images, anchors := b.Logits.Size(0), b.Logits.Size(1)
	err := check.First(
		operand.Input(fn, "Logits", b.Logits, operand.Any, operand.Any, operand.Any),
		operand.Input(fn, "Boxes", b.Boxes, images, anchors, 4),
		operand.Input(fn, "BoxTargets", b.BoxTargets, images, anchors, 4),
		operand.Input(fn, "Labels", b.Labels, images, anchors),
	)
	if err == nil && b.Logits.Size(2) == 0 && b.Labels.Len() > 0 {
		return check.Errorf(check.ErrShape, fn, "Logits has 0 classes, want at least the background")
	}
	return err
}

func (dst *MultiBoxResult) check(fn string, batch *MultiBoxBatch) error {
	const source = "the number of images"
	images := batch.Logits.Size(0)
	err := check.First(
		check.Length(fn, "Total", len(dst.Total), source, images),
		check.Length(fn, "Class", len(dst.Class), source, images),
		check.Length(fn, "Box", len(dst.Box), source, images),
		operand.OptionalOutput(fn, "GradLogits", dst.GradLogits, batch.Logits.Shape()...),
		operand.OptionalOutput(fn, "GradBoxes", dst.GradBoxes, batch.Boxes.Shape()...),
		operand.OptionalOutput(fn, "Negatives", dst.Negatives, batch.Labels.Shape()...),
		checkApartFromBatch(fn, "Negatives", dst.Negatives, batch),
	)
	if err != nil {
		return err
	}
	names := [...]string{"Total", "Class", "Box", "GradLogits", "GradBoxes"}
	outs := [...]tensor.View[float32]{
		tensor.Of(dst.Total, images), tensor.Of(dst.Class, images), tensor.Of(dst.Box, images), dst.GradLogits, dst.GradBoxes,
	}
	for i, out := range &outs {
		err = check.First(err, checkApartFromBatch(fn, names[i], out, batch), operand.Apart(fn, names[i], out, "Negatives", dst.Negatives))
		for earlier := range i {
			err = check.First(err, operand.Apart(fn, names[i], out, names[earlier], outs[earlier]))
		}
	}
	return err
}

func checkApartFromBatch[T kernels.Element](fn, name string, out tensor.View[T], batch *MultiBoxBatch) error {
	return check.First(
		operand.Apart(fn, name, out, "Logits", batch.Logits),
		operand.Apart(fn, name, out, "Boxes", batch.Boxes),
		operand.Apart(fn, name, out, "BoxTargets", batch.BoxTargets),
		operand.Apart(fn, name, out, "Labels", batch.Labels),
	)
}
