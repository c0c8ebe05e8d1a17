package graph_test

import (
	"math"
	"slices"
	"testing"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/tensor"
)

// Where scales are powers of two, floats make no rounding errors. So the literal graph must give the same integers.

// A grid is a scale and a zero point.
type grid struct{ scale, zero value }

func gridOf[Q int8 | uint8](scale float64, zero Q) grid {
	return grid{scalarOf(scale), graph.Constant(single(zero))}
}

var fine, coarse, signed = gridOf[uint8](1.0/32, 120), gridOf[uint8](1.0/8, 100), gridOf[int8](1.0/16, -9)

func (s *sketch) quantize(x value, g grid) value { return s.op("QuantizeLinear", x, g.scale, g.zero) }
func (s *sketch) dequantize(q value, g grid) value {
	return s.op("DequantizeLinear", q, g.scale, g.zero)
}
func (s *sketch) round(x value, g grid) value { return s.dequantize(s.quantize(x, g), g) }

// integers draws a constant with elements from lo to hi.
func integers[T int8 | uint8 | int32](s *sketch, lo, hi int, shape ...int) value {
	t := graph.Zeros(tensor.TypeOf[T](), shape...)
	for i := range t.Len() {
		graph.As[T](t).Data()[i] = T(lo + s.random.IntN(hi-lo+1))
	}
	return graph.Constant(t)
}

func stepsFrom(step float32, n int) value {
	steps := make([]float32, n)
	for i := range steps {
		steps[i] = step * float32(1+i%2)
	}
	return graph.Constant(row(steps...))
}

const weightStep = 1.0 / 512

func onAxis(axis int) graph.Attributes { return graph.Attributes{"axis": graph.Int(axis)} }

// weights have a scale and a zero point for each position of an axis.
func (s *sketch) weights(axis int, shape ...int) value {
	return s.Add("DequantizeLinear", onAxis(axis), integers[int8](s, -128, 127, shape...), stepsFrom(weightStep, shape[axis]), integers[int8](s, -3, 3, shape[axis]))
}

func (s *sketch) bias(step float32, n int) value {
	return s.Add("DequantizeLinear", onAxis(0), integers[int32](s, -9999, 9999, n), stepsFrom(step, n))
}

// integerConv takes four channels.
func (s *sketch) integerConv(x value, out, groups int) value {
	attributes := graph.Attributes{"group": graph.Int(groups), "pads": graph.Ints{1, 1, 1, 1}}
	return s.Add("Conv", attributes, x, s.weights(0, out, 4/groups, 3, 3), s.bias(weightStep/32, out))
}

func (s *sketch) roundedImage(g grid) value { return s.round(s.x(2, 4, 5, 6), g) }

func TestLayersSumIntegers(t *testing.T) {
	const conv, product = "Quantize QuantizedConv", "Quantize QuantizedMatMul"
	tokens := func(s *sketch) value { return s.round(s.x(2, 3, 7), fine) }
	gemm := func(s *sketch, attributes graph.Attributes, added value) value {
		attributes["transB"] = graph.Int(1)
		return s.Add("Gemm", attributes, s.round(s.x(3, 7), fine), s.weights(0, 5, 7), added)
	}
	checkRewritings(t, []rewriting{
		{"with offsets, an activation and rounding", conv + " Dequantize", func(s *sketch) value {
			return s.round(s.relu6(s.integerConv(s.roundedImage(fine), 6, 2)), coarse)
		}},
		{"depthwise, of int8, with a bias in other steps", "Quantize QuantizedDepthwiseConv Dequantize", func(s *sketch) value {
			return s.round(s.integerConv(s.roundedImage(signed), 4, 4), signed)
		}},
		{"with a batch norm and a residual", conv, func(s *sketch) value {
			x := s.x(2, 4, 5, 6)
			y := s.op("BatchNormalization", s.integerConv(s.round(x, fine), 4, 1), s.w(4), s.w(4), s.w(4), s.op("Exp", s.w(4)))
			y = s.op("Add", y, x)
			return s.op("Mul", y, s.op("Sigmoid", y))
		}},
		{"with weights that are quantised in the graph, and reshaped", conv, func(s *sketch) value {
			return s.op("Conv", s.roundedImage(fine), s.op("Reshape", s.round(s.w(3, 16), coarse), indicesOf(3, 4, 2, 2)))
		}},
		{"with a scale for each input channel", "Quantize Dequantize Conv", func(s *sketch) value {
			return s.op("Conv", s.roundedImage(fine), s.weights(1, 4, 4, 1, 1))
		}},
		{"transposed", "Quantize Dequantize ConvTranspose", func(s *sketch) value {
			return s.op("ConvTranspose", s.roundedImage(fine), s.weights(1, 4, 3, 2, 2))
		}},
		{"only the weights", "MatMul", func(s *sketch) value { return s.op("MatMul", s.x(3, 7), s.weights(1, 7, 5)) }},
		{"a product with a bias and GELU", product, func(s *sketch) value {
			return s.op("Gelu", s.op("Add", s.w(5), s.op("MatMul", tokens(s), s.weights(1, 7, 5))))
		}},
		{"one matrix for two products", product + " QuantizedMatMul", func(s *sketch) value {
			w := s.weights(1, 7, 7)
			return s.op("MatMul", s.round(s.op("MatMul", tokens(s), w), coarse), w)
		}},
		{"one matrix with two zero points", product + " QuantizedMatMul", func(s *sketch) value {
			w := integers[uint8](s, 110, 120, 7, 7)
			return s.op("MatMul", s.round(s.op("MatMul", tokens(s), s.dequantize(w, fine)), coarse), s.dequantize(w, coarse))
		}},
		{"weights in heads", product, func(s *sketch) value {
			return s.op("MatMul", tokens(s), s.transpose(s.Add("Flatten", nil, s.weights(0, 5, 1, 7)), 1, 0))
		}},
		{"a matrix for each sample", "Quantize Dequantize MatMul", func(s *sketch) value { return s.op("MatMul", tokens(s), s.weights(2, 2, 7, 5)) }},
		{"Gemm", product + " Dequantize", func(s *sketch) value {
			return s.round(gemm(s, graph.Attributes{"alpha": graph.Float(2)}, s.bias(weightStep/16, 5)), coarse)
		}},
		{"Gemm with a row", product, func(s *sketch) value { return gemm(s, graph.Attributes{}, s.w(1, 5)) }},
		{"Gemm with a column", product, func(s *sketch) value { return gemm(s, graph.Attributes{}, s.w(3, 1)) }},
		{"Gemm with beta", "Quantize Dequantize MatMul", func(s *sketch) value { return gemm(s, graph.Attributes{"beta": graph.Float(2)}, s.w(5)) }},
		{"offsets that would overflow", product, func(s *sketch) value {
			most := graph.Constant(row[int32](math.MaxInt32, math.MinInt32, math.MaxInt32, math.MinInt32, 0))
			return gemm(s, graph.Attributes{}, s.Add("DequantizeLinear", onAxis(0), most, stepsFrom(weightStep/32, 5)))
		}},
		{"around attention", product + " QuantizedMatMul QuantizedMatMul Attention", func(s *sketch) value {
			x := tokens(s)
			project := func() value { return s.op("MatMul", x, s.weights(1, 7, 4)) }
			return s.op("MatMul", s.op("Softmax", s.op("MatMul", project(), s.transpose(project(), 0, 2, 1))), project())
		}},
		{"two computed operands", "Quantize Quantize QuantizedMatMul Dequantize", func(s *sketch) value {
			return s.round(s.op("MatMul", tokens(s), s.transpose(s.round(s.x(2, 5, 7), signed), 0, 2, 1)), coarse)
		}},
		{"attention of rounded operands", "Quantize Dequantize Quantize Dequantize Attention", func(s *sketch) value {
			scores := s.op("MatMul", s.round(s.x(2, 2, 3, 7), fine), s.round(s.x(2, 2, 7, 3), fine))
			return s.op("MatMul", s.op("Softmax", scores), s.x(2, 2, 3, 7))
		}},
		{"QLinearConv of int8, twice", conv + " QuantizedConv Dequantize", func(s *sketch) value {
			q := s.quantize(s.x(2, 4, 5, 6), signed)
			for range 2 {
				q = s.op("QLinearConv", q, signed.scale, signed.zero, integers[uint8](s, 0, 255, 4, 4, 2, 2), scalarOf(weightStep), fine.zero, signed.scale, signed.zero)
			}
			return s.dequantize(q, signed)
		}},
	})
}

func TestRangesMayBeMeasuredAtRunTime(t *testing.T) {
	const measure = "Reduce Activate Reduce Activate Sub Div Equal Where Sub Quantize Quantize "
	dynamic := func(op string, x, weights, scales []int) func(s *sketch) value {
		return func(s *sketch) value {
			q := s.AddMany("DynamicQuantizeLinear", nil, 3, s.x(x...))
			sums := s.op(op, q[0], integers[int8](s, -128, 127, weights...), q[2])
			return s.op("Relu", s.op("Add", s.op("Mul", s.Add("Cast", toType(tensor.TypeFloat32), sums), s.op("Mul", q[1], s.w(scales...))), s.w(scales...)))
		}
	}
	checkRewritings(t, []rewriting{
		{"a product", measure + "QuantizedMatMul", dynamic("MatMulInteger", []int{2, 3, 7}, []int{7, 5}, []int{5})},
		{"a convolution", measure + "QuantizedConv", dynamic("ConvInteger", []int{2, 4, 5, 6}, []int{3, 4, 2, 2}, []int{3, 1, 1})},
		{"scales by row", measure + "QuantizedMatMul Cast Mul Mul Add Activate", dynamic("MatMulInteger", []int{5, 7}, []int{7, 5}, []int{5, 1})},
		{"a Dequantize", measure + "QuantizedMatMul", func(s *sketch) value {
			return s.op("MatMul", s.op("DequantizeLinear", s.AddMany("DynamicQuantizeLinear", nil, 3, s.x(3, 7))...), s.weights(1, 7, 5))
		}},
	})
}

func TestIntegersStayIntegers(t *testing.T) {
	pool := func(s *sketch, x value) value {
		return s.Add("MaxPool", graph.Attributes{"kernel_shape": graph.Ints{2, 2}}, x)
	}
	pad := func(s *sketch, x value, fill ...value) value {
		return s.op("Pad", append([]value{x, indicesOf(0, 0, 1, 0, 0, 0, 2, 3)}, fill...)...)
	}
	conv := func(s *sketch, x value) value { return s.integerConv(x, 4, 1) }
	lookUp := func(axis int) func(*sketch) value {
		return func(s *sketch) value {
			return s.op("Gather", s.weights(axis, 9, 4), s.fed(rows[int64](2, 8, 0, -2, 3)))
		}
	}
	checkRewritings(t, []rewriting{
		{"through views", "Quantize Dequantize", func(s *sketch) value {
			x := s.round(s.op("Slice", s.roundedImage(signed), indicesOf(1), indicesOf(2)), signed)
			return s.round(s.transpose(s.round(s.Add("Flatten", onAxis(2), x), signed), 1, 0), signed)
		}},
		{"to another grid", "Quantize Dequantize Quantize Dequantize", func(s *sketch) value { return s.round(s.roundedImage(fine), coarse) }},
		{"rounded twice for two readers", "Quantize QuantizedConv QuantizedConv", func(s *sketch) value {
			x := s.x(2, 4, 5, 6)
			return s.op("Add", conv(s, s.round(x, fine)), conv(s, s.round(x, gridOf[uint8](1.0/32, 120))))
		}},
		{"split and joined", "Quantize Copy Copy QuantizedConv", func(s *sketch) value {
			halves := s.AddMany("Split", graph.Attributes{"axis": graph.Int(1), "num_outputs": graph.Int(2)}, 2, s.roundedImage(signed))
			return conv(s, s.concat(1, halves[1], halves[0]))
		}},
		{"joined from two grids", "Quantize Dequantize Quantize Dequantize", func(s *sketch) value {
			return s.concat(1, s.roundedImage(fine), s.roundedImage(coarse))
		}},
		{"rounded before they are joined", "Quantize QuantizedConv Quantize Copy Dequantize", func(s *sketch) value {
			x := s.roundedImage(fine)
			return s.round(s.concat(1, s.op("Relu", conv(s, x)), s.x(2, 1, 5, 6), x), fine)
		}},
		{"rounded before they are moved", "Quantize QuantizedConv Dequantize", func(s *sketch) value {
			return s.round(s.op("Reshape", s.transpose(conv(s, s.roundedImage(fine)), 0, 2, 3, 1), indicesOf(2, -1)), coarse)
		}},
		{"pooled", "Quantize QuantizedConv Pool Quantize Dequantize", func(s *sketch) value {
			return s.round(pool(s, s.round(conv(s, s.roundedImage(fine)), coarse)), coarse)
		}},
		{"pooled as bytes", "Pool Quantize Dequantize", func(s *sketch) value { return s.dequantize(pool(s, s.quantize(s.x(2, 4, 5, 6), signed)), signed) }},
		{"pooled to another grid", "Quantize Dequantize Pool Quantize Dequantize", func(s *sketch) value { return s.round(pool(s, s.roundedImage(coarse)), fine) }},
		{"padded after rounding", "Quantize QuantizedConv", func(s *sketch) value { return conv(s, s.round(pad(s, s.roundedImage(fine)), fine)) }},
		{"padded before rounding", "Quantize QuantizedConv", func(s *sketch) value { return conv(s, s.round(pad(s, s.x(2, 4, 5, 6)), fine)) }},
		{"padded with ones", "Pad Quantize QuantizedConv", func(s *sketch) value { return conv(s, s.round(pad(s, s.x(2, 4, 5, 6), scalarOf(1)), fine)) }},
		{"padded with the byte 0", "Quantize Pad QuantizedConv", func(s *sketch) value {
			return conv(s, s.dequantize(pad(s, s.quantize(s.x(2, 4, 5, 6), fine)), fine))
		}},
		{"a clip to the range of the bytes", "Quantize Dequantize", func(s *sketch) value { return s.round(s.relu6(s.x(9)), gridOf[int8](6.0/255, -128)) }},
		{"a narrower clip", "Activate Quantize Dequantize", func(s *sketch) value { return s.round(s.op("Relu", s.x(9)), gridOf[uint8](0.1, 1)) }},
		{"a formula of one byte", "Lookup Dequantize", func(s *sketch) value {
			x := s.dequantize(s.fed(integers[int8](s, -128, 127, 3, 999).Constant), signed)
			return s.round(s.by("Div", s.op("Mul", x, s.round(s.op("Sigmoid", x), gridOf[uint8](1.0/255, 0))), 3), fine)
		}},
		{"a formula of two", "Quantize Quantize Dequantize Dequantize Mul Quantize Dequantize", func(s *sketch) value {
			return s.round(s.op("Mul", s.round(s.x(300), fine), s.round(s.x(300), fine)), fine)
		}},
		{"a table with a scale for each column", "Gather Dequantize", lookUp(1)},
		{"a table with a scale for each row", "Gather Cast Gather Cast Sub Gather Mul", lookUp(0)},
	})
}

// There are 8⁵ paths from each reader to the Quantize. A pass that walks them all takes minutes.
func TestIntegersMayBeJoinedOverAndOver(t *testing.T) {
	const readers = 10000
	s := newSketch(1, true)
	q := s.quantize(s.fed(float32s(0.5)), signed)
	for range 5 {
		q = s.concat(0, slices.Repeat([]value{q}, 8)...)
	}
	var all []value
	for range readers {
		all = append(all, s.dequantize(q, signed))
	}
	s.Output("y", s.op("ReduceMax", s.op("Sum", all...)))
	testkit.Near(t, "y", realsOf(t, resultsOf(t, s.program(t, graph.Options{}), s.feeds...)[0]), []float64{0.5 * readers}, 0, 0)
}

// A layer multiplies where QuantizeLinear divides.
func TestRoundingInTheTileIsWithinAStep(t *testing.T) {
	s := newSketch(1, false)
	s.Output("y", s.quantize(s.op("HardSwish", s.integerConv(s.round(s.x(1, 4, 30, 30), gridOf[uint8](0.0213, 131)), 20, 1)), gridOf[uint8](0.0171, 22)))
	results := func(o graph.Options) []float64 { return realsOf(t, resultsOf(t, s.program(t, o), s.feeds...)[0]) }
	got, want, differing := results(graph.Options{}), results(graph.Options{Literal: true}), 0
	testkit.Near(t, "y", got, want, 1, 0)
	for i := range want {
		if got[i] != want[i] {
			differing++
		}
	}
	if differing > len(want)/1000 {
		t.Errorf("%d of %d results differ, want only near ties", differing, len(want))
	}
}

func TestAScaleMayHaveNoInverse(t *testing.T) {
	s, unit := newSketch(1, true), gridOf[uint8](1, 3)
	y := s.op("MatMul", s.dequantize(s.fed(rows[uint8](3, 2, 3, 4)), unit), s.dequantize(graph.Constant(rows[uint8](1, 4)), unit))
	s.Output("y", s.quantize(y, gridOf[uint8](1e-44, 100)))
	testkit.Equal(t, "y", graph.As[uint8](resultsOf(t, s.program(t, graph.Options{}), s.feeds...)[0]).Data(), []uint8{0, 100, 255})
}

func TestRandomQuantizedNetworks(t *testing.T) {
	for seed := range testkit.Trials(60) {
		s := newSketch(seed, seed%2 == 0)
		grids := []grid{fine, signed}
		images := []value{s.roundedImage(grids[seed/2%2])}
		pick := func() value { return images[max(0, len(images)-1-s.random.IntN(3))] }
		channels := func(x value) value { return s.op("Slice", x, indicesOf(2), indicesOf(6), indicesOf(1)) }
		layers := []func() value{
			func() value { return s.integerConv(pick(), 4, 1<<s.random.IntN(3)) },
			func() value { return s.op("Relu", s.op("Add", s.integerConv(pick(), 4, 1), pick())) },
			func() value { return s.op("MatMul", pick(), s.weights(1, 6, 6)) },
			func() value { return s.op("Sub", pick(), pick()) },
			func() value { return s.op("Abs", pick()) },
			func() value { return channels(s.concat(1, pick(), pick())) },
			func() value { return s.op("Reshape", s.transpose(pick(), 0, 2, 3, 1), indicesOf(2, 4, 5, 6)) },
			func() value {
				return s.op("Conv", s.op("Pad", pick(), indicesOf(0, 0, 1, 0, 0, 0, 0, 1)), s.weights(0, 4, 4, 2, 2))
			},
			func() value {
				return s.Add("MaxPool", graph.Attributes{"kernel_shape": graph.Ints{2, 2}, "pads": graph.Ints{1, 1, 0, 0}}, pick())
			},
		}
		for range 8 {
			images = append(images, s.round(layers[s.random.IntN(len(layers))](), grids[s.random.IntN(2)]))
		}
		s.Output("last", images[len(images)-1])
		s.Output("another", images[s.random.IntN(len(images))])
		agreeClosely(t, resultsOf(t, s.program(t, graph.Options{}), s.feeds...), s.nodeByNode(t))
	}
}

// The images are large enough for a chain, and the scales are no powers of two.
func TestIntegerLayersMatchTheirDefinition(t *testing.T) {
	const channels, side, zero = 8, 230, 7
	if testing.Short() {
		t.Skip("the reference is slow")
	}
	s := newSketch(1, true)
	x := integers[uint8](s, 0, 255, 1, channels, side, side).Constant
	q, want, scale := s.fed(x), graph.As[uint8](x).Data(), float32(0.0123)
	for range 2 {
		w, offsets := integers[int8](s, -128, 127, channels, channels, 3, 3), integers[int32](s, -9999, 9999, channels)
		y := s.Add("Conv", graph.Attributes{"pads": graph.Ints{1, 1, 1, 1}}, s.dequantize(q, gridOf[uint8](float64(scale), zero)),
			s.op("DequantizeLinear", w, scalarOf(0.003)), s.op("DequantizeLinear", offsets, graph.Constant(single(scale*0.003))))
		next, results := scale*3.7, make([]uint8, len(want))
		q = s.quantize(s.op("Abs", y), gridOf[uint8](float64(next), zero))
		for at := range results {
			output, row, col := at/(side*side), at/side%side, at%side
			sum := graph.As[int32](offsets.Constant).Data()[output]
			for tap, weight := range graph.As[int8](w.Constant).Data()[output*channels*9:][:channels*9] {
				if i, j := row+tap/3%3-1, col+tap%3-1; min(i, j) >= 0 && max(i, j) < side {
					sum += (int32(want[(tap/9*side+i)*side+j]) - zero) * int32(weight)
				}
			}
			results[at] = uint8(min(math.RoundToEven(math.Abs(float64(float32(float32(sum)*(scale*0.003))/next)))+zero, 255))
		}
		want, scale = results, next
	}
	s.Output("y", q)
	for _, workers := range []int{1, 3} {
		p := s.program(t, graph.Options{Workers: workers})
		got := resultsOf(t, p, s.feeds...)
		testkit.Equal(t, "y", graph.As[uint8](got[0]).Data(), want)
		testkit.NoAllocations(t, "Run", func() (err error) { got, err = p.Run(t.Context(), got, s.feeds...); return err })
	}
}
