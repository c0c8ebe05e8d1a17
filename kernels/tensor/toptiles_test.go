package tensor_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

// withTiesAndNaN returns n values, of which equal ones are far apart.
func withTiesAndNaN(n int) []float64 {
	r, x := testkit.Rand(21), make([]float64, n)
	for i := range x {
		if x[i] = float64(r.IntN(n / 50)); r.IntN(n/4) == 0 {
			x[i] = math.NaN()
		}
	}
	return x
}

// Inputs beyond a tile give what their contiguous rows do, which package kernels tests against a plain sort.
func TestTopKOfLargeViewsIsThatOfTheirRows(t *testing.T) {
	const n = 72_000
	data := withTiesAndNaN(n)
	views := []tensor.View[float64]{ // each with the axis last
		tensor.Of(data, n/4, 4).Transpose(),
		tensor.Of(data, n).Reverse(0),
		tensor.Of(data, 20, 1200, 3).Transpose(0, 2, 1),
		tensor.Of(data, 120, 100, 6).Transpose(2, 1, 0).Reverse(1),
		tensor.Of(data, 2, n/2).Slice(1, 1, n/2),
		tensor.Of(data[:3000], 3000).Expand(19, 3000),
		tensor.Of(data[:2], 2, 1).Expand(2, n/2),
	}
	testkit.EachLevel(t, func(t *testing.T) {
		testkit.UseWorkers(t, 3)
		for i, x := range views[:max(2, testkit.Trials(len(views)))] {
			last, cols, rows := x.Rank()-1, x.Size(-1), make([]float64, x.Len())
			testkit.Must(t, tensor.Copy(tensor.Of(rows, x.Shape()...), x))
			for j, k := range []int{7, 1, cols / 40, cols / 3}[:2+2*(i%2)] {
				order, size := kernels.Order((i+j)%2), x.Len()/cols*k
				shape := with(x.Shape(), last, k)
				values, indices, wantValues, wantIndices := make([]float64, size), make([]int32, size), make([]float64, size), make([]int32, size)
				testkit.Must(t, kernels.TopK(wantValues, wantIndices, rows, cols, k, order))
				testkit.Must(t, tensor.TopK(tensor.Of(values, shape...), tensor.View[int32]{}, x, last, k, order))
				testkit.Must(t, tensor.TopK(tensor.View[float64]{}, tensor.Of(indices, shape...), x, last, k, order))
				testkit.Equal(t, fmt.Sprint("top ", k, " values of view ", i), values, wantValues)
				testkit.Equal(t, fmt.Sprint("top ", k, " indices of view ", i), indices, wantIndices)
			}
		}
	})
}

func TestTopKDoesNotCopyItsInput(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs an input far larger than a tile")
	}
	const side, k = 1024, 5
	data := testkit.Normal[float32](testkit.Rand(22), side*side)
	testkit.EachLevel(t, func(t *testing.T) {
		testkit.UseWorkers(t, 1)
		for name, x := range map[string]tensor.View[float32]{
			"a square":       tensor.Of(data, side, side),
			"narrow columns": tensor.Of(data, side*side/2, 2),
			"a broadcast":    tensor.Of(data[:1], 1, 1).Expand(side*side, 1),
		} {
			width := x.Size(1)
			values, indices := tensor.Of(make([]float32, k*width), k, width), tensor.Of(make([]int64, k*width), k, width)
			call := func() error { return tensor.TopK(values, indices, x, 0, k, kernels.Descending) }
			testkit.ScratchWithin(t, "TopK of "+name, 512<<10, call)
			if width == 1 {
				testkit.NoAllocations(t, "TopK of "+name, call)
			}
		}
	})
}
