package reduce

import "github.com/lanes/lanes/internal/elem"

// sumOfDeviations adds by halves, which keeps the error low in any precision.
func sumOfDeviations[T elem.Float](x []T, n, stride int, pivot T, squared bool) (sum T) {
	if half := n / 2; n > ColumnBlock {
		return sumOfDeviations(x, half, stride, pivot, squared) + sumOfDeviations(x[half*stride:], n-half, stride, pivot, squared)
	}
	for i := range n {
		term := x[i*stride] - pivot
		if squared {
			term *= term
		}
		sum += term
	}
	return sum
}

// DeviationRows sets dst[i] to the sum of x − pivots[i], or of its square, over row i, which is not empty.
func DeviationRows[T elem.Float](dst, x, pivots []T, cols int, squared bool) {
	for i := range dst {
		dst[i] = sumOfDeviations(x[i*cols:], cols, 1, pivots[i], squared)
	}
}

// DeviationColumns is to [DeviationRows] what [ProductColumns] is to [ProductRows], with a pivot for each column.
func DeviationColumns[T elem.Float](dst, x, pivots []T, rows, cols, stride int, squared bool) {
	for i := range dst {
		first := i / cols * ColumnBlock
		dst[i] = sumOfDeviations(x[first*stride+i%cols:], min(ColumnBlock, rows-first), stride, pivots[i%cols], squared)
	}
}
