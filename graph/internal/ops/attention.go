package ops

import (
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/kernels/nn"
)

// Attention is nn.Attention of q, k, v and a bias that may be nil. Only a pass makes it, from nodes whose shapes it has checked.
type Attention struct {
	Scale  float64
	Causal bool
}

func (o Attention) Plan(in []ir.Tensor) (ir.Plan, error) {
	q, v := &in[0], &in[2]
	return ir.Plan{
		Shapes: ir.Shaped(q.Sizes[0], q.Sizes[1], q.Sizes[2], v.Sizes[3]), Order: ir.AsInput,
		Run: floatsOf[q.Type].attend(o), Work: product(q.Sizes[:3]) * float64(v.Sizes[2]) * float64(q.Sizes[3]+v.Sizes[3]),
	}, nil
}

func (onFloats[T]) attend(o Attention) run {
	return func(out, in []ir.Tensor) error {
		options := nn.AttentionOptions[T]{Scale: o.Scale, Bias: ir.As[T](&in[3]), Causal: o.Causal}
		return nn.Attention(ir.As[T](&out[0]), ir.As[T](&in[0]), ir.As[T](&in[1]), ir.As[T](&in[2]), options)
	}
}
