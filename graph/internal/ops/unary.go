package ops

import (
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/kernels/tensor"
)

func init() {
	for op, about := range unaries {
		define(map[string]func(*Call) *ir.Value{
			about.name: func(c *Call) *ir.Value { return c.emit(Unary(op), c.input(0, about.allowed)) },
		})
	}
}

// Unary is a function of each element that has no settings, and is no activation.
type Unary int

// The functions, by their names in ONNX.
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
)

var unaries = [...]struct {
	name    string
	allowed types
}{
	Abs: {"Abs", numbers}, Neg: {"Neg", numbers}, Sign: {"Sign", numbers}, Not: {"Not", bools},
	Ceil: {"Ceil", floats}, Floor: {"Floor", floats}, Round: {"Round", floats},
	Reciprocal: {"Reciprocal", floats}, Sqrt: {"Sqrt", floats}, Exp: {"Exp", floats}, Log: {"Log", floats},
	Erf: {"Erf", floats}, Sin: {"Sin", floats}, Cos: {"Cos", floats},
}

func (o Unary) String() string { return unaries[o].name }

func (o Unary) Plan(in []ir.Tensor) (ir.Plan, error) {
	t := in[0].Type
	switch o {
	case Not:
		return elementwise(t, ofOne(tensor.Not), in)
	case Abs, Neg, Sign:
		return elementwise(t, numbersOf[t].unary(o), in)
	}
	return elementwise(t, floatsOf[t].unary(o), in)
}

func (onNumbers[T]) unary(op Unary) run {
	return ofOne([]func(dst, x tensor.View[T]) error{Abs: tensor.Abs[T], Neg: tensor.Negate[T], Sign: tensor.Sign[T]}[op])
}

func (onFloats[T]) unary(op Unary) run {
	return ofOne([]func(dst, x tensor.View[T]) error{
		Ceil: tensor.Ceil[T], Floor: tensor.Floor[T], Round: tensor.Round[T],
		Reciprocal: tensor.Reciprocal[T], Sqrt: tensor.Sqrt[T], Exp: tensor.Exp[T], Log: tensor.Log[T],
		Erf: tensor.Erf[T], Sin: tensor.Sin[T], Cos: tensor.Cos[T],
	}[op])
}
