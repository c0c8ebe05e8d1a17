package ops

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/kernels/tensor"
)

func init() {
	define(map[string]func(*Call) *ir.Value{
		"Shape": func(c *Call) *ir.Value {
			return c.emitAs(tensor.TypeInt64, Shape{c.int("start", 0), c.int("end", math.MaxInt)}, c.input(0, anything))
		},
		"Size": func(c *Call) *ir.Value { return c.emitAs(tensor.TypeInt64, Size{}, c.input(0, anything)) },
	})
}

// measured plans an output that is the given numbers.
func measured(shape []int, list ...int) ir.Plan {
	result := Ints(list...)
	if len(shape) == 0 {
		result.Remove(0)
	}
	return ir.Plan{Shapes: ir.Shaped(shape...), Run: func(out, _ []ir.Tensor) error {
		strided.Copy(dispatch.Active(), &out[0].Array, &result.Array)
		return nil
	}}
}

// Shape lists the sizes of the axes Start..End-1. Both count from the end if negative, and are clamped.
type Shape struct{ Start, End int }

func (Shape) Measures() {}

func (o Shape) Plan(in []ir.Tensor) (ir.Plan, error) {
	axes := spanOf(in[0].Rank, o.Start, o.End, 1)
	return measured([]int{axes.size}, in[0].Sizes[axes.from:][:axes.size]...), nil
}

// Size counts the elements.
type Size struct{}

func (Size) Measures() {}

func (Size) Plan(in []ir.Tensor) (ir.Plan, error) { return measured(nil, in[0].Len), nil }
