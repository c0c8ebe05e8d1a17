package kernels

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/ground/check"
)

// Transpose makes each column of x, which has rows of cols elements, a row of
// dst. It does not work in place.
func Transpose[T Element](dst, x []T, cols int) error {
	const fn = "kernels.Transpose"
	rows, err := check.Rows(fn, "x", len(x), cols)
	if err = check.First(err, check.Length(fn, "dst", len(dst), "the length of x", len(x)), check.Apart(fn, "dst", dst, "x", x)); err != nil {
		return err
	}
	flat.Transpose(dispatch.Active(), dst, x, rows, cols, rows, cols)
	return nil
}

// Interleave makes rows of 1 to 4 columns of one length:
// dst[i*len(columns)+j] is columns[j][i]. For more columns, see [Transpose].
func Interleave[T Element](dst []T, columns ...[]T) error {
	if err := checkColumns("kernels.Interleave", "dst", dst, columns); err != nil {
		return err
	}
	flat.Interleave(dispatch.Active(), dst, columns)
	return nil
}

// Deinterleave undoes [Interleave]: columns[j][i] is set to x[i*len(columns)+j].
func Deinterleave[T Element](columns [][]T, x []T) error {
	const fn = "kernels.Deinterleave"
	if err := checkColumns(fn, "x", x, columns); err != nil {
		return err
	}
	for j, column := range columns {
		for i, earlier := range columns[:j] {
			if err := check.Apart(fn, columnNames[i], earlier, columnNames[j], column); err != nil {
				return err
			}
		}
	}
	flat.Deinterleave(dispatch.Active(), columns, x)
	return nil
}

var columnNames = [flat.MostInterleaved]string{"columns[0]", "columns[1]", "columns[2]", "columns[3]"}

// checkColumns checks that the slice called name has room for just these columns, and is apart from them.
func checkColumns[T Element](fn, name string, interleaved []T, columns [][]T) error {
	if err := check.Between(fn, "len(columns)", len(columns), 1, flat.MostInterleaved); err != nil {
		return err
	}
	rows, err := check.Rows(fn, name, len(interleaved), len(columns))
	for j := 0; j < len(columns) && err == nil; j++ {
		err = check.First(
			check.Length(fn, columnNames[j], len(columns[j]), "the number of rows", rows),
			check.Apart(fn, name, interleaved, columnNames[j], columns[j]),
		)
	}
	return err
}
