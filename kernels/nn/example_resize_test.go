package nn_test

import (
	"fmt"

	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

func ExampleResize() {
	x, dst := tensor.Of([]float32{0, 4}, 1, 1, 2), make([]float32, 4)
	for _, interpolation := range []nn.Interpolation{nn.Nearest, nn.Linear} {
		err := nn.Resize(tensor.Of(dst, 1, 1, 4), x, nn.DefaultResizeOptions(interpolation))
		fmt.Println(dst, err)
	}
	// Output:
	// [0 0 4 4] <nil>
	// [0 1 3 4] <nil>
}

func ExampleResize_crop() {
	x, dst := tensor.Of([]float32{0, 10, 20}, 1, 1, 3), make([]float32, 4)
	err := nn.Resize(tensor.Of(dst, 1, 1, 4), x, nn.ResizeOptions{
		Interpolation: nn.Linear, Coordinates: nn.CropAndResize,
		CropStart: []float64{0.5}, CropEnd: []float64{1.25}, Extrapolation: -1,
	})
	fmt.Println(dst, err)
	// Output: [10 15 20 -1] <nil>
}

func ExampleGridSample() {
	x, dst := tensor.Of([]float32{0, 10, 20, 30}, 1, 1, 2, 2), make([]float32, 3)
	points := tensor.Of([]float32{1, -1, 0, 0, 2, 1}, 1, 1, 3, 2) // top right, the middle, and half a pixel beyond bottom right
	err := nn.GridSample(tensor.Of(dst, 1, 1, 1, 3), x, points, nn.GridSampleOptions{Interpolation: nn.Linear, AlignCorners: true})
	fmt.Println(dst, err)
	// Output: [10 15 15] <nil>
}
