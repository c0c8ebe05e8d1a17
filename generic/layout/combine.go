package layout

import (
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/elem"
)

// Operation is what [CombineRows] computes.
type Operation int

// The operations are those of the same names in package generic. Divide is for floats.
const (
	Add Operation = iota
	Subtract
	Multiply
	Minimum
	Maximum
	Divide
)

// Constant says which operand of [CombineRows] has one element for each row.
type Constant int

// The choices.
const (
	Neither Constant = iota
	A
	B
)

// ShortestRowBytes is the least width that [CombineRows] takes.
const ShortestRowBytes = 64

// CombineRows sets each row of dst to a op b. There is at least one row, and no stride is negative.
// The last argument asks assembly to write floats past the caches; each row must then be two or more whole cache lines.
func CombineRows[T elem.Number](dst, a, b []T, op Operation, constant Constant, width, rows, dstStride, aStride, bStride int, _ bool) {
	for r := range rows {
		dst, a, b := dst[r*dstStride:][:width], a[r*aStride:], b[r*bStride:]
		for i := range dst {
			switch constant {
			case A:
				dst[i] = combine(op, a[0], b[i])
			case B:
				dst[i] = combine(op, a[i], b[0])
			default:
				dst[i] = combine(op, a[i], b[i])
			}
		}
	}
}

func combine[T elem.Number](op Operation, a, b T) T {
	switch op {
	case Add:
		return a + b
	case Subtract:
		return a - b
	case Multiply:
		return a * b
	case Minimum:
		return generic.Smaller(a, b)
	case Maximum:
		return generic.Larger(a, b)
	}
	return a / b
}
