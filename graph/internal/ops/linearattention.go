package ops

import (
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/kernels/nn"
)

func init() {
	defineMany(map[string]lowering{
		"lanes.LinearAttention": func(c *Call) []*ir.Value {
			op := LinearAttention{Scale: c.coefficient("scale", 0), Normalize: c.flag("normalize", false), TiledHeads: c.flag("tiled_heads", false)}
			q := c.input(0, floats)
			return c.emitMany(types{q.Type, q.Type}, op, q, c.input(1, like(q)), c.input(2, like(q)), c.optional(3, like(q)), c.optional(4, like(q)), c.optional(5, like(q)))
		},
	})
}

// LinearAttention is nn.LinearAttention of q, k, v, the logarithm of the decay, beta and the initial state. The
// last three may be nil. It gives the outputs and the final state. The kernel checks that the sizes agree.
type LinearAttention struct {
	Scale                 float64
	Normalize, TiledHeads bool
}

func (o LinearAttention) Plan(in []ir.Tensor) (ir.Plan, error) {
	q, v, err := queriesAndValues(in)
	if err != nil {
		return ir.Plan{}, err
	}
	return ir.Plan{
		Shapes: [][]int{v.Dims(), {v.Sizes[0], v.Sizes[1], q.Sizes[3], v.Sizes[3]}}, Order: ir.AsInput,
		Run: floatsOf[q.Type].attendLinearly(o), Work: 3 * product(v.Dims()) * float64(q.Sizes[3]),
	}, nil
}

func (onFloats[T]) attendLinearly(o LinearAttention) run {
	return func(out, in []ir.Tensor) error {
		options := nn.LinearAttentionOptions[T]{
			Scale: o.Scale, Normalize: o.Normalize, TiledHeads: o.TiledHeads,
			LogDecay: ir.As[T](&in[3]), Beta: ir.As[T](&in[4]), Initial: ir.As[T](&in[5]),
		}
		return nn.LinearAttention(ir.As[T](&out[0]), ir.As[T](&out[1]), ir.As[T](&in[0]), ir.As[T](&in[1]), ir.As[T](&in[2]), options)
	}
}
