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

// SideBytes is the most that PadPlanes adds to each side of a row, and the least width of one.
const SideBytes = 16

// PadPlanes pads rows of bytes. Output row r of each plane comes from row from[r]
// of x, or is constant if that is negative. There is at least one row, and one plane.
//
// sides holds two tables of SideBytes and then the constant, a pattern of 8 bytes
// that repeats at least once an element. The tables give the first and last bytes of an output
// row, as offsets from leftAt and rightAt in its source, or 128 for the constant.
// The last argument lets the assembly write long rows past the caches.
func PadPlanes(dst, x []byte, from []int32, sides []byte, width, before, after, leftAt, rightAt, planes, dstPlane, xPlane int, _ bool) {
	padded, constant := before+width+after, sides[2*SideBytes:]
	for p := range planes {
		for r, row := range from {
			for i := range padded {
				at := i - before
				if at < 0 {
					at = sideSource(sides[i], leftAt)
				} else if at >= width {
					at = sideSource(sides[2*SideBytes-padded+i], rightAt)
				}
				if out := &dst[p*dstPlane+r*padded+i]; row < 0 || at < 0 {
					*out = constant[i%len(constant)]
				} else {
					*out = x[p*xPlane+int(row)*width+at]
				}
			}
		}
	}
}

func sideSource(entry byte, start int) int {
	if entry >= 128 {
		return -1
	}
	return start + int(entry)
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
