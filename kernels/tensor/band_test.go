package tensor_test

import (
	"math"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

func TestBand(t *testing.T) {
	property(t, 60, func(d draw) {
		bound := func() int { return d.oneOf(math.MinInt, math.MaxInt, 0, d.r.IntN(7)-3, d.r.IntN(41)-20) }
		x, lowest, highest := numbers[float32](d, d.shapeWithin(2, 400)), bound(), bound()
		dst := output[float32](d, x.shape)
		dst.expect(d, "Band", tensor.Band(dst.View, input(d, x), lowest, highest), func(i []int) float32 {
			if diagonal := i[len(i)-1] - i[len(i)-2]; diagonal < lowest || diagonal > highest {
				return 0
			}
			return x.at(i)
		})
	})
	testkit.Refused(t, tensor.Band(tensor.Of([]bool{true}, 1), tensor.Of([]bool{true}, 1), 0, 0), kernels.ErrShape, "tensor.Band")
}
