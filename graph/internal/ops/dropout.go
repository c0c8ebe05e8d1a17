package ops

import (
	"math"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/kernels/tensor"
)

func init() { defineMany(map[string]lowering{"Dropout": lowerDropout}) }

func lowerDropout(c *Call) []*ir.Value {
	x, ratio, training := c.input(0, floats), c.optional(1, floats), c.optional(2, bools)
	c.int("seed", 0) // nothing is drawn
	if training != nil && (!training.Constant || Only[bool](&training.Tensor)) {
		if ratio == nil {
			ratio = ir.Constant(ir.Of(tensor.Scalar[float32](0.5)))
		}
		x = c.emit(Dropout{}, x, ratio, training)
	}
	if !c.wants(1) {
		return []*ir.Value{x}
	}
	shape := c.emitAs(tensor.TypeInt64, Shape{End: math.MaxInt}, x)
	return []*ir.Value{x, c.emit(Expand{}, ir.Constant(ir.Of(tensor.Scalar(true))), shape)}
}

// Dropout is x itself. It refuses the parameters ratio and training_mode if they ask for anything else.
type Dropout struct{}

func (Dropout) FirstParameter() int { return 1 }

func (Dropout) Plan(in []ir.Tensor) (ir.Plan, error) {
	if ratio := Only[float64](&in[1]); ratio != 0 && Only[bool](&in[2]) {
		return ir.Plan{}, argumentError("training_mode with the ratio %g is not supported, want inference or a ratio of 0", ratio)
	}
	return reshaped(&in[0], in[0].Dims())
}
