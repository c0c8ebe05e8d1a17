package kernels

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/ground/check"
)

// Scatter undoes [Gather], and leaves the rest of dst as it is:
//
//	for i := range idx { dst[idx[i]] = x[i] }
//
// So the last of repeated indices wins.
func Scatter[T Element, I Index](dst, x []T, idx []I, mode IndexMode) error {
	return scatter("kernels.Scatter", dst, x, 1, idx, mode)
}

// ScatterRows sets row idx[i] of dst to row i of x, in the order of i. It undoes [GatherRows].
func ScatterRows[T Element, I Index](dst, x []T, cols int, idx []I, mode IndexMode) error {
	return scatter("kernels.ScatterRows", dst, x, cols, idx, mode)
}

// ScatterAdd is the gradient of [Gather]. It adds to what dst holds:
//
//	for i := range idx { dst[idx[i]] += x[i] }
//
// It keeps that order, so repeated indices give the same bits on every CPU.
func ScatterAdd[T Number, I Index](dst, x []T, idx []I, mode IndexMode) error {
	return scatterAdd("kernels.ScatterAdd", dst, x, 1, idx, mode)
}

// ScatterAddRows adds row i of x to row idx[i] of dst, in the order of i. It is
// the gradient of [GatherRows].
func ScatterAddRows[T Number, I Index](dst, x []T, cols int, idx []I, mode IndexMode) error {
	return scatterAdd("kernels.ScatterAddRows", dst, x, cols, idx, mode)
}

func scatter[T Element, I Index](fn string, dst, x []T, cols int, idx []I, mode IndexMode) error {
	level := dispatch.Active()
	resolved, err := checkScatter(level, fn, dst, x, cols, idx, mode)
	if err == nil {
		flat.ScatterRows(level, dst, x, cols, idx, resolved)
	}
	return err
}

func scatterAdd[T Number, I Index](fn string, dst, x []T, cols int, idx []I, mode IndexMode) error {
	level := dispatch.Active()
	resolved, err := checkScatter(level, fn, dst, x, cols, idx, mode)
	if err == nil {
		flat.ScatterAddRows(level, dst, x, cols, idx, resolved)
	}
	return err
}

func checkScatter[T Element, I Index](level dispatch.Level, fn string, dst, x []T, cols int, idx []I, mode IndexMode) (flat.IndexMode, error) {
	rows, rowsErr := check.Rows(fn, "dst", len(dst), cols)
	size, sizeErr := check.Product(fn, "x", len(idx), cols)
	if err := check.First(rowsErr, sizeErr, check.Length(fn, "x", len(x), "an entry for each index", size)); err != nil {
		return 0, err
	}
	return checkIndexing(level, fn, dst, x, idx, rows, mode)
}
