package ops

import (
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

func init() {
	define(map[string]func(*Call) *ir.Value{
		"Add": Add.between(numbers), "Sub": Sub.between(numbers), "Mul": Mul.between(numbers), "Div": Div.between(numbers),
		"And": And.between(bools), "Or": Or.between(bools), "Xor": Xor.between(bools),
		"Sum": Add.among(floats), "Min": Min.among(numbers), "Max": Max.among(numbers),
		"Pow": lowerPow, "lanes.Atan2": Atan2.between(floats),
		"Mod": func(c *Call) *ir.Value {
			if c.flag("fmod", false) {
				return FMod.between(numbers)(c)
			}
			return Mod.between(numbers)(c)
		},
	})
}

// pair returns two inputs of one type.
func (c *Call) pair(allowed types) (a, b *ir.Value) {
	a = c.input(0, allowed)
	return a, c.input(1, like(a))
}

// between lowers an operator with two inputs.
func (o Binary) between(allowed types) func(*Call) *ir.Value {
	return func(c *Call) *ir.Value {
		a, b := c.pair(allowed)
		return c.emit(o, a, b)
	}
}

// among lowers an operator with any number of inputs, from the left.
func (o Binary) among(allowed types) func(*Call) *ir.Value {
	return func(c *Call) *ir.Value {
		in := c.variadic(allowed)
		result := in[0]
		for _, x := range in[1:] {
			result = c.emit(o, result, x)
		}
		return result
	}
}

// lowerPow brings the base and the exponent to a type that holds both. The result has that of the base.
func lowerPow(c *Call) *ir.Value {
	x, y := c.input(0, numbers), c.input(1, numbers)
	common := tensor.TypeFloat64
	switch {
	case x.Type == y.Type:
		return c.emit(Pow, x, y)
	case isInteger(x.Type) && isInteger(y.Type):
		common = tensor.TypeInt64
	case isFloat(x.Type) && x.Type != tensor.TypeFloat64 && fitsFloat32(y):
		return c.emit(Pow, x, c.cast(y, tensor.TypeFloat32))
	}
	return c.cast(c.emit(Pow, c.cast(x, common), c.cast(y, common)), x.Type)
}

// fitsFloat32 reports whether v is known to lose nothing as a float32.
func fitsFloat32(v *ir.Value) bool {
	if v.Type == tensor.TypeFloat32 || ir.Width(v.Type) <= 2 {
		return true
	}
	if !v.Constant || v.Len != 1 {
		return false
	}
	n := Only[float64](&v.Tensor)
	return float64(float32(n)) == n
}

// Binary is a function of two elements that gives their type. Its inputs broadcast to each other.
type Binary int

// The functions. Integers wrap, their Div truncates, and a divisor of 0 gives them 0.
const (
	Add Binary = iota
	Sub
	Mul
	Div
	Pow
	Min
	Max
	Mod  // has the sign of the divisor
	FMod // has the sign of the dividend
	PRelu
	Atan2
	And
	Or
	Xor
)

func (o Binary) String() string {
	return [...]string{"Add", "Sub", "Mul", "Div", "Pow", "Min", "Max", "Mod", "FMod", "PRelu", "Atan2", "And", "Or", "Xor"}[o]
}

func (o Binary) Plan(in []ir.Tensor) (ir.Plan, error) {
	t := in[0].Type
	switch {
	case t == tensor.TypeBool:
		return mapping(t, ofTwo([]func(dst, a, b tensor.View[bool]) error{And: tensor.And, Or: tensor.Or, Xor: tensor.Xor}[o]), in)
	case isFloat(t) && (o == Div || o == PRelu || o == Atan2):
		return mapping(t, floatsOf[t].binary(o), in)
	}
	return mapping(t, numbersOf[t].binary(o), in)
}

func (onNumbers[T]) binary(op Binary) run {
	return ofTwo([]func(dst, a, b tensor.View[T]) error{
		Add: tensor.Add[T], Sub: tensor.Subtract[T], Mul: tensor.Multiply[T], Div: tensor.Quotient[T], Pow: tensor.Pow[T],
		Min: tensor.Minimum[T], Max: tensor.Maximum[T], Mod: tensor.Mod[T], FMod: tensor.FMod[T],
	}[op])
}

func (onFloats[T]) binary(op Binary) run {
	return ofTwo([]func(dst, a, b tensor.View[T]) error{Div: tensor.Divide[T], PRelu: nn.PReLU[T], Atan2: tensor.Atan2[T]}[op])
}
