package generic

import "github.com/lanes/lanes/internal/elem"

// CopyRows copies width elements for each row of each plane. Row r of plane p
// starts at p·dstPlane + r·dstStride in dst, and likewise in x. All three counts
// are at least 1, and no stride is negative.
func CopyRows[T elem.Element](dst, x []T, width, rows, dstStride, xStride, planes, dstPlane, xPlane int) {
	for p := range planes {
		for r := range rows {
			copy(dst[p*dstPlane+r*dstStride:][:width], x[p*xPlane+r*xStride:])
		}
	}
}

// ReverseRows is CopyRows with each row backwards.
func ReverseRows[T elem.Element](dst, x []T, width, rows, dstStride, xStride, planes, dstPlane, xPlane int) {
	for p := range planes {
		for r := range rows {
			to, from := dst[p*dstPlane+r*dstStride:][:width], x[p*xPlane+r*xStride:][:width]
			for i := range to {
				to[i] = from[width-1-i]
			}
		}
	}
}

// SplatRows is CopyRows from rows of one element, which is repeated.
func SplatRows[T elem.Element](dst, x []T, width, rows, dstStride, xStride, planes, dstPlane, xPlane int) {
	for p := range planes {
		for r := range rows {
			Fill(dst[p*dstPlane+r*dstStride:][:width], x[p*xPlane+r*xStride])
		}
	}
}

// Copy copies x to dst, which is x itself or apart from it.
func Copy(dst, x []byte) { copy(dst, x) }

// Fill sets every element to value.
func Fill[T elem.Element](dst []T, value T) {
	for i := range dst {
		dst[i] = value
	}
}

// RepeatFew writes each element of x 2, 3 or 4 times.
func RepeatFew[T elem.Element](dst, x []T, times int) {
	for i, value := range x {
		Fill(dst[i*times:][:times], value)
	}
}
