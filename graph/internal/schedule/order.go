package schedule

import (
	"cmp"
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/kernels/tensor"
)

// An order lists axes as they lie in memory, the outermost first.
type order []int

var ascending = [tensor.MaxRank]int{0, 1, 2, 3, 4, 5, 6, 7}

func rowMajor(rank int) order { return ascending[:rank] }

func channelsLast(rank int) order {
	if rank < 3 {
		return rowMajor(rank)
	}
	return slices.Concat(ascending[:1], ascending[2:rank], ascending[1:2])
}

// moves reports whether an axis has several positions, each with its own memory.
func moves(t *ir.Tensor, axis int) bool { return t.Sizes[axis] > 1 && t.Strides[axis] != 0 }

// movingAxes returns the order of those axes of t that move.
func movingAxes(t *ir.Tensor) order {
	axes := slices.DeleteFunc(slices.Clone(rowMajor(t.Rank)), func(axis int) bool { return !moves(t, axis) })
	distance := func(axis int) int { return max(t.Strides[axis], -t.Strides[axis]) }
	slices.SortStableFunc(axes, func(a, b int) int { return cmp.Compare(distance(b), distance(a)) })
	return axes
}

// orderOf returns an order that t has. Where it has several, as a pooled image does, images are taken to have the channels last.
func orderOf(t *ir.Tensor) order {
	axes := movingAxes(t)
	last := len(axes) - 1
	switch {
	case t.Rank >= 4 && last >= 0 && axes[last] == 1 && slices.IsSorted(axes[:last]):
		return channelsLast(t.Rank)
	case slices.IsSorted(axes):
		return rowMajor(t.Rank)
	}
	still := slices.DeleteFunc(slices.Clone(rowMajor(t.Rank)), func(axis int) bool { return moves(t, axis) })
	return append(still, axes...)
}

// innermost returns the axis of t with the shortest steps, or -1 if none moves.
func innermost(t *ir.Tensor) int {
	if axes := movingAxes(t); len(axes) > 0 {
		return axes[len(axes)-1]
	}
	return -1
}

// arranged returns the dense layout of v that has an order.
func arranged(v *ir.Value, axes order) ir.Tensor {
	layout, stride := ir.Layout(v.Type, v.Shape), 1
	for _, axis := range slices.Backward(axes) {
		layout.Strides[axis], stride = stride, stride*v.Sizes[axis]
	}
	layout.Settle()
	return layout
}

// sameLayout reports whether two tensors have each element at the same offset.
func sameLayout(a, b *ir.Tensor) bool {
	return a.Equal(&b.Shape) && a.Width == b.Width && a.Offset == b.Offset && slices.Equal(a.Strides[:a.Rank], b.Strides[:b.Rank])
}
