package generic

import "github.com/lanes/lanes/internal/elem"

// ScatterAddRows adds row i of x to row idx[i] of dst, in the order of i.
func ScatterAddRows[T elem.Number, I elem.Index](dst, x []T, cols int, idx []I) {
	for row, i := range idx {
		totals := dst[int(i)*cols:][:cols]
		Add(totals, totals, x[row*cols:])
	}
}
