package flat

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/scratch"
	"github.com/lanes/lanes/internal/tuning"
)

// These sizes are fixed, since they decide the order of a sum.
const (
	softmaxLongRow    = 64 << 10 // beyond which one row is too much for one assembly call
	softmaxBlock      = 4 << 10  // of a long row
	softmaxTallColumn = 4 << 10
)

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
	top, total := -math.MaxFloat64, 0.0
	for at := 0; at < len(x); at += softmaxBlock {
		blockPeak, blockSum := dispatch.SoftmaxTerms(level, x[at:min(at+softmaxBlock, len(x))])
		if p := float64(blockPeak); p > top {
			top, total = p, float64(total*math.Exp(top-p))+float64(blockSum)
		} else {
			total += float64(float64(blockSum) * math.Exp(p-top))
		}
	}
	if total == 0 { // nothing but −Inf
		total = math.NaN()
	}
	return T(top), T(total)
}

// StreamsPlanes reports whether to bypass the caches in writing the planes of dst, side by side, from x.
// That pays sooner than for one long run, since the CPU cannot fetch ahead in so many places.
func StreamsPlanes[T elem.Float](dst, x []T) bool {
	return len(dst)*elem.Size[T]() >= tuning.StreamBytes/2 && elem.Address(dst) != elem.Address(x)
}

// SoftmaxColumns is the softmax, or its log, down each of the first width columns of a matrix whose
// rows are stride apart, in dst as in x. Both end with its last element. For stream, see [StreamsPlanes].
func SoftmaxColumns[T elem.Float](level dispatch.Level, dst, x []T, rows, width, stride int, log, stream bool) {
	switch {
	case rows == 0 || width == 0:
	case rows > softmaxTallColumn && level != dispatch.Generic:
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
		for r := range rows {
			for c, v := range x[r*stride+first:][:n] {
				turned[c*rows+r] = v
			}
		}
		softmaxRows(level, turned[:n*rows], turned[:n*rows], rows, log)
		for r := range rows {
			for c := range n {
				dst[r*stride+first+c] = turned[c*rows+r]
			}
		}
	}
}
