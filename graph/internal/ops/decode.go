package ops

import (
	"math"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/kernels/quant"
	"github.com/lanes/lanes/kernels/tensor"
)

func init() {
	packed := types{tensor.TypeUint8}
	define(map[string]func(*Call) *ir.Value{
		"lanes.Unpack": func(c *Call) *ir.Value {
			c.require("bits")
			o := Unpack{c.int("bits", 4), c.target(types{tensor.TypeInt8, tensor.TypeUint8})}
			if o.Bits != 2 && o.Bits != 4 {
				c.refuse("the attribute bits is %d, want 2 or 4", o.Bits)
			}
			return c.emitAs(o.To, o, c.input(0, packed))
		},
		"lanes.DecodeBlocks": func(c *Call) *ir.Value {
			c.require("format")
			var o DecodeBlocks
			if a, ok := c.attribute("format", KindText); ok {
				o.Format = quant.BlockFormat(a.Texts[0])
			}
			if values, _ := o.Format.Size(); values == 0 {
				c.refuse("the attribute format is %.40q, want one of GGML's, such as Q4_0", o.Format)
			}
			return c.emitAs(tensor.TypeFloat32, o, c.input(0, packed))
		},
	})
}

// Unpack gives a byte to each of the narrow integers in the bytes along the last axis.
type Unpack struct {
	Bits int
	To   tensor.Type
}

func (o Unpack) Plan(in []ir.Tensor) (ir.Plan, error) {
	return decoding(&in[0], 8/o.Bits, 1, func(out, in []ir.Tensor) error {
		if o.To == tensor.TypeInt8 {
			return quant.Unpack(ir.As[int8](&out[0]), ir.As[uint8](&in[0]), o.Bits)
		}
		return quant.Unpack(ir.As[uint8](&out[0]), ir.As[uint8](&in[0]), o.Bits)
	})
}

// DecodeBlocks turns GGML's blocks along the last axis into floats.
type DecodeBlocks struct{ Format quant.BlockFormat }

func (o DecodeBlocks) Plan(in []ir.Tensor) (ir.Plan, error) {
	values, bytes := o.Format.Size()
	return decoding(&in[0], values, bytes, func(out, in []ir.Tensor) error {
		return quant.DecodeBlocks(ir.As[float32](&out[0]), ir.As[uint8](&in[0]), o.Format)
	})
}

// decoding plans an operator that makes so many values of so many bytes of the last axis.
func decoding(x *ir.Tensor, values, bytes int, decode run) (ir.Plan, error) {
	sizes, last := x.Dims(), x.Rank-1
	switch {
	case last < 0 || sizes[last]%bytes != 0:
		return ir.Plan{}, shapeError("the input has the shape %v, want a last axis of whole blocks of %d bytes", sizes, bytes)
	case sizes[last]/bytes > math.MaxInt/values:
		return ir.Plan{}, shapeError("the input has the shape %v, whose last axis is too long to be decoded", sizes)
	}
	sizes[last] = sizes[last] / bytes * values
	return ir.Plan{Shapes: ir.Shaped(sizes...), Run: decode}, nil
}
