package reduce

import (
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/elem"
)

// ColumnBlock is [generic.ColumnBlock].
const ColumnBlock = generic.ColumnBlock

func productOf[T elem.Number](x []T, n, stride int) T {
	product := T(1)
	for i := range n {
		product *= x[i*stride]
	}
	return product
}

// ProductRows sets dst[i] to the product of row i, which is not empty.
func ProductRows[T elem.Number](dst, x []T, cols int) {
	for i := range dst {
		dst[i] = productOf(x[i*cols:], cols, 1)
	}
}

// ProductColumns is to [ProductRows] what [generic.SumColumns] is to [generic.SumRows].
func ProductColumns[T elem.Number](dst, x []T, rows, cols, stride int) {
	for i := range dst {
		first := i / cols * ColumnBlock
		dst[i] = productOf(x[first*stride+i%cols:], min(ColumnBlock, rows-first), stride)
	}
}
