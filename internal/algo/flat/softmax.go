package flat

import (
	"math"
	"slices"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
	"github.com/lanes/lanes/internal/ground/tuning"
)

// These sizes are fixed, since they decide the order of a sum.
const (
	softmaxLongRow    = 64 << 10 // beyond which one row is too much for one assembly call
	softmaxKeptRow    = 2 << 20  // beyond which a second exponential costs less than a second pass over dst
	softmaxBlock      = 4 << 10  // of a long row
	softmaxThinColumn = 64       // from which it pays to turn columns that are too few for a vector
)

// SoftmaxTallColumn is the height beyond which [SoftmaxColumns] turns any columns into rows.
const SoftmaxTallColumn = 4 << 10

// Softmax is the softmax of each row.
func Softmax[T elem.Float](level dispatch.Level, dst, x []T, cols int) {
	softmaxRows(level, dst, x, cols, false)
}

// LogSoftmax is the log-softmax of each row.
func LogSoftmax[T elem.Float](level dispatch.Level, dst, x []T, cols int) {
	softmaxRows(level, dst, x, cols, true)
}

func softmaxRows[T elem.Float](level dispatch.Level, dst, x []T, cols int, log bool) {
	switch {
	case len(x) == 0:
	case cols > softmaxLongRow && cols <= softmaxKeptRow && !log && level != dispatch.Generic:
		for at := 0; at < len(x); at += cols {
			softmaxByBlocks(level, dst[at:at+cols], x[at:at+cols])
		}
	case cols > softmaxLongRow && level != dispatch.Generic:
		for at := 0; at < len(x); at += cols {
			dst, x := dst[at:at+cols], x[at:at+cols]
			if peak, sum := SoftmaxTerms(level, x); log {
				dispatch.LogSoftmaxFinish(level, dst, x, peak, sum)
			} else {
				dispatch.SoftmaxFinish(level, dst, x, peak, sum)
			}
		}
	case log:
		dispatch.LogSoftmax(level, dst, x, cols)
	default:
		dispatch.Softmax(level, dst, x, cols)
	}
}

// SoftmaxTerms returns the maximum of a row of any length and Σ e^(x − peak),
// reading it from memory once. The sum is NaN where the softmax is.
func SoftmaxTerms[T elem.Float](level dispatch.Level, x []T) (peak, sum T) {
	row := newRowTerms()
	for at := 0; at < len(x); at += softmaxBlock {
		peak, sum := dispatch.SoftmaxTerms(level, x[at:min(at+softmaxBlock, len(x))])
		row.add(float64(peak), float64(sum))
	}
	return T(row.peak), T(row.total())
}

// rowTerms joins the peaks and sums of a row's blocks.
type rowTerms struct{ peak, sum float64 }

func newRowTerms() rowTerms { return rowTerms{peak: -math.MaxFloat64} }

func (r *rowTerms) add(peak, sum float64) {
	if peak > r.peak {
		r.peak, r.sum = peak, float64(r.sum*math.Exp(r.peak-peak))+sum
	} else {
		r.sum += float64(sum * math.Exp(peak-r.peak))
	}
}

func (r *rowTerms) total() float64 {
	if r.sum == 0 { // nothing but −Inf
		return math.NaN()
	}
	return r.sum
}

// softmaxByBlocks takes one exponential for each element: below its block's peak at first, and then scaled.
func softmaxByBlocks[T elem.Float](level dispatch.Level, dst, x []T) {
	var peaks [softmaxKeptRow / softmaxBlock]T
	row, blocks := newRowTerms(), (len(x)-1)/softmaxBlock+1
	for i := range blocks {
		from, to := i*softmaxBlock, min((i+1)*softmaxBlock, len(x))
		peak, sum := dispatch.SoftmaxKeptTerms(level, dst[from:to], x[from:to])
		row.add(float64(peak), float64(sum))
		peaks[i] = peak
	}
	for i, peak := range slices.Backward(peaks[:blocks]) { // the last are still in the cache
		block := dst[i*softmaxBlock : min((i+1)*softmaxBlock, len(x))]
		dispatch.MultiplyScalar(level, block, block, T(math.Exp(float64(peak)-row.peak)/row.total()))
	}
}

// StreamsPlanes reports whether to bypass the caches in writing the planes of dst, side by side, from x.
// That pays sooner than for one long run, since the CPU cannot fetch ahead in so many places.
func StreamsPlanes[T elem.Float](dst, x []T) bool {
	return len(dst)*elem.Size[T]() >= tuning.StreamBytes/4 && elem.Address(dst) != elem.Address(x)
}

// SoftmaxColumns is the softmax, or its log, down each of the first width columns of a matrix whose
// rows are stride apart, in dst as in x. Both end with its last element. For stream, see [StreamsPlanes].
func SoftmaxColumns[T elem.Float](level dispatch.Level, dst, x []T, rows, width, stride int, log, stream bool) {
	switch {
	case rows == 0 || width == 0:
	case (rows > SoftmaxTallColumn || rows >= softmaxThinColumn && stride < 8) && level != dispatch.Generic:
		softmaxTallColumns(level, dst, x, rows, width, stride, log)
	case log:
		dispatch.LogSoftmaxColumns(level, dst, x, rows, width, stride, stream)
	default:
		dispatch.SoftmaxColumns(level, dst, x, rows, width, stride, stream)
	}
}

// softmaxTallColumns turns a cache line's worth of columns into rows, and back.
func softmaxTallColumns[T elem.Float](level dispatch.Level, dst, x []T, rows, width, stride int, log bool) {
	const together = 16
	turned, loan := scratch.Get[T](min(width, together) * rows)
	defer loan.Release()
	for first := 0; first < width; first += together {
		n := min(together, width-first)
		Transpose(level, turned, x[first:], rows, n, rows, stride)
		softmaxRows(level, turned[:n*rows], turned[:n*rows], rows, log)
		Transpose(level, dst[first:], turned, n, rows, stride, rows)
	}
}
