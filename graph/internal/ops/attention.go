package ops

import (
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/kernels/nn"
)

func init() {
	define(map[string]func(*Call) *ir.Value{
		"lanes.Attention": func(c *Call) *ir.Value {
			q, op := c.input(0, floats), Attention{Scale: c.coefficient("scale", 0), Causal: c.flag("causal", false)}
			return c.emit(op, q, c.input(1, like(q)), c.input(2, like(q)), c.optional(3, like(q)), c.optional(4, bools))
		},
	})
}

// Attention is nn.Attention of q, k, v, a bias and a mask. The last two may be nil. The kernel checks that the sizes agree.
type Attention struct {
	Scale  float64
	Causal bool
}

func (o Attention) Plan(in []ir.Tensor) (ir.Plan, error) {
	q, v, err := queriesAndValues(in)
	if err != nil {
		return ir.Plan{}, err
	}
	return ir.Plan{
		Shapes: ir.Shaped(q.Sizes[0], q.Sizes[1], q.Sizes[2], v.Sizes[3]), Order: ir.AsInput,
		Run: floatsOf[q.Type].attend(o), Work: product(q.Sizes[:3]) * float64(v.Sizes[2]) * float64(q.Sizes[3]+v.Sizes[3]),
	}, nil
}

// queriesAndValues returns the inputs of an attention that give its result's shape.
func queriesAndValues(in []ir.Tensor) (q, v *ir.Tensor, err error) {
	if q, v = &in[0], &in[2]; q.Rank != 4 || v.Rank != 4 {
		err = shapeError("q and v have the shapes %v and %v, want 4 axes", q.Dims(), v.Dims())
	}
	return q, v, err
}

func (onFloats[T]) attend(o Attention) run {
	return func(out, in []ir.Tensor) error {
		options := nn.AttentionOptions[T]{Scale: o.Scale, Bias: ir.As[T](&in[3]), Mask: ir.As[bool](&in[4]), Causal: o.Causal}
		return nn.Attention(ir.As[T](&out[0]), ir.As[T](&in[0]), ir.As[T](&in[1]), ir.As[T](&in[2]), options)
	}
}
