package graph_test

import (
	"math"
	"slices"
	"testing"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/kernels/tensor"
)

// A rewriting is a graph, and the steps that the passes are to leave of it.
type rewriting struct {
	name, steps string
	build       func(s *sketch) value
}

// checkRewritings compares each with its literal form, with the shapes known at once and only at run time.
func checkRewritings(t *testing.T, cases []rewriting) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			for _, dynamic := range []bool{false, true} {
				s := newSketch(1, dynamic)
				s.Output("y", c.build(s))
				checkRewriting(t, s, c.steps)
			}
		})
	}
}

func checkRewriting(t *testing.T, s *sketch, want string) {
	t.Helper()
	p := s.program(t, graph.Options{})
	if steps := stepsOf(t, p, s.feeds...); steps != want {
		t.Errorf("dynamic %v: the steps are %q, want %q", s.dynamic, steps, want)
	}
	agreeClosely(t, resultsOf(t, p, s.feeds...), resultsOf(t, s.program(t, graph.Options{Literal: true}), s.feeds...))
}

func (s *sketch) by(op string, x value, n float64) value { return s.op(op, x, scalarOf(n)) }

func (s *sketch) relu6(x value) value { return s.op("Clip", x, scalarOf(0), scalarOf(6)) }

func TestActivationsAreRecognised(t *testing.T) {
	of := func(name, steps string, f func(s *sketch, x value) value) rewriting {
		return rewriting{name, steps, func(s *sketch) value { return f(s, s.x(3, 50)) }}
	}
	onePlusErf := func(s *sketch, x value, root float64) value { return s.by("Add", s.op("Erf", s.by("Div", x, root)), 1) }
	onePlusTanh := func(s *sketch, x value) value { return s.by("Add", s.op("Tanh", x), 1) }
	checkRewritings(t, []rewriting{
		of("SiLU", "Activate", func(s *sketch, x value) value { return s.op("Mul", s.op("Sigmoid", x), x) }),
		of("a gate of another value", "Activate Mul", func(s *sketch, x value) value { return s.op("Mul", x, s.op("Sigmoid", s.x(3, 50))) }),
		of("Mish", "Activate", func(s *sketch, x value) value { return s.op("Mul", x, s.op("Tanh", s.op("Softplus", x))) }),
		of("GELU, halved last", "Activate", func(s *sketch, x value) value { return s.by("Mul", s.op("Mul", x, onePlusErf(s, x, math.Sqrt2)), 0.5) }),
		of("GELU, halved first", "Activate", func(s *sketch, x value) value { return s.op("Mul", s.by("Mul", x, 0.5), onePlusErf(s, x, math.Sqrt2)) }),
		of("nearly GELU", "Div Erf Add Mul Mul", func(s *sketch, x value) value { return s.by("Mul", s.op("Mul", x, onePlusErf(s, x, 1.41)), 0.5) }),
		of("GELU by tanh, with a power", "Activate", func(s *sketch, x value) value {
			inner := s.by("Mul", s.op("Add", x, s.by("Mul", s.by("Pow", x, 3), 0.044715)), 0.7978845608)
			return s.op("Mul", s.by("Mul", x, 0.5), onePlusTanh(s, inner))
		}),
		of("GELU by tanh, factored", "Activate", func(s *sketch, x value) value {
			inner := s.op("Mul", s.by("Mul", x, 0.7978845608), s.by("Add", s.op("Mul", s.by("Mul", x, 0.044715), x), 1))
			return s.op("Mul", x, s.by("Mul", onePlusTanh(s, inner), 0.5))
		}),
		of("hard swish by a clip", "Activate", func(s *sketch, x value) value { return s.by("Div", s.op("Mul", x, s.relu6(s.by("Add", x, 3))), 6) }),
		of("hard swish by a hard sigmoid", "Activate", func(s *sketch, x value) value {
			return s.op("Mul", x, s.Add("HardSigmoid", graph.Attributes{"alpha": graph.Float(1.0 / 6)}, x))
		}),
		of("a hard sigmoid of another slope", "Activate Mul", func(s *sketch, x value) value { return s.op("Mul", x, s.op("HardSigmoid", x)) }),
		of("hard sigmoid", "Activate", func(s *sketch, x value) value { return s.by("Div", s.relu6(s.by("Add", x, 3)), 6) }),
		of("a slope beyond float32", "Mul Activate Div", func(s *sketch, x value) value {
			return s.by("Div", s.op("Clip", s.by("Mul", x, 1e30), scalarOf(0), scalarOf(1e-20)), 1e-20)
		}),
		of("a number that adds axes", "Add Activate Div", func(s *sketch, x value) value {
			return s.op("Div", s.relu6(s.by("Add", x, 3)), graph.Constant(graph.Of(tensor.Of([]float32{6}, 1, 1, 1))))
		}),
	})
}

func TestNormsAreRecognised(t *testing.T) {
	mean := func(s *sketch, x value, axes ...int) value { return s.op("ReduceMean", x, indicesOf(axes...)) }
	deviation := func(s *sketch, d value, axes ...int) value {
		return s.op("Sqrt", s.by("Add", mean(s, s.by("Pow", d, 2), axes...), 1e-3))
	}
	centred := func(s *sketch, x value, axes ...int) value { return s.op("Sub", x, mean(s, x, axes...)) }
	checkRewritings(t, []rewriting{
		{"layer norm", "LayerNorm", func(s *sketch) value {
			d := centred(s, s.x(2, 5, 40), -1)
			return s.op("Add", s.op("Mul", s.op("Div", d, deviation(s, d, 2)), s.w(40)), s.w(40))
		}},
		{"over channels, subtracting twice", "LayerNorm", func(s *sketch) value {
			x := s.x(2, 12, 3, 4)
			u := mean(s, x, 1)
			return s.op("Div", s.op("Sub", x, u), deviation(s, s.op("Sub", x, u), 1))
		}},
		{"RMS norm", "LayerNorm", func(s *sketch) value {
			x := s.x(2, 5, 40)
			return s.op("Mul", s.w(5, 40), s.op("Mul", x, s.op("Div", scalarOf(1), deviation(s, x, 1, 2))))
		}},
		{"centred along another axis", "Reduce Sub LayerNorm", func(s *sketch) value {
			d := centred(s, s.x(5, 5), 0)
			return s.op("Div", d, deviation(s, d, 1))
		}},
	})
}

func TestGroupNormsAreRecognised(t *testing.T) {
	normalize := func(s *sketch, batch, groups int) value {
		x := s.conv(s.x(2, 6, 3, 4), 6, 6, 1, 1)
		y := s.op("InstanceNormalization", s.op("Reshape", x, indicesOf(batch, groups, -1)), s.w(groups), s.w(groups))
		return s.op("Reshape", y, s.op("Shape", x))
	}
	checkRewritings(t, []rewriting{
		{"with a scale and a bias", "Conv GroupNorm", func(s *sketch) value {
			return s.op("Add", s.op("Mul", normalize(s, 2, 3), s.w(6, 1, 1)), s.w(1, 6, 1, 1))
		}},
		{"with a scale for each column", "Conv GroupNorm Mul", func(s *sketch) value { return s.op("Mul", normalize(s, 2, 3), s.w(4)) }},
		{"groups that cut a channel", "Conv GroupNorm Mul", func(s *sketch) value { return s.op("Mul", normalize(s, 2, 4), s.w(6, 1, 1)) }},
		{"groups that span the batch", "Conv GroupNorm Mul", func(s *sketch) value { return s.op("Mul", normalize(s, 1, 3), s.w(6, 1, 1)) }},
	})
}

func TestAttentionIsRecognised(t *testing.T) {
	const tokens = 9
	attend := func(name, steps string, score func(s *sketch, products value) value) rewriting {
		return rewriting{name, steps, func(s *sketch) value {
			heads := func(order ...int64) value { return s.transpose(s.x(2, tokens, 3, 8), order...) }
			weights := s.op("Softmax", score(s, s.op("MatMul", heads(0, 2, 1, 3), heads(0, 2, 3, 1))))
			return s.op("Reshape", s.transpose(s.op("MatMul", weights, heads(0, 2, 1, 3)), 0, 2, 1, 3), indicesOf(2, tokens, 24))
		}}
	}
	triangle := func(s *sketch, above int) value {
		all := s.op("Expand", graph.Constant(graph.Of(tensor.Scalar(true))), indicesOf(tokens, tokens))
		return s.op("Trilu", all, graph.Constant(graph.Of(tensor.Scalar(int64(above)))))
	}
	// shared has six heads, made of two that are repeated along an axis.
	shared := func(name, steps string, axis int, transpose func(s *sketch, k value) value) rewriting {
		return rewriting{name, steps, func(s *sketch) value {
			repeated := func() value {
				sizes := slices.Insert([]int{2, 2, tokens, 8}, axis, 3)
				return s.op("Reshape", s.op("Expand", s.op("Unsqueeze", s.x(2, 2, tokens, 8), indicesOf(axis)), indicesOf(sizes...)), indicesOf(2, 6, tokens, 8))
			}
			return s.op("MatMul", s.op("Softmax", s.op("MatMul", s.x(2, 6, 5, 8), transpose(s, repeated()))), repeated())
		}}
	}
	swap := func(s *sketch, k value) value { return s.transpose(k, 0, 1, 3, 2) }
	swapFlat := func(rows int) func(*sketch, value) value {
		return func(s *sketch, k value) value {
			return s.op("Reshape", s.transpose(s.op("Reshape", k, indicesOf(12, rows, -1)), 0, 2, 1), indicesOf(2, 6, 8, tokens))
		}
	}
	checkRewritings(t, []rewriting{
		shared("with grouped heads", "Attention", 2, swap),
		shared("with grouped heads, transposed in three axes", "Attention", 2, swapFlat(tokens)),
		shared("with keys that are shuffled instead", "Copy Copy Copy Attention", 2, swapFlat(8)),
		shared("with heads that take turns", "Copy Copy Attention", 1, swap),
		attend("with a fill of −1e9, and a query that sees nothing", "Attention", func(s *sketch, p value) value {
			return s.op("Where", triangle(s, 0), scalarOf(-1e9), s.by("Mul", p, 8))
		}),
		attend("with a bias", "Attention", func(s *sketch, p value) value { return s.op("Add", s.by("Div", p, 3), s.x(2, 1, 1, tokens)) }),
		attend("causal", "Attention", func(s *sketch, p value) value { return s.op("Where", triangle(s, 1), scalarOf(math.Inf(-1)), p) }),
		attend("one ahead", "Attention", func(s *sketch, p value) value { return s.op("Where", triangle(s, 2), scalarOf(-math.MaxFloat32), p) }),
		attend("with a mild fill", "MatMul Where Softmax MatMul", func(s *sketch, p value) value { return s.op("Where", triangle(s, 1), scalarOf(-2), p) }),
		{"without heads, scaled first, guarded", "Attention", func(s *sketch) value {
			weights := s.op("Softmax", s.op("MatMul", s.by("Mul", s.x(2, 5, 8), 0.5), s.by("Mul", s.x(2, 8, 7), 0.7)))
			return s.op("MatMul", s.op("Where", s.op("IsNaN", weights), scalarOf(0), weights), s.x(2, 7, 4))
		}},
		{"with shared keys", "MatMul Softmax MatMul", func(s *sketch) value {
			return s.op("MatMul", s.op("Softmax", s.op("MatMul", s.x(2, 5, 8), s.x(8, 7))), s.x(2, 7, 4))
		}},
	})
}

func TestLayersTakeInTheirNeighbours(t *testing.T) {
	batchNorm := func(s *sketch, x value, channels int) value {
		return s.op("BatchNormalization", x, s.w(channels), s.w(channels), s.w(channels), s.op("Exp", s.w(channels)))
	}
	image := func(s *sketch) value { return s.x(2, 6, 6, 6) }
	checkRewritings(t, []rewriting{
		{"batch norm, residual and activation", "Conv", func(s *sketch) value {
			x := image(s)
			return s.relu6(s.op("Add", x, batchNorm(s, s.conv(x, 6, 6, 3, 2), 6)))
		}},
		{"arithmetic after a grouped transpose", "ConvTranspose", func(s *sketch) value {
			y := s.Add("ConvTranspose", graph.Attributes{"group": graph.Int(2), "strides": graph.Ints{2, 2}}, image(s), s.w(6, 2, 2, 2))
			return batchNorm(s, s.by("Div", s.op("Mul", s.w(4, 1, 1), s.op("Sub", y, s.w(1, 4, 1, 1))), 3), 4)
		}},
		{"a scale for each column of pixels", "Conv Mul", func(s *sketch) value { return s.op("Mul", s.conv(image(s), 6, 6, 1, 1), s.w(6)) }},
		{"a division by zero", "Conv Div", func(s *sketch) value { return s.by("Div", s.conv(image(s), 6, 6, 1, 1), 0) }},
		{"a result that is read twice", "Conv Activate Add", func(s *sketch) value {
			y := s.conv(image(s), 6, 6, 1, 1)
			return s.op("Add", y, s.op("Relu", y))
		}},
		{"a sum that is larger", "Conv Add", func(s *sketch) value { return s.op("Add", s.conv(s.x(1, 6, 6, 6), 6, 6, 1, 1), image(s)) }},
		{"Gemm", "MatMul", func(s *sketch) value {
			y := s.Add("Gemm", graph.Attributes{"transB": graph.Int(1), "alpha": graph.Float(2)}, s.x(3, 7), s.w(5, 7), s.w(1, 5))
			return s.op("Tanh", batchNorm(s, y, 5))
		}},
		{"a norm of the rows of a product", "MatMul BatchNorm", func(s *sketch) value { return batchNorm(s, s.op("MatMul", s.x(2, 5, 7), s.w(7, 5)), 5) }},
		{"a product of flattened tokens", "MatMul", func(s *sketch) value {
			y := s.op("Reshape", s.op("Gemm", s.x(6, 7), s.w(7, 5), s.w(5)), indicesOf(2, 3, 5))
			return s.op("Tanh", s.op("Add", s.x(2, 3, 5), y))
		}},
		{"a sum that broadcasts over those", "MatMul Add", func(s *sketch) value {
			return s.op("Add", s.x(3, 5), s.op("Reshape", s.op("MatMul", s.x(6, 7), s.w(7, 5)), indicesOf(2, 3, 5)))
		}},
		{"tokens in front of the batch", "MatMul", func(s *sketch) value {
			return s.op("Relu", s.op("Add", s.op("MatMul", s.transpose(s.x(2, 3, 7), 1, 0, 2), s.w(7, 5)), s.w(5)))
		}},
		{"those with a matrix each", "MatMul", func(s *sketch) value { return s.op("MatMul", s.transpose(s.x(3, 3, 7), 1, 0, 2), s.w(3, 7, 5)) }},
		{"narrow siblings", "Conv Conv Activate Copy", func(s *sketch) value {
			x := image(s)
			return s.concat(1, s.conv(x, 6, 4, 1, 1), s.conv(x, 6, 13, 1, 1), s.op("Sigmoid", s.transpose(s.conv(x, 6, 1, 1, 1), 0, 1, 3, 2)))
		}},
		{"channels last, with a bias that is an input", "Conv Conv", func(s *sketch) value {
			x := image(s)
			for range 2 {
				y := s.transpose(s.op("Conv", x, s.x(6, 6, 1, 1)), 0, 2, 3, 1)
				x = s.transpose(s.op("Max", s.op("Add", y, s.op("Expand", s.x(6), s.op("Shape", y))), scalarOf(0)), 0, 3, 1, 2)
			}
			return s.transpose(x, 0, 2, 3, 1)
		}},
		{"a bias that is an input, and a residual", "MatMul", func(s *sketch) value {
			return s.op("Add", s.op("Add", s.op("MatMul", s.x(3, 5), s.x(5, 7)), s.x(7)), s.x(3, 7))
		}},
		{"padding", "Conv", func(s *sketch) value {
			return s.conv(s.op("Pad", image(s), indicesOf(0, 0, 1, 0, 0, 0, 2, 3)), 6, 4, 3, 1)
		}},
		{"padding with ones", "Pad Conv", func(s *sketch) value {
			return s.conv(s.op("Pad", image(s), indicesOf(0, 0, 1, 0, 0, 0, 2, 3), scalarOf(1)), 6, 4, 3, 1)
		}},
		{"a window with as many taps as the image, but gaps", "Pool", func(s *sketch) value {
			return s.Add("MaxPool", graph.Attributes{"kernel_shape": graph.Ints{2}, "dilations": graph.Ints{2}, "strides": graph.Ints{2}, "ceil_mode": graph.Int(1)}, s.x(3, 5, 2))
		}},
		{"a gate with a shortcut", "GlobalPool Add Mul", func(s *sketch) value {
			x := image(s)
			return s.op("Add", x, s.op("Mul", x, s.Add("AveragePool", graph.Attributes{"kernel_shape": graph.Ints{6, 6}}, x)))
		}},
	})
}

func TestEnlargingIsPutOff(t *testing.T) {
	enlarge := func(s *sketch, x value, mode string, sizes ...int) value {
		return s.Add("Resize", graph.Attributes{"mode": graph.Text(mode)}, x, nil, nil, indicesOf(sizes...))
	}
	spread := func(s *sketch, outputs int) value {
		return s.op("Relu", s.Add("ConvTranspose", graph.Attributes{"strides": graph.Ints{2, 2}}, s.x(2, 5, 3, 4), s.w(5, outputs, 2, 2), s.w(outputs)))
	}
	checkRewritings(t, []rewriting{
		{"repeats in a sum", "Add", func(s *sketch) value {
			return s.op("Add", enlarge(s, s.x(2, 3, 4, 5), "nearest", 2, 3, 12, 10), s.x(2, 3, 12, 10))
		}},
		{"uneven repeats", "Resize Add", func(s *sketch) value {
			return s.op("Add", enlarge(s, s.x(2, 3, 4, 5), "nearest", 2, 3, 9, 10), s.x(2, 3, 9, 10))
		}},
		{"an interpolation", "Resize Add", func(s *sketch) value {
			return s.op("Add", enlarge(s, s.x(2, 3, 4, 5), "linear", 2, 3, 8, 10), s.x(2, 3, 8, 10))
		}},
		{"narrow windows side by side", "Conv DepthToSpace", func(s *sketch) value { return spread(s, 3) }},
		{"wide ones", "ConvTranspose", func(s *sketch) value { return spread(s, 16) }},
	})
	for steps, side := range map[string]int{"Conv Resize Conv": 3, "Conv Conv": 1} { // the weights are cut only where the shapes are fixed
		s := newSketch(1, false)
		joined := s.concat(1, s.x(2, 5, 7, 8), enlarge(s, s.x(2, 32, side, side), "linear", 2, 32, 7, 8))
		s.Output("y", s.op("Relu", s.conv(joined, 37, 6, 1, 1)))
		checkRewriting(t, s, steps)
	}
}

func TestJoinsAndViewsTakeNoSteps(t *testing.T) {
	checkRewritings(t, []rewriting{
		{"split and concat", "Conv Conv Conv Conv", func(s *sketch) value {
			halves := s.AddMany("Split", graph.Attributes{"axis": graph.Int(1), "num_outputs": graph.Int(2)}, 2, s.conv(s.x(1, 3, 5, 5), 3, 8, 3, 1))
			return s.conv(s.concat(1, s.conv(halves[0], 4, 6, 1, 1), s.conv(halves[1], 4, 2, 3, 1)), 8, 3, 1, 1)
		}},
		{"padding with nothing", "Neg", func(s *sketch) value { return s.op("Neg", s.op("Pad", s.x(2, 3), indicesOf(0, 0, 0, 0))) }},
		{"shapes computed in the graph", "Neg", func(s *sketch) value {
			x := s.x(2, 3, 4)
			batch := s.op("Unsqueeze", s.op("Gather", s.op("Shape", x), graph.Constant(graph.Of(tensor.Scalar[int64](0)))), indicesOf(0))
			return s.op("Neg", s.op("Reshape", x, s.concat(0, batch, indicesOf(-1))))
		}},
	})
}
