package nn_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

func product(sizes []int) int {
	n := 1
	for _, size := range sizes {
		n *= size
	}
	return n
}

// blank returns a destination full of NaN, or of some integer, in which an element that is not written shows.
func blank[T tensor.Number](shape ...int) tensor.View[T] {
	return tensor.Of(slices.Repeat([]T{T(math.NaN())}, product(shape)), shape...)
}

func normal[T nn.Float](r *rand.Rand, shape ...int) tensor.View[T] {
	return tensor.Of(testkit.Normal[T](r, product(shape)), shape...)
}

// elements returns a copy of v in row-major order.
func elements[T tensor.Number](t testing.TB, v tensor.View[T]) []T {
	t.Helper()
	dense := blank[T](v.Shape()...)
	testkit.Must(t, tensor.Copy(dense, v))
	return dense.Data()
}

// channelsLast returns a copy of images whose channels lie side by side in memory.
func channelsLast[T tensor.Number](t testing.TB, images tensor.View[T]) tensor.View[T] {
	t.Helper()
	shape := images.Shape()
	moved := nn.ChannelsLast(blank[T](slices.Concat(shape[:1], shape[2:], shape[1:2])...))
	testkit.Must(t, tensor.Copy(moved, images))
	return moved
}

// scattered returns a copy of v whose axes lie in a random order, some with gaps and some backwards.
func scattered[T tensor.Number](t testing.TB, r *rand.Rand, v tensor.View[T]) tensor.View[T] {
	t.Helper()
	if v.IsAbsent() || v.Len() == 0 {
		return v
	}
	strides, offset, n := make([]int, v.Rank()), 0, 1
	for _, axis := range r.Perm(v.Rank()) {
		strides[axis] = n + r.IntN(4)/2*r.IntN(3)
		if n = strides[axis] * v.Size(axis); r.IntN(6) == 0 {
			offset, strides[axis] = offset+n-strides[axis], -strides[axis]
		}
	}
	moved := tensor.Strided(blank[T](n).Data(), offset, v.Shape(), strides)
	testkit.Must(t, tensor.Copy(moved, v))
	return moved
}

// inAnyLayout returns a copy of images with channels first, with channels last, or scattered.
func inAnyLayout[T tensor.Number](t testing.TB, r *rand.Rand, images tensor.View[T]) tensor.View[T] {
	t.Helper()
	switch r.IntN(3) {
	case 0:
		return tensor.Of(elements(t, images), images.Shape()...)
	case 1:
		return channelsLast(t, images)
	}
	return scattered(t, r, images)
}

// untouched checks that a blank destination is still blank.
func untouched[T nn.Float](t testing.TB, dst tensor.View[T]) {
	t.Helper()
	testkit.Equal(t, "dst after an error", dst.Data(), blank[T](len(dst.Data())).Data())
}
