package kernels

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/reduction"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/check"
)

// Sum returns the sum of x, or 0 if it is empty. Integers wrap.
//
// Floats are added in fixed blocks, and the blocks' sums likewise, so a long
// sum is about as precise as a short one. The order, and with it the last bits,
// depends on len(x) and on the back end, and on nothing else. A sum of
// finite elements is infinite only if it is itself too large, and is never NaN.
func Sum[T Number](x []T) T { return reduction.Of(dispatch.Active(), reduction.Sum, x) }

// Mean returns [Sum] divided by len(x): NaN if x is empty. The mean of finite
// elements is finite, even where their sum is not.
func Mean[T Float](x []T) T { return reduction.Of(dispatch.Active(), reduction.Mean, x) }

// Variance returns Σ (x[i] − mean)² divided by len(x) − correction, or by 0 if that is
// less. The correction is 0 for a population, as is NumPy's default, and 1 for a sample,
// as is PyTorch's. A large mean costs no precision. It is NaN if x is empty or not all finite.
func Variance[T Float](x []T, correction int) T {
	return reduction.Of(dispatch.Active(), reduction.Variance(correction), x)
}

// Product returns the product of x, or 1 if it is empty. Integers wrap. The
// last bits of a float depend on len(x) and on the back end, as those of [Sum] do.
func Product[T Number](x []T) T { return reduction.Of(dispatch.Active(), reduction.Product, x) }

// Any reports whether some element is true: false if x is empty.
func Any(x []bool) bool {
	return reduction.Of(dispatch.Active(), reduction.Any, elem.Slice[uint8](x)) != 0
}

// All reports whether every element is true: true if x is empty.
func All(x []bool) bool {
	return reduction.Of(dispatch.Active(), reduction.All, elem.Slice[uint8](x)) != 0
}

// Min returns the least element as the built-in min does: NaN if there is one,
// and -0 before +0. An empty x has none, which is an error.
func Min[T Number](x []T) (T, error) { return extreme("kernels.Min", reduction.Min, x) }

// Max returns the greatest element as the built-in max does: NaN if there is
// one, and +0 before -0. An empty x has none, which is an error.
func Max[T Number](x []T) (T, error) { return extreme("kernels.Max", reduction.Max, x) }

func extreme[T Number](fn string, st reduction.Statistic, x []T) (T, error) {
	if len(x) == 0 {
		return 0, check.Errorf(ErrShape, fn, "len(x) is 0, want at least 1")
	}
	return reduction.Of(dispatch.Active(), st, x), nil
}

// AbsMax returns the greatest |x[i]|: NaN if there is one, and 0 if x is empty.
func AbsMax[T Float](x []T) T { return reduction.Of(dispatch.Active(), reduction.AbsMax, x) }

// LogSumExp returns ln Σ e^x[i], without overflowing on the way. It is [Max]
// when that is NaN or infinite, and -Inf if x is empty.
func LogSumExp[T Float](x []T) T { return reduction.Of(dispatch.Active(), reduction.LogSumExp, x) }

// SumRows sets dst[i] to the [Sum] of row i of x, bit for bit. x has len(dst)
// rows of cols elements, and cols may be 0.
func SumRows[T Number](dst, x []T, cols int) error {
	return reduceRows("kernels.SumRows", reduction.Sum, dst, x, cols)
}

// MeanRows is [SumRows] for [Mean].
func MeanRows[T Float](dst, x []T, cols int) error {
	return reduceRows("kernels.MeanRows", reduction.Mean, dst, x, cols)
}

// VarianceRows is [SumRows] for [Variance].
func VarianceRows[T Float](dst, x []T, cols, correction int) error {
	return reduceRows("kernels.VarianceRows", reduction.Variance(correction), dst, x, cols)
}

// ProductRows is [SumRows] for [Product].
func ProductRows[T Number](dst, x []T, cols int) error {
	return reduceRows("kernels.ProductRows", reduction.Product, dst, x, cols)
}

// MinRows is [SumRows] for [Min]. Empty rows are an error.
func MinRows[T Number](dst, x []T, cols int) error {
	return reduceRows("kernels.MinRows", reduction.Min, dst, x, cols)
}

// MaxRows is [SumRows] for [Max]. Empty rows are an error.
func MaxRows[T Number](dst, x []T, cols int) error {
	return reduceRows("kernels.MaxRows", reduction.Max, dst, x, cols)
}

// AbsMaxRows is [SumRows] for [AbsMax].
func AbsMaxRows[T Float](dst, x []T, cols int) error {
	return reduceRows("kernels.AbsMaxRows", reduction.AbsMax, dst, x, cols)
}

// LogSumExpRows is [SumRows] for [LogSumExp].
func LogSumExpRows[T Float](dst, x []T, cols int) error {
	return reduceRows("kernels.LogSumExpRows", reduction.LogSumExp, dst, x, cols)
}

// AnyRows is [SumRows] for [Any].
func AnyRows(dst, x []bool, cols int) error {
	return reduceRows("kernels.AnyRows", reduction.Any, elem.Slice[uint8](dst), elem.Slice[uint8](x), cols)
}

// AllRows is [SumRows] for [All].
func AllRows(dst, x []bool, cols int) error {
	return reduceRows("kernels.AllRows", reduction.All, elem.Slice[uint8](dst), elem.Slice[uint8](x), cols)
}

func reduceRows[T Number](fn string, st reduction.Statistic, dst, x []T, cols int) error {
	rows, err := check.Rows(fn, "x", len(x), cols)
	if cols == 0 && len(dst) > 0 {
		if st.NeedsElements() {
			return check.Errorf(ErrShape, fn, "cols is 0, want at least 1")
		}
		rows = len(dst) // any number of empty rows make an empty x
	}
	if err = check.First(err, check.Length(fn, "dst", len(dst), "the rows of x", rows), check.Apart(fn, "dst", dst, "x", x)); err != nil {
		return err
	}
	reduction.Rows(dispatch.Active(), st, dst, x, cols)
	return nil
}
