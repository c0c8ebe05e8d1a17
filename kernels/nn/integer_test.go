package nn_test

import (
	"math"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

// Products of small integers are exact in float64, so MatMul is a reference.
func TestIntegerMatMulAgreesWithMatMul(t *testing.T) {
	r := testkit.Rand(0)
	small := func(shape []int) (tensor.View[int32], tensor.View[float64]) {
		ints, floats := make([]int32, product(shape)), make([]float64, product(shape))
		for i := range ints {
			ints[i] = r.Int32N(201) - 100
			floats[i] = float64(ints[i])
		}
		return tensor.Of(ints, shape...).Reverse(0), tensor.Of(floats, shape...).Reverse(0)
	}
	for _, shapes := range [][2][]int{
		{{3, 4}, {4, 5}}, {{4}, {4}}, {{4}, {2, 4, 3}}, {{2, 3, 4}, {4}}, {{2, 1, 3, 2, 4}, {5, 1, 4, 3}},
		{{3, 2, 4}, {2, 3, 4, 1}}, {{2, 3, 0}, {0, 2}}, {{0, 3}, {3, 2}},
	} {
		a, floatA := small(shapes[0])
		b, floatB := small(shapes[1])
		shape, err := nn.MatMulShape(nil, shapes[0], shapes[1])
		testkit.Must(t, err)
		got, want := tensor.Of(make([]int32, product(shape)), shape...), blank[float64](shape...)
		testkit.Must(t, nn.MatMul(want, floatA, floatB, nn.Epilogue[float64]{}))
		testkit.NoAllocations(t, "IntegerMatMul", func() error { return nn.IntegerMatMul(got, a, b) })
		testkit.Must(t, nn.IntegerMatMul(got, a, b))
		testkit.Near(t, "the product", got.Data(), want.Data(), 0, 0)
	}
}

func TestIntegerMatMulWraps(t *testing.T) {
	got, a := make([]int64, 2), tensor.Of([]int64{math.MaxInt64, 0, 1<<53 + 1, 1}, 2, 2)
	testkit.Must(t, nn.IntegerMatMul(tensor.Of(got, 2).Reverse(0), a, tensor.Scalar[int64](2).Expand(2)))
	testkit.Equal(t, "the product", got, []int64{1<<54 + 4, -2})
	testkit.Refused(t, nn.IntegerMatMul(a, a, a), kernels.ErrOverlap, "nn.IntegerMatMul", "dst and a")
	testkit.Refused(t, nn.IntegerMatMul(tensor.Of(got, 2), a, a), kernels.ErrShape, "dst has the shape [2], want [2 2]")
}
