package ops

import (
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/kernels/tensor"
)

func init() {
	define(map[string]func(*Call) *ir.Value{
		"Expand":          func(c *Call) *ir.Value { return c.emit(Expand{}, c.input(0, anything), c.input(1, int64s)) },
		"ConstantOfShape": lowerConstantOfShape,
		"Tile":            func(c *Call) *ir.Value { return c.emit(Tile{}, c.input(0, anything), c.input(1, int64s)) },
	})
}

func lowerConstantOfShape(c *Call) *ir.Value {
	value := ir.Of(tensor.Scalar[float32](0))
	if a, ok := c.attribute("value", KindTensor); ok && a.Tensor.Len != 1 {
		c.refuse("the attribute value has %d elements, want 1", a.Tensor.Len)
	} else if ok {
		value = a.Tensor
		value.Reshape(&strided.Shape{})
	}
	return c.emit(Expand{}, ir.Constant(value), c.input(0, int64s))
}

// Expand broadcasts x together with the shape that a parameter lists.
type Expand struct{}

func (Expand) FirstParameter() int { return 1 }

func (Expand) Plan(in []ir.Tensor) (ir.Plan, error) {
	wanted, errWanted := intsOf("the shape", &in[1])
	sizes, errSizes := tensor.BroadcastShape(nil, in[0].List(), wanted)
	to, err := strided.ShapeOf("expanding", "the result", sizes)
	return ir.Plan{
		Shapes: ir.Shaped(sizes...),
		View:   func(x *strided.Array, _ int) bool { x.Expand(&to); return true },
	}, check.First(errWanted, errSizes, err)
}

// Tile repeats x along each axis as often as a parameter says.
type Tile struct{}

func (Tile) FirstParameter() int { return 1 }

func (Tile) Plan(in []ir.Tensor) (ir.Plan, error) {
	x := &in[0]
	times, err := intsOf("repeats", &in[1])
	if err != nil {
		return ir.Plan{}, err
	}
	if len(times) != x.Rank {
		return ir.Plan{}, shapeError("there are %d repeats, want one for each of %d axes", len(times), x.Rank)
	}
	sizes, err := tensor.TileShape(nil, x.List(), times...)
	return ir.Plan{Shapes: ir.Shaped(sizes...), Order: ir.AsInput, Run: bitsOf[x.Width].tile(times)}, err
}

func (onBits[T]) tile(times []int) run {
	return func(out, in []ir.Tensor) error {
		order := memoryOrderOf(&out[0])
		times := order.list(times)
		return tensor.Tile(inOrder[T](order, out[0]), inOrder[T](order, in[0]), times[:order.rank]...)
	}
}
