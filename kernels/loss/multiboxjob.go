package loss

import (
	"slices"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/ground/scratch"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

// multiBoxJob has an item for each image. It reads all logits once, for their
// terms; all else concerns the few anchors that count, which it gathers.
type multiBoxJob struct {
	MultiBox
	level                  dispatch.Level
	anchors, classes       int
	total, class, box      []float32
	logits, boxes, targets tensor.View[float32] // read an image at a time
	all                    anchorData
}

// anchorData holds the slices with a row for each anchor. The outputs may be empty.
type anchorData struct {
	gradLogits, gradBoxes []float32
	labels                []int32
	negatives             []bool
}

func (d *anchorData) rows(from, to, classes int) anchorData {
	return anchorData{
		part(d.gradLogits, from*classes, to*classes), part(d.gradBoxes, 4*from, 4*to), d.labels[from:to], part(d.negatives, from, to),
	}
}

func (j multiBoxJob) Run(from, to int) {
	if len(j.all.labels) == 0 { // with no images, any number of anchors is a valid shape
		clear(j.total[from:to])
		clear(j.class[from:to])
		clear(j.box[from:to])
		return
	}
	marks, markLoan := scratch.Get[bool](2 * j.anchors)
	defer markLoan.Release()
	indices, indexLoan := scratch.Get[int](j.anchors)
	defer indexLoan.Release()
	terms, termLoan := scratch.Get[float32](2 * j.anchors)
	defer termLoan.Release()
	positive, chosen, terms, chosenTerms := marks[:j.anchors], marks[j.anchors:], terms[:j.anchors], terms[j.anchors:]
	marked := func(mask []bool) []int { return indices[:dispatch.CompactIndices(j.level, indices, mask, 0)] }

	for b := from; b < to; b++ {
		image := j.all.rows(b*j.anchors, (b+1)*j.anchors, j.classes)
		logits := j.read(j.logits, b)
		j.crossEntropy(terms, nil, logits.Data, image.labels)
		flat.HardNegatives(j.level, chosen, terms, image.labels, j.anchors, j.NegativeRatio, j.MinNegatives)
		copy(image.negatives, chosen)
		dispatch.CompareScalar(j.level, positive, image.labels, 0, generic.Greater)
		dispatch.Or(j.level, chosen, chosen, positive)

		anchors := marked(chosen)
		dispatch.Gather(j.level, chosenTerms[:len(anchors)], terms, anchors)
		class := sumTerms(j.level, chosenTerms[:len(anchors)]).over(float64(j.Positives))
		if len(image.gradLogits) > 0 {
			j.classGradient(&image, logits.Data, chosenTerms, anchors)
		}
		logits.Release()
		boxes, targets := j.read(j.boxes, b), j.read(j.targets, b)
		box := j.boxLoss(&image, boxes.Data, targets.Data, marked(positive)) / float64(j.Positives)
		boxes.Release()
		targets.Release()
		j.total[b], j.class[b], j.box[b] = float32(class+weighed(float64(j.BoxWeight), box)), float32(class), float32(box)
	}
}

func (j *multiBoxJob) read(v tensor.View[float32], image int) operand.Elements[float32] {
	size := j.anchors * v.Size(-1)
	return operand.ReadRange(j.level, v, image*size, size)
}

func (j *multiBoxJob) scale(weight float32) float32 {
	return float32(float64(weight) * float64(j.GradScale) / float64(j.Positives))
}

func (j *multiBoxJob) crossEntropy(terms, grad, logits []float32, labels []int32) {
	job := classJob[float32]{level: j.level, classes: j.classes, inner: 1, terms: terms, logits: logits, grad: grad, labels: labels, scale: j.scale(1)}
	job.runRows()
}

// classGradient sets the image's gradient for the chosen anchors. It overwrites terms.
func (j *multiBoxJob) classGradient(image *anchorData, logits, terms []float32, chosen []int) {
	var labels [128]int32
	perBlock := min(len(labels), max(1, tileLogits/j.classes))
	room, loan := scratch.Get[float32](perBlock * j.classes)
	defer loan.Release()
	clear(image.gradLogits)
	for block := range slices.Chunk(chosen, perBlock) {
		rows, labels := room[:len(block)*j.classes], labels[:len(block)]
		flat.GatherRows(j.level, rows, logits, j.classes, block, flat.Strict)
		dispatch.Gather(j.level, labels, image.labels, block)
		j.crossEntropy(terms[:len(block)], rows, rows, labels)
		scatterRows(image.gradLogits, rows, j.classes, block)
	}
}

// boxLoss returns the image's sum over the positives, and sets its gradient.
func (j *multiBoxJob) boxLoss(image *anchorData, allBoxes, allTargets []float32, positives []int) (sum float64) {
	room, loan := scratch.Get[float32](2 * penaltyBlock)
	defer loan.Release()
	clear(image.gradBoxes)
	for block := range slices.Chunk(positives, penaltyBlock/4) {
		n := 4 * len(block)
		boxes, targets := room[:n], room[penaltyBlock:][:n]
		flat.GatherRows(j.level, boxes, allBoxes, 4, block, flat.Strict)
		flat.GatherRows(j.level, targets, allTargets, 4, block, flat.Strict)
		terms, grad := targets, boxes
		dispatch.SmoothL1(j.level, terms, grad, boxes, targets, unmasked[:n], j.Beta, j.scale(j.BoxWeight))
		sum += dispatch.SumTerms(j.level, terms)
		if len(image.gradBoxes) > 0 {
			scatterRows(image.gradBoxes, grad, 4, block)
		}
	}
	return sum
}

func scatterRows(dst, rows []float32, cols int, indices []int) {
	for i, at := range indices {
		copy(dst[at*cols:], rows[i*cols:][:cols])
	}
}
