package ops

import (
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

func init() {
	define(map[string]func(*Call) *ir.Value{
		"Gather": func(c *Call) *ir.Value {
			return c.emit(Gather{c.int("axis", 0)}, c.input(0, anything), c.input(1, indices))
		},
	})
}

// Gather replaces an axis of x with the shape of its second input, which says what slices to take.
type Gather struct{ Axis int }

func (o Gather) Plan(in []ir.Tensor) (ir.Plan, error) {
	x, idx := &in[0], &in[1]
	axis, err := axisOf(o.Axis, x.Rank)
	if err != nil {
		return ir.Plan{}, err
	}
	sizes, err := tensor.TakeShape(nil, x.List(), idx.List(), axis)
	plan := ir.Plan{Shapes: ir.Shaped(sizes...), Run: bitsOf[x.Width].gather(axis)}
	if idx.Rank == 1 {
		plan.Order = ir.AsInput
	}
	return plan, err
}

func (onBits[T]) gather(axis int) run {
	return func(out, in []ir.Tensor) error {
		dst, x, idx, axis := ir.As[T](&out[0]), ir.As[T](&in[0]), &in[1], axis
		if idx.Rank == 1 && !out[0].Dense {
			order := memoryOrderOf(&out[0])
			dst, x, axis = inOrder[T](order, out[0]), inOrder[T](order, in[0]), order.position(axis)
		}
		if idx.Type == tensor.TypeInt32 {
			return tensor.Take(dst, x, ir.As[int32](idx), axis, kernels.FromEnd)
		}
		return tensor.Take(dst, x, ir.As[int64](idx), axis, kernels.FromEnd)
	}
}

// indexingOps has the methods of onBits that choose elements by their positions.
type indexingOps interface {
	gather(axis int) run
	pad(before, after []int, mode kernels.PadMode) run
	tile(times []int) run
}
