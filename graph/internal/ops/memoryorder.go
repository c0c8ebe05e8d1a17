package ops

import (
	"cmp"
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/kernels/tensor"
)

// memoryOrder is the axes of a tensor from the outermost in memory to the innermost. Kernels
// that work on row-major data need no copy of a channels-last image if they get it in this order.
type memoryOrder struct {
	axes [tensor.MaxRank]int
	rank int
}

func memoryOrderOf(t *ir.Tensor) memoryOrder {
	o := memoryOrder{rank: t.Rank}
	for axis := range o.rank {
		o.axes[axis] = axis
	}
	slices.SortStableFunc(o.axes[:o.rank], func(a, b int) int { return cmp.Compare(t.Strides[b], t.Strides[a]) })
	return o
}

// position returns where an axis comes.
func (o memoryOrder) position(axis int) int { return slices.Index(o.axes[:o.rank], axis) }

// list reorders a number for each axis.
func (o memoryOrder) list(numbers []int) (ordered [tensor.MaxRank]int) {
	for i, axis := range o.axes[:o.rank] {
		ordered[i] = numbers[axis]
	}
	return ordered
}

// inOrder is [ir.As] with the axes reordered.
func inOrder[T tensor.Element](o memoryOrder, t ir.Tensor) tensor.View[T] {
	t.Permute(o.axes[:o.rank])
	return ir.As[T](&t)
}
