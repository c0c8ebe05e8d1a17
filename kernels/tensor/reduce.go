package tensor

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/reduction"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/check"
)

// Sum adds x up over the axes, or over all if none is given. dst has those axes
// either as 1 or not at all. Floats are added in blocks, so a long sum is about
// as precise as a short one. Integers wrap.
func Sum[T Number](dst, x View[T], axes ...int) error {
	return reduce[T]("tensor.Sum", reduction.Sum, &dst.array, &x.array, axes)
}

// Mean is [Sum] divided by the number of terms: NaN if there are none. The mean
// of finite elements is finite, even where their sum is not.
func Mean[T Float](dst, x View[T], axes ...int) error {
	return reduce[T]("tensor.Mean", reduction.Mean, &dst.array, &x.array, axes)
}

// Variance is [Sum] for the variance, with the correction and the rules of [kernels.Variance].
func Variance[T Float](dst, x View[T], correction int, axes ...int) error {
	return reduce[T]("tensor.Variance", reduction.Variance(correction), &dst.array, &x.array, axes)
}

// Product is [Sum] for the product, which is 1 if there are no factors.
func Product[T Number](dst, x View[T], axes ...int) error {
	return reduce[T]("tensor.Product", reduction.Product, &dst.array, &x.array, axes)
}

// Any is [Sum] for whether some element is true: false if there is none.
func Any(dst, x View[bool], axes ...int) error {
	return reduce[uint8]("tensor.Any", reduction.Any, &dst.array, &x.array, axes)
}

// All is [Sum] for whether every element is true: true if there is none.
func All(dst, x View[bool], axes ...int) error {
	return reduce[uint8]("tensor.All", reduction.All, &dst.array, &x.array, axes)
}

// Min is [Sum] for the least element, which is NaN if any is. An empty axis is an error.
func Min[T Number](dst, x View[T], axes ...int) error {
	return reduce[T]("tensor.Min", reduction.Min, &dst.array, &x.array, axes)
}

// Max is [Sum] for the greatest element, which is NaN if any is. An empty axis is an error.
func Max[T Number](dst, x View[T], axes ...int) error {
	return reduce[T]("tensor.Max", reduction.Max, &dst.array, &x.array, axes)
}

// AbsMax is [Sum] for the greatest |x|, which is NaN if any is, and 0 if there is none.
func AbsMax[T Float](dst, x View[T], axes ...int) error {
	return reduce[T]("tensor.AbsMax", reduction.AbsMax, &dst.array, &x.array, axes)
}

// LogSumExp is [Sum] for ln Σ e^x, with the rules of [kernels.LogSumExp].
func LogSumExp[T Float](dst, x View[T], axes ...int) error {
	return reduce[T]("tensor.LogSumExp", reduction.LogSumExp, &dst.array, &x.array, axes)
}

func reduce[T Number](fn string, st reduction.Statistic, dst, x *strided.Array, axes []int) error {
	if len(axes) == 1 && directRows(x, axes[0], st.Cost()) && hasOnePerRowOf(dst, x) && !dst.Near(x) {
		reduction.Rows(dispatch.Active(), st, elements[T](dst), elements[T](x), lastSize(x))
		return nil
	}
	set, err := reducedAxes(fn, x.Rank, axes)
	if err = check.First(x.Readable(fn, "x"), err); err != nil {
		return err
	}
	if err = checkReducedResult(fn, dst, x, set); err == nil && st.NeedsElements() {
		err = checkNotEmpty(fn, &x.Shape, set)
	}
	if err == nil {
		reduction.Over[T](dispatch.Active(), st, dst, x, reduction.Axes(set))
	}
	return err
}

// sumTo adds x up over the axes along which dst broadcasts to it. That is the gradient of broadcasting.
func sumTo[T Number](level dispatch.Level, dst, x *strided.Array) {
	var axes reduction.Axes
	aligned := withRank(dst.Shape, x.Rank)
	for axis, size := range x.List() {
		if size != aligned.Sizes[axis] {
			axes |= 1 << axis
		}
	}
	reduction.Over[T](level, reduction.Sum, dst, x, axes)
}
