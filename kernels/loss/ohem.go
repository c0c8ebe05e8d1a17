package loss

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/ground/scratch"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

// OHEMOptions is the options of [OHEMCrossEntropy].
type OHEMOptions struct {
	// Axis and Ignore are those of [CrossEntropyOptions].
	Axis, Ignore int
	// Threshold is the probability of the label up to which a position is hard.
	// 0 leaves the choice to MinKeep.
	Threshold float64
	// MinKeep raises the threshold until that many positions of the batch are
	// within it; ignored ones come last. 0 never raises it.
	MinKeep int
	// GradScale multiplies the gradient alone; 0 makes it zero.
	GradScale float64

	_ [0]func()
}

// DefaultOHEM returns an Axis of 1, an Ignore of −1, a Threshold of 0.6, a MinKeep of 256 and a GradScale of 1.
func DefaultOHEM() OHEMOptions {
	return OHEMOptions{Axis: 1, Ignore: -1, Threshold: 0.6, MinKeep: 256, GradScale: 1}
}

// OHEMCrossEntropy is [CrossEntropy] with online hard example mining: the mean
// over the positions whose label is no more probable than the threshold. Every
// tie is kept, and so is a NaN, which never raises the threshold.
//
// The total and the gradient are of the kept positions. Terms and Means are of
// all positions, as from CrossEntropy.
func OHEMCrossEntropy[T kernels.Float, I kernels.Index](dst Result[T], logits tensor.View[T], labels tensor.View[I], opt OHEMOptions) (Total, error) {
	const fn = "loss.OHEMCrossEntropy"
	level := dispatch.Active()
	s, err := checkClasses(fn, &dst, logits, nil, CrossEntropyOptions{Axis: opt.Axis, Reduction: Mean, GradScale: opt.GradScale})
	err = check.First(err, check.FiniteNotNegative(fn, "Threshold", T(opt.Threshold)), check.Between(fn, "MinKeep", opt.MinKeep, 0, math.MaxInt))
	if err != nil {
		return Total{}, err
	}
	classes, err := readLabels(fn, level, &dst, labels, &s, opt.Ignore)
	if err != nil {
		return Total{}, err
	}
	defer classes.loan.Release()

	in, out := operand.Read(level, logits), dst.open(s.positions)
	defer in.Release()
	job := s.job(level, out.terms, nil, in.Data, nil, 0)
	job.labels = classes.labels
	job.runOnWorkers()

	// From here on an easy position is an ignored one.
	easy, easyLoan := scratch.Get[bool](s.positions)
	defer easyLoan.Release()
	kept, keptLoan := scratch.Get[T](s.positions)
	defer keptLoan.Release()
	markEasy(level, easy, out.terms, T(-math.Log(float64(T(opt.Threshold)))), min(opt.MinKeep, s.positions))
	dispatch.WhereScalar(level, job.labels, easy, -1, job.labels)
	dispatch.WhereScalar(level, kept, easy, 0, out.terms)
	count := dispatch.CountOutside(level, job.labels, -1, -1)
	total := s.total(sumTerms(level, kept), float64(count), count)
	if len(out.grad) > 0 {
		job.terms, job.grad, job.scale = kept, out.grad, T(s.scale(total.Weight))
		job.runOnWorkers()
	}
	out.commit(level, s.reducer)
	return total, nil
}

// markEasy marks the terms below cut, once that is lowered to the keep-th largest term that is not NaN.
func markEasy[T kernels.Float](level dispatch.Level, easy []bool, terms []T, cut T, keep int) {
	dispatch.Compare(level, easy, terms, terms, generic.NotEqual)
	rank := keep + dispatch.Count(level, easy) // NaN comes first in a descending order
	dispatch.CompareScalar(level, easy, terms, cut, generic.Less)
	if hard := len(terms) - dispatch.Count(level, easy); hard >= rank || rank > len(terms) {
		return
	}
	largest, valueLoan := scratch.Get[T](rank)
	defer valueLoan.Release()
	positions, positionLoan := scratch.Get[int](rank)
	defer positionLoan.Release()
	flat.TopK(level, largest, positions, terms, len(terms), rank, true)
	dispatch.CompareScalar(level, easy, terms, largest[rank-1], generic.Less)
}
