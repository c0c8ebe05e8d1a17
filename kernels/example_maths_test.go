package kernels_test

import (
	"fmt"
	"math"

	"github.com/lanes/lanes/kernels"
)

func ExampleErf() {
	// GELU is x·(1 + erf(x/√2))/2.
	x, gelu := []float32{-1, 0, 2}, make([]float32, 3)
	must(kernels.MultiplyScalar(gelu, x, 1/math.Sqrt2))
	must(kernels.Erf(gelu, gelu))
	must(kernels.ScaleShift(gelu, gelu, 0.5, 0.5))
	must(kernels.Multiply(gelu, gelu, x))
	fmt.Printf("%.4f\n", gelu)
	// Output: [-0.1587 0.0000 1.9545]
}

func ExamplePow() {
	powers := make([]float32, 4)
	must(kernels.Pow(powers, []float32{10, -2, 16, -2}, []float32{4, 5, -0.25, 0.5}))
	fmt.Println(powers)
	// Output: [10000 -32 0.5 NaN]
}

func ExampleMod() {
	a, b := []int{7, -7, 7, 7}, []int{3, 3, -3, 0}
	mod, fmod := make([]int, 4), make([]int, 4)
	must(kernels.Mod(mod, a, b))
	must(kernels.FMod(fmod, a, b))
	fmt.Println(mod, fmod)
	// Output: [1 2 -2 0] [1 -1 1 0]
}
