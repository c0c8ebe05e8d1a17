package ops

import (
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/kernels/tensor"
)

// Moments gives the mean and the variance that a normalisation takes of x: over the axes
// from Axis on, which stay with the size 1, or else a list of each with an entry for each channel.
type Moments struct {
	Axis       int
	PerChannel bool
}

func (c *Call) moments(o Moments, x *ir.Value) (mean, variance *ir.Value) {
	out := c.emitMany(types{x.Type, x.Type}, o, x)
	return out[0], out[1]
}

func (o Moments) Plan(in []ir.Tensor) (ir.Plan, error) {
	x := &in[0]
	first, err := axisOf(o.Axis, x.Rank)
	if err != nil {
		return ir.Plan{}, err
	}
	axes := slices.DeleteFunc(axesBetween(first, x.Rank), func(axis int) bool { return axis == 1 && o.PerChannel })
	shape := reducing(x, axes, !o.PerChannel || x.Rank == 1).Shapes[0]
	return ir.Plan{Shapes: [][]int{shape, shape}, Run: floatsOf[x.Type].moments(axes)}, nil
}

func (onFloats[T]) moments(axes []int) run {
	return func(out, in []ir.Tensor) error {
		x := ir.As[T](&in[0])
		return check.First(tensor.Mean(ir.As[T](&out[0]), x, axes...), tensor.Variance(ir.As[T](&out[1]), x, 0, axes...))
	}
}
