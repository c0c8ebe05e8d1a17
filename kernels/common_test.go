package kernels_test

import (
	"math"
	"math/rand/v2"

	"github.com/lanes/lanes/kernels"
)

var (
	nan32     = float32(math.NaN())
	inf32     = float32(math.Inf(1))
	minusZero = float32(math.Copysign(0, -1))
)

// awkward returns n values with many ties and, for floats, some NaN, ±Inf and −0.
func awkward[T kernels.Number](r *rand.Rand, n int) []T {
	x, spread, isFloat := make([]T, n), 1<<r.IntN(20), T(1)/2 != 0
	for i := range x {
		x[i] = T(r.IntN(2*spread) - spread)
		if isFloat && r.IntN(20) == 0 {
			x[i] = T([]float32{nan32, inf32, -inf32, minusZero}[r.IntN(4)])
		}
	}
	return x
}

func randomMask(r *rand.Rand, n int) []bool {
	mask, density := make([]bool, n), r.Float64()
	for i := range mask {
		mask[i] = r.Float64() < density
	}
	return mask
}

func tabulate[T kernels.Element](n int, value func(i int) T) []T {
	out := make([]T, n)
	for i := range out {
		out[i] = value(i)
	}
	return out
}
