package reduce

import (
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/elem"
)

func argBest[T elem.Number](x []T, n, stride int, least, unsigned bool) int {
	best := 0
	for i := 1; i < n; i++ {
		a, b := x[i*stride], x[best*stride]
		wins := a > b
		if unsigned && (a < 0) != (b < 0) {
			wins = a < 0
		}
		if least {
			wins = !wins && a != b
		}
		if !generic.IsNaN(b) && (wins || generic.IsNaN(a)) {
			best = i
		}
	}
	return best
}

// ArgBest sets dst to the position in each row of its first NaN, or else of its first maximum,
// or minimum if least is set. If unsigned is set, integers compare as the unsigned ones with their bits.
func ArgBest[T elem.Number, I elem.Index](dst []I, x []T, cols int, least, unsigned bool) {
	for row := range dst {
		dst[row] = I(argBest(x[row*cols:], cols, 1, least, unsigned))
	}
}

// ArgBestColumns is ArgBest down each of the first len(dst) columns of a matrix
// whose rows, at least one, are stride apart.
func ArgBestColumns[T elem.Number, I elem.Index](dst []I, x []T, rows, stride int, least, unsigned bool) {
	for c := range dst {
		dst[c] = I(argBest(x[c:], rows, stride, least, unsigned))
	}
}
