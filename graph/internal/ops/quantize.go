package ops

import (
	"math"
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/quant"
	"github.com/lanes/lanes/kernels/tensor"
)

func init() {
	define(map[string]func(*Call) *ir.Value{
		"QuantizeLinear":   (*Call).quantizeLinear,
		"DequantizeLinear": (*Call).dequantizeLinear,
	})
	defineMany(map[string]lowering{"DynamicQuantizeLinear": lowerDynamicQuantize})
}

var (
	byteTypes  = types{tensor.TypeUint8, tensor.TypeInt8}
	quantized  = slices.Concat(byteTypes, types{tensor.TypeInt16})
	scaleTypes = types{tensor.TypeFloat32, tensor.TypeFloat16, tensor.TypeBFloat16}
)

func (c *Call) quantizeLinear() *ir.Value {
	c.flag("saturate", true) // which concerns only floats of 8 bits
	realTypes := slices.Concat(scaleTypes, types{tensor.TypeInt32})
	x, scale, zero := c.input(0, realTypes), c.input(1, realTypes), c.optional(2, quantized)
	allowed := quantized
	if zero != nil {
		allowed = like(zero)
	}
	to, precision := c.typeAmong("output_dtype", allowed), c.typeAmong("precision", scaleTypes)
	operand := func(v *ir.Value) *ir.Value {
		if precision == tensor.TypeFloat32 && isFloat(v.Type) { // which is widened anyway
			return v
		}
		return c.cast(v, precision)
	}
	return c.emitAs(to, Quantize{c.granularity(), to}, operand(x), operand(scale), zero)
}

func (c *Call) dequantizeLinear() *ir.Value {
	x, scale := c.input(0, slices.Concat(quantized, types{tensor.TypeInt32})), c.input(1, scaleTypes)
	to := scale.Type
	if c.has("output_dtype") {
		to = c.typeAmong("output_dtype", scaleTypes)
	}
	return c.emitAs(to, Dequantize{c.granularity()}, x, scale, c.optional(2, like(x)))
}

// lowerDynamicQuantize spreads uint8 over the range of x and 0. If that is empty the scale is 1, as in ONNX Runtime.
func lowerDynamicQuantize(c *Call) []*ir.Value {
	x := c.input(0, types{tensor.TypeFloat32})
	none, toBytes := Number(x.Type, 0), Quantize{To: tensor.TypeUint8}
	lo, hi := c.emit(Min, c.emit(Reduce{Kind: ReduceMin}, x, nil), none), c.emit(Max, c.emit(Reduce{Kind: ReduceMax}, x, nil), none)
	scale := c.emit(Div, c.emit(Sub, hi, lo), Number(x.Type, math.MaxUint8))
	scale = c.where(c.compare(scale, kernels.Equal, none), Number(x.Type, 1), scale)
	zero := c.emitAs(toBytes.To, toBytes, c.emit(Sub, none, lo), scale, nil)
	return []*ir.Value{c.emitAs(toBytes.To, toBytes, x, scale, zero), scale, zero}
}

// The inputs of a Quantize or a Dequantize after X. Zero may be nil.
const (
	Scale = 1 + iota
	Zero
)

// Granularity says which elements share a scale and a zero point, unless there is only one of each:
// those at a position of Axis, or else each run of Block along it.
type Granularity struct{ Axis, Block int }

func (c *Call) granularity() Granularity {
	g := Granularity{c.int("axis", 1), c.int("block_size", 0)}
	if g.Block < 0 {
		c.refuse("the attribute block_size is %d, want at least 0", g.Block)
	}
	return g
}

// Quantize is saturate(round(x / scale) + zero), of float32.
type Quantize struct {
	Granularity
	To tensor.Type
}

func (o Quantize) Plan(in []ir.Tensor) (ir.Plan, error) {
	return o.plan(o.To, quantizers[o.To], in)
}

// Dequantize is (x − zero) · scale, as float32.
type Dequantize struct{ Granularity }

func (o Dequantize) Plan(in []ir.Tensor) (ir.Plan, error) {
	return o.plan(tensor.TypeFloat32, dequantizers[in[X].Type], in)
}

// A linearMap takes its operands by value, so that narrowing them allocates nothing. They broadcast.
type linearMap func(dst, x, scales, zeros ir.Tensor) error

func linearMapOf[D, S, Q tensor.Element](kernel func(tensor.View[D], tensor.View[S], tensor.View[float32], tensor.View[Q]) error) linearMap {
	return func(dst, x, scales, zeros ir.Tensor) error {
		return kernel(ir.As[D](&dst), ir.As[S](&x), ir.As[float32](&scales), ir.As[Q](&zeros))
	}
}

var (
	quantizers = map[tensor.Type]linearMap{
		tensor.TypeUint8: linearMapOf(quant.QuantizeLinear[uint8]), tensor.TypeInt8: linearMapOf(quant.QuantizeLinear[int8]),
		tensor.TypeInt16: linearMapOf(quant.QuantizeLinear[int16]),
	}
	dequantizers = map[tensor.Type]linearMap{
		tensor.TypeUint8: linearMapOf(quant.DequantizeLinear[uint8]), tensor.TypeInt8: linearMapOf(quant.DequantizeLinear[int8]),
		tensor.TypeInt16: linearMapOf(quant.DequantizeLinear[int16]), tensor.TypeInt32: linearMapOf(quant.DequantizeLinear[int32]),
	}
)

func (g Granularity) plan(result tensor.Type, apply linearMap, in []ir.Tensor) (ir.Plan, error) {
	x, scale, zero := &in[X], &in[Scale], &in[Zero]
	if scale.Len == 1 {
		if err := checkSingle("the zero point", zero); err != nil {
			return ir.Plan{}, err
		}
		return mapping(result, func(out, in []ir.Tensor) error {
			return apply(out[0], in[X], withAxes(in[Scale], 0), withAxes(in[Zero], 0))
		}, in[:1])
	}
	axis, err := axisOf(g.Axis, x.Rank)
	if err != nil {
		return ir.Plan{}, err
	}
	want, rank := []int{x.Sizes[axis]}, x.Rank-axis
	compute := func(out, in []ir.Tensor) error {
		return apply(out[0], in[X], withAxes(in[Scale], rank), withAxes(in[Zero], rank))
	}
	if g.Block > 0 {
		want, compute = x.Dims(), apply.inBlocks(axis, g.Block)
		want[axis] = want[axis]/g.Block + min(want[axis]%g.Block, 1)
	}
	if err := checkShape("the scale", scale, want...); err != nil {
		return ir.Plan{}, err
	}
	if err := checkShape("the zero point", zero, want...); err != nil {
		return ir.Plan{}, err
	}
	return elementwise(result, compute, in[:1])
}

// withAxes adds or drops last axes of size 1, unless t is absent.
func withAxes(t ir.Tensor, rank int) ir.Tensor {
	for t.Rank > rank {
		t.Remove(t.Rank - 1)
	}
	for t.Rank < rank && !t.Absent() {
		t.Insert(t.Rank)
	}
	return t
}

func (apply linearMap) inBlocks(axis, block int) run {
	part := func(t ir.Tensor, from, size int) ir.Tensor {
		if !t.Absent() {
			t.Narrow(axis, from, min(size, t.Sizes[axis]-from), 1)
		}
		return t
	}
	return func(out, in []ir.Tensor) error {
		for i := range in[Scale].Sizes[axis] {
			if err := apply(part(out[0], i*block, block), part(in[X], i*block, block), part(in[Scale], i, 1), part(in[Zero], i, 1)); err != nil {
				return err
			}
		}
		return nil
	}
}

// Lookup gives for each byte the entry of a table.
type Lookup struct {
	Table *[256]uint8
	To    tensor.Type
}

func (o Lookup) Plan(in []ir.Tensor) (ir.Plan, error) {
	return mapping(o.To, ofOne(func(dst, x tensor.View[uint8]) error { return quant.Lookup(dst, x, o.Table) }), in)
}
