package tensor

import (
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/kernels"
)

// A call on contiguous tensors, with too little work to share, goes straight to
// the flat code: planning it would cost more than doing it. Most go to their namesake
// in package kernels. If that refuses, it has written nothing, and the general path
// finds the same fault and words it in terms of views. Reductions and elementwise
// operators have no such second check, so their conditions must rule out every fault.

// directRows reports whether x is contiguous, small and not empty, and the axis is its last.
func directRows(x *strided.Array, axis int, cost parallel.Cost) bool {
	return x.Dense && x.Len > 0 && x.Rank > 0 && (axis == -1 || axis == x.Rank-1) && !x.Crew.Shares(cost, x.Len)
}

func lastSize(x *strided.Array) int { return x.Sizes[x.Rank-1] }

// hasRowsOf reports whether a is contiguous, and has the shape of x but for n elements in a row.
func hasRowsOf(a, x *strided.Array, n int) bool {
	return a.Dense && a.Rank == x.Rank && lastSize(a) == n && a.StartsAs(&x.Shape, x.Rank-1)
}

// hasOnePerRowOf reports whether a is contiguous, and has the last axis of x as 1 or not at all.
func hasOnePerRowOf(a, x *strided.Array) bool {
	return a.Dense && (a.Rank == x.Rank-1 || a.Rank == x.Rank && lastSize(a) == 1) && a.StartsAs(&x.Shape, x.Rank-1)
}

// elements returns the data of a contiguous array.
func elements[T Element](a *strided.Array) []T { return elem.Slice[T](a.Data) }

// takeDirectly is [Take] of whole rows. It reports whether it is done.
func takeDirectly[T Element, I Index](dst, x, idx *strided.Array, axis int, mode IndexMode) bool {
	return axis == 0 && x.Rank > 0 && dst.Dense && x.Dense && idx.Dense && dst.Len > 0 && !dst.Crew.Shares(parallel.Indexed, dst.Len) &&
		isTakeShape(dst.List(), x.List(), idx.List(), 0) &&
		kernels.GatherRows(elements[T](dst), elements[T](x), x.Product(1, x.Rank), elements[I](idx), mode) == nil
}

// padDirectly is [Pad] of the last axis, or the last two. It reports whether it is done.
func padDirectly[T Element](dst, x *strided.Array, before, after []int, mode PadMode, fill T) bool {
	if !directRows(dst, -1, parallel.Cheap) || !x.Dense || x.Rank != dst.Rank || len(before) != x.Rank || len(after) != x.Rank {
		return false
	}
	last := x.Rank - 1
	for axis, size := range x.List() {
		if dst.Sizes[axis] != size+before[axis]+after[axis] || axis < last-1 && before[axis]|after[axis] != 0 {
			return false
		}
	}
	height, pad := 1, kernels.Padding2D{Left: before[last], Right: after[last]}
	if last > 0 {
		height, pad.Top, pad.Bottom = x.Sizes[last-1], before[last-1], after[last-1]
	}
	return pad.Left|pad.Right != 0 && kernels.Pad2D(elements[T](dst), elements[T](x), height, x.Sizes[last], pad, mode, fill) == nil
}
