package detect

import (
	"math"

	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

// checkBoxes checks for a list of boxes for each image, which layout describes.
func checkBoxes(fn, name string, v tensor.View[float32], layout string) error {
	return check.First(operand.Batched(fn, name, v, layout, operand.Any, 4), checkCount(fn, name, v.Size(-2)))
}

// checkBoxesFor checks for n boxes: for each image of the batch, or once for all.
func checkBoxesFor(fn, name string, v tensor.View[float32], batch operand.Batch, n int) error {
	if isOneImage(v) && v.Size(-2) == n && v.Size(-1) == 4 {
		return operand.Readable(fn, name, v)
	}
	return operand.Input(fn, name, v, batch.Of(n, 4)...)
}

func isOneImage(v tensor.View[float32]) bool {
	return v.Rank() >= 2 && operand.BatchOf(v, 2).Len() == 1
}

func checkOneImage(fn, name string, v tensor.View[float32]) error {
	return check.First(operand.Readable(fn, name, v),
		operand.Want(fn, name, v, isOneImage(v), "the two axes of one image, with or without a leading 1"))
}

// checkLogits checks for a row of logits at each of the positions.
func checkLogits(fn, name string, v tensor.View[float32], positions operand.Batch) error {
	return check.First(operand.Input(fn, name, v, positions.Of(v.Size(-1))...),
		operand.Want(fn, name, v, v.Size(-1) >= 2, "the background and at least one class along the last axis"))
}

// ofImage returns one image's size elements of x; or x, if it is absent or serves every image.
func ofImage[T tensor.Element](x []T, image, size int) []T {
	if len(x) <= size {
		return x
	}
	return x[image*size:][:size]
}

// maxCount bounds the boxes of one image, so that positions fit an int32 and the size of scratch an int.
const maxCount = min(math.MaxInt32, math.MaxInt/32)

func checkCount(fn, name string, n int) error {
	if n > maxCount {
		return check.Errorf(check.ErrShape, fn, "%s has %d entries for one image, want at most %d", name, n, maxCount)
	}
	return nil
}
