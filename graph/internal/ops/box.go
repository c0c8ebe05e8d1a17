package ops

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/check"
)

// A box lies at starts that are data, and not parameters as those of a Slice are. So moving it plans nothing anew.

func init() {
	define(map[string]func(*Call) *ir.Value{
		"lanes.Crop": func(c *Call) *ir.Value {
			return c.emit(Crop{}, c.input(0, anything), c.input(1, int64s), c.input(2, int64s))
		},
		"lanes.Paste": func(c *Call) *ir.Value {
			x := c.input(0, anything)
			return c.emit(Paste{}, x, c.input(1, int64s), c.input(2, like(x)))
		},
	})
}

func checkBox(x, starts *ir.Tensor, sizes []int) error {
	fits := len(sizes) == x.Rank
	for axis, size := range sizes {
		fits = fits && size >= 0 && size <= x.Sizes[axis]
	}
	if !fits {
		return shapeError("the box has the shape %v, want one within %v", sizes[:min(len(sizes), 2*strided.MaxRank)], x.Dims())
	}
	return checkShape("starts", starts, x.Rank)
}

// boxOf narrows x to a box, which it moves no further than it must to lie within x.
func boxOf(x strided.Array, starts *ir.Tensor, box *strided.Shape) strided.Array {
	for axis, size := range box.List() {
		start, _ := ir.As[int64](starts).At(axis) // which is in range
		x.Narrow(axis, max(0, min(toInt(start), x.Sizes[axis]-size)), size, 1)
	}
	return x
}

// Crop copies a box out of x. Its inputs are x, the starts, and the sizes as a parameter.
type Crop struct{}

func (Crop) FirstParameter() int { return 2 }

func (Crop) Plan(in []ir.Tensor) (ir.Plan, error) {
	sizes, err := intsOf("the sizes", &in[2])
	return ir.Plan{Shapes: ir.Shaped(sizes...), Order: ir.AsInput, Run: func(out, in []ir.Tensor) error {
		box := boxOf(in[0].Array, &in[1], &out[0].Shape)
		strided.Copy(dispatch.Active(), &out[0].Array, &box)
		return nil
	}}, check.First(err, checkBox(&in[0], &in[1], sizes))
}

// Paste is x with a box replaced. Its inputs are x, the starts, and what the box is to hold.
type Paste struct{}

func (Paste) Plan(in []ir.Tensor) (ir.Plan, error) {
	return ir.Plan{Shapes: ir.Shaped(in[0].Dims()...), Order: ir.AsInput, Overwrites: []int{0}, Run: func(out, in []ir.Tensor) error {
		box := boxOf(out[0].Array, &in[1], &in[2].Shape)
		if !out[0].Same(&in[0].Array) {
			strided.Copy(dispatch.Active(), &out[0].Array, &in[0].Array)
		}
		strided.Copy(dispatch.Active(), &box, &in[2].Array)
		return nil
	}}, checkBox(&in[0], &in[1], in[2].Dims())
}
