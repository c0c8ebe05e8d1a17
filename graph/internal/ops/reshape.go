package ops

import (
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/check"
)

func init() {
	define(map[string]func(*Call) *ir.Value{
		"Identity": func(c *Call) *ir.Value { return c.input(0, anything) },
		"Reshape": func(c *Call) *ir.Value {
			return c.emit(Reshape{AllowZero: c.flag("allowzero", false)}, c.input(0, anything), c.input(1, int64s))
		},
		"Flatten": func(c *Call) *ir.Value { return c.emit(Flatten{c.int("axis", 1)}, c.input(0, anything)) },
		"Squeeze": func(c *Call) *ir.Value { return c.emit(Squeeze{}, c.input(0, anything), c.optional(1, int64s)) },
		"Unsqueeze": func(c *Call) *ir.Value {
			return c.emit(Unsqueeze{}, c.input(0, anything), c.input(1, int64s))
		},
		"Transpose": func(c *Call) *ir.Value { return c.emit(Transpose{c.ints("perm")}, c.input(0, anything)) },
	})
}

// reshaped plans the elements of x, in row-major order, under other sizes.
func reshaped(x *ir.Tensor, sizes []int) (ir.Plan, error) {
	from := x.Shape
	to, err := strided.ShapeOf("reshaping", "the result", sizes)
	if err == nil && to.Product(0, to.Rank) != x.Len {
		err = shapeError("the shape %v cannot become %v", x.Dims(), sizes)
	}
	return ir.Plan{
		Shapes: ir.Shaped(sizes...),
		View:   func(x *strided.Array, _ int) bool { return x.Reshape(&to) },
		Undo:   func(out *strided.Array) bool { return out.Reshape(&from) },
	}, err
}

// Reshape gives x the sizes of a parameter, where −1 stands for what is left and, unless AllowZero is set, 0 for the size that x has.
type Reshape struct{ AllowZero bool }

func (Reshape) FirstParameter() int { return 1 }

func (o Reshape) Plan(in []ir.Tensor) (ir.Plan, error) {
	x := &in[0]
	sizes, err := intsOf("the shape", &in[1])
	if err != nil {
		return ir.Plan{}, err
	}
	for axis, size := range sizes[:min(len(sizes), x.Rank)] {
		if size == 0 && !o.AllowZero {
			sizes[axis] = x.Sizes[axis]
		}
	}
	if open := slices.Index(sizes, -1); open >= 0 {
		sizes[open] = 1
		known, err := check.Product("reshaping", "the result", sizes...)
		if sizes[open] = -1; err != nil || known == 0 || x.Len%known != 0 {
			return ir.Plan{}, shapeError("the shape %v cannot become %v", x.Dims(), sizes[:min(len(sizes), 2*strided.MaxRank)])
		}
		sizes[open] = x.Len / known
	}
	return reshaped(x, sizes)
}

// Flatten makes a matrix, whose rows are the axes before Axis.
type Flatten struct{ Axis int }

func (o Flatten) Plan(in []ir.Tensor) (ir.Plan, error) {
	x, axis := &in[0], o.Axis
	if axis != x.Rank {
		var err error
		if axis, err = axisOf(axis, x.Rank); err != nil {
			return ir.Plan{}, err
		}
	}
	return reshaped(x, []int{x.Product(0, axis), x.Product(axis, x.Rank)})
}

// Squeeze drops the axes that a parameter lists, or else all of size 1.
type Squeeze struct{}

func (Squeeze) FirstParameter() int { return 1 }

func (Squeeze) Plan(in []ir.Tensor) (ir.Plan, error) {
	x := &in[0]
	axes, err := axesIn(&in[1], x.Rank)
	if err != nil {
		return ir.Plan{}, err
	}
	var sizes []int
	for axis, size := range x.List() {
		switch listed := slices.Contains(axes, axis); {
		case listed && size != 1:
			return ir.Plan{}, shapeError("axis %d of the shape %v is to be dropped, want a size of 1", axis, x.Dims())
		case !listed && (size != 1 || len(axes) > 0):
			sizes = append(sizes, size)
		}
	}
	return reshaped(x, sizes)
}

// Unsqueeze adds axes of size 1, at the positions in the result that a parameter lists.
type Unsqueeze struct{}

func (Unsqueeze) FirstParameter() int { return 1 }

func (Unsqueeze) Plan(in []ir.Tensor) (ir.Plan, error) {
	x := &in[0]
	axes, err := axesIn(&in[1], x.Rank+in[1].Len)
	if err != nil {
		return ir.Plan{}, err
	}
	sizes := x.Dims()
	for _, axis := range slices.Sorted(slices.Values(axes)) {
		sizes = slices.Insert(sizes, axis, 1)
	}
	return reshaped(x, sizes)
}

// Transpose makes Axes[i] the new axis i. Without any, it reverses the axes.
type Transpose struct{ Axes []int }

// Order returns the axes for a rank.
func (o Transpose) Order(rank int) ([]int, error) {
	if len(o.Axes) == 0 {
		order := axesBetween(0, rank)
		slices.Reverse(order)
		return order, nil
	}
	if len(o.Axes) != rank {
		return nil, shapeError("perm has %d axes, want the input's %d", len(o.Axes), rank)
	}
	return axesOf(o.Axes, rank)
}

func (o Transpose) Plan(in []ir.Tensor) (ir.Plan, error) {
	order, err := o.Order(in[0].Rank)
	sizes, inverse := make([]int, len(order)), make([]int, len(order))
	for axis, old := range order {
		sizes[axis], inverse[old] = in[0].Sizes[old], axis
	}
	return ir.Plan{
		Shapes: ir.Shaped(sizes...),
		View:   func(x *strided.Array, _ int) bool { x.Permute(order); return true },
		Undo:   func(out *strided.Array) bool { out.Permute(inverse); return true },
	}, err
}
