package ops

import (
	"math"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/kernels/tensor"
)

func init() {
	define(map[string]func(*Call) *ir.Value{
		"Trilu": func(c *Call) *ir.Value {
			return c.emit(Trilu{c.flag("upper", true)}, c.input(0, anything), c.optional(1, int64s))
		},
	})
}

// Trilu keeps a triangle of each matrix of x, as far as the diagonal that its second input names, or else the main one.
type Trilu struct{ Upper bool }

func (o Trilu) Plan(in []ir.Tensor) (ir.Plan, error) {
	x, k := &in[0], &in[1]
	if x.Rank < 2 {
		return ir.Plan{}, shapeError("the input has the shape %v, want at least 2 axes", x.Dims())
	}
	return ir.Plan{Shapes: ir.Shaped(x.Dims()...), Run: bitsOf[x.Width].trilu(o.Upper)}, checkSingle("k", k)
}

func (onBits[T]) trilu(upper bool) run {
	return func(out, in []ir.Tensor) error {
		dst, x, k := ir.As[T](&out[0]), ir.As[T](&in[0]), toInt(firstOrZero[int64](&in[1]))
		if upper {
			return tensor.Band(dst, x, k, math.MaxInt)
		}
		return tensor.Band(dst, x, math.MinInt, k)
	}
}
