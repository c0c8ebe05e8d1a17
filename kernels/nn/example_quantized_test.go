package nn_test

import (
	"fmt"
	"log"

	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

// A dense layer with ReLU, from bytes to bytes.
func ExampleApplyQuantized() {
	weights, err := nn.QuantizedMatrix(tensor.Of([]int8{100, -50, 20, 10}, 2, 2), tensor.View[int8]{}).Pack()
	if err != nil {
		log.Fatal(err)
	}
	x, y := tensor.Of([]uint8{138, 118}, 1, 2), tensor.Of(make([]uint8, 2), 1, 2) // x stands for 1 and −1
	err = nn.ApplyQuantized(y, x, &weights, &nn.Scaling{
		InputScale: 0.1, InputZero: 128, WeightScales: tensor.Scalar[float32](0.01), OutputScale: 0.02,
		Epilogue: nn.Epilogue[float32]{Activation: nn.ReLU()},
	})
	fmt.Printf("%d %v\n", y.Data(), err)
	// Output: [40 0] <nil>
}

// The exact sums of a filter of three taps. The padding stands for 0, as the zero point does.
func ExampleQuantizedFilters() {
	padded := nn.ConvOptions{Window: nn.Window{Before: []int{1}, After: []int{1}}}
	filter := nn.QuantizedFilters(tensor.Of([]uint8{129, 130, 129}, 1, 1, 3), tensor.Scalar[uint8](128), padded)
	sums := tensor.Of(make([]int32, 3), 1, 1, 3)
	err := nn.ApplyQuantized(sums, tensor.Of([]uint8{11, 20, 110}, 1, 1, 3), &filter, &nn.Scaling{InputZero: 10})
	fmt.Println(sums.Data(), err)
	// Output: [12 121 210] <nil>
}
