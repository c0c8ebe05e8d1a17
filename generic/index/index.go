package index

import (
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/elem"
)

// Locate sets dst[i] to first + offsets[i] + idx[i]·stride.
func Locate[I elem.Index](dst []int64, idx []I, offsets []int64, first, stride int) {
	for i := range dst {
		dst[i] = int64(first) + offsets[i] + int64(idx[i])*int64(stride)
	}
}

// GatherRows sets row i of dst to the bytes of x from idx[i]·stride on. Rows are size bytes, at least one.
func GatherRows[I elem.Index](dst, x []byte, size, stride int, idx []I) {
	for row, i := range idx {
		copy(dst[row*size:][:size], x[int(i)*stride:])
	}
}

// ScatterRows undoes GatherRows, in the order of i.
func ScatterRows[I elem.Index](dst, x []byte, size, stride int, idx []I) {
	for row, i := range idx {
		copy(dst[int(i)*stride:][:size], x[row*size:])
	}
}

// AddRows adds row i of x to the elements of dst from starts[i] on, in the order of i.
func AddRows[T elem.Float](dst, x []T, cols int, starts []int64) {
	for row, start := range starts {
		totals := dst[start:][:cols]
		generic.Add(totals, totals, x[row*cols:])
	}
}

// MirrorRows copies the rows of each plane, last to first. Rows are size bytes and lie one
// after another; planes start dstPlane and xPlane apart. All three counts are at least 1.
func MirrorRows(dst, x []byte, size, rows, planes, dstPlane, xPlane int) {
	for p := range planes {
		for r := range rows {
			copy(dst[p*dstPlane+r*size:][:size], x[p*xPlane+(rows-1-r)*size:])
		}
	}
}
