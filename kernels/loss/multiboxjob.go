package loss

import (
	"slices"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/flat"
	"github.com/lanes/lanes/internal/scratch"
)

// multiBoxJob has an item for each image. It reads all logits once, for their
// terms; all else concerns the few anchors that count, which it gathers.
type multiBoxJob struct {
	MultiBox
	level             dispatch.Level
	anchors, classes  int
	total, class, box []float32
	all               anchorData
}

// anchorData holds the slices with a row for each anchor. The outputs may be empty.
type anchorData struct {
	logits, boxes, targets, gradLogits, gradBoxes []float32
	labels                                        []int32
	negatives                                     []bool
}

func (d *anchorData) rows(from, to, classes int) anchorData {
	wide := func(s []float32, cols int) []float32 { return part(s, from*cols, to*cols) }
	return anchorData{
		wide(d.logits, classes), wide(d.boxes, 4), wide(d.targets, 4), wide(d.gradLogits, classes), wide(d.gradBoxes, 4),
		d.labels[from:to], part(d.negatives, from, to),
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
		j.crossEntropy(terms, nil, image.logits, image.labels)
		flat.HardNegatives(j.level, chosen, terms, image.labels, j.anchors, j.NegativeRatio, j.MinNegatives)
		copy(image.negatives, chosen)
		dispatch.CompareScalar(j.level, positive, image.labels, 0, generic.Greater)
		dispatch.Or(j.level, chosen, chosen, positive)

		anchors := marked(chosen)
		dispatch.Gather(j.level, chosenTerms[:len(anchors)], terms, anchors)
		class := sumTerms(j.level, chosenTerms[:len(anchors)]) / float64(j.Positives)
		if len(image.gradLogits) > 0 {
			j.classGradient(&image, chosenTerms, anchors)
		}
		box := j.boxLoss(&image, marked(positive)) / float64(j.Positives)
		j.total[b], j.class[b], j.box[b] = float32(class+float64(float64(j.BoxWeight)*box)), float32(class), float32(box)
	}
}

func (j *multiBoxJob) scale(weight float32) float32 {
	return float32(float64(weight) * float64(j.GradScale) / float64(j.Positives))
}

func (j *multiBoxJob) crossEntropy(terms, grad, logits []float32, labels []int32) {
	job := classJob[float32]{level: j.level, classes: j.classes, inner: 1, terms: terms, logits: logits, grad: grad, labels: labels, scale: j.scale(1)}
	job.runRows()
}

// classGradient sets the image's gradient for the chosen anchors. It overwrites terms.
func (j *multiBoxJob) classGradient(image *anchorData, terms []float32, chosen []int) {
	var labels [128]int32
	perBlock := min(len(labels), max(1, tileLogits/j.classes))
	room, loan := scratch.Get[float32](perBlock * j.classes)
	defer loan.Release()
	clear(image.gradLogits)
	for block := range slices.Chunk(chosen, perBlock) {
		rows, labels := room[:len(block)*j.classes], labels[:len(block)]
		flat.GatherRows(j.level, rows, image.logits, j.classes, block, flat.Strict)
		dispatch.Gather(j.level, labels, image.labels, block)
		j.crossEntropy(terms[:len(block)], rows, rows, labels)
		scatterRows(image.gradLogits, rows, j.classes, block)
	}
}

// boxLoss returns the image's sum over the positives, and sets its gradient.
func (j *multiBoxJob) boxLoss(image *anchorData, positives []int) (sum float64) {
	room, loan := scratch.Get[float32](2 * penaltyBlock)
	defer loan.Release()
	clear(image.gradBoxes)
	for block := range slices.Chunk(positives, penaltyBlock/4) {
		n := 4 * len(block)
		boxes, targets := room[:n], room[penaltyBlock:][:n]
		flat.GatherRows(j.level, boxes, image.boxes, 4, block, flat.Strict)
		flat.GatherRows(j.level, targets, image.targets, 4, block, flat.Strict)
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
