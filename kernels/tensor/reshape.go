package tensor

import (
	"slices"

	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/check"
)

// usable returns the error that a method of v passes on, if any.
func (v *View[T]) usable(fn string) error {
	if v.array.Err != nil {
		return v.array.Err
	}
	return v.array.Present(fn, "the view")
}

// axis is usable for a method that takes an axis, whose position it returns.
func (v *View[T]) axis(fn string, axis int) (int, error) {
	if err := v.usable(fn); err != nil {
		return 0, err
	}
	return strided.Axis(fn, axis, v.array.Rank)
}

// Reshape returns the same elements, in row-major order, under another shape.
// One size may be −1, for what is left. Where no strides can express the result,
// as when flattening a transpose, it is an error: [Copy] the view first.
func (v View[T]) Reshape(shape ...int) View[T] {
	const fn = "tensor.View.Reshape"
	if err := v.usable(fn); err != nil {
		return wrong[T](err)
	}
	a := &v.array
	if len(shape) > MaxRank {
		return wrong[T](strided.RankError(fn, "the shape", len(shape)))
	}
	s := strided.Shape{Rank: len(shape)}
	copy(s.Sizes[:], shape)
	open := slices.Index(shape, -1)
	if open >= 0 {
		s.Sizes[open] = 1
	}
	if err := s.Check(fn, "the shape"); err != nil {
		return wrong[T](err)
	}
	known := s.Product(0, s.Rank)
	switch {
	case open >= 0 && known > 0 && a.Len%known == 0:
		s.Sizes[open] = a.Len / known
	case open >= 0 || known != a.Len:
		return wrong[T](check.Errorf(check.ErrShape, fn, "the shape is %s, want one that determines %d elements", strided.Format(shape), a.Len))
	}
	if !a.Reshape(&s) {
		return wrong[T](check.Errorf(check.ErrShape, fn, "the shape %s with strides %s cannot become %s without a copy",
			strided.Format(a.List()), strided.Format(a.Strides[:a.Rank]), strided.Format(shape)))
	}
	return v
}

// Slice keeps the positions from..to-1 of an axis. As in Go, 0 ≤ from ≤ to ≤ size.
func (v View[T]) Slice(axis, from, to int) View[T] {
	const fn = "tensor.View.Slice"
	axis, err := v.axis(fn, axis)
	if err != nil {
		return wrong[T](err)
	}
	if size := v.array.Sizes[axis]; from < 0 || from > to || to > size {
		return wrong[T](check.Errorf(check.ErrShape, fn, "the range is %d:%d, want it within 0:%d (axis %d)", from, to, size, axis))
	}
	v.array.Narrow(axis, from, to-from, 1)
	return v
}

// Step keeps every step-th position of an axis, from the first on.
func (v View[T]) Step(axis, step int) View[T] {
	const fn = "tensor.View.Step"
	axis, err := v.axis(fn, axis)
	if err = check.First(err, atLeast(fn, "step", step, 1)); err != nil {
		return wrong[T](err)
	}
	if size := v.array.Sizes[axis]; size > 0 {
		v.array.Narrow(axis, 0, (size-1)/step+1, step)
	}
	return v
}

// Select keeps one position of an axis, and drops the axis.
func (v View[T]) Select(axis, position int) View[T] {
	const fn = "tensor.View.Select"
	axis, err := v.axis(fn, axis)
	if err != nil {
		return wrong[T](err)
	}
	if size := v.array.Sizes[axis]; position < 0 || position >= size {
		return wrong[T](check.Errorf(check.ErrIndex, fn, "the position is %d, want 0 to %d (axis %d)", position, size-1, axis))
	}
	v.array.Narrow(axis, position, 1, 1)
	v.array.Remove(axis)
	return v
}

// Reverse turns an axis back to front.
func (v View[T]) Reverse(axis int) View[T] {
	axis, err := v.axis("tensor.View.Reverse", axis)
	if err != nil {
		return wrong[T](err)
	}
	size := v.array.Sizes[axis]
	v.array.Narrow(axis, size-1, size, -1)
	return v
}

// Transpose makes axes[i] the new axis i. With no arguments it reverses the order of the axes.
func (v View[T]) Transpose(axes ...int) View[T] {
	const fn = "tensor.View.Transpose"
	if err := v.usable(fn); err != nil {
		return wrong[T](err)
	}
	rank := v.array.Rank
	order := make([]int, 0, MaxRank)
	for i := range rank {
		axis := rank - 1 - i
		if len(axes) == rank {
			var err error
			if axis, err = strided.Axis(fn, axes[i], rank); err != nil {
				return wrong[T](err)
			}
		}
		if !slices.Contains(order, axis) {
			order = append(order, axis)
		}
	}
	if len(axes) > 0 && (len(axes) != rank || len(order) != rank) {
		return wrong[T](check.Errorf(check.ErrShape, fn, "the axes are %s, want each of %d once", strided.Format(axes), rank))
	}
	v.array.Permute(order)
	return v
}

// Expand broadcasts v to a shape, as numpy.broadcast_to does. The result serves as an input only.
func (v View[T]) Expand(shape ...int) View[T] {
	const fn = "tensor.View.Expand"
	s, err := strided.ShapeOf(fn, "the shape", shape)
	if err = check.First(v.usable(fn), err); err != nil {
		return wrong[T](err)
	}
	if !v.array.BroadcastsTo(&s) {
		return wrong[T](strided.BroadcastError(fn, "the view", &v.array.Shape, &s))
	}
	v.array.Expand(&s)
	return v
}

// Squeeze drops an axis of size 1.
func (v View[T]) Squeeze(axis int) View[T] {
	const fn = "tensor.View.Squeeze"
	axis, err := v.axis(fn, axis)
	if err != nil {
		return wrong[T](err)
	}
	if size := v.array.Sizes[axis]; size != 1 {
		return wrong[T](check.Errorf(check.ErrShape, fn, "axis %d has the size %d, want 1", axis, size))
	}
	v.array.Remove(axis)
	return v
}

// Unsqueeze adds an axis of size 1, which becomes the given axis of the result.
func (v View[T]) Unsqueeze(axis int) View[T] {
	const fn = "tensor.View.Unsqueeze"
	axis, err := newAxis(fn, axis, v.array.Rank)
	if err = check.First(v.usable(fn), err); err != nil {
		return wrong[T](err)
	}
	v.array.Insert(axis)
	return v
}

// Split cuts an axis into parts of the given sizes, which must add up to its
// own, and appends them to dst. On an error it returns dst as it came.
func (v View[T]) Split(dst []View[T], axis int, sizes ...int) ([]View[T], error) {
	const fn = "tensor.View.Split"
	axis, err := v.axis(fn, axis)
	if err != nil {
		return dst, err
	}
	left := v.array.Sizes[axis]
	for _, size := range sizes {
		if size < 0 || size > left {
			left = -1
			break
		}
		left -= size
	}
	if left != 0 {
		return dst, check.Errorf(check.ErrShape, fn, "the sizes are %s, want parts of %d (axis %d)", strided.Format(sizes), v.array.Sizes[axis], axis)
	}
	from := 0
	for _, size := range sizes {
		dst = append(dst, v.Slice(axis, from, from+size))
		from += size
	}
	return dst, nil
}
