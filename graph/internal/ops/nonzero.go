package ops

import (
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/kernels/tensor"
)

func init() {
	define(map[string]func(*Call) *ir.Value{
		"NonZero": func(c *Call) *ir.Value {
			found := c.emitMany(types{tensor.TypeInt64, tensor.TypeInt64}, NonZero{}, c.input(0, anything))
			return c.emit(Slice{}, found[0], Ints(0), found[1], Ints(1), nil)
		},
	})
}

// NonZero has a column for each element of x, and writes to the first ones the indices of those that are not 0. Its second output counts them.
type NonZero struct{}

func (NonZero) Plan(in []ir.Tensor) (ir.Plan, error) {
	return ir.Plan{Shapes: [][]int{{in[0].Rank, in[0].Len}, {1}}, Run: numbersOf[in[0].Type].nonZero()}, nil
}

func (onNumbers[T]) nonZero() run {
	return func(out, in []ir.Tensor) error {
		count, err := tensor.NonZero(ir.As[int64](&out[0]), ir.As[T](&in[0]))
		if err != nil {
			return err
		}
		return tensor.Fill(ir.As[int64](&out[1]), int64(count))
	}
}
