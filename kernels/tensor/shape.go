package tensor

import (
	"math"
	"slices"

	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/check"
)

// Each exported function here appends a destination's shape to dst, or on an
// error returns dst as it came. Its operator calls the unexported one.

type shape = strided.Shape

// BroadcastShape appends to dst the shape that the given ones broadcast to:
// that of the destination of an elementwise operator.
func BroadcastShape(dst []int, shapes ...[]int) ([]int, error) {
	const fn = "tensor.BroadcastShape"
	return strided.AppendShape(fn, dst, nil, func(all shape) (shape, error) {
		for _, sizes := range shapes {
			s, err := strided.ShapeOf(fn, "a shape", sizes)
			if err != nil {
				return all, err
			}
			before := all
			all = withRank(all, s.Rank)
			for axis, size := range s.List() {
				if merged := &all.Sizes[all.Rank-s.Rank+axis]; *merged == 1 {
					*merged = size
				} else if size != 1 && size != *merged {
					return all, check.Errorf(check.ErrShape, fn, "the shapes %s and %s do not broadcast, want sizes that are equal or 1",
						strided.Format(before.List()), strided.Format(sizes))
				}
			}
		}
		return all, all.Check(fn, "the result")
	})
}

// withRank puts sizes of 1 in front of s until it has at least the given rank.
func withRank(s shape, rank int) shape {
	for s.Rank < rank {
		copy(s.Sizes[1:], s.Sizes[:])
		s.Sizes[0] = 1
		s.Rank++
	}
	return s
}

// axisSet has a bit for each axis.
type axisSet uint8

func (s axisSet) has(axis int) bool { return s>>axis&1 != 0 }

// reducedAxes returns the given axes, or all of them if none is given.
func reducedAxes(fn string, rank int, axes []int) (axisSet, error) {
	if len(axes) == 0 {
		return 1<<rank - 1, nil
	}
	var set axisSet
	for _, axis := range axes {
		axis, err := strided.Axis(fn, axis, rank)
		if err != nil {
			return 0, err
		}
		if set.has(axis) {
			return 0, check.Errorf(check.ErrShape, fn, "the axes are %s, want each at most once", strided.Format(axes))
		}
		set |= 1 << axis
	}
	return set, nil
}

func reduceShape(s, x *shape, axes axisSet, keep bool) {
	rank := 0
	for axis, size := range x.List() {
		if axes.has(axis) {
			if !keep {
				continue
			}
			size = 1
		}
		s.Sizes[rank] = size
		rank++
	}
	s.Rank = rank
}

// checkReduced checks that a has the shape of x, with the axes either as 1 or not at all.
func checkReduced(fn, name string, a *strided.Array, x *shape, axes axisSet) error {
	var want shape
	reduceShape(&want, x, axes, a.Rank == x.Rank)
	return a.Shaped(fn, name, &want)
}

// ReduceShape appends to dst the shape of x reduced over the axes, or over all
// if none is given. With keep they stay, as 1. It also serves [ArgMax] and [Pick].
func ReduceShape(dst, x []int, keep bool, axes ...int) ([]int, error) {
	const fn = "tensor.ReduceShape"
	return strided.AppendShape(fn, dst, x, func(x shape) (s shape, err error) {
		set, err := reducedAxes(fn, x.Rank, axes)
		reduceShape(&s, &x, set, keep)
		return s, err
	})
}

// alongAxis is appendShape for an operator that takes an axis, whose position derive gets.
func alongAxis(fn string, dst, x []int, axis int, derive func(x shape, axis int) (shape, error)) ([]int, error) {
	return strided.AppendShape(fn, dst, x, func(x shape) (shape, error) {
		axis, err := strided.Axis(fn, axis, x.Rank)
		if err != nil {
			return x, err
		}
		return derive(x, axis)
	})
}

// TakeShape appends to dst the shape of the destination of [Take]: that of x, with idx in place of the axis.
func TakeShape(dst, x, idx []int, axis int) ([]int, error) {
	const fn = "tensor.TakeShape"
	return alongAxis(fn, dst, x, axis, func(x shape, axis int) (shape, error) { return takeShape(fn, &x, idx, axis) })
}

func takeShape(fn string, x *shape, idx []int, axis int) (shape, error) {
	sizes := append(make([]int, 0, 2*MaxRank), x.Sizes[:axis]...)
	return strided.ShapeOf(fn, "the result", append(append(sizes, idx...), x.Sizes[axis+1:x.Rank]...))
}

// isTakeShape reports whether sizes is what takeShape returns.
func isTakeShape(sizes, x, idx []int, axis int) bool {
	end := axis + len(idx)
	return len(sizes) == len(x)-1+len(idx) &&
		slices.Equal(sizes[:axis], x[:axis]) && slices.Equal(sizes[axis:end], idx) && slices.Equal(sizes[end:], x[axis+1:])
}

// TopKShape appends to dst the shape of both destinations of [TopK].
func TopKShape(dst, x []int, axis, k int) ([]int, error) {
	const fn = "tensor.TopKShape"
	return alongAxis(fn, dst, x, axis, func(x shape, axis int) (shape, error) {
		err := cutToK(fn, &x, axis, k)
		return x, err
	})
}

func cutToK(fn string, s *shape, axis, k int) error {
	err := check.Between(fn, "k", k, 0, s.Sizes[axis])
	s.Sizes[axis] = k
	return err
}

// RepeatShape appends to dst the shape of the destination of [Repeat].
func RepeatShape(dst, x []int, axis, times int) ([]int, error) {
	const fn = "tensor.RepeatShape"
	return alongAxis(fn, dst, x, axis, func(x shape, axis int) (shape, error) { return repeatShape(fn, x, axis, times) })
}

func repeatShape(fn string, x shape, axis, times int) (shape, error) {
	size, err := check.Product(fn, "the result", x.Sizes[axis], times)
	x.Sizes[axis] = size
	return x, check.First(atLeast(fn, "times", times, 0), err, x.Check(fn, "the result"))
}

// TileShape appends to dst the shape of the destination of [Tile].
func TileShape(dst, x []int, times ...int) ([]int, error) {
	const fn = "tensor.TileShape"
	return strided.AppendShape(fn, dst, x, func(x shape) (shape, error) { return tileShape(fn, x, times) })
}

func tileShape(fn string, x shape, times []int) (s shape, err error) {
	if len(times) > MaxRank {
		return x, strided.RankError(fn, "times", len(times))
	}
	s = withRank(x, len(times))
	for i := 0; i < len(times) && err == nil; i++ {
		s, err = repeatShape(fn, s, s.Rank-len(times)+i, times[i])
	}
	return s, err
}

// PadShape appends to dst the shape of the destination of [Pad].
func PadShape(dst, x, before, after []int) ([]int, error) {
	const fn = "tensor.PadShape"
	return strided.AppendShape(fn, dst, x, func(x shape) (shape, error) {
		var p padding
		err := p.set(fn, &x, before, after, flat.PadConstant)
		return p.padded, err
	})
}

// ConcatShape appends to dst the shape of the destination of [Concat].
func ConcatShape(dst []int, axis int, parts ...[]int) ([]int, error) {
	return appendJoined("tensor.ConcatShape", dst, axis, parts, false)
}

// StackShape appends to dst the shape of the destination of [Stack].
func StackShape(dst []int, axis int, parts ...[]int) ([]int, error) {
	return appendJoined("tensor.StackShape", dst, axis, parts, true)
}

func appendJoined(fn string, dst []int, axis int, parts [][]int, stack bool) ([]int, error) {
	return strided.AppendShape(fn, dst, nil, func(shape) (shape, error) {
		s, _, err := joinShape(fn, axis, len(parts), stack, func(i int) (shape, error) { return strided.ShapeOf(fn, "a part", parts[i]) })
		return s, err
	})
}

// joinShape returns the shape of n parts that are joined along an axis, or stacked along a new one; and the position of that axis.
func joinShape(fn string, axis, n int, stack bool, part func(i int) (shape, error)) (shape, int, error) {
	if n == 0 {
		return shape{}, 0, check.Errorf(check.ErrArgument, fn, "there are no parts, want at least 1")
	}
	model, err := part(0)
	if err != nil {
		return model, 0, err
	}
	if stack {
		axis, err = newAxis(fn, axis, model.Rank)
	} else {
		axis, err = strided.Axis(fn, axis, model.Rank)
	}
	if err != nil {
		return model, 0, err
	}
	total := 0
	for i := range n {
		s, err := part(i)
		size := 1
		if !stack {
			size, model.Sizes[axis] = s.Sizes[axis], s.Sizes[axis]
		}
		switch {
		case err != nil:
			return s, 0, err
		case !s.Equal(&model):
			return s, 0, strided.ShapeError(fn, partName(i), s.List(), model.List())
		case size > math.MaxInt-total:
			return s, 0, check.Errorf(check.ErrShape, fn, "the sum of the sizes along axis %d overflows int", axis)
		}
		total += size
	}
	if stack {
		copy(model.Sizes[axis+1:], model.Sizes[axis:])
		model.Rank++
	}
	model.Sizes[axis] = total
	return model, axis, model.Check(fn, "the result")
}
