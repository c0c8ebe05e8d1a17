package graph_test

import (
	"math"
	"testing"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

// These are the operators that ONNX lacks, and those of its bitwise ones that go with them.

func toType(t tensor.Type) graph.Attributes { return graph.Attributes{"to": graph.ElementType(t)} }

func unfolding(axis, size, stride, dilation graph.Int) graph.Attributes {
	return graph.Attributes{"axis": axis, "size": size, "stride": stride, "dilation": dilation}
}

func TestBoxesAndWindows(t *testing.T) {
	const lowest, highest = math.MinInt64, math.MaxInt64
	checkInTypes(t, []tensor.Type{tensor.TypeFloat64, tensor.TypeFloat16, tensor.TypeInt16, tensor.TypeBool}, []worked{
		{"lanes.Crop", nil, operands{numbered(3, 4), int64s(1, 1), int64s(2, 2)}, operands{rows[float64](2, 5, 6, 9, 10)}},
		{"lanes.Crop", nil, operands{numbered(3, 4), int64s(lowest, highest), int64s(2, 1)}, operands{rows[float64](2, 3, 7)}},
		{"lanes.Crop", nil, operands{numbered(3, 4), int64s(3, 0), int64s(0, 4)}, operands{numbered(0, 4)}},
		{"lanes.Crop", nil, operands{single(5.0), int64s(), int64s()}, operands{single(5.0)}},
		{"lanes.Paste", nil, operands{numbered(2, 3), int64s(0, 1), rows[float64](2, 8, 0)}, operands{rows[float64](2, 0, 8, 2, 3, 0, 5)}},
		{"lanes.Paste", nil, operands{numbered(2, 3), int64s(-1, highest), repeated(9, 1, 2)}, operands{rows[float64](2, 0, 9, 9, 3, 4, 5)}},
		{"lanes.Paste", nil, operands{numbered(2, 3), int64s(2, 1), numbered(0, 2)}, operands{numbered(2, 3)}},
		{"lanes.Paste", nil, operands{single(5.0), int64s(), single(0.0)}, operands{single(0.0)}},
		{"lanes.Unfold", unfolding(0, 2, 2, 3), operands{numbered(7)}, operands{rows[float64](2, 0, 3, 2, 5)}},
		{"lanes.Unfold", unfolding(-2, 2, 1, 1), operands{numbered(3, 2)}, operands{shaped([]float64{0, 2, 1, 3, 2, 4, 3, 5}, 2, 2, 2)}},
		{"lanes.Unfold", unfolding(0, 1, highest, highest), operands{numbered(3)}, operands{numbered(1, 1)}},
		{"lanes.Unfold", unfolding(1, 2, 1, 1), operands{numbered(0, 3)}, operands{numbered(0, 2, 2)}},
	})
}

func TestOperatorsOnBits(t *testing.T) {
	reducing := func(operation graph.Text, axes ...int64) graph.Attributes {
		return graph.Attributes{"operation": operation, "axes": graph.Ints(axes)}
	}
	halves := func(bits ...uint16) graph.Tensor { return row(elem.Slice[kernels.Float16](bits)...) }
	philox := toType(tensor.TypeInt16)
	splitMix := graph.Attributes{"to": graph.ElementType(tensor.TypeUint8), "generator": graph.Text("splitmix64")}
	checkExactly(t, []worked{
		{"BitwiseAnd", nil, operands{row[int16](12, -1), rows[int16](2, 10, 5)}, operands{rows[int16](2, 8, 10, 4, 5)}},
		{"BitwiseOr", nil, operands{row[uint8](12, 128), single[uint8](10)}, operands{row[uint8](14, 138)}},
		{"BitwiseXor", nil, operands{int64s(12, -1), int64s(10, 1)}, operands{int64s(6, -2)}},
		{"BitwiseNot", nil, operands{row[uint8](0, 15)}, operands{row[uint8](255, 240)}},
		{"BitwiseNot", nil, operands{row[int32](0, -8)}, operands{row[int32](-1, 7)}},
		{"lanes.ShiftLeft", nil, operands{single[int8](3), row[int8](1, 7, 8, -1)}, operands{row[int8](6, -128, 0, 0)}},
		{"lanes.ShiftRightLogical", nil, operands{single[int8](-8), row[int8](1, 8, -1)}, operands{row[int8](124, 0, 0)}},
		{"lanes.ShiftRightArithmetic", nil, operands{single[int8](-8), row[int8](1, 8, -1)}, operands{row[int8](-4, -1, -1)}},
		{"lanes.OnesCount", nil, operands{row[int16](0, 5, -1)}, operands{row[int16](0, 2, 16)}},
		{"lanes.LeadingZeros", nil, operands{row[int32](0, 5, -1)}, operands{row[int32](32, 29, 0)}},
		{"lanes.UnsignedDiv", nil, operands{row[int16](-1, 7), row[int16](2, -1)}, operands{row[int16](32767, 0)}},
		{"lanes.UnsignedMod", nil, operands{int64s(-1, 7), int64s(10, -1)}, operands{int64s(5, 7)}},
		{"lanes.ReduceBits", reducing("xor", -1), operands{rows[int32](2, 1, 3, 4, 12)}, operands{row[int32](2, 8)}},
		{"lanes.ReduceBits", reducing("or"), operands{rows[int32](2, 1, 3, 4, 12)}, operands{single[int32](15)}},
		{"lanes.ReduceBits", reducing("and", 0), operands{shaped([]int8{}, 0, 2)}, operands{row[int8](-1, -1)}},
		{"lanes.FromUnsigned", toType(tensor.TypeFloat32), operands{int64s(3, -1, math.MinInt64)}, operands{row[float32](3, 0x1p64, 0x1p63)}},
		{"lanes.FromUnsigned", toType(tensor.TypeBFloat16), operands{int64s(1, -1)}, operands{castTo(t, tensor.TypeBFloat16, reals(1, 0x1p64))}},
		{"lanes.ToUnsigned", nil, operands{row[float32](2.5, -1, 0x1p63, 0x1p70)}, operands{int64s(2, 0, math.MinInt64, -1)}},
		{"lanes.BitCast", toType(tensor.TypeInt32), operands{rows[float32](2, 1, 2, 0, 0.5)}, operands{rows[int32](2, 0x3f800000, 0x40000000, 0, 0x3f000000)}},
		{"lanes.BitCast", toType(tensor.TypeUint8), operands{row[int16](0x0102, -2)}, operands{rows[uint8](2, 2, 1, 254, 255)}},
		{"lanes.BitCast", toType(tensor.TypeInt16), operands{rows[uint8](2, 2, 1, 254, 255)}, operands{row[int16](0x0102, -2)}},
		{"lanes.BitCast", toType(tensor.TypeInt16), operands{halves(0x7c01, 0x3c00)}, operands{row[int16](0x7c01, 0x3c00)}},
		{"lanes.BitCast", toType(tensor.TypeFloat16), operands{single[int32](0x3c00_4000)}, operands{halves(0x4000, 0x3c00)}},
		// The known answers, as in the kernel's tests.
		{"lanes.RandomBits", philox, operands{int64s(0, 0, 0), int64s(2, 2)}, operands{rows[int16](2, ^0x172a, ^0x3a72, ^0x53b3, ^0x2427), int64s(0, 1, 0)}},
		{"lanes.RandomBits", philox, operands{int64s(1, 2, 3), int64s(0)}, operands{row[int16](), int64s(1, 2, 3)}},
		{"lanes.RandomBits", splitMix, operands{int64s(0, 1), int64s()}, operands{single[uint8](0xf4), int64s(0, 2)}},
	})
}

func TestCumMaxAndAttention(t *testing.T) {
	head := func(steps int, x ...float64) graph.Tensor { return shaped(x, 1, 1, steps, len(x)/steps) }
	same, values, causal := repeated(1, 1, 1, 3, 2), head(3, 2, 4, 12), graph.Attributes{"causal": graph.Int(1)}
	mask := rows(3, false, false, false, true, false, true, false, true, true)
	q, k, v, unscaled := head(2, 1, 1, 2, 1), head(2, 1, 0, 1, 1), head(2, 4, 6), graph.Attributes{"scale": graph.Float(1)}
	checkInTypes(t, floatTypes, []worked{
		{"lanes.CumMax", graph.Attributes{"axis": graph.Int(-1)}, operands{rows[float64](2, 1, 3, 2, 5, 4, 6)}, operands{rows[float64](2, 1, 3, 3, 5, 5, 6)}},
		// Equal scores give the mean of the visible values.
		{"lanes.Attention", nil, operands{same, same, values, omitted, mask}, operands{head(3, 0, 7, 8)}},
		{"lanes.Attention", causal, operands{same, same, values, omitted, mask}, operands{head(3, 0, 2, 8)}},
		{"lanes.Attention", nil, operands{same, same, values, reals(0, 0, math.Inf(-1)), mask}, operands{head(3, 0, 2, 4)}},
		{"lanes.LinearAttention", unscaled, operands{q, k, v}, operands{head(2, 4, 26), head(2, 10, 6)}},
		{"lanes.LinearAttention", unscaled, operands{q, k, v, omitted, single(0.5), head(2, 2, 1)}, operands{head(2, 4, 10), head(2, 4, 2)}},
		{"lanes.LinearAttention", unscaled, operands{q, k, v, reals(math.Inf(-1), 0)}, operands{head(2, 4, 18), head(2, 6, 6)}},
	})
}

func TestOwnOperatorsRefuse(t *testing.T) {
	heads := numbered(1, 1, 2, 2)
	checkRefusals(t, kernels.ErrShape, []refused{
		{"lanes.Crop", nil, operands{numbered(3), int64s(0), int64s(4)}, "want one within [3]"},
		{"lanes.Crop", nil, operands{numbered(3), int64s(0), int64s(-1)}, "want one within [3]"},
		{"lanes.Crop", nil, operands{numbered(3), int64s(0), int64s(make([]int64, 20)...)}, "want one within [3]"},
		{"lanes.Crop", nil, operands{numbered(3), int64s(0, 0), int64s(1)}, "starts"},
		{"lanes.Paste", nil, operands{numbered(3), int64s(0), numbered(1, 1)}, "want one within [3]"},
		{"lanes.Unfold", unfolding(0, 2, 1, 3), operands{numbered(3)}, "too short"},
		{"lanes.Unfold", nil, operands{numbered(1, 1, 1, 1, 1, 1, 1, 1)}, "9 axes"},
		{"lanes.BitCast", toType(tensor.TypeInt32), operands{row[uint8](1, 2)}, "a last axis of 4"},
		{"lanes.BitCast", toType(tensor.TypeUint8), operands{numbered(1, 1, 1, 1, 1, 1, 1, 1)}, "9 axes"},
		{"lanes.ReduceBits", graph.Attributes{"axes": graph.Ints{1}}, operands{int64s(1)}, "axis"},
		{"lanes.CumMax", nil, operands{single(1.0)}, "axis"},
		{"lanes.Attention", nil, operands{heads, heads, heads, omitted, row(true, true, true)}, "Mask has the shape [3]"},
		{"lanes.LinearAttention", nil, operands{heads, heads, numbered(2)}, "4 axes"},
		{"lanes.LinearAttention", nil, operands{heads, heads, numbered(1, 1, 3, 2)}, "v has the shape"},
		{"lanes.RandomBits", toType(tensor.TypeInt32), operands{int64s(0, 0), int64s(1)}, "the state"},
		{"lanes.RandomBits", toType(tensor.TypeInt32), operands{int64s(0, 0, 0), int64s(-1)}, "-1"},
		{"lanes.RandomBits", toType(tensor.TypeInt32), operands{int64s(0, 0, 0), int64s(1<<15, 1<<15, 1<<15)}, ""},
	})
	checkRefusals(t, kernels.ErrArgument, []refused{
		{"BitwiseAnd", nil, operands{reals(1), reals(1)}, "float64"},
		{"lanes.Paste", nil, operands{numbered(3), int64s(0), int64s(0)}, "input 2"},
		{"lanes.Unfold", unfolding(0, 1, 0, 1), operands{numbered(3)}, "stride is 0"},
		{"lanes.BitCast", toType(tensor.TypeBool), operands{row[uint8](2)}, "to is bool"},
		{"lanes.RandomBits", toType(tensor.TypeFloat32), operands{int64s(0, 0, 0), int64s(1)}, "to is float32"},
	})
}

func TestFromBytes(t *testing.T) {
	numbers := []int32{1, 2, 3, 4}
	memory := elem.Slice[byte](numbers)
	x := graph.FromBytes(tensor.TypeInt32, memory, 2, 2)
	numbers[3] = 5 // which x shares
	sameTensor(t, "the tensor", x, rows[int32](2, 1, 2, 3, 5), 0)
	sameTensor(t, "an empty one", graph.FromBytes(tensor.TypeFloat64, nil, 0, 3), numbered(0, 3), 0)

	testkit.Refused(t, graph.FromBytes(tensor.TypeInt32, memory, 3).Err(), kernels.ErrShape, "16 bytes", "[3]")
	testkit.Refused(t, graph.FromBytes(tensor.TypeInt32, memory[:13], 3).Err(), kernels.ErrShape, "13 bytes")
	testkit.Refused(t, graph.FromBytes(tensor.TypeInt32, memory, math.MaxInt, 4).Err(), kernels.ErrShape, "overflows")
	testkit.Refused(t, graph.FromBytes(tensor.TypeInt32, memory[2:6]).Err(), kernels.ErrArgument, "not aligned")
	testkit.Refused(t, graph.FromBytes(99, memory, 4).Err(), kernels.ErrArgument, "99")
}
