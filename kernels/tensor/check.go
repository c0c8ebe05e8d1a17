package tensor

import (
	"math"

	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/check"
)

func atLeast(fn, name string, got, least int) error {
	return check.Between(fn, name, got, least, math.MaxInt)
}

// newAxis returns the position of an axis that is to be added to the given rank.
func newAxis(fn string, axis, rank int) (int, error) {
	if rank == MaxRank {
		return 0, strided.RankError(fn, "the result", rank+1)
	}
	return strided.Axis(fn, axis, rank+1)
}

// checkAlong checks the input of an operator that takes an axis, and returns the position of that axis.
func checkAlong(fn, name string, x *strided.Array, axis int) (int, error) {
	if err := x.Readable(fn, name); err != nil {
		return 0, err
	}
	return strided.Axis(fn, axis, x.Rank)
}

// checkResult checks an output that has the wanted shape and is apart from x.
func checkResult(fn, name string, dst *strided.Array, want *shape, x *strided.Array) error {
	if err := dst.Writable(fn, name); err != nil {
		return err
	}
	return check.First(dst.Shaped(fn, name, want), dst.Apart(fn, name, "x", x))
}

// checkReducedResult is checkResult for the shape of x with the axes either as 1 or not at all.
func checkReducedResult(fn string, dst, x *strided.Array, axes axisSet) error {
	var want shape
	reduceShape(&want, &x.Shape, axes, dst.Rank == x.Rank)
	return checkResult(fn, "dst", dst, &want, x)
}

// checkNotEmpty checks that the axes have elements to choose from.
func checkNotEmpty(fn string, x *shape, axes axisSet) error {
	for axis, size := range x.List() {
		if size == 0 && axes.has(axis) {
			return check.Errorf(check.ErrShape, fn, "axis %d of x has the size 0, want at least 1", axis)
		}
	}
	return nil
}
