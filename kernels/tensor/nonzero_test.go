package tensor_test

import (
	"math"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

func TestNonZero(t *testing.T) {
	property(t, 30, func(d draw) {
		x := build(d.shapeWithin(0, 200), func([]int) float64 { return []float64{0, math.Copysign(0, -1), math.NaN(), -2}[d.r.IntN(4)] })
		var want [][]int
		for i, index := range indices(x.shape) {
			if x.data[i] != 0 {
				want = append(want, slices.Clone(index))
			}
		}
		const stale = -1
		dst := place(d, build([]int{len(x.shape), d.oneOf(0, len(want)/2, len(x.data))}, func([]int) int32 { return stale }))
		n, err := tensor.NonZero(dst.View, input(d, x))
		testkit.Equal(d, "the count", []int{n}, []int{len(want)})
		dst.expect(d, "NonZero", err, func(i []int) int32 {
			if i[1] >= len(want) {
				return stale
			}
			return int32(want[i[1]][i[0]])
		})
	})
	_, err := tensor.NonZero(tensor.Of(make([]int, 4), 2, 2), tensor.Of([]uint8{1, 2}, 2))
	testkit.Refused(t, err, kernels.ErrShape, "tensor.NonZero", "dst has the shape [2 2], want [1 2]")
}
