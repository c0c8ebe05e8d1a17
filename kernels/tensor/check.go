package tensor

import (
	"math"

	"github.com/lanes/lanes/internal/check"
	"github.com/lanes/lanes/internal/strided"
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

func broadcastError(fn, name string, got, target *strided.Shape) error {
	return check.Errorf(check.ErrShape, fn, "%s has the shape %s, want one that broadcasts to %s",
		name, strided.Format(got.List()), strided.Format(target.List()))
}

// checkBroadcast checks one input of an elementwise operator against its valid destination.
func checkBroadcast(fn string, dst *strided.Array, name string, x *strided.Array) error {
	if err := x.Present(fn, name); err != nil {
		return err
	}
	if !x.BroadcastsTo(&dst.Shape) {
		return broadcastError(fn, name, &x.Shape, &dst.Shape)
	}
	return dst.SameOrApart(fn, "dst", name, x)
}
