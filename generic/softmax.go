package generic

import (
	"math"

	"github.com/lanes/lanes/internal/elem"
)

// The softmaxes work in float64, whatever T is.

// softmaxTerms returns the largest of x[0], x[stride], …, raised to least, and
// the sum of e^(x − peak).
func softmaxTerms[T elem.Float](x []T, n, stride int, least float64) (peak, sum float64) {
	peak = least
	for i := range n {
		peak = Larger(float64(x[i*stride]), peak)
	}
	for i := range n {
		sum += math.Exp(float64(x[i*stride]) - peak)
	}
	return peak, sum
}

func softmaxFinish[T elem.Float](dst, x []T, n, stride int, peak, sum float64) {
	for i := range n {
		dst[i*stride] = T(math.Exp(float64(x[i*stride])-peak) / sum)
	}
}

func logSoftmaxFinish[T elem.Float](dst, x []T, n, stride int, peak, sum float64) {
	logSum := math.Log(sum)
	for i := range n {
		dst[i*stride] = T(float64(x[i*stride]) - peak - logSum)
	}
}

// Softmax sets each row of dst to e^(x − max) / Σ e^(x − max).
func Softmax[T elem.Float](dst, x []T, cols int) {
	for at := 0; at < len(x); at += cols {
		SoftmaxColumns(dst[at:], x[at:], cols, 1, 1, false)
	}
}

// LogSoftmax sets each row of dst to (x − max) − log Σ e^(x − max).
func LogSoftmax[T elem.Float](dst, x []T, cols int) {
	for at := 0; at < len(x); at += cols {
		LogSoftmaxColumns(dst[at:], x[at:], cols, 1, 1, false)
	}
}

// SoftmaxColumns is Softmax down each of the first width columns of a matrix
// whose rows, at least one, are stride apart. The last argument asks assembly to write dst past the caches.
func SoftmaxColumns[T elem.Float](dst, x []T, rows, width, stride int, _ bool) {
	for c := range width {
		peak, sum := softmaxTerms(x[c:], rows, stride, math.Inf(-1))
		softmaxFinish(dst[c:], x[c:], rows, stride, peak, sum)
	}
}

// LogSoftmaxColumns is to LogSoftmax what SoftmaxColumns is to Softmax.
func LogSoftmaxColumns[T elem.Float](dst, x []T, rows, width, stride int, _ bool) {
	for c := range width {
		peak, sum := softmaxTerms(x[c:], rows, stride, math.Inf(-1))
		logSoftmaxFinish(dst[c:], x[c:], rows, stride, peak, sum)
	}
}

// SoftmaxTerms returns the maximum of a block of a long row, and Σ e^(x − peak).
// A block of −Inf has the least finite peak and a sum of 0. With a NaN sum, the
// peak is unspecified.
func SoftmaxTerms[T elem.Float](x []T) (peak, sum T) {
	least := -math.MaxFloat64
	if elem.Size[T]() == 4 {
		least = -math.MaxFloat32
	}
	p, s := softmaxTerms(x, len(x), 1, least)
	return T(p), T(s)
}

// SoftmaxKeptTerms is SoftmaxTerms that also sets dst to the terms of the sum, unless that is NaN.
func SoftmaxKeptTerms[T elem.Float](dst, x []T) (peak, sum T) {
	peak, sum = SoftmaxTerms(x)
	SoftmaxFinish(dst, x, peak, 1)
	return peak, sum
}

// SoftmaxFinish is Softmax given the row's peak and its sum, which is at least 1 or NaN.
func SoftmaxFinish[T elem.Float](dst, x []T, peak, sum T) {
	softmaxFinish(dst, x, len(x), 1, float64(peak), float64(sum))
}

// LogSoftmaxFinish is LogSoftmax given the row's peak and sum.
func LogSoftmaxFinish[T elem.Float](dst, x []T, peak, sum T) {
	logSoftmaxFinish(dst, x, len(x), 1, float64(peak), float64(sum))
}
