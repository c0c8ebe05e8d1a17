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

// SmoothL1Options is the options of [SmoothL1].
type SmoothL1Options struct {
	// Beta is the error at which the loss turns from quadratic to linear. 0 gives the L1 loss.
	Beta float64
	// Reduction is Mean at zero.
	Reduction Reduction
	// GradScale multiplies the gradient alone; 0 makes it zero.
	GradScale float64

	_ [0]func()
}

// DefaultSmoothL1 returns a Beta of 1, the mean, and a GradScale of 1.
func DefaultSmoothL1() SmoothL1Options { return SmoothL1Options{Beta: 1, GradScale: 1} }

// SmoothL1 is the loss of e = prediction − target whose term is
//
//	|e| − Beta/2    if |e| > Beta
//	e² / (2·Beta)   otherwise
//
// It counts the positions where mask is true, or all if mask is absent. The
// targets and the mask broadcast to the shape of the predictions.
func SmoothL1[T kernels.Float](dst Result[T], predictions, targets tensor.View[T], mask tensor.View[bool], opt SmoothL1Options) (Total, error) {
	const fn = "loss.SmoothL1"
	if err := check.FiniteNotNegative(fn, "Beta", T(opt.Beta)); err != nil {
		return Total{}, err
	}
	p := penalty[T]{kind: smoothL1, beta: T(opt.Beta)}
	return p.apply(fn, &dst, "predictions", predictions, targets, mask, newReducer(opt.Reduction, opt.GradScale, predictions.Shape()))
}

// SigmoidOptions is the options of [SigmoidCrossEntropy].
type SigmoidOptions struct {
	// Reduction is Mean at zero.
	Reduction Reduction
	// GradScale multiplies the gradient alone; 0 makes it zero.
	GradScale float64

	_ [0]func()
}

// DefaultSigmoid returns the mean, and a GradScale of 1.
func DefaultSigmoid() SigmoidOptions { return SigmoidOptions{GradScale: 1} }

// SigmoidCrossEntropy is the loss whose term is −t·ln p − (1−t)·ln(1−p), for
// p = σ(logit) and a target t from 0 to 1. No finite logit overflows, and an
// infinite one gives the limits of the term and its gradient. The targets and
// the mask are as for [SmoothL1].
func SigmoidCrossEntropy[T kernels.Float](dst Result[T], logits, targets tensor.View[T], mask tensor.View[bool], opt SigmoidOptions) (Total, error) {
	p := penalty[T]{kind: sigmoidCrossEntropy}
	return p.apply("loss.SigmoidCrossEntropy", &dst, "logits", logits, targets, mask, newReducer(opt.Reduction, opt.GradScale, logits.Shape()))
}

// FocalOptions is the options of [SigmoidFocal].
type FocalOptions struct {
	// Alpha, at most 1, is the weight of a target of 1, and 1 − Alpha that of a
	// target of 0. So 0 drops the positives. A negative Alpha makes both weights 1.
	Alpha float64
	// Gamma is how strongly easy examples are discounted; 0 is not at all.
	Gamma float64
	// Reduction is Mean at zero.
	Reduction Reduction
	// GradScale multiplies the gradient alone; 0 makes it zero.
	GradScale float64

	_ [0]func()
}

// DefaultFocal returns an Alpha of 0.25, a Gamma of 2, the mean, and a GradScale of 1.
func DefaultFocal() FocalOptions { return FocalOptions{Alpha: 0.25, Gamma: 2, GradScale: 1} }

// SigmoidFocal is RetinaNet's loss, as in torchvision: the term of [SigmoidCrossEntropy] times
//
//	(Alpha·t + (1−Alpha)·(1−t)) · (p·(1−t) + (1−p)·t)^Gamma
func SigmoidFocal[T kernels.Float](dst Result[T], logits, targets tensor.View[T], mask tensor.View[bool], opt FocalOptions) (Total, error) {
	const fn = "loss.SigmoidFocal"
	if !(opt.Alpha <= 1) {
		return Total{}, check.Errorf(check.ErrArgument, fn, "Alpha is %v, want at most 1", opt.Alpha)
	}
	if err := check.FiniteNotNegative(fn, "Gamma", T(opt.Gamma)); err != nil {
		return Total{}, err
	}
	p := penalty[T]{kind: sigmoidFocal, positive: 1, negative: 1, gamma: T(opt.Gamma)}
	if opt.Alpha >= 0 {
		p.positive, p.negative = T(opt.Alpha), T(1-opt.Alpha)
	}
	return p.apply(fn, &dst, "logits", logits, targets, mask, newReducer(opt.Reduction, opt.GradScale, logits.Shape()))
}

type penaltyKind int

const (
	smoothL1 penaltyKind = iota
	sigmoidCrossEntropy
	sigmoidFocal
)

// penalty is an elementwise loss with its parameters.
type penalty[T kernels.Float] struct {
	kind                            penaltyKind
	beta, positive, negative, gamma T
}

// penaltyBlock is how many terms are made and added up at a time, within the first-level cache.
const penaltyBlock = 1024

var unmasked = slices.Repeat([]bool{true}, penaltyBlock)

func (p penalty[T]) apply(fn string, dst *Result[T], name string, x, targets tensor.View[T], mask tensor.View[bool], r reducer) (Total, error) {
	if err := check.First(operand.Readable(fn, name, x), operand.Readable(fn, "targets", targets)); err != nil {
		return Total{}, err
	}
	targets = targets.Expand(x.Shape()...)
	err := operand.Readable(fn, "targets", targets)
	if err == nil && !mask.IsAbsent() {
		mask = mask.Expand(x.Shape()...)
		err = operand.Readable(fn, "mask", mask)
	}
	if err = check.First(err, dst.check(fn, r, x, x.Shape()),
		operand.SameOrApart(fn, "dst.Grad", dst.Grad, name, x), checkTermsApart(fn, dst, name, x),
		checkApart(fn, dst, "targets", targets), checkApart(fn, dst, "mask", mask),
	); err != nil {
		return Total{}, err
	}

	level, count := dispatch.Active(), x.Len()
	x, xCopy := operand.InRowOrder(level, x)
	defer xCopy.Release()
	targets, targetsCopy := operand.InRowOrder(level, targets)
	defer targetsCopy.Release()
	mask, maskCopy := operand.InRowOrder(level, mask)
	defer maskCopy.Release()
	if !mask.IsAbsent() {
		count = countTrue(level, mask)
	}
	out := dst.open(min(len(dst.Means), 1) * x.Len()) // only the means need all terms at once
	blocks := blocksOf(x.Len(), penaltyBlock)
	sums, loan := scratch.Get[float64](blocks * tallyLen)
	defer loan.Release()
	job := penaltyJob[T]{p, level, sums, out.terms, out.grad, x, targets, mask, T(r.scale(float64(count)))}
	parallel.For(job, blocks, (2 * parallel.Exponential).Of(x.Len()))
	out.commit(level, r)
	var sum tally
	for block := range slices.Chunk(sums, tallyLen) {
		sum.add(tally(block))
	}
	return r.total(sum, float64(count), count), nil
}

func countTrue(level dispatch.Level, mask tensor.View[bool]) (count int) {
	for at := 0; at < mask.Len(); at += operand.PartLen {
		part := operand.ReadRange(level, mask, at, min(operand.PartLen, mask.Len()-at))
		count += dispatch.Count(level, part.Data)
		part.Release()
	}
	return count
}

// penaltyJob has an item for each block. Terms and grad may be empty, and mask absent.
type penaltyJob[T kernels.Float] struct {
	penalty[T]
	level       dispatch.Level
	sums        []float64 // a tally for each block
	terms, grad []T
	x, targets  tensor.View[T]
	mask        tensor.View[bool]
	scale       T
}

func (j penaltyJob[T]) Run(from, to int) {
	const blocksAtOnce = operand.PartLen / penaltyBlock
	spare, loan := scratch.Get[T](2 * penaltyBlock)
	defer loan.Release()
	for block := from; block < to; block += blocksAtOnce {
		at := block * penaltyBlock
		n := min(min(blocksAtOnce, to-block)*penaltyBlock, j.x.Len()-at)
		x, targets, mask := operand.ReadRange(j.level, j.x, at, n), operand.ReadRange(j.level, j.targets, at, n), operand.ReadRange(j.level, j.mask, at, n)
		j.runBlocks(block, spare, x.Data, targets.Data, mask.Data)
		x.Release()
		targets.Release()
		mask.Release()
	}
}

// runBlocks takes the inputs of some blocks, from the given one on.
func (j *penaltyJob[T]) runBlocks(block int, spare, xs, ts []T, ms []bool) {
	for at := 0; at < len(xs); at, block = at+penaltyBlock, block+1 {
		n, first := min(penaltyBlock, len(xs)-at), block*penaltyBlock
		terms, grad := blockOr(j.terms, first, spare[:n]), blockOr(j.grad, first, spare[penaltyBlock:][:n])
		x, targets, mask := xs[at:at+n], ts[at:at+n], blockOr(ms, at, unmasked[:n])
		switch j.kind {
		case smoothL1:
			dispatch.SmoothL1(j.level, terms, grad, x, targets, mask, j.beta, j.scale)
		case sigmoidCrossEntropy:
			dispatch.SigmoidCrossEntropy(j.level, terms, grad, x, targets, mask, j.scale)
		case sigmoidFocal:
			dispatch.SigmoidFocal(j.level, terms, grad, x, targets, mask, j.positive, j.negative, j.gamma, j.scale)
		}
		*(*tally)(j.sums[block*tallyLen:]) = sumTerms(j.level, terms)
	}
}

// blockOr returns as many elements of s as standIn has, or standIn if s was left out.
func blockOr[T kernels.Element](s []T, at int, standIn []T) []T {
	if len(s) == 0 {
		return standIn
	}
	return s[at:][:len(standIn)]
}
