package generic

import "github.com/lanes/lanes/internal/elem"

// Beats reports whether a comes after b in sorted order: NaN is above all else, and −0 equals +0.
func Beats[T elem.Number](a, b T) bool { return a > b || IsNaN(a) && !IsNaN(b) }

func argMax[T elem.Number](x []T, n, stride int) int {
	best := 0
	for i := 1; i < n; i++ {
		if Beats(x[i*stride], x[best*stride]) {
			best = i
		}
	}
	return best
}

// ArgMax sets dst to the position in each row of its first NaN, or else of its first maximum.
func ArgMax[T elem.Number, I elem.Index](dst []I, x []T, cols int) {
	for row := range dst {
		dst[row] = I(argMax(x[row*cols:], cols, 1))
	}
}

// ArgMaxColumns is ArgMax down each of the first len(dst) columns of a matrix
// whose rows, at least one, are stride apart.
func ArgMaxColumns[T elem.Number, I elem.Index](dst []I, x []T, rows, stride int) {
	for c := range dst {
		dst[c] = I(argMax(x[c:], rows, stride))
	}
}
