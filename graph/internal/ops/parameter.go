package ops

import (
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/kernels/tensor"
)

// intsOf returns a parameter of an index type that is a list or a single number, or nil if it is absent.
func intsOf(name string, t *ir.Tensor) ([]int, error) {
	switch {
	case t.Absent():
		return nil, nil
	case t.Rank > 1:
		return nil, shapeError("%s has the shape %v, want a list", name, t.Dims())
	case t.Type == tensor.TypeInt32:
		return toInts(ir.Elements[int32](t)), nil
	}
	return toInts(ir.Elements[int64](t)), nil
}

// intOf is intsOf for exactly one number.
func intOf(name string, t *ir.Tensor) (int, error) {
	if t.Len != 1 {
		return 0, shapeError("%s has the shape %v, want one element", name, t.Dims())
	}
	single := *t
	single.Reshape(&strided.Shape{})
	list, err := intsOf(name, &single)
	return list[0], err
}

// axisOf returns the position of an axis, which counts from the end if negative.
func axisOf(axis, rank int) (int, error) {
	if axis < -rank || axis >= rank {
		return 0, shapeError("the axis is %d, want one of %d axes", axis, rank)
	}
	return (axis + rank) % rank, nil
}

// axesOf is axisOf for a list without repeats.
func axesOf(axes []int, rank int) ([]int, error) {
	if rank > tensor.MaxRank {
		return nil, shapeError("the result has %d axes, want at most %d", rank, tensor.MaxRank)
	}
	var seen [tensor.MaxRank]bool
	positions := make([]int, 0, rank)
	for _, axis := range axes {
		axis, err := axisOf(axis, rank)
		if err != nil {
			return nil, err
		}
		if seen[axis] {
			return nil, shapeError("axis %d is listed twice", axis)
		}
		seen[axis], positions = true, append(positions, axis)
	}
	return positions, nil
}

// Ints returns a constant list of int64.
func Ints(list ...int) *ir.Value {
	wide := make([]int64, len(list))
	for i, n := range list {
		wide[i] = int64(n)
	}
	return ir.Constant(ir.Of(tensor.Of(wide, len(wide))))
}

// axesIn is axesOf for a parameter, which may be absent.
func axesIn(t *ir.Tensor, rank int) ([]int, error) {
	axes, err := intsOf("the axes", t)
	if err != nil {
		return nil, err
	}
	return axesOf(axes, rank)
}
