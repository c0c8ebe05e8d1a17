package nn

import (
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
