package nn

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/conv"
	"github.com/lanes/lanes/internal/algo/sliding"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/kernels/tensor"
)

// ChannelsLast returns images of the shape [batch, spatial axes…, channels] as the
// [batch, channels, spatial axes…] that operators take. It copies nothing, and
// this is the layout in which convolutions are fastest.
func ChannelsLast[T tensor.Element](images tensor.View[T]) tensor.View[T] {
	rank := images.Rank()
	if rank < 3 {
		return images
	}
	order := [tensor.MaxRank]int{0, rank - 1}
	for axis := 2; axis < rank; axis++ {
		order[axis] = axis - 1
	}
	return images.Transpose(order[:rank]...)
}

// checkImageRank checks that a shape is two leading axes and the spatial ones.
func checkImageRank(fn, name string, shape []int) error {
	if spatial := len(shape) - 2; spatial < 1 || spatial > sliding.MaxAxes {
		return check.Errorf(check.ErrShape, fn, "%s has the shape %s, want 3 to %d axes", name, strided.Format(shape), 2+sliding.MaxAxes)
	}
	return nil
}

// withAllSpatialAxes puts axes of size 1 before the spatial ones of an image or of weights, until there are three.
func withAllSpatialAxes(a strided.Array) strided.Array {
	for a.Rank < 2+sliding.MaxAxes {
		a.Insert(2)
	}
	return a
}

// byPixel returns images as [batch, depth, height, width, channels].
func byPixel(images strided.Array) strided.Array {
	images = withAllSpatialAxes(images)
	images.Permute([]int{0, 2, 3, 4, 1})
	return images
}

// imagesOf returns the operands of a convolution, of which the residual may be absent.
func imagesOf(dst, x, residual strided.Array) conv.Images {
	if !residual.Absent() {
		residual = byPixel(residual)
	}
	return conv.Images{Level: dispatch.Active(), Dst: byPixel(dst), X: byPixel(x), Residual: residual}
}
