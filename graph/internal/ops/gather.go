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
		"GatherElements": func(c *Call) *ir.Value {
			return c.emit(GatherElements{c.int("axis", 0)}, c.input(0, anything), c.input(1, indices))
		},
		"GatherND": func(c *Call) *ir.Value {
			return c.emit(GatherND{c.int("batch_dims", 0)}, c.input(0, anything), c.input(1, int64s))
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

// GatherElements has the shape of its second input, which says for each element where along an axis of x it comes from.
type GatherElements struct{ Axis int }

func (o GatherElements) Plan(in []ir.Tensor) (ir.Plan, error) {
	axis, err := indexedAxis(o.Axis, &in[0], &in[1])
	return ir.Plan{Shapes: ir.Shaped(in[1].Dims()...), Run: bitsOf[in[0].Width].gatherElements(axis)}, err
}

// indexedAxis is axisOf for indices of single elements of x. It checks that they stay within the other axes.
func indexedAxis(axis int, x, idx *ir.Tensor) (int, error) {
	axis, err := axisOf(axis, x.Rank)
	fits := idx.Rank == x.Rank
	for other, size := range idx.List() {
		fits = fits && (other == axis || size <= x.Sizes[other])
	}
	if err == nil && !fits {
		err = shapeError("the indices have the shape %v, want one within %v on every axis but %d", idx.Dims(), x.Dims(), axis)
	}
	return axis, err
}

func (onBits[T]) gatherElements(axis int) run {
	return func(out, in []ir.Tensor) error {
		dst, x, idx := ir.As[T](&out[0]), ir.As[T](&in[0]), &in[1]
		if idx.Type == tensor.TypeInt32 {
			return tensor.TakeAlong(dst, x, ir.As[int32](idx), axis, kernels.FromEnd)
		}
		return tensor.TakeAlong(dst, x, ir.As[int64](idx), axis, kernels.FromEnd)
	}
}

// GatherND takes the slices of x at the coordinates that its second input lists, with which it shares BatchAxes axes.
type GatherND struct{ BatchAxes int }

func (o GatherND) Plan(in []ir.Tensor) (ir.Plan, error) {
	sizes, err := tensor.TakeNDShape(nil, in[0].List(), in[1].List(), o.BatchAxes)
	return ir.Plan{Shapes: ir.Shaped(sizes...), Run: bitsOf[in[0].Width].gatherND(o.BatchAxes)}, err
}

func (onBits[T]) gatherND(batchAxes int) run {
	return func(out, in []ir.Tensor) error {
		return tensor.TakeND(ir.As[T](&out[0]), ir.As[T](&in[0]), ir.As[int64](&in[1]), batchAxes, kernels.FromEnd)
	}
}

// indexingOps has the methods of onBits that choose elements by their positions.
type indexingOps interface {
	gather(axis int) run
	gatherElements(axis int) run
	gatherND(batchAxes int) run
	pad(before, after []int, mode kernels.PadMode) run
	tile(times []int) run
	trilu(upper bool) run
}
