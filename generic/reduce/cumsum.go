package reduce

import "github.com/lanes/lanes/internal/elem"

// cumSum runs along n elements that are stride apart, and returns the last total.
func cumSum[T, A elem.Number](dst, x []T, total A, n, stride int, exclusive bool) A {
	for i := range n {
		before := total
		total += A(x[i*stride])
		if exclusive {
			dst[i*stride] = T(before)
		} else {
			dst[i*stride] = T(total)
		}
	}
	if elem.IsFloat[T]() {
		return total
	}
	return A(T(total))
}

func cumSumRows[T, A elem.Number](dst, x []T, totals []A, cols int, exclusive bool) {
	start := totals[0]
	for at := 0; at < len(x); at += cols {
		totals[0] = cumSum(dst[at:], x[at:], start, cols, 1, exclusive)
	}
}

func cumSumColumns[T, A elem.Number](dst, x []T, totals []A, planes, rows, stride int, exclusive bool) {
	for c, start := range totals {
		for plane := range planes {
			at := plane*rows*stride + c
			totals[c] = cumSum(dst[at:], x[at:], start, rows, stride, exclusive)
		}
	}
}

// CumSumRows sets each element of dst to totals[0] plus its row of x up to there, without
// the last term if exclusive is set. It adds in the type A, and leaves the total of the
// last row in totals[0]. x is not empty, and may be dst.
func CumSumRows[T, A elem.Float](dst, x []T, totals []A, cols int, exclusive bool) {
	cumSumRows(dst, x, totals, cols, exclusive)
}

// CumSumColumns is [CumSumRows] down the first len(totals) columns of each plane.
// All rows are stride apart, and each column has its own total.
func CumSumColumns[T, A elem.Float](dst, x []T, totals []A, planes, rows, stride int, exclusive bool) {
	cumSumColumns(dst, x, totals, planes, rows, stride, exclusive)
}

// WrappingCumSumRows is [CumSumRows] for integers. The total wraps in T.
func WrappingCumSumRows[T, A elem.Signed](dst, x []T, totals []A, cols int, exclusive bool) {
	cumSumRows(dst, x, totals, cols, exclusive)
}

// WrappingCumSumColumns is [CumSumColumns] for integers. The totals wrap in T.
func WrappingCumSumColumns[T, A elem.Signed](dst, x []T, totals []A, planes, rows, stride int, exclusive bool) {
	cumSumColumns(dst, x, totals, planes, rows, stride, exclusive)
}
