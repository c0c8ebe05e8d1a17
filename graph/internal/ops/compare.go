package ops

import (
	"math"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

func init() {
	define(map[string]func(*Call) *ir.Value{
		"Equal":          comparing(kernels.Equal, anything),
		"Less":           comparing(kernels.Less, numbers),
		"LessOrEqual":    comparing(kernels.LessEqual, numbers),
		"Greater":        comparing(kernels.Greater, numbers),
		"GreaterOrEqual": comparing(kernels.GreaterEqual, numbers),
		"IsInf":          lowerIsInf,
		"IsNaN":          func(c *Call) *ir.Value { return c.isNaN(c.input(0, floats)) },
		"Where": func(c *Call) *ir.Value {
			a := c.input(1, anything)
			return c.where(c.input(0, bools), a, c.input(2, like(a)))
		},
	})
}

func comparing(r tensor.Relation, allowed types) func(*Call) *ir.Value {
	return func(c *Call) *ir.Value {
		a, b := c.pair(allowed)
		return c.compare(a, r, b)
	}
}

func lowerIsInf(c *Call) *ir.Value {
	x, infinity := c.input(0, floats), math.Inf(1)
	switch negative, positive := c.flag("detect_negative", true), c.flag("detect_positive", true); {
	case negative && positive:
		x = c.emit(Abs, x)
	case negative:
		infinity = -infinity
	case !positive:
		infinity = math.NaN() // which nothing equals
	}
	return c.compare(x, kernels.Equal, Number(x.Type, infinity))
}

func (c *Call) compare(a *ir.Value, r tensor.Relation, b *ir.Value) *ir.Value {
	return c.emitAs(tensor.TypeBool, Compare{r}, a, b)
}

func (c *Call) isNaN(x *ir.Value) *ir.Value { return c.compare(x, kernels.NotEqual, x) }

func (c *Call) where(cond, a, b *ir.Value) *ir.Value { return c.emitAs(a.Type, Where{}, cond, a, b) }

// Compare gives whether a relation holds between its two inputs, which broadcast.
type Compare struct{ Relation tensor.Relation }

func (o Compare) String() string {
	return [...]string{
		kernels.Equal: "Equal", kernels.NotEqual: "NotEqual", kernels.Less: "Less", kernels.LessEqual: "LessOrEqual",
		kernels.Greater: "Greater", kernels.GreaterEqual: "GreaterOrEqual",
	}[o.Relation]
}

func (o Compare) Plan(in []ir.Tensor) (ir.Plan, error) {
	return mapping(tensor.TypeBool, numbersOf[in[0].Type].compare(o), in)
}

func (onNumbers[T]) compare(op Compare) run {
	return func(out, in []ir.Tensor) error {
		return tensor.Compare(ir.As[bool](&out[0]), ir.As[T](&in[0]), ir.As[T](&in[1]), op.Relation)
	}
}

// Where takes cond, a and b, which broadcast. It gives a where cond holds, and b elsewhere.
type Where struct{}

func (Where) Plan(in []ir.Tensor) (ir.Plan, error) {
	return mapping(in[1].Type, bitsOf[in[1].Width].where, in)
}

func (onBits[T]) where(out, in []ir.Tensor) error {
	return tensor.Where(ir.As[T](&out[0]), ir.As[bool](&in[0]), ir.As[T](&in[1]), ir.As[T](&in[2]))
}
