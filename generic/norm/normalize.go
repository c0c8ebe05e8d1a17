package norm

import "github.com/lanes/lanes/internal/elem"

// NormalizeRows sets dst to ((x − pivots)·gains + offsets)·scale + bias. The first three have an
// element for each row. Scale and bias have one for each of the cols columns, or none at all.
func NormalizeRows[T elem.Float](dst, x, pivots, gains, offsets, scale, bias []T, cols int) {
	for row, pivot := range pivots {
		for col := range cols {
			y := (x[row*cols+col]-pivot)*gains[row] + offsets[row]
			if len(scale) > 0 {
				y *= scale[col]
			}
			if len(bias) > 0 {
				y += bias[col]
			}
			dst[row*cols+col] = y
		}
	}
}

// NormalizeColumns sets dst to (x − pivots)·gains + offsets, which have an element for each column.
// There is at least one row.
func NormalizeColumns[T elem.Float](dst, x, pivots, gains, offsets []T, rows int) {
	cols := len(pivots)
	for row := range rows {
		for col, pivot := range pivots {
			dst[row*cols+col] = (x[row*cols+col]-pivot)*gains[col] + offsets[col]
		}
	}
}
