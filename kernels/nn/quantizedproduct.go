package nn

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/conv"
	"github.com/lanes/lanes/internal/algo/sliding"
	"github.com/lanes/lanes/internal/algo/strided"
)

// A quantised product is a pointwise convolution, whose pixels are the rows of x.

// imageRank is that of the images of package conv.
const imageRank = 2 + sliding.MaxAxes

// matrixFilters returns a matrix as the weights of package conv.
func matrixFilters(b strided.Array) strided.Array { return withRank(b, imageRank+1) }

// withRank puts axes of size 1 in front of an array that is present.
func withRank(a strided.Array, rank int) strided.Array {
	for !a.Absent() && a.Rank < rank {
		a.Insert(0)
	}
	return a
}

// itemOf returns a without so many of its first axes, at an index of the batch that those broadcast to.
func itemOf(a strided.Array, index [strided.MaxRank]int, axes int) strided.Array {
	if a.Absent() || axes == 0 {
		return a
	}
	for _, i := range index[:axes] {
		if a.Sizes[0] > 1 {
			a.Offset += i * a.Strides[0]
		}
		a.Remove(0)
	}
	a.Settle()
	return a
}

// multiply computes a product that has been checked. It changes its arguments.
func (w *QuantizedWeights) multiply(fn string, o *conv.QuantizedOperands, dst, x, residual *strided.Array) error {
	filters, b := w.filters, w.matrix
	if b.Rank == 1 {
		insertAxis(0, dst, residual)
	}
	if x.Rank == 1 {
		insertAxis(1, x, dst, residual)
	}
	batch := strided.Array{Shape: dst.Shape}
	if batch.Rank = max(0, dst.Rank-imageRank); b.Rank > 2 {
		batch.Rank, b = dst.Rank-2, withRank(b, dst.Rank)
	}
	*x = withRank(*x, dst.Rank)
	level, items := dispatch.Active(), batch.Product(0, batch.Rank)
	if b.Rank > 2 && b.Sizes[b.Rank-2] > MaxQuantizedDepth { // a later matrix must be refused before the first result is written
		for item := 1; item < items && !dst.Crew.Stopped(); item++ {
			index, _ := batch.Locate(item)
			if filters.Weights = matrixFilters(itemOf(b, index, batch.Rank)); !filters.Fits(level) {
				return overflowError(fn)
			}
		}
	}
	for item := 0; item < items && !dst.Crew.Stopped(); item++ {
		index, _ := batch.Locate(item)
		image := func(a *strided.Array) strided.Array { return withRank(itemOf(*a, index, batch.Rank), imageRank) }
		if b.Rank > 2 {
			filters.Weights = matrixFilters(itemOf(b, index, batch.Rank))
		}
		if o.Images = (conv.Images{Level: level, Dst: image(dst), X: image(x), Residual: image(residual)}); !filters.Apply(o) {
			return overflowError(fn)
		}
	}
	return nil
}
