package ops

import (
	"fmt"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

func init() {
	define(map[string]func(*Call) *ir.Value{
		"Pad": func(c *Call) *ir.Value {
			x, mode := c.input(0, anything), kernels.PadMode(c.choice("mode", "constant", "edge", "reflect", "wrap"))
			return c.emit(Pad{mode}, x, c.optional(2, like(x)), c.input(1, int64s), c.optional(3, indices))
		},
	})
}

// Pad surrounds x, or crops it. Its inputs are x and an optional fill, and then the parameters pads and, optionally, axes.
type Pad struct{ Mode kernels.PadMode }

func (Pad) FirstParameter() int { return 2 }

// Widths returns what is added in front of each axis of x, and behind it.
func (Pad) Widths(in []ir.Tensor) (before, after []int, err error) {
	rank := in[0].Rank
	pads, errPads := intsOf("pads", &in[2])
	axes, errAxes := listedAxes(&in[3], rank, rank)
	if err := check.First(errPads, errAxes); err != nil {
		return nil, nil, err
	}
	if len(pads) != 2*len(axes) {
		return nil, nil, shapeError("there are %d pads, want two for each of %d axes", len(pads), len(axes))
	}
	before, after = make([]int, rank), make([]int, rank)
	for i, axis := range axes {
		before[axis], after[axis] = pads[i], pads[len(axes)+i]
	}
	return before, after, nil
}

func (o Pad) Plan(in []ir.Tensor) (ir.Plan, error) {
	x, fill := &in[0], &in[1]
	before, after, err := o.Widths(in)
	if err != nil {
		return ir.Plan{}, err
	}
	if err := checkOptional("constant_value", fill); err != nil {
		return ir.Plan{}, err
	}
	for axis, size := range x.List() {
		widths := flat.PadAxis{Len: size, Before: before[axis], After: after[axis]}
		if err := widths.Check("padding", fmt.Sprint("axis ", axis), flat.PadMode(o.Mode)); err != nil {
			return ir.Plan{}, err
		}
	}
	sizes, err := tensor.PadShape(nil, x.List(), before, after)
	return ir.Plan{Shapes: ir.Shaped(sizes...), Order: ir.AsInput, Run: bitsOf[x.Width].pad(before, after, o.Mode)}, err
}

func (onBits[T]) pad(before, after []int, mode kernels.PadMode) run {
	return func(out, in []ir.Tensor) error {
		order := memoryOrderOf(&out[0])
		before, after := order.list(before), order.list(after)
		return tensor.Pad(inOrder[T](order, out[0]), inOrder[T](order, in[0]), before[:order.rank], after[:order.rank], mode, firstOrZero[T](&in[1]))
	}
}
