package nn_test

import (
	"fmt"

	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

func ExampleMaxPool() {
	x := tensor.Of([]float32{
		1, 2, 8, 4,
		5, 6, 7, 3,
	}, 1, 1, 2, 4)
	dst := make([]float32, 2)
	err := nn.MaxPool(tensor.Of(dst, 1, 1, 1, 2), x, nn.DefaultPoolOptions(2, 2))
	fmt.Println(dst, err)
	// Output: [6 8] <nil>
}

func ExampleAveragePool() {
	x, dst := tensor.Of([]float32{3, 6, 9}, 1, 1, 3), make([]float32, 3)
	options := nn.PoolOptions{Size: []int{3}, Window: nn.Window{Before: []int{1}, After: []int{1}}}
	for _, options.CountPadding = range []bool{false, true} {
		err := nn.AveragePool(tensor.Of(dst, 1, 1, 3), x, options)
		fmt.Println(dst, err)
	}
	// Output:
	// [4.5 6 7.5] <nil>
	// [3 6 5] <nil>
}

func ExamplePoolShape() {
	options := nn.PoolOptions{Size: []int{3, 3}, Window: nn.Window{Stride: []int{2, 2}}, Ceil: true}
	fmt.Println(nn.PoolShape(nil, []int{1, 64, 112, 112}, options))
	// Output: [1 64 56 56] <nil>
}

func ExampleGlobalAveragePool() {
	pixels := tensor.Of([]float32{1, 10, 2, 20, 3, 30, 6, 60}, 1, 2, 2, 2) // two channels side by side
	dst := make([]float32, 2)
	err := nn.GlobalAveragePool(tensor.Of(dst, 1, 2, 1, 1), nn.ChannelsLast(pixels))
	fmt.Println(dst, err)
	// Output: [3 30] <nil>
}

func ExampleGlobalMaxPool() {
	dst := make([]float32, 2)
	err := nn.GlobalMaxPool(tensor.Of(dst, 1, 2, 1), tensor.Of([]float32{1, 5, 2, -3, -1, -2}, 1, 2, 3))
	fmt.Println(dst, err)
	// Output: [5 -1] <nil>
}

func ExampleMaxPoolIndices() {
	x, dst := tensor.Of([]float32{3, 1, 4, 1, 5, 9}, 1, 1, 6), make([]int, 3)
	err := nn.MaxPoolIndices(tensor.Of(dst, 1, 1, 3), x, nn.DefaultPoolOptions(2))
	fmt.Println(dst, err)
	// Output: [0 2 5] <nil>
}
