package graph_test

import (
	"math"
	"testing"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

func TestFunctionsOfEachElement(t *testing.T) {
	of := func(op string, attributes graph.Attributes, f func(float64) float64, x ...float64) worked {
		y := make([]float64, len(x))
		for i := range x {
			y[i] = f(x[i])
		}
		return worked{op, attributes, operands{rows(2, x...)}, operands{rows(2, y...)}}
	}
	x, positive, half := []float64{-4, -2.5, -0.5, 0.25, 1.5, 3.5}, []float64{0.25, 1, 2, 9}, graph.Attributes{"alpha": graph.Float(0.5)}
	softplus := func(x float64) float64 { return math.Log1p(math.Exp(x)) }
	checkInTypes(t, floatTypes, []worked{
		of("Ceil", nil, math.Ceil, x...), of("Floor", nil, math.Floor, x...), of("Round", nil, math.RoundToEven, x...),
		of("Sin", nil, math.Sin, x...), of("Cos", nil, math.Cos, x...), of("Tanh", nil, math.Tanh, x...),
		of("Exp", nil, math.Exp, x...), of("Erf", nil, math.Erf, x...), of("Softplus", nil, softplus, x...),
		of("Log", nil, math.Log, positive...), of("Sqrt", nil, math.Sqrt, positive...),
		of("Reciprocal", nil, func(x float64) float64 { return 1 / x }, x...),
		of("Sigmoid", nil, sigmoid, x...),
		of("Mish", nil, func(x float64) float64 { return x * math.Tanh(softplus(x)) }, x...),
		of("Gelu", nil, func(x float64) float64 { return x * math.Erfc(-x/math.Sqrt2) / 2 }, x...),
		of("Gelu", graph.Attributes{"approximate": graph.Text("tanh")}, func(x float64) float64 {
			return x * (1 + math.Tanh(math.Sqrt(2/math.Pi)*(x+0.044715*x*x*x))) / 2
		}, x...),
		of("Elu", half, func(x float64) float64 { return max(x, 0) + math.Expm1(min(x, 0))/2 }, x...),
		of("LeakyRelu", half, func(x float64) float64 { return max(x, x/2) }, x...),
		of("HardSigmoid", half, func(x float64) float64 { return max(0, min(1, x/2+0.5)) }, x...),
		of("HardSwish", nil, func(x float64) float64 { return x * max(0, min(1, x/6+0.5)) }, x...),
		{"IsNaN", nil, operands{reals(math.NaN(), math.Inf(1))}, operands{row(true, false)}},
		{"IsInf", nil, operands{reals(math.NaN(), math.Inf(-1))}, operands{row(false, true)}},
		{"Softmax", graph.Attributes{"axis": graph.Int(0)}, operands{rows[float64](2, 0, 5, 1, 5)}, operands{rows(2, sigmoid(-1), 0.5, sigmoid(1), 0.5)}},
		{"LogSoftmax", nil, operands{reals(1, 3)}, operands{reals(-softplus(2), -softplus(-2))}},
	})
	checkInTypes(t, signedTypes, []worked{
		of("Abs", nil, math.Abs, -3, 2), of("Neg", nil, func(x float64) float64 { return -x }, -3, 2),
		of("Relu", nil, func(x float64) float64 { return max(x, 0) }, -3, 2),
		{"Sign", nil, operands{reals(-3, 0, 2)}, operands{reals(-1, 0, 1)}},
	})
}

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func TestArithmeticInEveryType(t *testing.T) {
	of := func(op string, want graph.Tensor) worked {
		return worked{op, nil, operands{rows[float64](2, 2, 6), reals(1, 2)}, operands{want}}
	}
	square := func(x ...float64) graph.Tensor { return rows(2, x...) }
	checkInTypes(t, numberTypes, []worked{
		of("Add", square(3, 4, 7, 8)), of("Sub", square(1, 0, 5, 4)), of("Mul", square(2, 4, 6, 12)), of("Div", square(2, 1, 6, 3)),
		of("Pow", square(2, 4, 6, 36)), of("Min", square(1, 2, 1, 2)), of("Max", square(2, 2, 6, 6)),
		of("Equal", rows(2, false, true, false, false)), of("Less", rows(2, false, false, false, false)),
		of("LessOrEqual", rows(2, false, true, false, false)), of("Greater", rows(2, true, false, true, true)),
		of("GreaterOrEqual", rows(2, true, true, true, true)),
		{"Mod", graph.Attributes{"fmod": graph.Int(1)}, operands{reals(7, 8), repeated(3, 2)}, operands{reals(1, 2)}},
		{"Clip", nil, operands{numbered(4), single(1.0), single(2.0)}, operands{reals(1, 1, 2, 2)}},
		{"CastLike", nil, operands{int64s(3), reals()}, operands{reals(3)}},
	})
	checkInTypes(t, floatTypes, []worked{{"Sum", nil, operands{numbered(2), numbered(2, 1), repeated(4, 2, 2)}, operands{square(4, 5, 5, 6)}}})
	both := operands{rows(2, false, true), row(false, true)}
	checkExactly(t, []worked{
		{"And", nil, both, operands{rows(2, false, false, false, true)}},
		{"Or", nil, both, operands{rows(2, false, true, true, true)}},
		{"Xor", nil, both, operands{rows(2, false, true, true, false)}},
		{"Not", nil, both[1:], operands{row(true, false)}},
	})
}

func TestReductionsInEveryType(t *testing.T) {
	of := func(op string, want ...float64) worked {
		return worked{op, nil, operands{shaped([]float64{6, 8, 0, 4}, 2, 2, 1), int64s(-2)}, operands{shaped(want, 2, 1, 1)}}
	}
	checkInTypes(t, numberTypes, []worked{
		of("ReduceSum", 14, 4), of("ReduceMean", 7, 2), of("ReduceProd", 48, 0), of("ReduceL2", 10, 4), of("ReduceMin", 6, 0), of("ReduceMax", 8, 4),
		{"ReduceSum", nil, operands{repeated(2, 3, 5)}, operands{rows(1, 30.0)}},
		{"ArgMax", nil, operands{rows[float64](2, 1, 5, 2, 5)}, operands{rows[int64](1, 1, 0)}},
		{"TopK", graph.Attributes{"axis": graph.Int(0), "largest": graph.Int(0)}, operands{rows[float64](2, 4, 1, 3, 2), int64s(1)}, operands{rows[float64](1, 3, 1), rows[int64](1, 1, 0)}},
		{"CumSum", nil, operands{numbered(2, 2), single[int64](0)}, operands{rows[float64](2, 0, 1, 2, 4)}},
		{"Range", nil, operands{single(1.0), single(6.0), single(2.0)}, operands{reals(1, 3, 5)}},
	})
}

func TestArithmeticAtItsEdges(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	checkExactly(t, []worked{
		{"Div", nil, operands{int64s(-7, 7, 7, math.MinInt64), int64s(2, -2, 0, -1)}, operands{int64s(-3, -3, 0, math.MinInt64)}},
		{"Mod", nil, operands{row[int16](-7, 7, 7), row[int16](2, -2, 0)}, operands{row[int16](1, -1, 0)}},
		{"Add", nil, operands{rows[uint8](2, 250, 1), row[uint8](5, 10)}, operands{rows[uint8](2, 255, 4, 6, 11)}},
		{"Sub", nil, operands{graph.Zeros(tensor.TypeInt8, 0, 1), row[int8](1, 2)}, operands{graph.Zeros(tensor.TypeInt8, 0, 2)}},
		{"Max", nil, operands{row(nan, 1, 1), single[float32](2), row[float32](0, 0, 3)}, operands{row(nan, 2, 3)}},
		{"Pow", nil, operands{row[float32](-1, -1), int64s(1<<24+1, 1<<24)}, operands{row[float32](-1, 1)}},
		{"Pow", nil, operands{row[float32](-2, 4), row[int8](3, -1)}, operands{row[float32](-8, 0.25)}},
		{"Pow", nil, operands{row[int32](5, 7, 10, 27, 2), row[float32](4, 11, 9, 0.5, -1)}, operands{row[int32](625, 1977326743, 1e9, 5, 0)}},
		{"Pow", nil, operands{int64s(3, -1), row[uint8](39, 255)}, operands{int64s(4052555153018976267, -1)}},
		{"Sign", nil, operands{row(nan, -inf, 0, 3)}, operands{row(nan, -1, 0, 1)}},
		{"Erf", nil, operands{row[int32](0, 1, -9)}, operands{row[int32](0, 0, -1)}},
		{"Equal", nil, operands{row(true, false), rows(2, true, false)}, operands{rows(2, true, false, false, true)}},
		{"IsInf", graph.Attributes{"detect_negative": graph.Int(0), "detect_positive": graph.Int(0)}, operands{row(inf, -inf, nan)}, operands{row(false, false, false)}},
		{"Where", nil, operands{row(true, false), single(false), rows(2, true, false)}, operands{rows(2, false, true, false, false)}},
		{"Relu", nil, operands{row[int8](-128, 127)}, operands{row[int8](0, 127)}},
		{"PRelu", nil, operands{rows[int32](2, -3, 3, -5, 0), rows[int32](2, 2, -1)}, operands{rows[int32](2, -6, 3, 5, 0)}},
		{"Clip", nil, operands{single[int64](1<<60 + 3), omitted, int64s(1<<60 + 1)}, operands{single[int64](1<<60 + 1)}},
		{"Softmax", nil, operands{graph.Zeros(tensor.TypeFloat32, 2, 0)}, operands{graph.Zeros(tensor.TypeFloat32, 2, 0)}},
	})
}

func TestReductionsAtTheirEdges(t *testing.T) {
	inf, last := float32(math.Inf(1)), int64s(-1)
	none := func(t tensor.Type) operands { return operands{graph.Zeros(t, 1, 0), last} }
	dropped, noop := graph.Attributes{"keepdims": graph.Int(0)}, graph.Attributes{"noop_with_empty_axes": graph.Int(1)}
	checkExactly(t, []worked{
		{"ReduceMean", dropped, operands{rows[int32](2, -7, 0, math.MaxInt32, math.MaxInt32-2), last}, operands{row[int32](-3, math.MaxInt32-1)}},
		{"ReduceL2", dropped, operands{row[int32](3e5, -4e5)}, operands{single[int32](5e5)}},
		{"ReduceL2", noop, operands{row[float32](-3, 5)}, operands{row[float32](3, 5)}},
		{"ReduceProd", nil, operands{single[int64](7)}, operands{single[int64](7)}},
		{"ReduceMin", dropped, operands{rows(2, true, true, true, false), last}, operands{row(true, false)}},
		{"ReduceMin", dropped, none(tensor.TypeBool), operands{row(true)}},
		{"ReduceMax", dropped, none(tensor.TypeBool), operands{row(false)}},
		{"ReduceMin", dropped, none(tensor.TypeUint8), operands{row[uint8](255)}},
		{"ReduceMax", dropped, none(tensor.TypeInt64), operands{int64s(math.MinInt64)}},
		{"ReduceMax", dropped, none(tensor.TypeFloat32), operands{row(-inf)}},
		{"ReduceProd", dropped, none(tensor.TypeInt32), operands{row[int32](1)}},
		{"ReduceMean", dropped, none(tensor.TypeInt32), operands{row[int32](0)}},
		{"LpNormalization", nil, operands{rows[float64](2, 0, 0, 3, -4)}, operands{rows(2, 0, 0, 0.6, -0.8)}},
		{"ArgMin", graph.Attributes{"select_last_index": graph.Int(1)}, operands{rows[uint8](3, 1, 0, 1, 5, 2, 5)}, operands{rows[int64](1, 1, 0)}},
		{"TopK", nil, operands{row[int16](2, 7, 2, 7), int64s(3)}, operands{row[int16](7, 7, 2), int64s(1, 3, 0)}},
		{"TopK", nil, operands{row[int16](2, 7), int64s(0)}, operands{row[int16](), int64s()}},
		{"CumSum", graph.Attributes{"exclusive": graph.Int(1), "reverse": graph.Int(1)}, operands{int64s(1, 2, 4), single[int32](-1)}, operands{int64s(6, 4, 0)}},
		{"Range", nil, operands{single[int64](math.MaxInt64), single[int64](math.MinInt64), single[int64](math.MinInt64)}, operands{int64s(math.MaxInt64, -1)}},
		{"Range", nil, operands{single[int64](1 << 60), single[int64](1<<60 + 2), single[int64](1)}, operands{int64s(1<<60, 1<<60+1)}},
		{"Range", nil, operands{single[float32](1), single(-inf), single[float32](1)}, operands{row[float32]()}},
	})
}

func TestCastBetweenEveryPairOfTypes(t *testing.T) {
	halves := func(t tensor.Type, bits ...uint16) graph.Tensor {
		x := graph.Zeros(t, len(bits))
		copy(elem.Slice[uint16](x.Bytes()), bits)
		return x
	}
	cast := func(x, want graph.Tensor) {
		checkExactly(t, []worked{{"Cast", graph.Attributes{"to": graph.ElementType(want.Type())}, operands{x}, operands{want}}})
	}
	zeroAndOne := operands{
		row[float32](0, 1), row[float64](0, 1), halves(tensor.TypeFloat16, 0, 0x3c00), halves(tensor.TypeBFloat16, 0, 0x3f80),
		row(false, true), row[int8](0, 1), row[int16](0, 1), row[int32](0, 1), int64s(0, 1), row[uint8](0, 1),
	}
	for _, x := range zeroAndOne {
		for _, want := range zeroAndOne {
			cast(x, want)
		}
	}
	cast(int64s(1<<32+200, -1), row[uint8](200, 255))
	cast(row[uint8](200), row[int8](-56))
	cast(row(-1.9, 1e30), row[int32](-1, math.MaxInt32))
	cast(row(1e-300, math.NaN(), math.Copysign(0, -1)), row(true, true, false))
	cast(row[int32](256), row(true))
	// These are just above a tie, and rounding to a float32 first would put them on it.
	cast(row(1+0x1p-11+0x1p-40), halves(tensor.TypeFloat16, 0x3c01))
	cast(row[int32](1<<30+1<<22+1), halves(tensor.TypeBFloat16, 0x4e81))
}

func TestElementwiseRefusals(t *testing.T) {
	x, zero, one := row[float32](1, 2), single[float32](0), single[float32](1)
	checkRefusals(t, kernels.ErrShape, []refused{
		{"Add", nil, operands{x, row[float32](1, 2, 3)}, "[2] and [3]"},
		{"Clip", nil, operands{x, x}, "min has the shape [2]"},
		{"Softmax", nil, operands{one}, "the axis is -1"},
		{"ReduceSum", nil, operands{x, int64s(0, -1)}, "listed twice"},
		{"ArgMax", nil, operands{row[float32]()}, "is empty"},
		{"TopK", nil, operands{x, int64s(3)}, "k is 3"},
		{"CumSum", nil, operands{x, int64s()}, "want one element"},
		{"Range", nil, operands{zero, single[float32](1e30), one}, "elements, want at most"},
	})
	checkRefusals(t, kernels.ErrArgument, []refused{
		{"Add", nil, operands{x, row[int32](1)}, "input 1 has the type int32"},
		{"Sum", nil, nil, "input 0 is missing"},
		{"Pow", nil, operands{x}, "input 1 is missing"},
		{"Sqrt", nil, operands{row[int32](1)}, "input 0 has the type int32"},
		{"Elu", graph.Attributes{"alpha": graph.Float(math.NaN())}, operands{x}, "alpha is NaN"},
		{"Gelu", graph.Attributes{"approximate": graph.Text("fast")}, operands{x}, `"fast"`},
		{"Cast", nil, operands{x}, "to is missing"},
		{"Cast", graph.Attributes{"to": graph.ElementType(99)}, operands{x}, "99"},
		{"LpNormalization", graph.Attributes{"p": graph.Int(3)}, operands{x}, "p is 3"},
		{"Range", nil, operands{zero, one, zero}, "other than 0"},
		{"Range", nil, operands{zero, single(float32(math.NaN())), one}, "NaN"},
	})
}
