package ops

import (
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

func init() {
	define(map[string]func(*Call) *ir.Value{
		"Cast":     func(c *Call) *ir.Value { return lowerCast(c, c.target(anything)) },
		"CastLike": func(c *Call) *ir.Value { return lowerCast(c, c.input(1, anything).Type) },
	})
}

func lowerCast(c *Call, to tensor.Type) *ir.Value {
	// These two concern only floats of 8 bits.
	c.flag("saturate", true)
	c.choice("round_mode", "up", "down", "nearest")
	return c.cast(c.input(0, anything), to)
}

// target reads the type that a node gives.
func (c *Call) target(allowed types) tensor.Type {
	c.require("to")
	return c.typeAmong("to", allowed)
}

// typeAmong reads one of some types, of which the first is the default.
func (c *Call) typeAmong(name string, allowed types) tensor.Type {
	t := c.elementType(name, allowed[0])
	if !slices.Contains(allowed, t) {
		c.refuse("the attribute %s is %v, want one of %v", name, t, allowed)
		return allowed[0]
	}
	return t
}

// cast returns x as a type, which it may have already.
func (c *Call) cast(x *ir.Value, to tensor.Type) *ir.Value {
	if x.Type == to {
		return x
	}
	return c.emitAs(to, Cast{to}, x)
}

// Number returns a constant of rank 0.
func Number(t tensor.Type, n float64) *ir.Value {
	return ir.Constant(converted(ir.Of(tensor.Scalar(n)), t))
}

// converted casts x at once.
func converted(x ir.Tensor, to tensor.Type) ir.Tensor {
	if x.Type == to {
		return x
	}
	dst := ir.New(to, x.Shape)
	_ = conversion(x.Type, to)(dst, x) // nothing can be wrong with a new destination
	return dst
}

// Cast gives x another type. Between integers it wraps, from a float to an integer
// it truncates and saturates, and to bool it is x ≠ 0.
type Cast struct{ To tensor.Type }

func (o Cast) Plan(in []ir.Tensor) (ir.Plan, error) {
	if in[0].Type == o.To {
		return reshaped(&in[0], in[0].Dims())
	}
	return mapping(o.To, conversion(in[0].Type, o.To).run, in)
}

// A converter casts x to dst. It takes them by value, so that a chain of two allocates nothing.
type converter func(dst, x ir.Tensor) error

func converterOf[D, S tensor.Element](kernel func(dst tensor.View[D], x tensor.View[S]) error) converter {
	return func(dst, x ir.Tensor) error { return kernel(ir.As[D](&dst), ir.As[S](&x)) }
}

func (convert converter) run(out, in []ir.Tensor) error { return convert(out[0], in[0]) }

// conversion returns the converter between two different types.
func conversion(from, to tensor.Type) converter {
	var widen converter
	switch from {
	case tensor.TypeFloat16:
		widen = converterOf(tensor.FromFloat16)
	case tensor.TypeBFloat16:
		widen = converterOf(tensor.FromBFloat16)
	default:
		return numbersOf[from].cast(to)
	}
	if to == tensor.TypeFloat32 {
		return widen
	}
	return throughFloat32(widen, conversion(tensor.TypeFloat32, to))
}

func (onNumbers[T]) cast(to tensor.Type) converter {
	var narrow converter
	switch to {
	case tensor.TypeFloat32:
		return converterOf(tensor.Cast[float32, T])
	case tensor.TypeFloat64:
		return converterOf(tensor.Cast[float64, T])
	case tensor.TypeInt64:
		return converterOf(tensor.Cast[int64, T])
	case tensor.TypeInt32:
		return converterOf(tensor.Cast[int32, T])
	case tensor.TypeInt16:
		return converterOf(tensor.Cast[int16, T])
	case tensor.TypeInt8:
		return converterOf(tensor.Cast[int8, T])
	case tensor.TypeUint8:
		return converterOf(tensor.Cast[uint8, T])
	case tensor.TypeBool:
		return converterOf(isNonZero[T])
	case tensor.TypeFloat16:
		narrow = converterOf(tensor.ToFloat16)
	case tensor.TypeBFloat16:
		narrow = converterOf(tensor.ToBFloat16)
	}
	if elem.Is[float32, T]() {
		return narrow
	}
	return throughFloat32(converterOf(tensor.RoundToOdd[T]), narrow)
}

func isNonZero[T tensor.Number](dst tensor.View[bool], x tensor.View[T]) error {
	return tensor.Compare(dst, x, tensor.Scalar[T](0), kernels.NotEqual)
}

// throughFloat32 chains two converters. Only float32 has kernels to and from the floats of 16 bits.
func throughFloat32(first, second converter) converter {
	return func(dst, x ir.Tensor) error {
		data, loan := scratch.Get[float32](dst.Len)
		defer loan.Release()
		between := ir.Tensor{Array: strided.Contiguous(data, dst.Shape), Type: tensor.TypeFloat32}
		between.Crew = dst.Crew
		if err := first(between, x); err != nil {
			return err
		}
		return second(dst, between)
	}
}
