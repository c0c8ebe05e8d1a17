package graph_test

import (
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

// signal and picture return one image of one channel.
func signal(x ...float64) graph.Tensor { return shaped(x, 1, 1, len(x)) }

func picture(height int, x ...float64) graph.Tensor { return shaped(x, 1, 1, height, len(x)/height) }

// with returns the attributes and one more.
func with(attributes graph.Attributes, name string, a graph.Attribute) graph.Attributes {
	all := graph.Attributes{name: a}
	maps.Copy(all, attributes)
	return all
}

func TestConvolutions(t *testing.T) {
	x, taps, strided := signal(1, 2, 3), signal(1, 10), graph.Attributes{"strides": graph.Ints{2}}
	upper, lower := with(strided, "auto_pad", graph.Text("SAME_UPPER")), with(strided, "auto_pad", graph.Text("SAME_LOWER"))
	three, channels := signal(1, 10, 20), shaped([]float64{1, 2, 3, 4}, 1, 2, 2)
	checkInTypes(t, floatTypes, []worked{
		{"Conv", graph.Attributes{"pads": graph.Ints{1, 1, 1, 1}, "strides": graph.Ints{2, 2}}, operands{numbered(1, 1, 7, 5), repeated(1, 1, 1, 3, 3)},
			operands{picture(4, 12, 27, 24, 63, 108, 81, 123, 198, 141, 112, 177, 124)}},
		{"Conv", upper, operands{x, taps}, operands{signal(21, 3)}},
		{"Conv", lower, operands{x, taps, reals(100)}, operands{signal(110, 132)}},
		{"Conv", graph.Attributes{"dilations": graph.Ints{2}, "auto_pad": graph.Text("SAME_UPPER")}, operands{x, taps}, operands{signal(20, 31, 2)}},
		{"Conv", graph.Attributes{"group": graph.Int(2)}, operands{channels, shaped([]float64{1, 10, 2, 20}, 2, 1, 2)}, operands{shaped([]float64{21, 86}, 1, 2, 1)}},
		{"Conv", nil, operands{numbered(0, 1, 3), taps}, operands{numbered(0, 1, 2)}},
		{"Conv", nil, operands{numbered(1, 0, 3), numbered(1, 0, 2), reals(7)}, operands{signal(7, 7)}},
		{"ConvTranspose", strided, operands{x, three}, operands{signal(1, 10, 22, 20, 43, 30, 60)}},
		{"ConvTranspose", upper, operands{x, three}, operands{signal(1, 10, 22, 20, 43, 30)}},
		{"ConvTranspose", lower, operands{x, three}, operands{signal(10, 22, 20, 43, 30, 60)}},
		{"ConvTranspose", with(strided, "output_shape", graph.Ints{4}), operands{x, three}, operands{signal(22, 20, 43, 30)}},
		{"ConvTranspose", with(strided, "output_padding", graph.Ints{1}), operands{x, taps, reals(1)}, operands{signal(2, 11, 3, 21, 4, 31, 1)}},
		{"ConvTranspose", nil, operands{channels, shaped([]float64{1, 10}, 2, 1, 1)}, operands{signal(31, 42)}},
	})
	checkRefusals(t, kernels.ErrShape, []refused{
		{"Conv", nil, operands{channels, taps}, "channels"},
		{"Conv", nil, operands{taps, x}, "the window's 3"},
		{"Conv", nil, operands{x, taps, reals(1, 2)}, "the bias has the shape [2]"},
		{"Conv", graph.Attributes{"kernel_shape": graph.Ints{3}}, operands{x, taps}, "kernel_shape"},
	})
	checkRefusals(t, kernels.ErrArgument, []refused{
		{"Conv", with(upper, "pads", graph.Ints{1, 1}), operands{x, taps}, "both pads and auto_pad"},
		{"Conv", graph.Attributes{"strides": graph.Ints{0}}, operands{x, taps}, "below 1"},
		{"ConvTranspose", graph.Attributes{"group": graph.Int(0)}, operands{x, taps}, "group is 0"},
	})
}

func TestProducts(t *testing.T) {
	a, b := numbered(2, 3), numbered(3, 2)
	checkInTypes(t, wideTypes, []worked{
		{"MatMul", nil, operands{a, b}, operands{rows[float64](2, 10, 13, 28, 40)}},
		{"MatMul", nil, operands{numbered(3), numbered(2, 3, 1)}, operands{rows[float64](2, 5, 14)}},
		{"MatMul", nil, operands{numbered(3), repeated(2, 3)}, operands{single(6.0)}},
		{"MatMul", nil, operands{numbered(2, 1, 1, 0), numbered(3, 0, 2)}, operands{repeated(0, 2, 3, 1, 2)}},
		{"Gemm", graph.Attributes{"transA": graph.Int(1), "transB": graph.Int(1)}, operands{b, a, rows[float64](2, 1, 2)}, operands{rows[float64](2, 11, 29, 15, 42)}},
		{"Gemm", graph.Attributes{"alpha": graph.Float(-2)}, operands{a, b}, operands{rows[float64](2, -20, -26, -56, -80)}},
		{"Gemm", graph.Attributes{"alpha": graph.Float(0.5), "beta": graph.Float(0.25)}, operands{a, b, reals(4, 2)}, operands{rows[float64](2, 6, 7, 15, 20.5)}},
		{"Gemm", graph.Attributes{"beta": graph.Float(3)}, operands{numbered(1, 0), numbered(0, 2), single(2.0)}, operands{repeated(6, 1, 2)}},
	})
	checkRefusals(t, kernels.ErrShape, []refused{
		{"MatMul", nil, operands{a, a}, "[2 3]"},
		{"Gemm", nil, operands{a, b, numbered(3)}, "broadcasts to [2 2]"},
		{"Gemm", nil, operands{numbered(1, 2, 3), b}, "axes"},
	})
}

func TestPools(t *testing.T) {
	x, pairs := signal(2, 8, 4, 6, 10), graph.Attributes{"kernel_shape": graph.Ints{2}, "strides": graph.Ints{2}}
	padded, square := with(pairs, "pads", graph.Ints{1, 1}), graph.Attributes{"kernel_shape": graph.Ints{2, 2}}
	peaks := picture(2, 1, 9, 2, 3, 4, 5)
	checkInTypes(t, floatTypes, []worked{
		{"AveragePool", pairs, operands{x}, operands{signal(5, 5)}},
		{"AveragePool", with(pairs, "ceil_mode", graph.Int(1)), operands{x}, operands{signal(5, 5, 10)}},
		{"AveragePool", with(pairs, "auto_pad", graph.Text("SAME_LOWER")), operands{x}, operands{signal(2, 6, 8)}},
		{"AveragePool", with(padded, "count_include_pad", graph.Int(1)), operands{x}, operands{signal(1, 6, 8)}},
		{"AveragePool", with(padded, "ceil_mode", graph.Int(1)), operands{x}, operands{signal(2, 6, 8)}}, // no window starts in the padding
		{"AveragePool", pairs, operands{numbered(0, 2, 4)}, operands{numbered(0, 2, 2)}},
		{"GlobalAveragePool", nil, operands{numbered(1, 2, 2, 2)}, operands{shaped([]float64{1.5, 5.5}, 1, 2, 1, 1)}},
		{"GlobalAveragePool", nil, operands{numbered(1, 1, 2, 1, 1, 2)}, operands{repeated(1.5, 1, 1, 1, 1, 1, 1)}},
		{"GlobalMaxPool", nil, operands{numbered(2, 1, 3)}, operands{shaped([]float64{2, 5}, 2, 1, 1)}},
		{"GlobalMaxPool", nil, operands{signal()}, operands{signal(math.Inf(-1))}},
	})
	checkInTypes(t, append(slices.Clone(floatTypes), tensor.TypeInt8, tensor.TypeUint8), []worked{
		{"MaxPool", with(pairs, "dilations", graph.Ints{2}), operands{x}, operands{signal(4, 10)}},
		{"MaxPool", with(pairs, "auto_pad", graph.Text("SAME_UPPER")), operands{x}, operands{signal(8, 6, 10)}},
		{"MaxPool", square, operands{peaks}, operands{picture(1, 9, 9), shaped([]int64{1, 1}, 1, 1, 1, 2)}},
		{"MaxPool", with(square, "storage_order", graph.Int(1)), operands{peaks}, operands{picture(1, 9, 9), shaped([]int64{2, 2}, 1, 1, 1, 2)}},
	})
	checkRefusals(t, kernels.ErrShape, []refused{
		{"AveragePool", pairs, operands{signal(1)}, "the window's 2"},
		{"GlobalMaxPool", nil, operands{numbered(2, 2)}, "[2 2]"},
	})
	checkRefusals(t, kernels.ErrArgument, []refused{{"MaxPool", nil, operands{x}, "kernel_shape is missing"}})
}

func TestResampling(t *testing.T) {
	linear := graph.Attributes{"mode": graph.Text("linear")}
	placed := func(a graph.Attributes, rule string) graph.Attributes {
		return with(a, "coordinate_transformation_mode", graph.Text(rule))
	}
	scaled := func(x graph.Tensor, scales ...float32) operands { return operands{x, omitted, row(scales...)} }
	sized := func(x graph.Tensor, sizes ...int64) operands { return operands{x, omitted, omitted, row(sizes...)} }
	x, square := signal(0, 12), picture(2, 0, 4, 8, 12)
	checkInTypes(t, numberTypes, []worked{
		{"Resize", nil, scaled(x, 1, 2, 1.5), operands{shaped([]float64{0, 0, 12, 0, 0, 12}, 1, 2, 3)}},
		{"Resize", placed(graph.Attributes{"nearest_mode": graph.Text("ceil")}, "asymmetric"), sized(numbered(5), 3), operands{reals(0, 2, 4)}},
		{"Resize", linear, scaled(x, 1, 1, 2), operands{signal(0, 3, 9, 12)}},
		{"Resize", placed(linear, "align_corners"), sized(x, 1, 1, 4), operands{signal(0, 4, 8, 12)}},
		{"Resize", placed(linear, "pytorch_half_pixel"), sized(x, 1, 1, 1), operands{signal(0)}},
		{"Resize", with(placed(linear, "tf_crop_and_resize"), "extrapolation_value", graph.Float(7)),
			operands{reals(0, 12), row[float32](0.5, 1.5), omitted, int64s(3)}, operands{reals(6, 12, 7)}},
		{"Resize", graph.Attributes{"axes": graph.Ints{-1, 0}, "keep_aspect_ratio_policy": graph.Text("not_larger")}, sized(repeated(3, 2, 4), 8, 9), operands{repeated(3, 4, 8)}},
		{"Resize", nil, scaled(numbered(0, 1, 2), 1, 1, 2), operands{numbered(0, 1, 4)}},
	})
	checkInTypes(t, floatTypes, []worked{
		// Keys' kernel with a = -3/4 weighs the four neighbours of a midpoint by -3/32, 19/32, 19/32 and -3/32.
		{"Resize", placed(graph.Attributes{"mode": graph.Text("cubic")}, "asymmetric"), scaled(signal(0, 32, 0), 1, 1, 2), operands{signal(0, 19, 32, 19, 0, -3)}},
		{"Resize", with(linear, "antialias", graph.Int(1)), scaled(signal(0, 8, 0, 0), 1, 1, 0.5), operands{signal(3, 1)}},
	})
	points := operands{square, shaped([]float32{0, 0, -1, -1, 0.5, -0.5, 2, 0}, 1, 1, 4, 2)}
	checkInTypes(t, numberTypes, []worked{
		{"GridSample", nil, points, operands{picture(1, 6, 0, 4, 0)}},
		{"GridSample", graph.Attributes{"padding_mode": graph.Text("border"), "align_corners": graph.Int(1)}, points, operands{picture(1, 6, 0, 5, 8)}},
		{"GridSample", graph.Attributes{"padding_mode": graph.Text("reflection")}, points, operands{picture(1, 6, 0, 4, 6)}},
		{"GridSample", graph.Attributes{"mode": graph.Text("nearest")}, points, operands{picture(1, 0, 0, 4, 0)}},
	})
	checkRefusals(t, kernels.ErrShape, []refused{
		{"Resize", nil, operands{x}, "exactly one of them"},
		{"Resize", nil, sized(signal(), 1, 1, 2), "no empty axis"},
		{"GridSample", nil, operands{square, numbered(1, 1, 4, 3)}, "the grid has the shape [1 1 4 3]"},
	})
	checkRefusals(t, kernels.ErrArgument, []refused{
		{"Resize", nil, scaled(x, 1, 1, 0), "a scale above 0"},
		{"Resize", placed(nil, "centre"), scaled(x, 1, 1, 2), `"centre"`},
	})
}

func TestNormalizations(t *testing.T) {
	// The channels have the means 2 and 10, and the same variances.
	x, epsilon := shaped([]float64{0, 2, 2, 4, 6, 8, 14, 12}, 1, 2, 4), graph.Attributes{"epsilon": graph.Float(2)}
	low, high := 1/math.Sqrt(2+2), 1/math.Sqrt(10+2)
	scale, bias, like := reals(2, 1), reals(0, 5), func(y ...float64) graph.Tensor { return shaped(y, 1, 2, 4) }
	byChannel := like(-2, 0, 0, 2, 5-4*high, 5-2*high, 5+4*high, 5+2*high)
	checkInTypes(t, floatTypes, []worked{
		{"InstanceNormalization", epsilon, operands{x, scale, bias}, operands{byChannel}},
		{"BatchNormalization", epsilon, operands{x, scale, bias, reals(2, 10), reals(2, 10)}, operands{byChannel}},
		{"BatchNormalization", graph.Attributes{"epsilon": graph.Float(2), "training_mode": graph.Int(1), "momentum": graph.Float(0.75)},
			operands{x, scale, bias, reals(2, 2), reals(6, 6)}, operands{byChannel, reals(2, 4), reals(5, 7)}},
		{"GroupNormalization", with(epsilon, "num_groups", graph.Int(1)), operands{shaped([]float64{0, 2, 2, 4}, 1, 2, 2), scale, bias}, operands{shaped([]float64{-2, 0, 5, 6}, 1, 2, 2)}},
		{"LayerNormalization", epsilon, operands{x, rows[float64](2, 2, 1), rows[float64](2, 0, 5)}, operands{byChannel}},
		{"LayerNormalization", with(epsilon, "axis", graph.Int(0)), operands{rows[float64](2, 0, 2, 2, 4), scale},
			operands{rows(2, -4*low, 0, 0, 2*low), rows[float32](1, 2), rows[float32](1, 0.5)}},
		{"LayerNormalization", nil, operands{numbered(0, 2), scale}, operands{numbered(0, 2)}},
		{"RMSNormalization", graph.Attributes{"epsilon": graph.Float(3.5)}, operands{rows[float64](1, 3, -4), scale}, operands{rows(1, 1.5, -1)}},
		{"LpNormalization", graph.Attributes{"p": graph.Int(1), "axis": graph.Int(0)}, operands{rows[float64](2, 1, -3)}, operands{rows(2, 0.25, -0.75)}},
	})
	checkRefusals(t, kernels.ErrShape, []refused{
		{"BatchNormalization", nil, operands{x, scale, bias, reals(1), bias}, "the mean has the shape [1], want [2]"},
		{"GroupNormalization", graph.Attributes{"num_groups": graph.Int(3)}, operands{x, scale, bias}, "multiple of the 3 groups"},
		{"LayerNormalization", nil, operands{x, scale}, "broadcasts to [1 2 4]"},
	})
	checkRefusals(t, kernels.ErrArgument, []refused{{"RMSNormalization", graph.Attributes{"epsilon": graph.Float(-1)}, operands{x, x}, "epsilon is -1"}})
}

func TestNonMaxSuppression(t *testing.T) {
	const op = "NonMaxSuppression"
	// As corners, the first two boxes have an IoU of 2/3, and as centres and sizes one of 1/2.
	boxes, scores := shaped([]float32{0, 0, 2, 3, 0, 1, 2, 3, 9, 9, 8, 8}, 1, 3, 4), shaped([]float32{3, 2, 1, 1, 3, 2}, 1, 2, 3)
	all, iou := int64s(math.MaxInt64), row[float32](0.6)
	checkExactly(t, []worked{
		{op, nil, operands{boxes, scores, all, iou}, operands{rows[int64](4, 0, 0, 0, 0, 0, 2, 0, 1, 1, 0, 1, 2)}},
		{op, nil, operands{boxes, scores, int64s(1), iou}, operands{rows[int64](2, 0, 0, 0, 0, 1, 1)}},
		{op, graph.Attributes{"center_point_box": graph.Int(1)}, operands{boxes, scores, all, iou, single[float32](1)}, operands{rows[int64](4, 0, 0, 0, 0, 0, 1, 0, 1, 1, 0, 1, 2)}},
		{op, nil, operands{boxes, scores}, operands{graph.Zeros(tensor.TypeInt64, 0, 3)}},
	})
	checkRefusals(t, kernels.ErrShape, []refused{
		{op, nil, operands{scores, scores}, "want [1 3 4]"},
		{op, nil, operands{boxes, scores, int64s(1, 2)}, "max_output_boxes_per_class has the shape [2]"},
	})
	checkRefusals(t, kernels.ErrArgument, []refused{{op, nil, operands{boxes, scores, all, row[float32](2)}, "iou_threshold is 2"}})
}

// A plainCell has one unit and one input. Its step is ONNX's equations, on weights in ONNX's order.
type plainCell struct {
	op         string
	attributes graph.Attributes
	gates      int
	step       func(sum gateSums, p []float64, h, c float64) (newH, newC float64)
}

// gateSums returns W·x and R·h for a gate, each with its bias.
type gateSums func(gate int, h float64) (ofX, ofH float64)

var plainCells = []plainCell{
	{"LSTM", nil, 4, func(sum gateSums, p []float64, h, c float64) (float64, float64) {
		c = sigmoid(added(sum(2, h))+p[2]*c)*c + sigmoid(added(sum(0, h))+p[0]*c)*math.Tanh(added(sum(3, h)))
		return sigmoid(added(sum(1, h))+p[1]*c) * math.Tanh(c), c
	}},
	{"GRU", nil, 3, func(sum gateSums, _ []float64, h, _ float64) (float64, float64) {
		z, r := sigmoid(added(sum(0, h))), sigmoid(added(sum(1, h)))
		return (1-z)*math.Tanh(added(sum(2, r*h))) + z*h, 0
	}},
	{"GRU", graph.Attributes{"linear_before_reset": graph.Int(1)}, 3, func(sum gateSums, _ []float64, h, _ float64) (float64, float64) {
		z, r := sigmoid(added(sum(0, h))), sigmoid(added(sum(1, h)))
		ofX, ofH := sum(2, h)
		return (1-z)*math.Tanh(ofX+r*ofH) + z*h, 0
	}},
}

func added(a, b float64) float64 { return a + b }

// inBothDirections works out three sequences, of which two are cut short.
func (cell plainCell) inBothDirections() worked {
	const steps, batch = 3, 3
	eighths := func(n, first int) (list []float64) {
		for i := range n {
			list = append(list, float64((first+5*i)%17-8)/8)
		}
		return list
	}
	n, lengths := cell.gates, []int32{3, 1, 2}
	x, w, r, b, p := eighths(steps*batch, 0), eighths(2*n, 1), eighths(2*n, 2), eighths(4*n, 3), eighths(6, 4)
	y, h, c := make([]float64, steps*2*batch), eighths(2*batch, 5), eighths(2*batch, 6)
	for state := range h {
		direction, sequence := state/batch, state%batch
		for step := range int(lengths[sequence]) {
			if direction == 1 {
				step = int(lengths[sequence]) - 1 - step
			}
			h[state], c[state] = cell.step(func(gate int, h float64) (float64, float64) {
				return w[direction*n+gate]*x[step*batch+sequence] + b[2*direction*n+gate], r[direction*n+gate]*h + b[(2*direction+1)*n+gate]
			}, p[3*direction:], h[state], c[state])
			y[step*2*batch+state] = h[state]
		}
	}
	states := func(list []float64) graph.Tensor { return shaped(list, 2, batch, 1) }
	example := worked{
		cell.op, with(cell.attributes, "direction", graph.Text("bidirectional")),
		operands{shaped(x, steps, batch, 1), shaped(w, 2, n, 1), shaped(r, 2, n, 1), rows(2, b...), row(lengths...), states(eighths(2*batch, 5))},
		operands{shaped(y, steps, 2, batch, 1), states(h)},
	}
	if cell.op == "LSTM" {
		example.in, example.want = append(example.in, states(eighths(2*batch, 6)), rows(2, p...)), append(example.want, states(c))
	}
	return example
}

func TestRecurrentCells(t *testing.T) {
	for _, cell := range plainCells {
		both := cell.inBothDirections()
		batchFirst := both.mapped(func(x graph.Tensor) graph.Tensor {
			switch v := graph.As[float64](x); {
			case v.Rank() == 4:
				return graph.Of(v.Transpose(2, 0, 1, 3))
			case v.Rank() == 3:
				return graph.Of(v.Transpose(1, 0, 2))
			}
			return x
		})
		batchFirst.attributes, batchFirst.in[1], batchFirst.in[2] = with(both.attributes, "layout", graph.Int(1)), both.in[1], both.in[2]
		backward := both.mapped(func(x graph.Tensor) graph.Tensor {
			if axis := slices.Index(x.Shape(), 2); axis >= 0 { // only that of the directions has this size
				return graph.Of(graph.As[float64](x).Slice(axis, 1, 2))
			}
			return x
		})
		backward.attributes = with(cell.attributes, "direction", graph.Text("reverse"))
		checkInTypes(t, floatTypes, []worked{both, batchFirst, backward})
	}
	x, w := numbered(2, 1, 1), numbered(1, 3, 1)
	checkInTypes(t, floatTypes, []worked{{"GRU", nil, operands{numbered(2, 0, 1), w, w}, operands{numbered(2, 1, 0, 1), numbered(1, 0, 1)}}})
	checkRefusals(t, kernels.ErrIndex, []refused{{"GRU", nil, operands{x, w, w, omitted, row[int32](3)}, "sequence_lens[0] is 3"}})
	checkRefusals(t, kernels.ErrShape, []refused{
		{"LSTM", nil, operands{x, w, w}, "R has the shape [1 3 1], want [1 4 1]"},
		{"GRU", nil, operands{numbered(2, 1, 2), w, w}, "X has the shape [2 1 2]"},
	})
	checkRefusals(t, kernels.ErrArgument, []refused{
		{"GRU", graph.Attributes{"activations": graph.Texts{"Relu", "Tanh"}}, operands{x, w, w}, "Relu"},
		{"GRU", graph.Attributes{"clip": graph.Float(1)}, operands{x, w, w}, "clip"},
	})
}
