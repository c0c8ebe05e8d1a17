package ops

import (
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/algo/strided"
)

func init() {
	define(map[string]func(*Call) *ir.Value{
		"lanes.Unfold": func(c *Call) *ir.Value {
			return c.emit(Unfold{c.int("axis", 0), c.count("size"), c.count("stride"), c.count("dilation")}, c.input(0, anything))
		},
	})
}

// Unfold is a view of the windows along an axis. That axis counts them, and a new last one runs through each.
type Unfold struct{ Axis, Size, Stride, Dilation int }

func (o Unfold) Plan(in []ir.Tensor) (ir.Plan, error) {
	x := &in[0]
	axis, err := axisOf(o.Axis, x.Rank)
	if err != nil {
		return ir.Plan{}, err
	}
	size := x.Sizes[axis]
	if size == 0 || o.Size-1 > (size-1)/o.Dilation {
		return ir.Plan{}, shapeError("axis %d of the shape %v is too short for a window of %d, dilated by %d", axis, x.Dims(), o.Size, o.Dilation)
	}
	stride, dilation := min(o.Stride, size), min(o.Dilation, size) // a huge one would overflow
	sizes := append(x.Dims(), o.Size)
	sizes[axis] = (size-(o.Size-1)*dilation-1)/stride + 1
	return ir.Plan{Shapes: ir.Shaped(sizes...), View: func(x *strided.Array, _ int) bool {
		x.Unfold(axis, o.Size, stride, dilation)
		return true
	}}, nil
}
