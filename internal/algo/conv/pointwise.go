package conv

import (
	"github.com/lanes/lanes/internal/algo/dense"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// multiplyPixels computes a pointwise convolution as pixels × weights, if that is what o is and its pixels are evenly spaced, and reports whether it did.
func (b *bank[T]) multiplyPixels(o *Operands[T]) bool {
	if b.window != pointwise || b.groups > 1 || b.in == 0 || !o.X.StartsAs(&o.Dst.Shape, pixelAxes) {
		return false
	}
	batch := dense.Batch[T]{Product: dense.Product[T]{Level: o.Level, Rows: o.Dst.Product(0, pixelAxes), Depth: b.in, Cols: b.out, Packed: b.panels(0), Out: o.Epilogue}}
	x, out := &batch.A, &batch.Out
	if x.ColStride = 1; !asRows(&o.X, &x.Data, &x.RowStride) || !asRows(&o.Dst, &out.Data, &out.Stride) ||
		!o.Residual.Absent() && !asRows(&o.Residual, &out.Residual, &out.ResidualStride) {
		return false
	}
	batch.Multiply()
	return true
}

// asRows finds the matrix that has a row for each pixel, and reports whether there is one.
func asRows[T elem.Float](images *strided.Array, data *[]T, stride *int) bool {
	pixels := 1
	for axis := widthAxis; axis >= 0; axis-- {
		switch size := images.Sizes[axis]; {
		case size == 1:
		case pixels == 1:
			*stride, pixels = images.Strides[axis], size
		case images.Strides[axis] == pixels**stride:
			pixels *= size
		default:
			return false
		}
	}
	*data = elem.Slice[T](images.Data)
	return images.Strides[channelAxis] == 1 && images.Offset == 0 && !images.Inline
}

// multiplyPlanes computes a pointwise convolution with the channels first as weights × planes, if that is
// what o is, and reports whether it did. It transposes the weights, where boxes would transpose both images.
// Each sum has the same terms in the same order as there.
func (b *bank[T]) multiplyPlanes(o *Operands[T]) bool {
	const leastChannels, leastPixels = 8, 128 // fewer would not fill the tiles
	pixels := o.Dst.Product(1, pixelAxes)
	if b.window != pointwise || b.groups > 1 || b.in == 0 || o.Epilogue.Alpha != 1 ||
		b.out < leastChannels || pixels < max(leastPixels, min(b.in, b.out)) || !o.X.StartsAs(&o.Dst.Shape, pixelAxes) ||
		!hasPlanes(&o.X) || !hasPlanes(&o.Dst) || !o.Residual.Absent() && !hasPlanes(&o.Residual) {
		return false
	}
	weights, loan := scratch.Get[T](b.out * b.in)
	defer loan.Release()
	panels := b.panels(0)
	for col := 0; col < b.out; col += panels.Width {
		panel, cols, stride := panels.Panel(col)
		dense.RowMajor(panel, stride).Transposed().CopyTo(o.Level, weights[col*b.in:], b.in, cols, b.in)
	}
	out := o.Epilogue
	out.Data, out.Stride, out.Bias = elem.Slice[T](o.Dst.Data), o.Dst.Strides[channelAxis], nil
	out.Residual, out.ResidualStride = elem.Slice[T](o.Residual.Data), o.Residual.Strides[channelAxis]
	batch := dense.Batch[T]{Rank: 1, Product: dense.Product[T]{
		Level: o.Level, Rows: b.out, Depth: b.in, Cols: pixels, RowTerms: o.Epilogue.Bias, Out: out,
		A: dense.RowMajor(weights, b.in), B: dense.RowMajor(elem.Slice[T](o.X.Data), o.X.Strides[channelAxis]),
	}}
	batch.Axes[0] = dense.BatchAxis{Size: o.Dst.Sizes[0], B: o.X.Strides[0], Out: o.Dst.Strides[0], Residual: o.Residual.Strides[0]}
	batch.Multiply()
	return true
}

// hasPlanes reports whether the pixels of each channel of each image are contiguous, and no axis runs backwards.
func hasPlanes(images *strided.Array) bool {
	for axis := 1; axis < pixelAxes; axis++ {
		if images.Sizes[axis] > 1 && images.Strides[axis] != images.Product(axis+1, pixelAxes) {
			return false
		}
	}
	return images.Offset == 0
}
