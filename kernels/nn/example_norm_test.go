package nn_test

import (
	"fmt"

	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

func ExampleLayerNorm() {
	x := tensor.Of([]float32{1, 2, 3, 1e6, 1e6 + 1, 1e6 + 2}, 2, 3)
	scale, bias := tensor.Of([]float32{1, 1, 2}, 3), tensor.Of([]float32{0, 5, 0}, 3)
	err := nn.LayerNorm(x, x, scale, bias, -1, 1e-5)
	fmt.Printf("%.3f %v\n", x.Data(), err)
	// Output: [-1.225 5.000 2.449 -1.225 5.000 2.449] <nil>
}

func ExampleRMSNorm() {
	var none tensor.View[float32]
	x := tensor.Of([]float32{1, -7}, 1, 2)
	err := nn.RMSNorm(x, x, none, none, -1, 1e-6)
	fmt.Printf("%.3f %v\n", x.Data(), err)
	// Output: [0.200 -1.400] <nil>
}

func ExampleGroupNorm() {
	var none tensor.View[float32]
	x := tensor.Of([]float32{1, 1, 3, 3, 10, 20, 10, 20}, 1, 4, 2) // two groups of two channels
	err := nn.GroupNorm(x, x, none, none, 2, 1e-5)
	fmt.Printf("%.1f %v\n", x.Data(), err)
	// Output: [-1.0 -1.0 1.0 1.0 -1.0 1.0 -1.0 1.0] <nil>
}

func ExampleInstanceNorm() {
	var none tensor.View[float32]
	pixels := []float32{0, 50, 9, 4, 10, 11} // two of red, green and blue
	x := nn.ChannelsLast(tensor.Of(pixels, 1, 1, 2, 3))
	err := nn.InstanceNorm(x, x, none, none, 1e-5)
	fmt.Printf("%.1f %v\n", pixels, err)
	// Output: [-1.0 1.0 -1.0 1.0 -1.0 1.0] <nil>
}

func ExampleBatchNorm() {
	var none tensor.View[float32]
	x := tensor.Of([]float32{1, 10, 5, 40}, 2, 2)
	mean, variance := tensor.Of([]float32{1, 20}, 2), tensor.Of([]float32{4, 100}, 2)
	err := nn.BatchNorm(x, x, none, none, mean, variance, 1e-5)
	fmt.Printf("%.1f %v\n", x.Data(), err)
	// Output: [0.0 -1.0 2.0 2.0] <nil>
}
