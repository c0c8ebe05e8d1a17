package ops

import (
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/algo/random"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/kernels/tensor"
)

func init() {
	defineMany(map[string]lowering{
		"lanes.RandomBits": func(c *Call) []*ir.Value {
			op := RandomBits{tensor.Generator(c.choice("generator", "philox", "threefry", "splitmix64", "pcg", "chacha8")), c.target(integers)}
			return c.emitMany(types{op.To, tensor.TypeInt64}, op, c.input(0, int64s), c.input(1, int64s))
		},
	})
}

// RandomBits takes the state of a generator, and a shape as a parameter. It gives integers of that shape, and the next state.
type RandomBits struct {
	Generator tensor.Generator
	To        tensor.Type
}

func (RandomBits) FirstParameter() int { return 1 }

func (o RandomBits) Plan(in []ir.Tensor) (ir.Plan, error) {
	sizes, err := intsOf("the shape", &in[1])
	stateLen := random.Generator(o.Generator).StateLen()
	plan := ir.Plan{Shapes: [][]int{sizes, {stateLen}}, Run: bitsOf[uint8(ir.Width(o.To))].randomBits(o.Generator)}
	return plan, check.First(err, checkShape("the state", &in[0], stateLen))
}

func (onBits[T]) randomBits(g tensor.Generator) run {
	return func(out, in []ir.Tensor) error {
		return tensor.RandomBits(ir.As[T](&out[0]), ir.As[uint64](&out[1]), ir.As[uint64](&in[0]), g)
	}
}
