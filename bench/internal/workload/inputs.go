package workload

import (
	"slices"

	"github.com/lanes/lanes/internal/test/testkit"
)

// Float is an element type of the hot paths.
type Float interface{ float32 | float64 }

// Tensor is the main input of a job, which draws the others to fit. It is not empty.
type Tensor[T Float] struct {
	Data  []T
	Shape []int
}

// Normal returns standard normal values, the same for each seed and count.
func Normal(seed int, shape ...int) Tensor[float32] {
	return Tensor[float32]{testkit.Normal[float32](testkit.Rand(seed), Count(shape)), shape}
}

// Count returns the number of elements in a shape.
func Count(shape []int) int {
	n := 1
	for _, size := range shape {
		n *= size
	}
	return n
}

// LargestResult returns the most elements that a hot path makes of a tensor of
// that shape: by repeating it four times, or by padding its last three axes by one.
func LargestResult(shape []int) int64 {
	repeated, padded := int64(4), int64(1)
	for axis, size := range slices.Concat([]int{1, 1, 1}, shape) {
		repeated *= int64(size)
		if axis >= len(shape) {
			size += 2
		}
		padded *= int64(size)
	}
	return max(repeated, padded)
}

// Array shares the tensor's memory.
func (t Tensor[T]) Array() Array { return Of(t.Data, t.Shape...) }

// fromEnd returns the size of the last axis for 1, of the one before for 2, and 1 beyond the first.
func (t Tensor[T]) fromEnd(axis int) int {
	if axis > len(t.Shape) {
		return 1
	}
	return t.Shape[len(t.Shape)-axis]
}

// matrix takes the last axis as columns, and all others as rows.
func (t Tensor[T]) matrix() (rows, cols int) { return len(t.Data) / t.fromEnd(1), t.fromEnd(1) }

// reversed is a second operand with the same distribution.
func (t Tensor[T]) reversed() []T {
	other := slices.Clone(t.Data)
	slices.Reverse(other)
	return other
}

// Seeds keep the inputs that go with a tensor independent of each other.
const (
	maskSeed = 100 + iota
	indexSeed
	labelSeed
)

func randomMask(n int) []bool {
	r, mask := testkit.Rand(maskSeed), make([]bool, n)
	for i := range mask {
		mask[i] = r.Uint64()&1 == 1
	}
	return mask
}

// Indices returns n uniform values from 0 to limit-1.
func Indices(n, limit int) []int64 {
	r, indices := testkit.Rand(indexSeed), make([]int64, n)
	for i := range indices {
		indices[i] = int64(r.IntN(limit))
	}
	return indices
}

// Labels returns the classes of n anchors: 1% are foreground, from 1 to classes-1, and the rest 0.
func Labels[I int32 | int64](n, classes int) []I {
	r, labels := testkit.Rand(labelSeed), make([]I, n)
	for i := range labels {
		if r.IntN(100) == 0 {
			labels[i] = I(1 + r.IntN(classes-1))
		}
	}
	return labels
}
