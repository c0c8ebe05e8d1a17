package loss

import (
	"fmt"
	"math"
	"slices"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/ground/scratch"
	"github.com/lanes/lanes/internal/ground/tuning"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

// CrossEntropyOptions is the options of [CrossEntropy] and [DenseCrossEntropy].
type CrossEntropyOptions struct {
	// Axis is the axis of the classes: 0 is the first, and −1 the last.
	Axis int
	// Ignore is the label of the positions that do not count. 0 ignores class 0.
	Ignore int
	// Reduction is Mean at zero.
	Reduction Reduction
	// GradScale multiplies the gradient alone; 0 makes it zero.
	GradScale float64
	// LabelSmoothing, from 0 to 1, is the share of each label or target that is spread
	// evenly over all classes, as PyTorch's label_smoothing. Above 0 it needs finite weights.
	LabelSmoothing float64

	_ [0]func()
}

// DefaultCrossEntropy returns an Axis of 1, an Ignore of −1, the mean, and a GradScale of 1.
func DefaultCrossEntropy() CrossEntropyOptions {
	return CrossEntropyOptions{Axis: 1, Ignore: -1, GradScale: 1}
}

// CrossEntropy is the loss whose term is −weights[label]·log_softmax(logits)[label].
//
// The labels and the terms have the shape of the logits without the axis of the
// classes. A label that is neither a class nor Ignore is an error. Weights has an
// element for each class, or is nil for all 1.
func CrossEntropy[T kernels.Float, I kernels.Index](dst Result[T], logits tensor.View[T], labels tensor.View[I], weights []T, opt CrossEntropyOptions) (Total, error) {
	const fn = "loss.CrossEntropy"
	level := dispatch.Active()
	s, err := checkClasses(fn, &dst, logits, weights, opt)
	if err == nil && opt.LabelSmoothing > 0 {
		err = checkFiniteWeights(fn, weights)
	}
	if err != nil {
		return Total{}, err
	}
	classes, err := readLabels(fn, level, &dst, labels, &s, opt.Ignore)
	if err != nil {
		return Total{}, err
	}
	defer classes.loan.Release()

	weight := classes.weigh(weights)
	if weights == nil && opt.LabelSmoothing > 0 && s.positions > 0 {
		ones, loan := borrowOnes[T](level, s.classes)
		defer loan.Release()
		weights = ones
	}
	in, out := operand.Read(level, logits), dst.open(s.positions)
	defer in.Release()
	job := s.job(level, out.terms, out.grad, in.Data, weights, weight)
	job.labels = classes.labels
	job.runOnWorkers()
	total := s.total(sumTerms(level, out.terms), weight, classes.count)
	out.commit(level, s.reducer)
	return total, nil
}

// DenseCrossEntropy is [CrossEntropy] for soft labels: its term is
// −Σ weights[c]·targets[c]·log_softmax(logits)[c], to which a target of 0 adds nothing.
//
// The targets have the shape of the logits, and need not add up to 1. A position
// is ignored if any of its targets equals Ignore, which must not be 0 or 1. As in
// PyTorch, the weights play no part in the divisor of the mean. They must
// be finite, since each meets every position.
func DenseCrossEntropy[T kernels.Float](dst Result[T], logits, targets tensor.View[T], weights []T, opt CrossEntropyOptions) (Total, error) {
	const fn = "loss.DenseCrossEntropy"
	if opt.Ignore == 0 || opt.Ignore == 1 {
		return Total{}, check.Errorf(check.ErrArgument, fn, "Ignore is %d, want a number that is not a probability", opt.Ignore)
	}
	s, err := checkClasses(fn, &dst, logits, weights, opt)
	err = check.First(err, operand.Input(fn, "targets", targets, logits.Shape()...), checkApart(fn, &dst, "targets", targets),
		checkFiniteWeights(fn, weights))
	if err != nil {
		return Total{}, err
	}

	level := dispatch.Active()
	if weights == nil && s.positions > 0 {
		ones, loan := borrowOnes[T](level, s.classes)
		defer loan.Release()
		weights = ones
	}
	in, wanted, out := operand.Read(level, logits), operand.Read(level, targets), dst.open(s.positions)
	defer in.Release()
	defer wanted.Release()
	ignored, loan := scratch.Get[bool](s.positions)
	defer loan.Release()
	s.markIgnored(level, ignored, wanted.Data, T(opt.Ignore))
	count := s.positions - dispatch.Count(level, ignored)

	job := s.job(level, out.terms, out.grad, in.Data, weights, float64(count))
	job.targets, job.ignored = wanted.Data, ignored
	job.runOnWorkers()
	total := s.total(sumTerms(level, out.terms), float64(count), count)
	out.commit(level, s.reducer)
	return total, nil
}

func borrowOnes[T kernels.Float](level dispatch.Level, n int) ([]T, *scratch.Loan) {
	ones, loan := scratch.Get[T](n)
	dispatch.Fill(level, ones, 1)
	return ones, loan
}

func checkFiniteWeights[T kernels.Float](fn string, weights []T) error {
	for class, weight := range weights {
		if weight-weight != 0 {
			return check.Errorf(check.ErrArgument, fn, "weights[%d] is %v, want a finite number", class, float64(weight))
		}
	}
	return nil
}

// classShape is the shape of checked logits.
type classShape[T kernels.Float] struct {
	reducer
	terms                     operand.Batch
	positions, classes, inner int
	smoothing                 float64
}

// checkClasses checks the arguments that all softmax cross-entropies share.
func checkClasses[T kernels.Float](fn string, dst *Result[T], logits tensor.View[T], weights []T, opt CrossEntropyOptions) (classShape[T], error) {
	s := classShape[T]{smoothing: opt.LabelSmoothing}
	axis, err := operand.Axis(fn, opt.Axis, logits.Rank())
	if err = check.First(operand.Readable(fn, "logits", logits), err,
		check.Float(fn, "LabelSmoothing", s.smoothing, s.smoothing >= 0 && s.smoothing <= 1, "0 to 1")); err != nil {
		return s, err
	}
	outer, classes, inner := operand.Around(logits, axis)
	s.positions, s.classes, s.inner = outer*inner, classes, inner
	if s.positions > 0 && (classes == 0 || classes > math.MaxInt32) {
		return s, check.Errorf(check.ErrShape, fn, "logits has %d classes, want 1 to %d", classes, math.MaxInt32)
	}
	s.terms = operand.BatchWithout(logits, axis)
	s.reducer = newReducer(opt.Reduction, opt.GradScale, s.terms.Shape())
	if weights != nil {
		err = check.First(check.Length(fn, "weights", len(weights), "the number of classes", classes),
			checkApart(fn, dst, "weights", tensor.Of(weights, len(weights))))
	}
	return s, check.First(err, dst.check(fn, s.reducer, logits, s.terms.Shape()),
		operand.SameOrApart(fn, "dst.Grad", dst.Grad, "logits", logits), checkTermsApart(fn, dst, "logits", logits))
}

// job returns a job that still lacks its labels or targets, which weigh weight in all.
func (s *classShape[T]) job(level dispatch.Level, terms, grad, logits, weights []T, weight float64) classJob[T] {
	return classJob[T]{
		level: level, classes: s.classes, inner: s.inner, smoothing: s.smoothing,
		terms: terms, logits: logits, grad: grad, weights: weights, scale: T(s.scale(weight)),
	}
}

// markIgnored marks the positions that have ignore among their targets.
func (s *classShape[T]) markIgnored(level dispatch.Level, ignored []bool, targets []T, ignore T) {
	clear(ignored)
	if len(targets) > 0 && s.inner <= narrowPlane && (s.inner > 1 || s.classes <= 4*narrowPlane) {
		s.markIgnoredInGroups(level, ignored, targets, ignore)
		return
	}
	room, loan := scratch.Get[bool](4096)
	defer loan.Release()
	for at := 0; at < len(targets); at += len(room) {
		hits := room[:min(len(room), len(targets)-at)]
		dispatch.CompareScalar(level, hits, targets[at:][:len(hits)], ignore, generic.Equal)
		if dispatch.Count(level, hits) == 0 {
			continue
		}
		// Take the hits a row, or a plane, at a time.
		for i, n := at, 0; len(hits) > 0; i, hits = i+n, hits[n:] {
			position := i/(s.classes*s.inner)*s.inner + i%s.inner
			if s.inner == 1 {
				n = min(len(hits), s.classes-i%s.classes)
				ignored[position] = ignored[position] || slices.Contains(hits[:n], true)
			} else {
				n = min(len(hits), s.inner-i%s.inner)
				dispatch.Or(level, ignored[position:][:n], ignored[position:][:n], hits[:n])
			}
		}
	}
}

// sparseLabels is a copy of checked labels, with −1 where they are ignored.
type sparseLabels[T kernels.Float] struct {
	labels []int32
	count  int // that are not ignored
	loan   *scratch.Loan
}

// readLabels checks and copies labels. Release the loan of the result.
func readLabels[T kernels.Float, I kernels.Index](fn string, level dispatch.Level, dst *Result[T], labels tensor.View[I], s *classShape[T], ignore int) (sparseLabels[T], error) {
	if err := check.First(operand.Input(fn, "labels", labels, s.terms.Shape()...), checkApart(fn, dst, "labels", labels)); err != nil {
		return sparseLabels[T]{}, err
	}
	in := operand.Read(level, labels)
	defer in.Release()
	last, skip := I(s.classes-1), I(ignore)
	fits := int(skip) == ignore
	if !fits { // so no label equals it
		skip = -1
	}
	narrow, loan := scratch.Get[int32](len(in.Data))
	ignored := 0
	for at := 0; at < len(narrow); at += tuning.RunCost {
		end := min(at+tuning.RunCost, len(narrow))
		skipped, outside := dispatch.NarrowLabels(level, narrow[at:end], in.Data[at:end], last, skip)
		if ignored += skipped; outside > 0 || skipped > 0 && !fits {
			loan.Release()
			bad := func(label I) bool { return (label < 0 || label > last) && int64(label) != int64(ignore) }
			return sparseLabels[T]{}, labelError(fn, "labels", in.Data, s.terms.Shape(), bad, fmt.Sprintf("0 to %d, or %d (Ignore)", s.classes-1, ignore))
		}
	}
	return sparseLabels[T]{narrow, len(narrow) - ignored, loan}, nil
}

// weigh returns the sum of the weights of the labels.
func (s sparseLabels[T]) weigh(weights []T) (sum float64) {
	if len(weights) == 0 {
		return float64(s.count)
	}
	for _, label := range s.labels {
		if label >= 0 {
			sum += float64(weights[label])
		}
	}
	return sum
}
