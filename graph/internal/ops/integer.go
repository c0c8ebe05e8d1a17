package ops

import (
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/kernels/tensor"
)

// ONNX's products and convolutions of bytes. Those that give bytes too are lowered to floats and a Quantize, which a pass fuses again.

func init() {
	define(map[string]func(*Call) *ir.Value{
		"MatMulInteger": func(c *Call) *ir.Value { return c.integerProduct(c.bytes(0, 2), c.bytes(1, 3)) },
		"ConvInteger":   func(c *Call) *ir.Value { return c.sums(c.filter(Conv{}), c.bytes(0, 2), c.bytes(1, 3)) },
		"QLinearMatMul": (*Call).qLinearMatMul,
		"QLinearConv": func(c *Call) *ir.Value {
			y := c.scaledSums(c.filter(Conv{}), c.scaledBytes(0), c.scaledBytes(3), c.optional(8, types{tensor.TypeInt32}))
			return c.requantize(y, 1)
		},
	})
}

// byteOperand is a tensor of bytes with its parameters, which may be nil.
type byteOperand struct{ q, scale, zero *ir.Value }

func (c *Call) bytes(q, zero int) byteOperand {
	x := c.input(q, byteTypes)
	return byteOperand{q: x, zero: c.optional(zero, like(x))}
}

// scaledBytes reads three inputs in a row.
func (c *Call) scaledBytes(first int) byteOperand {
	x := c.bytes(first, first+2)
	x.scale = c.input(first+1, scaleTypes)
	return x
}

// variesBeyond reports whether a parameter is known to have several elements and more than so many axes.
func (x byteOperand) variesBeyond(rank int) bool {
	return slices.ContainsFunc([]*ir.Value{x.scale, x.zero}, func(v *ir.Value) bool { return v != nil && v.Known() && v.Len != 1 && v.Rank > rank })
}

func (c *Call) sums(conv *Conv, x, w byteOperand) *ir.Value {
	return c.emitAs(tensor.TypeInt32, QuantizedLayer{Conv: conv, To: tensor.TypeInt32}, QuantizedInputs(x.q, x.zero, w.q, w.zero)...)
}

func (c *Call) scaledSums(conv *Conv, x, w byteOperand, offsets *ir.Value) *ir.Value {
	in := QuantizedInputs(x.q, x.zero, w.q, w.zero)
	in[InputScale], in[WeightScales], in[Offsets] = x.scale, w.scale, offsets
	return c.emitAs(tensor.TypeFloat32, QuantizedLayer{Conv: conv, To: tensor.TypeFloat32}, in...)
}

// requantize applies the parameters of the output, which lie along an axis if there are several.
func (c *Call) requantize(y *ir.Value, axis int) *ir.Value {
	zero := c.input(7, byteTypes)
	return c.emitAs(zero.Type, Quantize{Granularity{Axis: axis}, zero.Type}, y, c.input(6, scaleTypes), zero)
}

// suitKernel reports whether the parameters vary with nothing but the column of b.
func suitKernel(a, b byteOperand) bool { return !a.variesBeyond(0) && !b.variesBeyond(1) }

func (c *Call) integerProduct(a, b byteOperand) *ir.Value {
	if suitKernel(a, b) {
		return c.sums(nil, a, b)
	}
	centred := func(q, zero *ir.Value) *ir.Value {
		if q = c.cast(q, tensor.TypeInt32); zero == nil {
			return q
		}
		return c.emit(Sub, q, c.cast(zero, tensor.TypeInt32))
	}
	return c.emit(IntegerMatMul{}, centred(a.q, c.byRow(a.zero)), centred(b.q, b.zero))
}

// byRow makes a column of a list.
func (c *Call) byRow(v *ir.Value) *ir.Value {
	if v == nil || v.Rank != 1 || v.Len == 1 {
		return v
	}
	return c.emit(Unsqueeze{}, v, Ints(1))
}

func (c *Call) qLinearMatMul() *ir.Value {
	a, b := c.scaledBytes(0), c.scaledBytes(3)
	if suitKernel(a, b) {
		return c.requantize(c.scaledSums(nil, a, b, nil), -2)
	}
	sums := c.cast(c.integerProduct(a, b), tensor.TypeFloat32)
	return c.requantize(c.emit(Mul, sums, c.emit(Mul, c.byRow(a.scale), b.scale)), -2)
}
