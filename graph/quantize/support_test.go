package quantize_test

import (
	"bytes"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/graph/onnx"
	"github.com/lanes/lanes/graph/quantize"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/tensor"
)

const open = tensor.Dynamic

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func of[T tensor.Feedable](elements []T, shape ...int) graph.Tensor {
	return graph.Of(tensor.Of(elements, shape...))
}

func fixed[T tensor.Feedable](elements []T, shape ...int) *graph.Value {
	return graph.Constant(of(elements, shape...))
}

func floats(t graph.Tensor) []float32 { return graph.As[float32](t).Data() }

// A sketch is a graph with random weights, and the source of its samples.
type sketch struct {
	graph.Graph
	random *rand.Rand
}

func newSketch() *sketch { return &sketch{random: testkit.Rand(1)} }

func (s *sketch) normal(deviation float32, shape ...int) graph.Tensor {
	t := graph.Zeros(tensor.TypeFloat32, shape...)
	for i := range t.Len() {
		floats(t)[i] = deviation * float32(s.random.NormFloat64())
	}
	return t
}

func (s *sketch) weights(shape ...int) *graph.Value { return graph.Constant(s.normal(0.3, shape...)) }

func (s *sketch) op(op string, inputs ...*graph.Value) *graph.Value { return s.Add(op, nil, inputs...) }

func (s *sketch) conv(x *graph.Value, groups int, shape ...int) *graph.Value {
	pads := slices.Repeat([]int64{int64(shape[2] / 2)}, 2*(len(shape)-2))
	return s.Add("Conv", graph.Attributes{"group": graph.Int(groups), "pads": graph.Ints(pads)}, x, s.weights(shape...), s.weights(shape[0]))
}

func (s *sketch) cast(x *graph.Value, to tensor.Type) *graph.Value {
	return s.Add("Cast", graph.Attributes{"to": graph.ElementType(to)}, x)
}

// samples returns some with normal floats, tokens below 100, and bools that alternate. Their open sizes differ.
func (s *sketch) samples(t *testing.T, n int) (all [][]graph.Tensor) {
	for i := range n {
		var maker sketch
		for _, v := range s.Inputs {
			shape := slices.Clone(v.Declared.Shape)
			for axis, size := range shape {
				if size == open {
					shape[axis] = 5 + i%3
				}
			}
			x := graph.Constant(s.normal(1, shape...))
			switch v.Declared.Type {
			case tensor.TypeBool:
				x = fixed([]bool{i%2 == 0})
			case tensor.TypeInt64:
				x = maker.op("Mul", x, fixed([]float32{20}))
			}
			maker.Output("", maker.cast(x, v.Declared.Type))
		}
		all = append(all, run(t, &maker.Graph))
	}
	return all
}

func stream(samples [][]graph.Tensor) quantize.Samples {
	return func(yield func([]graph.Tensor, error) bool) {
		for _, sample := range samples {
			if !yield(sample, nil) {
				return
			}
		}
	}
}

func run(t *testing.T, g *graph.Graph, inputs ...graph.Tensor) []graph.Tensor {
	t.Helper()
	program, err := g.Compile(graph.Options{})
	testkit.Must(t, err)
	outputs, err := program.Run(t.Context(), nil, inputs...)
	testkit.Must(t, err)
	return outputs
}

// firstOutputs returns those of all samples, one after another.
func firstOutputs(t *testing.T, g *graph.Graph, samples [][]graph.Tensor) (all []float32) {
	t.Helper()
	wide := sketch{Graph: graph.Graph{Inputs: g.Inputs, Nodes: slices.Clone(g.Nodes)}}
	wide.Output("", wide.cast(g.Outputs[0], tensor.TypeFloat32))
	for _, sample := range samples {
		all = append(all, floats(run(t, &wide.Graph, sample...)[0])...)
	}
	return all
}

func decibels(got, want []float32) float64 {
	var signal, noise float64
	for i, w := range want {
		signal, noise = math.Hypot(signal, float64(w)), math.Hypot(noise, float64(got[i]-w))
	}
	return 20 * math.Log10(signal/noise)
}

func file(t *testing.T, g *graph.Graph) []byte {
	t.Helper()
	var b bytes.Buffer
	testkit.Must(t, onnx.Write(&b, g))
	return b.Bytes()
}

func nodesOf(g *graph.Graph, op string) (found []*graph.Node) {
	for _, n := range g.Nodes {
		if n.Op == op {
			found = append(found, n)
		}
		if n.Then != nil {
			found = slices.Concat(found, nodesOf(n.Then, op), nodesOf(n.Else, op))
		}
	}
	return found
}

// A network is a kind of graph, with what calibration should make of it.
type network struct {
	build                func(s *sketch) *graph.Value
	int8, float          int // layers
	quantisers, matrices int // QuantizeLinear nodes, and int8 constants with two or more axes
}

var networks = map[string]network{
	"residual block": {int8: 4, quantisers: 5, matrices: 4, build: func(s *sketch) *graph.Value {
		x := s.op("Relu", s.conv(s.Input("x", tensor.TypeFloat32, 1, 3, open, open), 1, 8, 3, 3, 3))
		y := s.op("Clip", s.conv(x, 8, 8, 1, 3, 3), s.op("CastLike", fixed([]float64{0}), x), fixed([]float32{6}))
		y = s.op("Add", x, s.conv(y, 1, 8, 8, 1, 1))
		return s.conv(y, 2, 6, 4, 3, 3)
	}},
	"batch norm, SiLU and a transposed convolution": {int8: 3, quantisers: 2, matrices: 3, build: func(s *sketch) *graph.Value {
		norm := func(x *graph.Value) *graph.Value {
			return s.op("BatchNormalization", x, s.weights(4), s.weights(4), s.weights(4), s.op("Exp", s.weights(4)))
		}
		x := s.op("Conv", s.Input("x", tensor.TypeFloat32, 2, 2, 9), s.weights(4, 2, 3))
		x = norm(s.op("Add", x, s.op("Reshape", s.weights(4), fixed([]int64{1, 4, 1}, 3))))
		x = s.conv(s.op("Mul", x, s.op("Sigmoid", x)), 1, 6, 4, 1)
		return norm(s.op("ConvTranspose", s.op("Tanh", x), s.weights(6, 4, 2)))
	}},
	"Gemm in every form": {int8: 4, quantisers: 3, matrices: 4, build: func(s *sketch) *graph.Value {
		x := s.Input("x", tensor.TypeFloat32, 12, 10)
		x = s.Add("Gemm", graph.Attributes{"transB": graph.Int(1), "alpha": graph.Float(0.5), "beta": graph.Float(2)}, x, s.weights(9, 10), s.weights(1, 9))
		x = s.Add("Gemm", graph.Attributes{"transA": graph.Int(1)}, x, s.weights(12, 7), s.weights(9, 1))
		x = s.Add("Gemm", graph.Attributes{"beta": graph.Float(-1)}, x, s.weights(7, 7), x)
		return s.op("Gemm", s.weights(5, 9), x)
	}},
	"table, attention and shared weights": {int8: 4, float: 2, quantisers: 2, matrices: 3, build: func(s *sketch) *graph.Value {
		x := s.op("Gather", s.weights(4096, 16), s.Input("tokens", tensor.TypeInt64, open))
		shared := s.op("Transpose", s.weights(16, 16))
		scores := s.op("MatMul", s.op("MatMul", x, shared), s.op("Transpose", s.op("MatMul", x, s.weights(16, 16))))
		return s.op("MatMul", s.op("MatMul", s.op("Softmax", scores), x), shared)
	}},
	"float16": {int8: 2, quantisers: 2, matrices: 2, build: func(s *sketch) *graph.Value {
		half := func(shape ...int) *graph.Value {
			var maker sketch
			maker.Output("", maker.cast(s.weights(shape...), tensor.TypeFloat16))
			return graph.Constant(must(must(maker.Compile(graph.Options{})).Run(context.Background(), nil))[0])
		}
		x := s.op("Add", s.op("MatMul", s.Input("x", tensor.TypeFloat16, 9, 8), half(8, 8)), half(8))
		zeros := s.Add("ConstantOfShape", graph.Attributes{"value": half(1).Constant}, s.op("Shape", x))
		return s.op("MatMul", s.op("Max", x, zeros), s.cast(s.weights(8, 5), tensor.TypeFloat16))
	}},
	"branches": {int8: 4, quantisers: 1, matrices: 4, build: func(s *sketch) *graph.Value {
		x, which := s.Input("x", tensor.TypeFloat32, 9, 8), s.Input("which", tensor.TypeBool)
		then, otherwise := &sketch{random: s.random}, &sketch{random: s.random}
		then.Output("", then.op("MatMul", then.op("Relu", then.op("MatMul", x, s.weights(8, 6))), s.weights(6, 4)))
		otherwise.Output("", otherwise.op("MatMul", x, s.weights(8, 4)))
		y := s.op("If", which)
		s.Nodes[0].Then, s.Nodes[0].Else = &then.Graph, &otherwise.Graph
		return s.op("MatMul", y, s.weights(4, 3))
	}},
	"dead channels and a dead layer": {int8: 2, float: 1, quantisers: 2, matrices: 2, build: func(s *sketch) *graph.Value {
		x := s.conv(s.Input("x", tensor.TypeFloat32, 1, 2, 6, 6), 1, 4, 2, 1, 1)
		copy(floats(s.Nodes[0].Inputs[1].Constant), []float32{0, 0, 1e-30, -1e-12})
		dead := s.conv(s.op("Relu", s.op("Neg", s.op("Abs", x))), 1, 3, 4, 1, 1)
		return s.op("Sub", s.conv(x, 1, 3, 4, 1, 1), dead)
	}},
}

func eachNetwork(t *testing.T, test func(t *testing.T, n network, g *graph.Graph, samples [][]graph.Tensor)) {
	for name, n := range networks {
		t.Run(name, func(t *testing.T) {
			s := newSketch()
			s.Output("y", n.build(s))
			before := file(t, &s.Graph)
			test(t, n, &s.Graph, s.samples(t, 6))
			if !bytes.Equal(before, file(t, &s.Graph)) {
				t.Error("the float graph has changed")
			}
		})
	}
}
