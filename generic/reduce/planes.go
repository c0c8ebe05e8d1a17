package reduce

import (
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/elem"
)

// SumPlanes adds the packed rows of each plane into one row of dst. There are from 1 to
// ColumnBlock rows. The planes are xStride apart, and their results dstStride.
func SumPlanes[T elem.Number](dst, x []T, planes, rows, cols, dstStride, xStride int) {
	for plane := range planes {
		generic.SumColumns(dst[plane*dstStride:][:cols], x[plane*xStride:], rows, cols, cols)
	}
}

// MinPlanes is [SumPlanes] for the least elements.
func MinPlanes[T elem.Number](dst, x []T, planes, rows, cols, dstStride, xStride int) {
	for plane := range planes {
		generic.MinColumns(dst[plane*dstStride:][:cols], x[plane*xStride:], rows, cols, cols)
	}
}

// MaxPlanes is [SumPlanes] for the greatest elements.
func MaxPlanes[T elem.Number](dst, x []T, planes, rows, cols, dstStride, xStride int) {
	for plane := range planes {
		generic.MaxColumns(dst[plane*dstStride:][:cols], x[plane*xStride:], rows, cols, cols)
	}
}
