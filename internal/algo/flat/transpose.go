package flat

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
)

// MostInterleaved is the most columns that Interleave and Deinterleave take.
const MostInterleaved = 4

// Transpose sets dst[j*dstStride+i] to x[i*xStride+j], for i below rows and j
// below cols. The strides are not negative, and dst and x share no element.
func Transpose[T elem.Element](level dispatch.Level, dst, x []T, rows, cols, dstStride, xStride int) {
	var lines [MostInterleaved][]T
	switch {
	case rows == 0 || cols == 0:
	case cols <= MostInterleaved && xStride == cols:
		for j := range cols {
			lines[j] = dst[j*dstStride:][:rows]
		}
		Deinterleave(level, lines[:cols], x[:rows*cols])
	case rows <= MostInterleaved && dstStride == rows:
		for i := range rows {
			lines[i] = x[i*xStride:][:cols]
		}
		Interleave(level, dst[:rows*cols], lines[:rows])
	default:
		transposeTiles(level, dst, x, rows, cols, dstStride, xStride)
	}
}

// transposeTiles works on tiles whose cache lines and pages stay at hand until they are used up.
func transposeTiles[T elem.Element](level dispatch.Level, dst, x []T, rows, cols, dstStride, xStride int) {
	const line, crowdedStride = 64, 1 << 10
	tileRows, tileCols := 128, 128
	// The kernel goes down the rows first. Going along them is up to a quarter faster where they are the
	// longer side, unless the lines of dst that are then in use at once all fall into a few sets of the cache.
	if rows <= 2*cols && dstStride*elem.Size[T]()%crowdedStride != 0 {
		tileRows, tileCols = max(16, line/elem.Size[T]()), 256
	}
	if side, bytes := min(rows, cols), rows*elem.Size[T](); level == dispatch.AVX512 && elem.Size[T]() < 4 && side >= 8 && (side < 16 || bytes/32 == 1) {
		level = dispatch.AVX2 // whose best patches still fit
	}
	for col, width := 0, 0; col < cols; col += width {
		width = tileSide(cols-col, tileCols)
		for row, height := 0, 0; row < rows; row += height {
			height = tileSide(rows-row, tileRows)
			to, from := dst[col*dstStride+row:][:(width-1)*dstStride+height], x[row*xStride+col:][:(height-1)*xStride+width]
			dispatch.Transpose(level, to, from, height, width, dstStride, xStride)
		}
	}
}

// tileSide lets the last tile grow, since a sliver would take the kernel's slow path.
func tileSide(left, tile int) int {
	if left < 2*tile {
		return left
	}
	return tile
}

// Interleave makes rows of 1 to MostInterleaved columns.
func Interleave[T elem.Element](level dispatch.Level, dst []T, columns [][]T) {
	switch c := columns; len(c) {
	case 1:
		Copy(level, dst, c[0])
	case 2:
		dispatch.Interleave2(level, dst, c[0], c[1])
	case 3:
		dispatch.Interleave3(level, dst, c[0], c[1], c[2])
	default:
		dispatch.Interleave4(level, dst, c[0], c[1], c[2], c[3])
	}
}

// Deinterleave undoes Interleave.
func Deinterleave[T elem.Element](level dispatch.Level, columns [][]T, x []T) {
	switch c := columns; len(c) {
	case 1:
		Copy(level, c[0], x)
	case 2:
		dispatch.Deinterleave2(level, c[0], c[1], x)
	case 3:
		dispatch.Deinterleave3(level, c[0], c[1], c[2], x)
	default:
		dispatch.Deinterleave4(level, c[0], c[1], c[2], c[3], x)
	}
}
