package nn_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/ground/tuning"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

// spatialOperator is a pool or a resizing, with its options.
type spatialOperator[T nn.Float] func(dst, x tensor.View[T]) error

// apply returns the result, in row-major order.
func (op spatialOperator[T]) apply(t testing.TB, shape []int, x tensor.View[T]) []T {
	t.Helper()
	dst := blank[T](shape...)
	testkit.Must(t, op(dst, x))
	return dst.Data()
}

// sameInAnyLayout checks that op gives the bits of want from and to random layouts, and writes nothing else.
func (op spatialOperator[T]) sameInAnyLayout(t testing.TB, r *rand.Rand, shape []int, x tensor.View[T], want []T) {
	t.Helper()
	dst := inAnyLayout(t, r, blank[T](shape...))
	testkit.Must(t, op(dst, inAnyLayout(t, r, x)))
	testkit.Equal(t, "dst in a random layout", elements(t, dst), want)

	channels := shape[1]
	wider := func(shape []int) tensor.View[T] {
		return channelsLast(t, blank[T](slices.Concat(shape[:1], []int{channels + 3}, shape[2:])...))
	}
	out, in := wider(shape), wider(x.Shape()).Slice(1, 2, 2+channels)
	testkit.Must(t, tensor.Copy(in, x))
	testkit.Must(t, op(out.Slice(1, 1, 1+channels), in))
	testkit.Equal(t, "dst among other channels", elements(t, out.Slice(1, 1, 1+channels)), want)
	for _, others := range []tensor.View[T]{out.Slice(1, 0, 1), out.Slice(1, 1+channels, 3+channels)} {
		testkit.Equal(t, "the other channels", elements(t, others), blank[T](others.Len()).Data())
	}
}

// sameHoweverCut checks that neither workers nor the length of an assembly call change a bit.
func (op spatialOperator[T]) sameHoweverCut(t *testing.T, r *rand.Rand, shape []int, x tensor.View[T], want []T) {
	t.Run("cut", func(t *testing.T) {
		defer func(cost int) { tuning.RunCost = cost }(tuning.RunCost)
		tuning.RunCost = 40
		testkit.UseWorkers(t, 3)
		op.sameInAnyLayout(t, r, shape, x, want)
	})
}

// keepsTheContract checks what every spatial operator refuses, and that it allocates nothing.
func (op spatialOperator[T]) keepsTheContract(t *testing.T, fn string, shape []int, x tensor.View[T]) {
	t.Helper()
	dst, r := blank[T](shape...), testkit.Rand(1)
	testkit.Refused(t, op(dst, tensor.View[T]{}), kernels.ErrArgument, fn, "x is absent")
	testkit.Refused(t, op(tensor.View[T]{}, x), kernels.ErrArgument, fn, "dst is absent")
	testkit.Refused(t, op(dst, x.Reshape(7, 7, 7)), kernels.ErrShape, fn, "x")
	testkit.Refused(t, op(dst, blank[T](2, 3)), kernels.ErrShape, fn, "x has the shape [2 3]")
	testkit.Refused(t, op(dst, blank[T](1, 1, 2, 2, 2, 2)), kernels.ErrShape, fn, "3 to 5 axes")
	testkit.Refused(t, op(dst.Slice(1, 0, 1), x), kernels.ErrShape, fn, "dst has the shape")
	testkit.Refused(t, op(dst.Select(2, 0), x), kernels.ErrShape, fn, "dst has the shape")
	testkit.Refused(t, op(dst.Slice(1, 0, 1).Expand(shape...), x), kernels.ErrOverlap, fn, "dst")
	untouched(t, dst)
	shared := blank[T](max(dst.Len(), x.Len()))
	testkit.Refused(t, op(shared.Slice(0, 0, dst.Len()).Reshape(shape...), shared.Slice(0, 0, x.Len()).Reshape(x.Shape()...)), kernels.ErrOverlap, fn, "dst and x")

	testkit.Must(t, op(dst.Slice(0, 0, 0), x.Slice(0, 0, 0)))
	testkit.Must(t, op(dst.Slice(1, 0, 0), x.Slice(1, 0, 0)))
	untouched(t, dst)

	for _, part := range []tensor.View[T]{x.Slice(1, 0, 1).Slice(2, 0, 1), tensor.Scalar[T](3)} {
		wide := part.Expand(x.Shape()...)
		testkit.Equal(t, "dst of a broadcast x", op.apply(t, shape, wide), op.apply(t, shape, tensor.Of(elements(t, wide), x.Shape()...)))
	}

	for _, pair := range [][2]tensor.View[T]{{dst, x}, {channelsLast(t, dst), channelsLast(t, x)}, {scattered(t, r, dst), scattered(t, r, x)}} {
		testkit.NoAllocations(t, fn, func() error { return op(pair[0], pair[1]) })
	}
}

// drawImageShape returns a small shape with 1 to 3 spatial axes.
func drawImageShape(r *rand.Rand) []int {
	shape := []int{1 + r.IntN(2), []int{1, 2, 3, 8, 19, 35}[r.IntN(6)]}
	axes := 1 + r.IntN(3)
	for range axes {
		shape = append(shape, 1+r.IntN([]int{40, 12, 5}[axes-1]))
	}
	return shape
}

// eachIndexOf visits the indices of a shape in row-major order.
func eachIndexOf(shape []int, visit func(index []int)) {
	index := make([]int, len(shape))
	for range product(shape) {
		visit(index)
		for axis := len(shape) - 1; axis >= 0; axis-- {
			if index[axis]++; index[axis] < shape[axis] {
				break
			}
			index[axis] = 0
		}
	}
}
