package graph_test

import (
	"math"
	"testing"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

var float32s = row[float32]

func TestQuantizeAndDequantize(t *testing.T) {
	const q, dq = "QuantizeLinear", "DequantizeLinear"
	two, nan := single[float32](2), float32(math.NaN())
	x := rows[float32](2, 1, 3, -5, 8, 1000, -1000)
	byRow, inPairs := graph.Attributes{"axis": graph.Int(-2)}, graph.Attributes{"block_size": graph.Int(2)}
	toInt16 := graph.Attributes{"output_dtype": graph.ElementType(tensor.TypeInt16)}
	inHalves := graph.Attributes{"output_dtype": graph.ElementType(tensor.TypeInt16), "precision": graph.ElementType(tensor.TypeFloat16)}
	checkExactly(t, []worked{
		{q, nil, operands{x, two}, operands{rows[uint8](2, 0, 2, 0, 4, 255, 0)}},
		{q, nil, operands{x, float32s(2), row[int8](1)}, operands{rows[int8](2, 1, 3, -1, 5, 127, -128)}},
		{q, nil, operands{single[int32](5), float32s(-2), single[uint8](9)}, operands{single[uint8](7)}},
		{q, nil, operands{x, float32s(1, 2, 10), row[uint8](0, 1, 200)}, operands{rows[uint8](2, 1, 3, 200, 8, 255, 100)}},
		{q, byRow, operands{x, float32s(1, 10), row[int8](0, -1)}, operands{rows[int8](2, 1, 3, -5, 0, 99, -101)}},
		{q, inPairs, operands{x, rows[float32](2, 1, -1, 8, -4)}, operands{rows[uint8](2, 1, 3, 5, 1, 125, 250)}},
		{q, toInt16, operands{float32s(5, -7, 1e6, -1e6, nan), two}, operands{row[int16](2, -4, 32767, -32768, 0)}},
		{q, inHalves, operands{float32s(4099), two}, operands{row[int16](2050)}},

		{dq, nil, operands{row[uint8](0, 3, 255), two, single[uint8](128)}, operands{float32s(-256, -250, 254)}},
		{dq, byRow, operands{rows[int8](2, -128, 127, 1, 2), float32s(0.5, 3), row[int8](127, 0)}, operands{rows[float32](2, -127.5, 0, 3, 6)}},
		{dq, nil, operands{rows[int32](1, 1<<30, -3), float32s(4, 0.5)}, operands{rows[float32](1, 1<<32, -1.5)}},
		{dq, inPairs, operands{rows[int16](1, 300, 1, 2), rows[float32](1, 2, 3), rows[int16](1, -1, 4)}, operands{rows[float32](1, 602, 4, -6)}},
		{dq, nil, operands{row[int8](3), castTo(t, tensor.TypeFloat16, two)}, operands{castTo(t, tensor.TypeFloat16, float32s(6))}},
	})
	checkRefusals(t, kernels.ErrShape, []refused{
		{q, nil, operands{x, float32s(1, 2)}, "the scale has the shape [2], want [3]"},
		{q, nil, operands{x, two, row[uint8](1, 2, 3)}, "the zero point"},
		{q, nil, operands{float32s(1, 2), float32s(1, 2)}, "the axis is 1"},
		{q, inPairs, operands{x, x}, "want [2 2]"},
		{dq, nil, operands{rows[int8](1, 1, 2), float32s(1, 2), single[int8](0)}, "the zero point"},
	})
	checkRefusals(t, kernels.ErrArgument, []refused{
		{q, toInt16, operands{x, two, single[int8](0)}, "output_dtype"},
		{q, graph.Attributes{"block_size": graph.Int(-1)}, operands{x, two}, "block_size"},
		{dq, nil, operands{row[int8](1), two, single[uint8](0)}, "input 2"},
	})
}

func TestDynamicQuantize(t *testing.T) {
	const op = "DynamicQuantizeLinear"
	checkExactly(t, []worked{
		{op, nil, operands{rows[float32](2, -10, 0, 3, 500)}, operands{rows[uint8](2, 0, 5, 7, 255), single[float32](2), single[uint8](5)}},
		{op, nil, operands{float32s(-127.5, -1)}, operands{row[uint8](0, 253), single[float32](0.5), single[uint8](255)}},
		{op, nil, operands{float32s(0, 0)}, operands{row[uint8](0, 0), single[float32](1), single[uint8](0)}},
	})
}

func TestProductsOfBytes(t *testing.T) {
	a, b := rows[uint8](2, 1, 255, 3, 4), rows[int8](2, -128, 2, 127, 1)
	image, filters := shaped([]int8{1, 2, -3}, 1, 1, 3), shaped([]uint8{1, 2, 200, 0}, 2, 1, 2)
	padded, half, one := graph.Attributes{"pads": graph.Ints{1, 0}}, single[float32](0.5), single[float32](1)
	checkExactly(t, []worked{
		{"MatMulInteger", nil, operands{a, b}, operands{rows[int32](2, 32257, 257, 124, 10)}},
		{"MatMulInteger", nil, operands{a, b, single[uint8](3), row[int8](0, 2)}, operands{rows[int32](2, 32260, -252, 127, -1)}},
		{"MatMulInteger", nil, operands{a, row[int8](1, 2), omitted, single[int8](-1)}, operands{row[int32](767, 18)}},
		{"MatMulInteger", nil, operands{a, b, row[uint8](1, 3)}, operands{rows[int32](2, 32258, 254, 127, 1)}},
		{"MatMulInteger", nil, operands{a, shaped([]int8{1, 2, 3, 4}, 2, 2, 1), omitted, shaped([]int8{1, 4}, 2, 1, 1)}, operands{shaped([]int32{255, 4, -1, -3}, 2, 2, 1)}},
		{"ConvInteger", padded, operands{image, filters, single[int8](1), row[uint8](0, 100)}, operands{shaped([]int32{0, 2, -7, 0, -100, 500}, 1, 2, 3)}},
		{
			"QLinearMatMul", nil, operands{a, half, single[uint8](3), b, float32s(1, 3), row[int8](0, 2), one, single[int8](1)},
			operands{rows[int8](2, 127, -128, 65, -1)},
		},
		{
			"QLinearMatMul", nil, operands{a, float32s(0.25, 2), row[uint8](1, 3), b, one, single[int8](0), float32s(100, 2), row[uint8](0, 9)},
			operands{rows[uint8](2, 81, 1, 136, 10)},
		},
		{
			"QLinearConv", padded, operands{image, half, single[int8](1), filters, float32s(2, 1), row[uint8](0, 100), one, single[uint8](10), row[int32](-5, 1)},
			operands{shaped([]uint8{5, 7, 0, 10, 0, 255}, 1, 2, 3)},
		},
	})
	checkRefusals(t, kernels.ErrShape, []refused{
		{"MatMulInteger", nil, operands{a, b, omitted, row[int8](1, 2, 3)}, "zero"},
		{"ConvInteger", nil, operands{image, filters, row[int8](1, 2)}, "the input's zero point"},
		{"QLinearConv", nil, operands{image, half, omitted, filters, float32s(1, 2, 3), omitted, one, single[uint8](0)}, "the weights' scale has the shape [3], want [2]"},
		{"QLinearConv", nil, operands{image, half, omitted, filters, one, omitted, one, single[uint8](0), row[int32](1)}, "the bias"},
	})
	checkRefusals(t, kernels.ErrArgument, []refused{{"MatMulInteger", nil, operands{a, b, single[int8](0)}, "input 2"}})
}
