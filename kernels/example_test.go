package kernels_test

import (
	"fmt"
	"log"

	"github.com/lanes/lanes/kernels"
)

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleWhere() {
	x, positive := []float32{-1, 2, -3, 4}, make([]bool, 4)
	must(kernels.CompareScalar(positive, x, 0, kernels.Greater))
	must(kernels.Where(x, positive, x, []float32{10, 20, 30, 40}))
	fmt.Println(x)
	// Output: [10 2 30 4]
}

func ExampleCompactIndices() {
	positions, err := kernels.CompactIndices([]int32(nil), []bool{false, true, true, false, true})
	fmt.Println(positions, err)
	// Output: [1 2 4] <nil>
}

func ExampleGather() {
	x, dst := []float32{10, 20, 30}, make([]float32, 2)
	must(kernels.Gather(dst, x, []int{-1, 0}, kernels.FromEnd))
	fmt.Println(dst)
	fmt.Println(kernels.Gather(dst, x, []int{-1, 0}, kernels.Strict))
	// Output:
	// [30 10]
	// kernels.Gather: index out of range: idx[0] is -1, want 0 to 2
}

func ExampleClipColumns() {
	boxes := []float32{-5, 10, 700, 300, 20, -1, 100, 500}
	must(kernels.ClipColumns(boxes, boxes, []float32{0, 0, 0, 0}, []float32{640, 480, 640, 480}))
	fmt.Println(boxes)
	// Output: [0 10 640 300 20 0 100 480]
}

func ExampleLogSoftmax() {
	logits := []float32{1, 2, 3, 0, 0, 0}
	must(kernels.LogSoftmax(logits, logits, 3))
	fmt.Printf("%.3f\n", logits)
	// Output: [-2.408 -1.408 -0.408 -1.099 -1.099 -1.099]
}

func ExampleTopK() {
	values, indices := make([]float32, 2), make([]int, 2)
	must(kernels.TopK(values, indices, []float32{0.1, 0.7, 0.2, 0.7}, 4, 2, kernels.Descending))
	fmt.Println(values, indices)
	// Output: [0.7 0.7] [1 3]
}

func ExampleHardNegatives() {
	loss, labels, hard := []float32{0.3, 0.1, 2.1, 0.7, 3}, []int32{1, 0, 0, 0, -1}, make([]bool, 5)
	must(kernels.HardNegatives(hard, loss, labels, 5, 2, 0))
	fmt.Println(hard)
	// Output: [false false true true false]
}

func ExamplePad2D() {
	padded := make([]int32, 3*3)
	must(kernels.Pad2D(padded, []int32{1, 2, 3, 4}, 2, 2, kernels.Padding2D{Left: 1, Top: 1}, kernels.PadEdge, 0))
	fmt.Println(padded)
	// Output: [1 1 2 1 1 2 3 3 4]
}
