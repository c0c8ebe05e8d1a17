package ops

import (
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

func init() { define(map[string]func(*Call) *ir.Value{"GridSample": lowerGridSample}) }

type gridSampleOps interface {
	gridSample(o GridSample) run
}

func lowerGridSample(c *Call) *ir.Value {
	o := GridSample{nn.GridSampleOptions{
		Interpolation: []nn.Interpolation{nn.Linear, nn.Nearest, nn.Cubic}[c.choice("mode", "linear", "nearest", "cubic")],
		Outside:       nn.Outside(c.choice("padding_mode", "zeros", "border", "reflection")), AlignCorners: c.flag("align_corners", false),
	}}
	return c.resampled(o.Interpolation, func(x *ir.Value) *ir.Value { return c.emit(o, x, c.asPreciseAs(x, c.input(1, floats))) })
}

// GridSample reads the images x at the points of a grid.
type GridSample struct{ nn.GridSampleOptions }

func (o GridSample) Plan(in []ir.Tensor) (ir.Plan, error) {
	x, grid := &in[0], &in[1]
	if err := checkImages(x); err != nil {
		return ir.Plan{}, err
	}
	if grid.Rank != x.Rank || grid.Sizes[0] != x.Sizes[0] || grid.Sizes[x.Rank-1] != x.Rank-2 {
		return ir.Plan{}, shapeError("the grid has the shape %v, want [%d, %d spatial axes, %[3]d]", grid.Dims(), x.Sizes[0], x.Rank-2)
	}
	shape := slices.Concat(x.Sizes[:2], grid.Sizes[1:x.Rank-1])
	if err := checkResampled(x, shape); err != nil {
		return ir.Plan{}, err
	}
	return ir.Plan{Shapes: ir.Shaped(shape...), Run: floatsOf[computedAs(x.Type)].gridSample(o), Order: ir.AsInput}, nil
}

func (onFloats[T]) gridSample(o GridSample) run {
	return ofTwo(func(dst, x, grid tensor.View[T]) error { return nn.GridSample(dst, x, grid, o.GridSampleOptions) })
}
