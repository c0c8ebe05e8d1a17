package generic

import "github.com/lanes/lanes/internal/elem"

// Transpose sets dst[j*dstStride+i] to x[i*xStride+j], for i below rows and j below cols.
func Transpose[T elem.Element](dst, x []T, rows, cols, dstStride, xStride int) {
	for j := range cols {
		for i := range rows {
			dst[j*dstStride+i] = x[i*xStride+j]
		}
	}
}

// Interleave2 makes rows of 2 columns.
func Interleave2[T elem.Element](dst, a, b []T) {
	for i := range a {
		dst[2*i], dst[2*i+1] = a[i], b[i]
	}
}

// Deinterleave2 undoes Interleave2.
func Deinterleave2[T elem.Element](a, b, x []T) {
	for i := range a {
		a[i], b[i] = x[2*i], x[2*i+1]
	}
}

// Interleave3 makes rows of 3 columns.
func Interleave3[T elem.Element](dst, a, b, c []T) {
	for i := range a {
		dst[3*i], dst[3*i+1], dst[3*i+2] = a[i], b[i], c[i]
	}
}

// Deinterleave3 undoes Interleave3.
func Deinterleave3[T elem.Element](a, b, c, x []T) {
	for i := range a {
		a[i], b[i], c[i] = x[3*i], x[3*i+1], x[3*i+2]
	}
}

// Interleave4 makes rows of 4 columns.
func Interleave4[T elem.Element](dst, a, b, c, d []T) {
	for i := range a {
		dst[4*i], dst[4*i+1], dst[4*i+2], dst[4*i+3] = a[i], b[i], c[i], d[i]
	}
}

// Deinterleave4 undoes Interleave4.
func Deinterleave4[T elem.Element](a, b, c, d, x []T) {
	for i := range a {
		a[i], b[i], c[i], d[i] = x[4*i], x[4*i+1], x[4*i+2], x[4*i+3]
	}
}
