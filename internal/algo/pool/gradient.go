package pool

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/sliding"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
)

// MaxGrad sets dst to zeros, and adds each element of grad to the place of its window's first maximum in x.
func MaxGrad[T elem.Float](level dispatch.Level, dst, grad, x *strided.Array, window *sliding.Window) {
	positions := make([]int, grad.Len)
	found := strided.Like(positions, grad)
	Indices[T, int](&found, x, window, false)
	sums, terms := strided.Reserve[T](dst), strided.Read[T](level, grad)
	defer terms.Release()
	clear(sums.Data)
	for i, at := range positions {
		if at >= 0 {
			sums.Data[at] += terms.Data[i]
		}
	}
	sums.Commit(level, dst)
}
