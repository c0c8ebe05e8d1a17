package kernels_test

import (
	"fmt"

	"github.com/lanes/lanes/kernels"
)

func ExampleScatterRows() {
	table := make([]int, 3*2)
	must(kernels.ScatterRows(table, []int{1, 2, 3, 4, 5, 6}, 2, []int{2, 0, 2}, kernels.Strict))
	fmt.Println(table)
	// Output: [3 4 0 0 5 6]
}
