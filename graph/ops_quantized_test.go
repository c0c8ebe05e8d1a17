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
