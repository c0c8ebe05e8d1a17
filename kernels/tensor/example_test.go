package tensor_test

import (
	"fmt"

	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

// The classes of a segmentation are on axis 1: here 2 classes of 1×3 pixels.
func Example() {
	logits := tensor.Of([]float32{2, 0, 1, 0, 3, 1}, 1, 2, 1, 3)
	probs := tensor.Of(make([]float32, logits.Len()), logits.Shape()...)
	labels := tensor.Of(make([]int32, 3), 1, 1, 3)
	if err := tensor.Softmax(probs, logits, 1); err != nil {
		fmt.Println(err)
	}
	if err := tensor.ArgMax(labels, logits, 1); err != nil {
		fmt.Println(err)
	}
	fmt.Printf("%.2f %v\n", probs.Data(), labels.Data())
	// Output: [0.88 0.05 0.50 0.12 0.95 0.50] [0 1 0]
}

// Boxes are clipped to an image in place, each column to its own bound.
func ExampleClip() {
	boxes := tensor.Of([]float32{-5, 10, 700, 300, 20, -1, 90, 500}, 2, 4)
	size := tensor.Of([]float32{640, 480, 640, 480}, 4)
	err := tensor.Clip(boxes, boxes, tensor.Scalar[float32](0), size)
	fmt.Println(boxes.Data(), err)
	// Output: [0 10 640 300 20 0 90 480] <nil>
}

func ExampleCopy() {
	x := tensor.Of([]int{1, 2, 3, 4, 5, 6}, 2, 3)
	dst := tensor.Of(make([]int, 4), 2, 2)
	err := tensor.Copy(dst, x.Slice(1, 1, 3).Transpose())
	fmt.Println(dst.Data(), err)
	// Output: [2 5 3 6] <nil>
}

func ExampleTake() {
	table := tensor.Of([]float32{1, 2, 3, 4, 5, 6}, 3, 2)
	words := tensor.Of([]int64{2, -3}, 1, 2)
	shape, err := tensor.TakeShape(nil, table.Shape(), words.Shape(), 0)
	fmt.Println(shape, err)
	dst := tensor.Of(make([]float32, 4), shape...)
	err = tensor.Take(dst, table, words, 0, kernels.FromEnd)
	fmt.Println(dst.Data(), err)
	// Output:
	// [1 2 2] <nil>
	// [5 6 1 2] <nil>
}

func ExamplePadGrad() {
	grad := tensor.Of([]float32{1, 2, 3, 4, 5, 6, 7}, 7)
	dst := tensor.Of(make([]float32, 4), 4)
	err := tensor.PadGrad(dst, grad, []int{2}, []int{1}, kernels.PadReflect)
	fmt.Println(dst.Data(), err)
	// Output: [3 6 13 6] <nil>
}

func ExampleFeedSpec() {
	spec := tensor.FeedSpec{Name: "points", Shape: []int{tensor.Dynamic, 2}}
	data := make([]float32, 6)
	fmt.Println(spec.Check(tensor.FeedOf(tensor.Of(data, 3, 2))))
	fmt.Println(spec.Check(tensor.FeedOf(tensor.Of(data, 2, 3))))
	// Output:
	// <nil>
	// tensor.FeedSpec.Check: wrong shape: the input "points" has the shape [2 3], want [-1 2]
}
