package spatial

import (
	"math"

	"github.com/lanes/lanes/internal/elem"
)

// MaxTaps sets each output to the greatest of its taps: NaN if any is, the last of
// equal ones, and −Inf if it has none. A single tap is copied bit for bit.
//
// Outputs and taps are runs of width elements, in each of several rows. taps has two entries
// for each output: the position of its first tap, and how many it has, from 0 to most.
// In row r, output o starts at r·dstRow + o·dstStep, and its tap t at r·xRow +
// (position − origin)·xStep + t·tapStep. There is at least one row, one output and one element.
func MaxTaps[T elem.Float](dst, x []T, taps []int, origin, most, width, dstStep, xStep, tapStep, rows, dstRow, xRow int) {
	for r := range rows {
		for o := range len(taps) / 2 {
			out, first := dst[r*dstRow+o*dstStep:][:width], r*xRow+(taps[2*o]-origin)*xStep
			for i := range out {
				out[i] = T(math.Inf(-1))
			}
			for t := range min(taps[2*o+1], most) {
				for i, v := range x[first+t*tapStep:][:width] {
					if v >= out[i] || v != v {
						out[i] = v
					}
				}
			}
		}
	}
}

// MeanTaps is [MaxTaps] for the sum, in order, of the taps of output o over divisors[o]; 0 if it has none.
func MeanTaps[T elem.Float](dst, x, divisors []T, taps []int, origin, most, width, dstStep, xStep, tapStep, rows, dstRow, xRow int) {
	for r := range rows {
		for o := range len(taps) / 2 {
			out, first := dst[r*dstRow+o*dstStep:][:width], r*xRow+(taps[2*o]-origin)*xStep
			count := min(taps[2*o+1], most)
			if count == 0 {
				clear(out)
				continue
			}
			copy(out, x[first:])
			for t := 1; t < count; t++ {
				for i, v := range x[first+t*tapStep:][:width] {
					out[i] += v
				}
			}
			for i := range out {
				out[i] /= divisors[o]
			}
		}
	}
}

// WeighTaps is [MaxTaps] for the sum, in order, of tap t of output o times
// weights[o·most + t]. Each output has at least one tap.
func WeighTaps[T elem.Float](dst, x, weights []T, taps []int, origin, most, width, dstStep, xStep, tapStep, rows, dstRow, xRow int) {
	for r := range rows {
		for o := range len(taps) / 2 {
			out, first := dst[r*dstRow+o*dstStep:][:width], r*xRow+(taps[2*o]-origin)*xStep
			for i, v := range x[first:][:width] {
				out[i] = v * weights[o*most]
			}
			for t := 1; t < taps[2*o+1]; t++ {
				for i, v := range x[first+t*tapStep:][:width] {
					out[i] += T(v * weights[o*most+t]) //nolint:unconvert // it forbids fusing
				}
			}
		}
	}
}
