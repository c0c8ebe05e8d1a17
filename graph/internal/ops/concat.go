package ops

import (
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/kernels/tensor"
)

func init() {
	define(map[string]func(*Call) *ir.Value{
		"Concat": func(c *Call) *ir.Value {
			c.require("axis")
			return c.emit(Concat{c.int("axis", 0)}, c.variadic(anything)...)
		},
	})
}

// Concat joins its inputs along an axis.
type Concat struct{ Axis int }

func (o Concat) Plan(in []ir.Tensor) (ir.Plan, error) {
	axis, err := axisOf(o.Axis, in[0].Rank)
	if err != nil {
		return ir.Plan{}, err
	}
	shapes, starts := make([][]int, len(in)), make([]int, len(in)+1)
	for i := range in {
		shapes[i], starts[i+1] = in[i].List(), starts[i]+in[i].Sizes[axis]
	}
	shape, err := tensor.ConcatShape(nil, axis, shapes...)
	return ir.Plan{
		Shapes: ir.Shaped(shape...), Order: ir.AsInput,
		Part: func(out *strided.Array, i int) { out.Narrow(axis, starts[i], starts[i+1]-starts[i], 1) },
	}, err
}
