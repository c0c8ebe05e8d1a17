package conv

import (
	"github.com/lanes/lanes/internal/algo/dense"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// target is where the kernels write a box: Dst itself if its layout suits them, and otherwise scratch.
type target[T elem.Float] struct {
	out                      dense.Output[T] // at the first pixel
	strides, residualStrides extents
	loan                     *scratch.Loan
}

// writtenInPlace returns the target that is Dst itself, if channels lie side by side there and in the residual.
func (j *job[T]) writtenInPlace(b *box) (t target[T], ok bool) {
	t.out = j.Epilogue
	t.out.Bias = dense.Skip(t.out.Bias, b.firstOut)
	if t.out.Data, ok = cornerOf[T](&j.Dst, b, &t.strides); ok && !j.Residual.Absent() {
		t.out.Residual, ok = cornerOf[T](&j.Residual, b, &t.residualStrides)
	}
	return t, ok
}

func cornerOf[T elem.Float](image *strided.Array, b *box, strides *extents) ([]T, bool) {
	if image.Inline || image.Strides[channelAxis] != 1 {
		return nil, false
	}
	at := image.Offset + b.firstOut
	for axis, first := range b.first {
		if strides[axis] = image.Strides[axis]; strides[axis] < 0 {
			return nil, false
		}
		at += first * strides[axis]
	}
	return elem.Slice[T](image.Data)[at:], true
}

// stage moves the target to scratch, which starts as the residual.
func (j *job[T]) stage(t *target[T], b *box) {
	t.out.Data, t.loan = scratch.Get[T](b.sizes.product() * b.channels)
	for axis, stride := pixelAxes-1, b.channels; axis >= 0; axis-- {
		t.strides[axis], stride = stride, stride*b.sizes[axis]
	}
	if !j.Residual.Absent() {
		residual := partOf(j.Residual, b)
		strided.Flatten(j.Level, t.out.Data, &residual)
		t.out.Residual, t.residualStrides = t.out.Data, t.strides
	}
}

// commit makes sure that the box is in Dst.
func (j *job[T]) commit(t *target[T], b *box) {
	if t.loan != nil {
		dst := partOf(j.Dst, b)
		strided.Unflatten(j.Level, &dst, t.out.Data)
		t.loan.Release()
	}
}

func partOf(image strided.Array, b *box) strided.Array {
	for axis, first := range b.first {
		image.Offset, image.Sizes[axis] = image.Offset+first*image.Strides[axis], b.sizes[axis]
	}
	image.Narrow(channelAxis, b.firstOut, b.channels, 1)
	return image
}

// stretch returns how many pixels of a box in a row are evenly spaced, and the axis whose strides they have.
func (t *target[T]) stretch(b *box) (pixels, along int) {
	pixels, along = 1, widthAxis
	for axis := widthAxis; axis >= 0; axis-- {
		switch {
		case pixels == 1:
			along = axis
		case b.sizes[axis] > 1 && !t.follows(axis, along, pixels):
			return pixels, along
		}
		pixels *= b.sizes[axis]
	}
	return pixels, along
}

// follows reports whether a step along one axis is n steps along another.
func (t *target[T]) follows(axis, other, n int) bool {
	return t.strides[axis] == n*t.strides[other] && t.residualStrides[axis] == n*t.residualStrides[other]
}

// rowsFrom returns the output whose rows are the pixels along an axis, from a pixel of the box.
func (t *target[T]) rowsFrom(b *box, pixel, along int) dense.Output[T] {
	out, at, residualAt := t.out, 0, 0
	for axis := widthAxis; pixel > 0; axis-- {
		i := pixel % b.sizes[axis]
		at, residualAt, pixel = at+i*t.strides[axis], residualAt+i*t.residualStrides[axis], pixel/b.sizes[axis]
	}
	out.Data, out.Residual = out.Data[at:], dense.Skip(out.Residual, residualAt)
	out.Stride, out.ResidualStride = t.strides[along], t.residualStrides[along]
	return out
}
