package kernels

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/ground/check"
)

// IndexMode says what an index outside 0..n-1 means. In every mode, any index
// into an empty axis is an error.
type IndexMode int

// The index modes.
const (
	Strict  IndexMode = iota // it is an error
	FromEnd                  // -n..-1 count from the end, as in NumPy and ONNX; others are errors
	Clamp                    // the nearer end
	Wrap                     // it is taken modulo n
)

// Gather sets dst[i] to x[idx[i]].
func Gather[T Element, I Index](dst, x []T, idx []I, mode IndexMode) error {
	const fn = "kernels.Gather"
	const few = 1024 // indices, which one call of assembly checks and uses
	level := dispatch.Active()
	short := len(idx) <= few && 0 < len(x) && len(x) <= math.MaxInt32
	valid := len(dst) == len(idx) && uint(mode) <= uint(Wrap) && !check.Overlaps(dst, x) && !check.Overlaps(dst, idx)
	if short && valid && dispatch.GatherIfInside(level, dst, x, idx) {
		return nil
	}
	if err := check.Length(fn, "dst", len(dst), "the length of idx", len(idx)); err != nil {
		return err
	}
	resolved, err := checkIndexing(level, fn, dst, x, idx, len(x), mode)
	if err == nil {
		flat.Gather(level, dst, x, idx, resolved)
	}
	return err
}

// GatherRows sets row i of dst to row idx[i] of x.
func GatherRows[T Element, I Index](dst, x []T, cols int, idx []I, mode IndexMode) error {
	const fn = "kernels.GatherRows"
	level := dispatch.Active()
	rows, rowsErr := check.Rows(fn, "x", len(x), cols)
	size, sizeErr := check.Product(fn, "dst", len(idx), cols)
	if err := check.First(rowsErr, sizeErr, check.Length(fn, "dst", len(dst), "a row for each index", size)); err != nil {
		return err
	}
	resolved, err := checkIndexing(level, fn, dst, x, idx, rows, mode)
	if err == nil {
		flat.GatherRows(level, dst, x, cols, idx, resolved)
	}
	return err
}

// Pick takes one element from each row: dst[row] is x[row*cols+idx[row]].
func Pick[T Element, I Index](dst, x []T, cols int, idx []I, mode IndexMode) error {
	const fn = "kernels.Pick"
	level := dispatch.Active()
	size, err := check.Product(fn, "x", len(idx), cols)
	if err = check.First(err,
		check.Length(fn, "x", len(x), "a row for each index", size),
		check.Length(fn, "dst", len(dst), "the length of idx", len(idx)),
	); err != nil {
		return err
	}
	resolved, err := checkIndexing(level, fn, dst, x, idx, cols, mode)
	if err == nil {
		flat.Pick(level, dst, x, cols, idx, resolved)
	}
	return err
}

func checkIndexing[T Element, I Index](level dispatch.Level, fn string, dst, x []T, idx []I, n int, mode IndexMode) (flat.IndexMode, error) {
	if check.Overlaps(dst, x) || check.Overlaps(dst, idx) {
		return 0, check.First(check.Apart(fn, "dst", dst, "x", x), check.Apart(fn, "dst", dst, "idx", idx))
	}
	return flat.CheckIndices(level, fn, "idx", idx, n, flat.IndexMode(mode))
}
