package kernels

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/check"
	"github.com/lanes/lanes/internal/flat"
)

// Sum returns the sum of x, or 0 if it is empty. Integers wrap.
//
// Floats are added in fixed blocks, and the blocks' sums likewise, so a long
// sum is about as precise as a short one. The order, and with it the last bits,
// depends on len(x) and on the back end, and on nothing else.
func Sum[T Number](x []T) T { return flat.Reduce(dispatch.Active(), flat.Sum, x) }

// Mean returns [Sum] divided by len(x): NaN if x is empty.
func Mean[T Float](x []T) T { return Sum(x) / T(len(x)) }

// Min returns the least element as the built-in min does: NaN if there is one,
// and -0 before +0. An empty x has none, which is an error.
func Min[T Number](x []T) (T, error) { return extreme("kernels.Min", flat.Min, x) }

// Max returns the greatest element as the built-in max does: NaN if there is
// one, and +0 before -0. An empty x has none, which is an error.
func Max[T Number](x []T) (T, error) { return extreme("kernels.Max", flat.Max, x) }

func extreme[T Number](fn string, r flat.Reduction, x []T) (T, error) {
	if len(x) == 0 {
		return 0, check.Errorf(ErrShape, fn, "len(x) is 0, want at least 1")
	}
	return flat.Reduce(dispatch.Active(), r, x), nil
}

// AbsMax returns the greatest |x[i]|: NaN if there is one, and 0 if x is empty.
func AbsMax[T Float](x []T) T { return flat.Reduce(dispatch.Active(), flat.AbsMax, x) }

// LogSumExp returns ln Σ e^x[i], without overflowing on the way. It is [Max]
// when that is NaN or infinite, and -Inf if x is empty.
func LogSumExp[T Float](x []T) T { return flat.Reduce(dispatch.Active(), flat.LogSumExp, x) }

// SumRows sets dst[i] to the [Sum] of row i of x, bit for bit. x has len(dst)
// rows of cols elements, and cols may be 0.
func SumRows[T Number](dst, x []T, cols int) error {
	return reduceRows("kernels.SumRows", dispatch.Active(), flat.Sum, dst, x, cols)
}

// MeanRows is [SumRows] for [Mean].
func MeanRows[T Float](dst, x []T, cols int) error {
	level := dispatch.Active()
	if err := reduceRows("kernels.MeanRows", level, flat.Sum, dst, x, cols); err != nil {
		return err
	}
	dispatch.DivideScalar(level, dst, dst, T(cols))
	return nil
}

// MinRows is [SumRows] for [Min]. Empty rows are an error.
func MinRows[T Number](dst, x []T, cols int) error {
	return reduceRows("kernels.MinRows", dispatch.Active(), flat.Min, dst, x, cols)
}

// MaxRows is [SumRows] for [Max]. Empty rows are an error.
func MaxRows[T Number](dst, x []T, cols int) error {
	return reduceRows("kernels.MaxRows", dispatch.Active(), flat.Max, dst, x, cols)
}

// AbsMaxRows is [SumRows] for [AbsMax].
func AbsMaxRows[T Float](dst, x []T, cols int) error {
	return reduceRows("kernels.AbsMaxRows", dispatch.Active(), flat.AbsMax, dst, x, cols)
}

// LogSumExpRows is [SumRows] for [LogSumExp].
func LogSumExpRows[T Float](dst, x []T, cols int) error {
	return reduceRows("kernels.LogSumExpRows", dispatch.Active(), flat.LogSumExp, dst, x, cols)
}

func reduceRows[T Number](fn string, level dispatch.Level, r flat.Reduction, dst, x []T, cols int) error {
	rows, err := check.Rows(fn, "x", len(x), cols)
	if cols == 0 && len(dst) > 0 {
		if r == flat.Min || r == flat.Max {
			return check.Errorf(ErrShape, fn, "cols is 0, want at least 1")
		}
		rows = len(dst) // any number of empty rows make an empty x
	}
	if err = check.First(err, check.Length(fn, "dst", len(dst), "the rows of x", rows), check.Apart(fn, "dst", dst, "x", x)); err != nil {
		return err
	}
	flat.ReduceRows(level, r, dst, x, cols)
	return nil
}
