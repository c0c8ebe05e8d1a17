package kernels_test

import (
	"fmt"

	"github.com/lanes/lanes/kernels"
)

func ExampleVariance() {
	x := []float32{1e6 + 1, 1e6 + 2, 1e6 + 3}
	fmt.Println(kernels.Variance(x, 1))
	// Output: 1
}

func ExampleCumSum() {
	lengths := []int{3, 1, 4}
	ends, starts := make([]int, 3), make([]int, 3)
	must(kernels.CumSum(ends, lengths, 3))
	must(kernels.ExclusiveCumSum(starts, lengths, 3))
	fmt.Println(starts, ends)
	// Output: [0 3 4] [3 4 8]
}
