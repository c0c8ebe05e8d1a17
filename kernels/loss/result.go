package loss

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/ground/scratch"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

// Result is the outputs of a loss. Each may be left out.
type Result[T kernels.Float] struct {
	// Grad gets the gradient of [Total].Value, times the option GradScale. It has
	// the shape of the predictions or logits, and may be exactly that view.
	Grad tensor.View[T]
	// Terms gets the loss of every position, as PyTorch's reduction "none" does.
	Terms tensor.View[T]
	// Means gets the mean of each sample's terms, the zeros of masked and ignored
	// positions included, as in Gluon. Samples lie along the first axis of the terms.
	Means []T

	_ [0]func()
}

// Total is a loss over a whole batch. Sum, Weight and Count add up over the
// parts of a batch, so any mean can be formed from them.
type Total struct {
	// Value is Sum, divided as the [Reduction] says. It may be finite where Sum overflows.
	Value float64
	// Sum is the sum of the terms.
	Sum float64
	// Weight is Count, or with sparse labels and class weights the sum of the labels' weights.
	Weight float64
	// Count is the number of positions that are neither masked nor ignored.
	Count int

	_ [0]func()
}

// Reduction is how the terms become the one value that is differentiated.
type Reduction int

// The reductions.
const (
	// Mean divides the sum by [Total].Weight, unless that is 0.
	Mean Reduction = iota
	// Sum leaves the sum as it is.
	Sum
	// SumOfMeans divides the sum by the size of a sample, which gives the sum of [Result].Means.
	SumOfMeans
)

// reducer holds what the options and the shape say about the value and its gradient.
type reducer struct {
	reduction           Reduction
	gradScale           float64
	samples, sampleSize int
}

func newReducer(reduction Reduction, gradScale float64, termShape []int) reducer {
	r := reducer{reduction: reduction, gradScale: gradScale, samples: 1, sampleSize: 1}
	for axis, size := range termShape {
		if axis == 0 {
			r.samples = size
		} else {
			r.sampleSize *= size
		}
	}
	return r
}

func (r reducer) divisor(weight float64) float64 {
	switch {
	case r.reduction == Mean && weight != 0:
		return weight
	case r.reduction == SumOfMeans && r.sampleSize != 0:
		return float64(r.sampleSize)
	}
	return 1
}

// scale returns the factor on the derivative of each term.
func (r reducer) scale(weight float64) float64 { return r.gradScale / r.divisor(weight) }

func (r reducer) total(sum tally, weight float64, count int) Total {
	return Total{Value: sum.over(r.divisor(weight)), Sum: sum.over(1), Weight: weight, Count: count}
}

func (dst *Result[T]) means() tensor.View[T] { return tensor.Of(dst.Means, len(dst.Means)) }

// check checks the outputs by themselves, for the checked predictions x.
func (dst *Result[T]) check(fn string, r reducer, x tensor.View[T], termShape []int) error {
	err := check.First(check.Choice(fn, "Reduction", r.reduction, SumOfMeans), check.Finite(fn, "GradScale", T(r.gradScale)))
	if err == nil && dst.Means != nil {
		err = check.Length(fn, "dst.Means", len(dst.Means), "the number of samples", r.samples)
	}
	return check.First(err,
		operand.OptionalOutput(fn, "dst.Grad", dst.Grad, x.Shape()...),
		operand.OptionalOutput(fn, "dst.Terms", dst.Terms, termShape...),
		operand.Apart(fn, "dst.Grad", dst.Grad, "dst.Terms", dst.Terms),
		checkTermsApart(fn, &Result[T]{Means: dst.Means}, "dst.Terms", dst.Terms),
		checkTermsApart(fn, &Result[T]{Means: dst.Means}, "dst.Grad", dst.Grad),
	)
}

// checkTermsApart checks that Terms and Means share no memory with another argument.
func checkTermsApart[T kernels.Float, U kernels.Element](fn string, dst *Result[T], name string, v tensor.View[U]) error {
	err := operand.Apart(fn, "dst.Terms", dst.Terms, name, v)
	if err != nil || dst.Means == nil {
		return err
	}
	return operand.Apart(fn, "dst.Means", dst.means(), name, v)
}

// checkApart checks that no output shares memory with an input.
func checkApart[T kernels.Float, U kernels.Element](fn string, dst *Result[T], name string, v tensor.View[U]) error {
	return check.First(operand.Apart(fn, "dst.Grad", dst.Grad, name, v), checkTermsApart(fn, dst, name, v))
}

// outputs is a Result as slices. Grad is empty unless it was asked for.
type outputs[T kernels.Float] struct {
	grad, terms, means []T
	gradRoom, termRoom operand.Result[T]
	loan               *scratch.Loan
}

// open makes room for the outputs, and for at least the given number of terms.
func (dst *Result[T]) open(terms int) outputs[T] {
	out := outputs[T]{means: dst.Means, gradRoom: operand.Write(dst.Grad), termRoom: operand.Write(dst.Terms)}
	out.grad, out.terms = out.gradRoom.Data, out.termRoom.Data
	if len(out.terms) < terms {
		out.terms, out.loan = scratch.Get[T](terms)
	}
	return out
}

// commit derives the means from the terms, and puts everything in its place.
func (out *outputs[T]) commit(level dispatch.Level, r reducer) {
	if len(out.means) > 0 {
		sampleMeans(level, out.means, out.terms, r.sampleSize)
	}
	out.gradRoom.Commit(level)
	out.termRoom.Commit(level)
	if out.loan != nil {
		out.loan.Release()
	}
}

// weighed returns weight·term. A weight of 0 silences an infinite term, but no NaN.
func weighed[T kernels.Float](weight, term T) T {
	if weight == 0 && term == term {
		return 0
	}
	return T(weight * term) //nolint:unconvert // it forbids a fused multiply-add
}

// blocksOf returns how many blocks of the given size cover n.
func blocksOf(n, size int) int { return n/size + min(1, n%size) }

// part returns s[from:to], or nothing of a slice that was left out.
func part[T kernels.Element](s []T, from, to int) []T {
	if len(s) == 0 {
		return nil
	}
	return s[from:to]
}
