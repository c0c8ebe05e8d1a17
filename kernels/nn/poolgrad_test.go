package nn_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

func TestMaxPoolGradFollowsTheIndices(t *testing.T) {
	testkit.UseWorkers(t, 3)
	randomChecks{maxPoolGradAtRandom[float32], maxPoolGradAtRandom[float64]}.repeat(t, 60)
}

// maxPoolGradAtRandom draws whole numbers, so that there are ties, and sums are exact in any order.
func maxPoolGradAtRandom[T nn.Float](t *testing.T, r *rand.Rand) {
	whole := func(shape []int) tensor.View[T] {
		v := normal[T](r, shape...)
		testkit.Must(t, tensor.Round(v, v))
		return v
	}
	x := whole(drawImageShape(r))
	x.Data()[r.IntN(x.Len())], x.Data()[r.IntN(x.Len())] = T(math.NaN()), T(math.Inf(-1))
	options := drawPoolOptions(r, x.Shape())
	grad, want := whole(pooledShape(t, x.Shape(), options)), make([]T, x.Len())
	positions := tensor.Of(make([]int, grad.Len()), grad.Shape()...)
	testkit.Must(t, nn.MaxPoolIndices(positions, x, options))
	for i, at := range positions.Data() {
		if at >= 0 {
			want[at] += grad.Data()[i]
		}
	}
	dst := inAnyLayout(t, r, blank[T](x.Shape()...))
	testkit.Must(t, nn.MaxPoolGrad(dst, inAnyLayout(t, r, grad), inAnyLayout(t, r, x), options))
	testkit.Equal(t, fmt.Sprintf("the gradient of %v with %+v", x.Shape(), options), elements(t, dst), want)
}

func TestMaxPoolGradKeepsTheContract(t *testing.T) {
	const fn = "nn.MaxPoolGrad"
	dst, grad, x, options := blank[float32](2, 3, 4), blank[float32](2, 3, 2), blank[float32](2, 3, 4), nn.DefaultPoolOptions(2)
	testkit.Refused(t, nn.MaxPoolGrad(dst, x, x, options), kernels.ErrShape, fn, "grad has the shape")
	testkit.Refused(t, nn.MaxPoolGrad(dst.Slice(2, 0, 2), grad, x, options), kernels.ErrShape, fn, "dst has the shape")
	testkit.Refused(t, nn.MaxPoolGrad(dst, grad, dst, options), kernels.ErrOverlap, fn, "dst and x")
	testkit.Refused(t, nn.MaxPoolGrad(dst, grad, x, nn.PoolOptions{}), kernels.ErrShape, fn, "Size")
	untouched(t, dst)
	testkit.NoAllocations(t, fn, func() error { return nn.MaxPoolGrad(dst, grad, x, options) })

	testkit.Must(t, nn.MaxPoolGrad(dst, tensor.Scalar[float32](2).Expand(2, 3, 2), tensor.Scalar[float32](1).Expand(2, 3, 4), options))
	testkit.Equal(t, "dst of scalars", dst.Data()[:4], []float32{2, 0, 2, 0})
}
