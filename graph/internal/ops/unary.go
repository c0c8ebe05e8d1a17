package ops

import (
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/kernels/tensor"
)

func init() {
	define(map[string]func(*Call) *ir.Value{
		"Abs": Abs.of(numbers), "Neg": Neg.of(numbers), "Not": Not.of(bools),
		"Ceil": Ceil.of(floats), "Floor": Floor.of(floats), "Round": Round.of(floats),
		"Reciprocal": Reciprocal.of(floats), "Sqrt": Sqrt.of(floats), "Exp": Exp.of(floats), "Log": Log.of(floats),
		"Sin": Sin.of(floats), "Cos": Cos.of(floats), "lanes.Expm1": Expm1.of(floats), "lanes.Log1p": Log1p.of(floats),
		"Erf": func(c *Call) *ir.Value {
			x := c.input(0, numbers) // opsets 9 to 12 allow integers
			return c.cast(c.emit(Erf, c.integersAs(tensor.TypeFloat64, x)), x.Type)
		},
		"Sign": func(c *Call) *ir.Value {
			x := c.input(0, numbers)
			if isInteger(x.Type) {
				return c.emit(Sign, x)
			}
			return c.where(c.isNaN(x), x, c.emit(Sign, x)) // the kernel gives 0 for NaN
		},
	})
}

// of lowers an operator with one input.
func (o Unary) of(allowed types) func(*Call) *ir.Value {
	return func(c *Call) *ir.Value { return c.emit(o, c.input(0, allowed)) }
}

// Unary is a function of each element that has no settings, and is no activation.
type Unary int

// The functions.
const (
	Abs Unary = iota
	Neg
	Sign
	Not
	Ceil
	Floor
	Round
	Reciprocal
	Sqrt
	Exp
	Log
	Erf
	Sin
	Cos
	Expm1
	Log1p
)

func (o Unary) String() string {
	return [...]string{"Abs", "Neg", "Sign", "Not", "Ceil", "Floor", "Round", "Reciprocal", "Sqrt", "Exp", "Log", "Erf", "Sin", "Cos", "Expm1", "Log1p"}[o]
}

func (o Unary) Plan(in []ir.Tensor) (ir.Plan, error) {
	t := in[0].Type
	switch o {
	case Not:
		return mapping(t, ofOne(tensor.Not), in)
	case Abs, Neg, Sign:
		return mapping(t, numbersOf[t].unary(o), in)
	}
	return mapping(t, floatsOf[t].unary(o), in)
}

func (onNumbers[T]) unary(op Unary) run {
	return ofOne([]func(dst, x tensor.View[T]) error{Abs: tensor.Abs[T], Neg: tensor.Negate[T], Sign: tensor.Sign[T]}[op])
}

func (onFloats[T]) unary(op Unary) run {
	return ofOne([]func(dst, x tensor.View[T]) error{
		Ceil: tensor.Ceil[T], Floor: tensor.Floor[T], Round: tensor.Round[T],
		Reciprocal: tensor.Reciprocal[T], Sqrt: tensor.Sqrt[T], Exp: tensor.Exp[T], Log: tensor.Log[T],
		Erf: tensor.Erf[T], Sin: tensor.Sin[T], Cos: tensor.Cos[T], Expm1: tensor.Expm1[T], Log1p: tensor.Log1p[T],
	}[op])
}
