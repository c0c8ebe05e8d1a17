package ops

import (
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

func init() {
	define(map[string]func(*Call) *ir.Value{
		"ScatterElements": func(c *Call) *ir.Value {
			x := c.input(0, anything)
			return c.emit(ScatterElements{c.int("axis", 0), c.merge(x.Type)}, x, c.input(1, indices), c.input(2, like(x)))
		},
		"ScatterND": func(c *Call) *ir.Value {
			x := c.input(0, anything)
			return c.emit(ScatterND{c.merge(x.Type)}, x, c.input(1, int64s), c.input(2, like(x)))
		},
	})
}

// merge reads the reduction of a scatter.
func (c *Call) merge(t tensor.Type) tensor.Merge {
	merge := tensor.Merge(c.choice("reduction", "none", "add", "mul", "min", "max"))
	if t == tensor.TypeBool && merge == tensor.MergeAdd {
		return tensor.MergeMaximum // true and true is not 2
	}
	return merge
}

// scatterOps has the scatters among the methods of onNumbers.
type scatterOps interface {
	scatterElements(axis int, merge tensor.Merge) run
	scatterND(merge tensor.Merge) run
}

// scattered plans a scatter into a copy of x, or into x itself if nothing else needs that. Its updates must have the given sizes.
func scattered(in []ir.Tensor, sizes []int, scatter run) (ir.Plan, error) {
	if !slices.Equal(in[2].List(), sizes) {
		return ir.Plan{}, shapeError("the updates have the shape %v, want %v", in[2].Dims(), sizes)
	}
	return ir.Plan{Shapes: ir.Shaped(in[0].Dims()...), Run: scatter, Overwrites: []int{0}}, nil
}

// ScatterElements is x with updates, its third input, merged into the places that GatherElements takes for its second.
type ScatterElements struct {
	Axis  int
	Merge tensor.Merge
}

func (o ScatterElements) Plan(in []ir.Tensor) (ir.Plan, error) {
	axis, errAxis := indexedAxis(o.Axis, &in[0], &in[1])
	plan, err := scattered(in, in[1].Dims(), numbersOf[in[0].Type].scatterElements(axis, o.Merge))
	return plan, check.First(errAxis, err)
}

func (onNumbers[T]) scatterElements(axis int, merge tensor.Merge) run {
	return func(out, in []ir.Tensor) error {
		dst, idx, updates := ir.As[T](&out[0]), &in[1], ir.As[T](&in[2])
		if err := tensor.Copy(dst, ir.As[T](&in[0])); err != nil {
			return err
		}
		if idx.Type == tensor.TypeInt32 {
			return tensor.MergeAlong(dst, updates, ir.As[int32](idx), axis, kernels.FromEnd, merge)
		}
		return tensor.MergeAlong(dst, updates, ir.As[int64](idx), axis, kernels.FromEnd, merge)
	}
}

// ScatterND is to GatherND what ScatterElements is to GatherElements.
type ScatterND struct{ Merge tensor.Merge }

func (o ScatterND) Plan(in []ir.Tensor) (ir.Plan, error) {
	sizes, errSizes := tensor.TakeNDShape(nil, in[0].List(), in[1].List(), 0)
	plan, err := scattered(in, sizes, numbersOf[in[0].Type].scatterND(o.Merge))
	return plan, check.First(errSizes, err)
}

func (onNumbers[T]) scatterND(merge tensor.Merge) run {
	return func(out, in []ir.Tensor) error {
		dst := ir.As[T](&out[0])
		if err := tensor.Copy(dst, ir.As[T](&in[0])); err != nil {
			return err
		}
		return tensor.ScatterND(dst, ir.As[T](&in[2]), ir.As[int64](&in[1]), kernels.FromEnd, merge)
	}
}
