package nn_test

import (
	"math"
	"testing"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/ground/race"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/nn"
)

// Each vector back end is held to one chain of fused multiply-adds, so they all agree.
func TestPackedProductsHaveTheSameBitsOnEveryCPU(t *testing.T) {
	const rows, depth, cols = 7, 45, 139
	r := testkit.Rand(0)
	a, b, want := normal[float32](r, rows, depth), normal[float32](r, depth, cols), make([]float32, rows*cols)
	for at := range want {
		for k := range depth {
			want[at] = float32(math.FMA(float64(a.Data()[at/cols*depth+k]), float64(b.Data()[k*cols+at%cols]), float64(want[at])))
		}
	}
	testkit.EachLevel(t, func(t *testing.T) {
		if dispatch.Active() == dispatch.Generic || race.Enabled {
			t.Skip("plain Go need not fuse")
		}
		weights, err := nn.Pack(b)
		testkit.Must(t, err)
		for n := 1; n <= rows; n++ {
			dst := blank[float32](n, cols)
			testkit.Must(t, weights.MatMul(dst, a.Slice(0, 0, n), nn.Epilogue[float32]{}))
			testkit.Equal(t, "dst", dst.Data(), want[:n*cols])
		}
	})
}
