package loss

import (
	"slices"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/ground/scratch"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

// IoUOptions is the options of [GIoU], [DIoU] and [CIoU].
type IoUOptions struct {
	// Eps is added to each divisor, so that empty boxes give no NaN.
	Eps float64
	// Reduction is Mean at zero.
	Reduction Reduction
	// GradScale multiplies the gradient alone; 0 makes it zero.
	GradScale float64

	_ [0]func()
}

// DefaultIoU returns an Eps of 1e-7, the mean, and a GradScale of 1.
func DefaultIoU() IoUOptions { return IoUOptions{Eps: 1e-7, GradScale: 1} }

// GIoU is the loss, as in torchvision, whose term for a predicted box and its target is
//
//	1 − I/(U + Eps) + (C − U)/(C + Eps)
//
// with the areas of their intersection, their union and the smallest box around both.
//
// Predictions are (…,4), as x0, y0, x1, y1, and the targets broadcast to them. The terms are (…).
// It counts the boxes where mask, which broadcasts to the terms, is true, or all if mask is absent.
// Where an edge lies on its target's, the gradient is the mean of those on either side.
func GIoU[T kernels.Float](dst Result[T], predictions, targets tensor.View[T], mask tensor.View[bool], opt IoUOptions) (Total, error) {
	return boxLoss("loss.GIoU", generalizedIoU, &dst, predictions, targets, mask, opt)
}

// DIoU is [GIoU] with the term 1 − I/(U + Eps) + d²/(c² + Eps), where d is the
// distance of the boxes' centres and c the diagonal of the smallest box around both.
func DIoU[T kernels.Float](dst Result[T], predictions, targets tensor.View[T], mask tensor.View[bool], opt IoUOptions) (Total, error) {
	return boxLoss("loss.DIoU", distanceIoU, &dst, predictions, targets, mask, opt)
}

// CIoU is [DIoU] with α·v added to each term. v is 4/π² times the squared difference of the
// boxes' angles, atan(width/height), and that of a point is 0. The gradient takes
// α = v/(1 − IoU + v + Eps) as a constant.
func CIoU[T kernels.Float](dst Result[T], predictions, targets tensor.View[T], mask tensor.View[bool], opt IoUOptions) (Total, error) {
	return boxLoss("loss.CIoU", completeIoU, &dst, predictions, targets, mask, opt)
}

func boxLoss[T kernels.Float](fn string, kind iouKind, dst *Result[T], x, targets tensor.View[T], mask tensor.View[bool], opt IoUOptions) (Total, error) {
	if err := check.First(
		operand.Batched(fn, "predictions", x, "(…,4)", 4),
		operand.Batched(fn, "targets", targets, "(…,4)", 4),
		check.FiniteNotNegative(fn, "Eps", opt.Eps),
	); err != nil {
		return Total{}, err
	}
	boxes := operand.BatchOf(x, 1)
	r := newReducer(opt.Reduction, opt.GradScale, boxes.Shape())
	targets = targets.Expand(x.Shape()...)
	err := operand.Readable(fn, "targets", targets)
	if err == nil && !mask.IsAbsent() {
		mask = mask.Expand(boxes.Shape()...)
		err = operand.Readable(fn, "mask", mask)
	}
	if err = check.First(err, dst.check(fn, r, x, boxes.Shape()),
		operand.SameOrApart(fn, "dst.Grad", dst.Grad, "predictions", x), checkTermsApart(fn, dst, "predictions", x),
		checkApart(fn, dst, "targets", targets), checkApart(fn, dst, "mask", mask),
	); err != nil {
		return Total{}, err
	}

	level, count := dispatch.Active(), boxes.Len()
	if !mask.IsAbsent() {
		count = countTrue(level, mask)
	}
	out := dst.open(min(len(dst.Means), 1) * boxes.Len()) // only the means need all terms at once
	blocks := blocksOf(boxes.Len(), penaltyBlock)
	sums, loan := scratch.Get[float64](blocks * tallyLen)
	defer loan.Release()
	job := boxLossJob[T]{level, kind, sums, out.terms, out.grad, x, targets, mask, opt.Eps, r.scale(float64(count))}
	parallel.For(job, blocks, (4 * parallel.Sorted).Of(count).Or(parallel.Cheap.Of(x.Len())))
	out.commit(level, r)
	var sum tally
	for block := range slices.Chunk(sums, tallyLen) {
		sum.add(tally(block))
	}
	return r.total(sum, float64(count), count), nil
}

// boxLossJob has an item for each block of boxes. Terms and grad may be empty, and mask absent.
type boxLossJob[T kernels.Float] struct {
	level       dispatch.Level
	kind        iouKind
	sums        []float64 // a tally for each block
	terms, grad []T
	x, targets  tensor.View[T]
	mask        tensor.View[bool]
	eps, scale  float64
}

func (j boxLossJob[T]) Run(from, to int) {
	spare, loan := scratch.Get[T](5 * penaltyBlock)
	defer loan.Release()
	for block := from; block < to; block++ {
		at := block * penaltyBlock
		n := min(penaltyBlock, j.x.Len()/4-at)
		x, targets, mask := operand.ReadRange(j.level, j.x, 4*at, 4*n), operand.ReadRange(j.level, j.targets, 4*at, 4*n), operand.ReadRange(j.level, j.mask, at, n)
		terms, grad := blockOr(j.terms, at, spare[:n]), blockOr(j.grad, 4*at, spare[penaltyBlock:][:4*n])
		j.runBlock(terms, grad, x.Data, targets.Data, blockOr(mask.Data, 0, unmasked[:n]))
		*(*tally)(j.sums[block*tallyLen:]) = sumTerms(j.level, terms)
		x.Release()
		targets.Release()
		mask.Release()
	}
}

// runBlock takes one box at a time, since a detector's mask leaves few.
func (j *boxLossJob[T]) runBlock(terms, grad, x, targets []T, mask []bool) {
	widened := func(box []T) [4]float64 {
		return [4]float64{float64(box[0]), float64(box[1]), float64(box[2]), float64(box[3])}
	}
	for i, counts := range mask {
		if !counts {
			terms[i], *(*[4]T)(grad[4*i:]) = 0, [4]T{}
			continue
		}
		term, slopes := j.kind.term(widened(x[4*i:]), widened(targets[4*i:]), j.eps)
		terms[i] = T(term)
		for c, slope := range slopes {
			grad[4*i+c] = T(slope * j.scale)
		}
	}
}
