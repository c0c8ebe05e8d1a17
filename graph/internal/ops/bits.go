package ops

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
	"github.com/lanes/lanes/kernels/tensor"
)

// A graph has no unsigned type beyond a byte. As in a CPU, an operator says whether the top bit of an integer is a sign.

func init() {
	define(map[string]func(*Call) *ir.Value{
		"BitwiseAnd": bitwise(tensor.BitAnd), "BitwiseOr": bitwise(tensor.BitOr), "BitwiseXor": bitwise(tensor.BitXor),
		"BitwiseNot": func(c *Call) *ir.Value {
			x := c.input(0, integers)
			return c.emit(Bitwise{tensor.BitXor}, x, c.cast(Number(tensor.TypeInt8, -1), x.Type))
		},
		"lanes.ShiftLeft":            bitwise(tensor.ShiftLeft),
		"lanes.ShiftRightLogical":    bitwise(tensor.ShiftRightLogical),
		"lanes.ShiftRightArithmetic": bitwise(tensor.ShiftRightArithmetic),
		"lanes.OnesCount":            func(c *Call) *ir.Value { return c.emit(CountBits{}, c.input(0, integers)) },
		"lanes.LeadingZeros":         func(c *Call) *ir.Value { return c.emit(CountBits{Leading: true}, c.input(0, integers)) },
		"lanes.UnsignedDiv":          ofIntegers(UnsignedDiv{}),
		"lanes.UnsignedMod":          ofIntegers(UnsignedDiv{Remainder: true}),
		"lanes.ReduceBits": func(c *Call) *ir.Value {
			return c.emit(ReduceBits{tensor.BitOperation(c.choice("operation", "and", "or", "xor")), c.ints("axes")}, c.input(0, integers))
		},
		"lanes.FromUnsigned": func(c *Call) *ir.Value {
			to := c.target(floats)
			return c.cast(c.emitAs(computedAs(to), UnsignedCast{computedAs(to)}, c.input(0, int64s)), to)
		},
		"lanes.ToUnsigned": func(c *Call) *ir.Value {
			return c.emitAs(tensor.TypeInt64, UnsignedCast{tensor.TypeInt64}, c.cast(c.input(0, floats), tensor.TypeFloat64))
		},
		"lanes.BitCast": func(c *Call) *ir.Value {
			to := c.target(numbers)
			return c.emitAs(to, BitCast{to}, c.input(0, anything))
		},
	})
}

// signlessOps has the methods of onBits that compute.
type signlessOps interface {
	bitwise(op tensor.BitOperation) run
	countBits(op CountBits) run
	divideUnsigned(op UnsignedDiv) run
	reduceBits(op tensor.BitOperation, axes []int) run
}

func ofIntegers(op ir.Op) func(*Call) *ir.Value {
	return func(c *Call) *ir.Value {
		a, b := c.pair(integers)
		return c.emit(op, a, b)
	}
}

func bitwise(op tensor.BitOperation) func(*Call) *ir.Value { return ofIntegers(Bitwise{op}) }

// Bitwise is a function of the bits of two integers, which broadcast.
type Bitwise struct{ Operation tensor.BitOperation }

func (o Bitwise) Plan(in []ir.Tensor) (ir.Plan, error) {
	return mapping(in[0].Type, bitsOf[in[0].Width].bitwise(o.Operation), in)
}

func (onBits[T]) bitwise(op tensor.BitOperation) run {
	return ofTwo(func(dst, a, b tensor.View[T]) error { return tensor.Bitwise(dst, a, b, op) })
}

// CountBits counts the ones of each integer, or its Leading zeros.
type CountBits struct{ Leading bool }

func (o CountBits) Plan(in []ir.Tensor) (ir.Plan, error) {
	return mapping(in[0].Type, bitsOf[in[0].Width].countBits(o), in)
}

func (onBits[T]) countBits(op CountBits) run {
	if op.Leading {
		return ofOne(tensor.LeadingZeros[T])
	}
	return ofOne(tensor.OnesCount[T])
}

// UnsignedDiv is the quotient, or the Remainder, of two integers that have no sign.
type UnsignedDiv struct{ Remainder bool }

func (o UnsignedDiv) Plan(in []ir.Tensor) (ir.Plan, error) {
	return mapping(in[0].Type, bitsOf[in[0].Width].divideUnsigned(o), in)
}

func (onBits[T]) divideUnsigned(op UnsignedDiv) run {
	if op.Remainder {
		return ofTwo(tensor.FMod[T])
	}
	return ofTwo(tensor.Quotient[T])
}

// ReduceBits reduces x over some axes, or over all, and drops them.
type ReduceBits struct {
	Operation tensor.BitOperation
	Axes      []int
}

func (o ReduceBits) Plan(in []ir.Tensor) (ir.Plan, error) {
	axes, err := axesOf(o.Axes, in[0].Rank)
	plan := reducing(&in[0], axes, false)
	plan.Run = bitsOf[in[0].Width].reduceBits(o.Operation, axes)
	return plan, err
}

func (onBits[T]) reduceBits(op tensor.BitOperation, axes []int) run {
	return ofOne(func(dst, x tensor.View[T]) error { return tensor.ReduceBits(dst, x, op, axes...) })
}

// UnsignedCast is Cast between a float and an int64 that has no sign.
type UnsignedCast struct{ To tensor.Type }

func (o UnsignedCast) Plan(in []ir.Tensor) (ir.Plan, error) {
	convert := converterOf(tensor.Cast[uint64, float64])
	switch o.To {
	case tensor.TypeFloat32:
		convert = converterOf(tensor.Cast[float32, uint64])
	case tensor.TypeFloat64:
		convert = converterOf(tensor.Cast[float64, uint64])
	}
	return mapping(o.To, convert.run, in)
}

// BitCast reads the bytes of x as another type. A narrower one adds a last axis for the pieces of an element, and a wider one takes it.
type BitCast struct{ To tensor.Type }

func (o BitCast) Plan(in []ir.Tensor) (ir.Plan, error) {
	x, sizes := &in[0], in[0].Dims()
	switch from, to := int(x.Width), ir.Width(o.To); {
	case from > to:
		sizes = append(sizes, from/to)
	case from < to && (x.Rank == 0 || sizes[x.Rank-1] != to/from):
		return ir.Plan{}, shapeError("the input has the shape %v, want a last axis of %d", sizes, to/from)
	case from < to:
		sizes = sizes[:x.Rank-1]
	}
	return ir.Plan{Shapes: ir.Shaped(sizes...), Run: func(out, in []ir.Tensor) error {
		level, bytes := dispatch.Active(), out[0]
		if !bytes.Dense {
			room, loan := scratch.Get[uint64]((bytes.Len*int(bytes.Width) + 7) / 8)
			defer loan.Release()
			bytes = ir.Layout(o.To, bytes.Shape)
			bytes.Bind(elem.Slice[byte](room))
		}
		asInput := ir.Layout(in[0].Type, in[0].Shape)
		asInput.Bind(bytes.Data)
		strided.Copy(level, &asInput.Array, &in[0].Array)
		if !out[0].Dense {
			strided.Copy(level, &out[0].Array, &bytes.Array)
		}
		return nil
	}}, nil
}
