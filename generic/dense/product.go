package dense

import "github.com/lanes/lanes/internal/elem"

// LineBytes is the unit in which assembly may read a row of b: it must be readable up to a multiple of that.
const LineBytes = 64

// RowLines is how many lines [RowProduct] takes at once.
const RowLines = 4

// epilogue is the last parameters of the kernels that fill a matrix of cols columns. Bias and residual may
// be empty, and the residual may be dst itself.
type epilogue[T elem.Float] struct {
	dst            []T
	dstStride      int
	alpha          T
	bias           []T
	beta           T
	residual       []T
	residualStride int
	activation     Activation
	p, q           T
}

// finish sets an element of dst to the activation of alpha·sum + bias + beta·residual.
func (e *epilogue[T]) finish(row, col int, sum T) {
	sum *= e.alpha
	if len(e.bias) > 0 {
		sum += e.bias[col]
	}
	if len(e.residual) > 0 {
		sum += e.beta * e.residual[row*e.residualStride+col]
	}
	e.dst[row*e.dstStride+col] = T(e.activation.of(float64(sum), float64(e.p), float64(e.q)))
}

// Product finishes the product of two matrices. Row i of the first is, for each tap in turn, the run elements of a from
// starts[i] + tap. The rows of the second start bStride apart in b, and skip stripGap elements after each strip of columns.
// That is a power of two and, if there is a gap to skip, no narrower than a tile. Unless rowTerms is empty, its element i
// is one more term of each sum of row i. Assembly asks the cache for what lies ahead elements after each of b.
func Product[T elem.Float](dst, a []T, starts, taps []int, b, rowTerms []T, run, bStride, strip, stripGap, _,
	cols, dstStride int, alpha T, bias []T, beta T, residual []T, residualStride int, activation Activation, p, q T,
) {
	e, step := epilogue[T]{dst, dstStride, alpha, bias, beta, residual, residualStride, activation, p, q}, min(strip, stripLen)
	for i, start := range starts {
		for first := 0; first < cols; first += step {
			var room [stripLen]T
			sums, column := room[:min(step, cols-first)], first+first/strip*stripGap
			for t, tap := range taps {
				for k, element := range a[start+tap:][:run] {
					addMultiple(sums, element, b[(t*run+k)*bStride+column:])
				}
			}
			for j, sum := range sums {
				if len(rowTerms) > 0 {
					sum += rowTerms[i]
				}
				e.finish(i, first+j, sum)
			}
		}
	}
}

// stripLen is how many sums of a row grow side by side, so that b is read in sequence.
const stripLen = 64

func addMultiple[T elem.Float](sums []T, factor T, row []T) {
	for j, element := range row[:len(sums)] {
		sums[j] += factor * element
	}
}

// A slide is up to LongestSlide neighbouring taps of a [Depthwise], as SlideFields numbers.
const (
	SlideInput  = iota // where position 0 would be in a
	SlideWeight        // where the first tap's row is in b
	SlideLength
	SlideFirst // the positions from this one
	SlideEnd   // up to this one, which is no less, are in a; the others are padding
	SlideFields

	LongestSlide = 3
)

// Depthwise finishes a convolution of each column by itself. Row i of the result takes the positions of each slide
// from from + i on, which lie aStride apart, each times the next row of b. Assembly reads a in whole lines too.
func Depthwise[T elem.Float](dst, a, b []T, slides []int, from, rows, aStride, bStride,
	cols, dstStride int, alpha T, bias []T, beta T, residual []T, residualStride int, activation Activation, p, q T,
) {
	e := epilogue[T]{dst, dstStride, alpha, bias, beta, residual, residualStride, activation, p, q}
	for i := range rows {
		for first := 0; first < cols; first += stripLen {
			var strip [stripLen]T
			sums := strip[:min(stripLen, cols-first)]
			for rest := slides; len(rest) > 0; rest = rest[SlideFields:] {
				start := from + i
				for at := max(start, rest[SlideFirst]); at < min(start+rest[SlideLength], rest[SlideEnd]); at++ {
					weights := b[rest[SlideWeight]+(at-start)*bStride+first:][:len(sums)]
					for j, input := range a[rest[SlideInput]+at*aStride+first:][:len(sums)] {
						sums[j] += input * weights[j]
					}
				}
			}
			for j, sum := range sums {
				e.finish(i, first+j, sum)
			}
		}
	}
}

// RowProduct finishes the product of the row a and a matrix whose columns are cut into lines, a multiple of
// RowLines of them. Row k of line n is in b at lines[n] + k·bStride. The caller bounds the work.
func RowProduct[T elem.Float](dst, a, b []T, lines []int, bStride,
	cols, dstStride int, alpha T, bias []T, beta T, residual []T, residualStride int, activation Activation, p, q T,
) {
	e := epilogue[T]{dst, dstStride, alpha, bias, beta, residual, residualStride, activation, p, q}
	lineLen := LineBytes / elem.Size[T]()
	for j := range cols {
		var sum T
		for k, element := range a {
			sum += element * b[lines[j/lineLen]+k*bStride+j%lineLen]
		}
		e.finish(0, j, sum)
	}
}

// AddDots adds to dst[i] the dot product of b and the elements of a from i·aStride.
func AddDots[T elem.Float](dst, a, b []T, aStride int) {
	for i := range dst {
		var sum T
		for k, element := range b {
			sum += a[i*aStride+k] * element
		}
		dst[i] += sum
	}
}
