package kernels

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/ground/check"
)

// Order is the direction of a sort. In both, equal values keep the order of
// their positions, −0 equals +0, and NaN is larger than +Inf.
type Order int

// The orders.
const (
	Ascending Order = iota
	Descending
)

// ArgSort sets each row of dst to the positions in that row of x, in the order of their values.
func ArgSort[T Number, I Index](dst []I, x []T, cols int, order Order) error {
	if err := checkSort("kernels.ArgSort", dst, x, cols, order); err != nil {
		return err
	}
	flat.ArgSort(dispatch.Active(), dst, x, cols, order == Descending)
	return nil
}

// Rank sets dst to each element's place in its sorted row: the argsort of the argsort.
func Rank[T Number, I Index](dst []I, x []T, cols int, order Order) error {
	if err := checkSort("kernels.Rank", dst, x, cols, order); err != nil {
		return err
	}
	flat.Rank(dispatch.Active(), dst, x, cols, order == Descending)
	return nil
}

func checkSort[T Number, I Index](fn string, dst []I, x []T, cols int, order Order) error {
	_, err := check.Rows(fn, "x", len(x), cols)
	return check.First(err,
		check.Length(fn, "dst", len(dst), "the length of x", len(x)),
		check.Choice(fn, "the order", order, Descending),
		check.IndexFits[I](fn, "dst", cols),
		check.Apart(fn, "dst", dst, "x", x),
	)
}

// TopK writes the first k positions of each row's [ArgSort], and their values.
// Descending gives the largest. It takes time linear in cols, plus a sort of k,
// and scratch in proportion to k, plus a block of fixed size.
func TopK[T Number, I Index](values []T, indices []I, x []T, cols, k int, order Order) error {
	const fn = "kernels.TopK"
	rows, err := check.Rows(fn, "x", len(x), cols)
	if err = check.First(err, check.Between(fn, "k", k, 0, cols)); err != nil {
		return err
	}
	if err := check.First(
		check.Length(fn, "values", len(values), "k for each row", rows*k),
		check.Length(fn, "indices", len(indices), "k for each row", rows*k),
		check.Choice(fn, "the order", order, Descending),
		check.IndexFits[I](fn, "indices", cols),
		check.Apart(fn, "values", values, "x", x),
		check.Apart(fn, "indices", indices, "x", x),
		check.Apart(fn, "values", values, "indices", indices),
	); err != nil {
		return err
	}
	flat.TopK(dispatch.Active(), values, indices, x, cols, k, order == Descending)
	return nil
}

// HardNegatives marks the negatives that a detector should train on, in linear
// time. A label of 0 is a negative, one above is a positive, and one below is ignored.
//
// In a row with P positives it marks the ⌈max(atLeast, ratio·P)⌉ negatives with
// the largest loss, or all of them if there are fewer, and nothing else. NaN
// counts as the largest loss, and of equal ones the earlier wins.
func HardNegatives[T Float, I Index](dst []bool, loss []T, labels []I, cols int, ratio float32, atLeast int) error {
	const fn = "kernels.HardNegatives"
	_, err := check.Rows(fn, "loss", len(loss), cols)
	if err = check.First(err,
		check.Length(fn, "labels", len(labels), "the length of loss", len(loss)),
		check.Length(fn, "dst", len(dst), "the length of loss", len(loss)),
		check.FiniteNotNegative(fn, "ratio", ratio),
		check.Between(fn, "atLeast", atLeast, 0, math.MaxInt),
		check.Apart(fn, "dst", dst, "loss", loss),
		check.Apart(fn, "dst", dst, "labels", labels),
	); err != nil {
		return err
	}
	flat.HardNegatives(dispatch.Active(), dst, loss, labels, cols, ratio, atLeast)
	return nil
}
