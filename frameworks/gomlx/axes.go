package gomlx

import "slices"

// axesBetween lists from..to-1.
func axesBetween(from, to int) (axes []int) {
	for axis := from; axis < to; axis++ {
		axes = append(axes, axis)
	}
	return axes
}

// otherAxes lists those of a rank that are not given, in order.
func otherAxes(rank int, given ...int) []int {
	return slices.DeleteFunc(axesBetween(0, rank), func(axis int) bool { return slices.Contains(given, axis) })
}

// each makes a group of each axis.
func each(axes []int) [][]int { return slices.Collect(slices.Chunk(axes, 1)) }

// positionsIn returns where each wanted label stands. It is the transposition from one order of axes to another.
func positionsIn(have []int, want ...int) []int {
	positions := make([]int, len(want))
	for i, label := range want {
		positions[i] = slices.Index(have, label)
	}
	return positions
}

// inverse returns the transposition that undoes another.
func inverse(order []int) []int { return positionsIn(order, axesBetween(0, len(order))...) }

// pick returns the entries of a list for some axes.
func pick[T any](list []T, axes []int) []T {
	picked := make([]T, len(axes))
	for i, axis := range axes {
		picked[i] = list[axis]
	}
	return picked
}

// checkAxes fails the operation unless some axes are distinct ones of a rank.
func checkAxes(axes []int, rank int) {
	require(len(otherAxes(rank, axes...)) == rank-len(axes), "the axes are %v, want distinct ones of %d", axes, rank)
}

// fromEnd returns the position of an axis that counts from the end if negative.
func fromEnd(axis, rank int) int {
	require(axis >= -rank && axis < rank, "the axis is %d, want one of %d", axis, rank)
	return (axis + rank) % rank
}

// orEach returns a list that has an entry for each of n axes, or else one value for all.
func orEach[T any](list []T, n int, otherwise T) []T {
	if len(list) == 0 {
		return slices.Repeat([]T{otherwise}, n)
	}
	return slices.Clone(list)
}
