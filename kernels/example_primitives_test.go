package kernels_test

import (
	"fmt"

	"github.com/lanes/lanes/kernels"
)

func ExampleScaleShift() {
	pixels, x := []uint8{0, 64, 128, 255}, make([]float32, 4)
	must(kernels.Convert(x, pixels))
	must(kernels.ScaleShift(x, x, 1.0/128, -1))
	fmt.Println(x)
	// Output: [-1 -0.5 0 0.9921875]
}

func ExampleMeanRows() {
	means := make([]float32, 2)
	must(kernels.MeanRows(means, []float32{1, 2, 3, 10, 20, 60}, 3))
	fmt.Println(means)
	// Output: [2 30]
}

func ExampleLogSumExp() {
	fmt.Printf("%.3f\n", kernels.LogSumExp([]float32{1000, 1000}))
	// Output: 1000.693
}

func ExampleConvert() {
	small := make([]int8, 4)
	must(kernels.Convert(small, []float32{-300, -1.9, 2.5, 1e9}))
	fmt.Println(small)
	// Output: [-128 -1 2 127]
}

func ExampleScatterAdd() {
	totals := make([]float32, 3)
	must(kernels.ScatterAdd(totals, []float32{1, 2, 4}, []int{2, 0, -1}, kernels.FromEnd))
	fmt.Println(totals)
	// Output: [2 0 5]
}

func ExampleDeinterleave() {
	xs, ys := make([]float32, 3), make([]float32, 3)
	must(kernels.Deinterleave([][]float32{xs, ys}, []float32{1, 10, 2, 20, 3, 30}))
	fmt.Println(xs, ys)
	// Output: [1 2 3] [10 20 30]
}
