package kernels

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/ground/check"
)

// ArgMax sets dst[row] to the position of that row's first NaN or, if it has
// none, of its first largest element. A row of no elements is an error.
func ArgMax[T Number, I Index](dst []I, x []T, cols int) error {
	return argBest("kernels.ArgMax", flat.Greatest, dst, x, cols)
}

// ArgMin is [ArgMax] for each row's first NaN or, if it has none, its first least element.
func ArgMin[T Number, I Index](dst []I, x []T, cols int) error {
	return argBest("kernels.ArgMin", flat.Least, dst, x, cols)
}

func argBest[T Number, I Index](fn string, e flat.Extreme, dst []I, x []T, cols int) error {
	rows, err := check.Rows(fn, "x", len(x), cols)
	if cols == 0 && len(dst) > 0 {
		err = check.Errorf(ErrShape, fn, "cols is 0, want at least 1: an empty row has no element to choose")
	}
	err = check.First(err, check.Length(fn, "dst", len(dst), "the rows of x", rows), check.IndexFits[I](fn, "dst", cols), check.Apart(fn, "dst", dst, "x", x))
	if err == nil {
		flat.ArgBest(dispatch.Active(), e, dst, x, cols)
	}
	return err
}
