package ops

import (
	"slices"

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
	if err := checkSingle(name, t); err != nil {
		return 0, err
	}
	single := *t
	single.Reshape(&strided.Shape{})
	list, err := intsOf(name, &single)
	return list[0], err
}

// checkShape checks an input, unless it is absent.
func checkShape(name string, t *ir.Tensor, want ...int) error {
	if t.Absent() || slices.Equal(t.List(), want) {
		return nil
	}
	return shapeError("%s has the shape %v, want %v", name, t.Dims(), want)
}

// checkSingle is checkShape for one element, of any rank.
func checkSingle(name string, t *ir.Tensor) error {
	if t.Absent() || t.Len == 1 {
		return nil
	}
	return shapeError("%s has the shape %v, want one element", name, t.Dims())
}

// checkOptional is checkSingle for an input that exporters also leave out by making it empty.
func checkOptional(name string, t *ir.Tensor) error {
	if t.Len == 0 {
		return nil
	}
	return checkSingle(name, t)
}

// Only returns the one element of t as a T, or 0 if it has none.
func Only[T tensor.Feedable](t *ir.Tensor) T {
	if t.Len == 0 {
		return *new(T)
	}
	element := converted(*t, tensor.TypeOf[T]())
	return firstOrZero[T](&element)
}

// firstOrZero reads the bits of the first element as a T of their width. Unlike [Only], it never allocates.
func firstOrZero[T tensor.Element](t *ir.Tensor) (first T) {
	if t.Len > 0 {
		var origin [tensor.MaxRank]int
		first, _ = ir.As[T](t).At(origin[:t.Rank]...) // which is in range
	}
	return first
}

// Reals returns the elements of a parameter, or nil if it has none.
func Reals(t *ir.Tensor) []float64 {
	if t.Len == 0 {
		return nil
	}
	reals := converted(*t, tensor.TypeFloat64)
	return ir.Elements[float64](&reals)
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

// listedAxes is axesIn for a parameter that stands for the first n axes if it is absent.
func listedAxes(t *ir.Tensor, n, rank int) ([]int, error) {
	if t.Absent() {
		return axesBetween(0, min(n, rank)), nil
	}
	return axesIn(t, rank)
}

// axesBetween lists the axes from..to-1.
func axesBetween(from, to int) (axes []int) {
	for axis := from; axis < to; axis++ {
		axes = append(axes, axis)
	}
	return axes
}
