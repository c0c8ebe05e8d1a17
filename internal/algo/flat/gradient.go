package flat

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// SoftmaxGradColumns is SoftmaxGrad for the layout of SoftmaxColumns, with at most SoftmaxTallColumn rows.
func SoftmaxGradColumns[T elem.Float](level dispatch.Level, dst, grad, y []T, rows, width, stride int, log bool) {
	if log {
		dispatch.LogSoftmaxGradColumns(level, dst, grad, y, rows, width, stride)
	} else {
		dispatch.SoftmaxGradColumns(level, dst, grad, y, rows, width, stride)
	}
}

// SoftmaxGrad is the gradient of the softmax of each row, or of its log, from the output y.
func SoftmaxGrad[T elem.Float](level dispatch.Level, dst, grad, y []T, cols int, log bool) {
	switch {
	case cols > softmaxLongRow:
		for at := 0; at < len(y); at += cols {
			softmaxGradLongRow(level, dst[at:at+cols], grad[at:at+cols], y[at:at+cols], log)
		}
	case log:
		dispatch.LogSoftmaxGrad(level, dst, grad, y, cols)
	default:
		dispatch.SoftmaxGrad(level, dst, grad, y, cols)
	}
}

// softmaxGradLongRow chains simple kernels over blocks that stay in the cache.
func softmaxGradLongRow[T elem.Float](level dispatch.Level, dst, grad, y []T, log bool) {
	room, loan := scratch.Get[T](softmaxBlock)
	total := 0.0
	for at := 0; at < len(y); at += softmaxBlock {
		n := min(softmaxBlock, len(y)-at)
		terms := grad[at : at+n]
		if !log {
			dispatch.Multiply(level, room[:n], terms, y[at:at+n])
			terms = room[:n]
		}
		total += float64(Reduce(level, Sum, terms))
	}
	for at := 0; at < len(y); at += softmaxBlock {
		n := min(softmaxBlock, len(y)-at)
		if dst, grad, y, work := dst[at:at+n], grad[at:at+n], y[at:at+n], room[:n]; log {
			dispatch.Exp(level, work, y)
			dispatch.MultiplyScalar(level, work, work, T(total))
			dispatch.Subtract(level, dst, grad, work)
		} else {
			dispatch.SubtractScalar(level, work, grad, T(total))
			dispatch.Multiply(level, dst, y, work)
		}
	}
	loan.Release()
}
