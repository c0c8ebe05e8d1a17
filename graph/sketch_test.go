package graph_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/tensor"
)

// A sketch is a graph of float32 in the making, with random weights and a random tensor for each input.
type sketch struct {
	graph.Graph
	random  *rand.Rand
	dynamic bool // the inputs leave their sizes open
	feeds   []graph.Tensor
}

type value = *graph.Value

func newSketch(seed int, dynamic bool) *sketch {
	return &sketch{random: testkit.Rand(seed), dynamic: dynamic}
}

func (s *sketch) noise(shape ...int) graph.Tensor {
	t := graph.Zeros(tensor.TypeFloat32, shape...)
	copy(graph.As[float32](t).Data(), testkit.Normal[float32](s.random, t.Len()))
	return t
}

func (s *sketch) fed(t graph.Tensor) value {
	shape := t.Shape()
	if s.feeds = append(s.feeds, t); s.dynamic {
		shape = slices.Repeat([]int{tensor.Dynamic}, len(shape))
	}
	return s.Input("x", t.Type(), shape...)
}

func (s *sketch) x(shape ...int) value            { return s.fed(s.noise(shape...)) }
func (s *sketch) w(shape ...int) value            { return graph.Constant(s.noise(shape...)) }
func (s *sketch) op(op string, in ...value) value { return s.Add(op, nil, in...) }

func scalarOf(x float64) value { return graph.Constant(graph.Of(tensor.Scalar(float32(x)))) }

func indicesOf(list ...int) value {
	wide := make([]int64, len(list))
	for i, n := range list {
		wide[i] = int64(n)
	}
	return graph.Constant(graph.Of(tensor.Of(wide, len(wide))))
}

// conv keeps the size of the images, and the magnitude of their elements.
func (s *sketch) conv(x value, in, out, side, groups int) value {
	w, pad := s.w(out, in/groups, side, side), int64(side/2)
	for i := range w.Constant.Len() {
		graph.As[float32](w.Constant).Data()[i] /= float32(side) * float32(math.Sqrt(float64(in/groups)))
	}
	return s.Add("Conv", graph.Attributes{"group": graph.Int(groups), "pads": graph.Ints{pad, pad, pad, pad}}, x, w, s.w(out))
}

func (s *sketch) transpose(x value, order ...int64) value {
	return s.Add("Transpose", graph.Attributes{"perm": graph.Ints(order)}, x)
}

func (s *sketch) concat(axis int, in ...value) value {
	return s.Add("Concat", graph.Attributes{"axis": graph.Int(axis)}, in...)
}

func (s *sketch) program(t *testing.T, o graph.Options) *graph.Program {
	t.Helper()
	p, err := s.Compile(o)
	testkit.Must(t, err)
	return p
}

func resultsOf(t *testing.T, p *graph.Program, feeds ...graph.Tensor) []graph.Tensor {
	t.Helper()
	results, err := p.Run(t.Context(), nil, feeds...)
	testkit.Must(t, err)
	return results
}

// nodeByNode computes the outputs with a literal program for each node, so nothing is fused, viewed or reused.
func (s *sketch) nodeByNode(t *testing.T) (results []graph.Tensor) {
	t.Helper()
	known := map[value]graph.Tensor{}
	for i, v := range s.Inputs {
		known[v] = s.feeds[i]
	}
	for _, n := range s.Nodes {
		var single sketch
		in := slices.Clone(n.Inputs)
		for i, v := range in {
			if x, ok := known[v]; ok {
				in[i] = single.fed(x)
			}
		}
		single.Outputs = single.AddMany(n.Op, n.Attributes, len(n.Outputs), in...)
		for i, result := range resultsOf(t, single.program(t, graph.Options{Literal: true}), single.feeds...) {
			known[n.Outputs[i]] = result
		}
	}
	for _, v := range s.Outputs {
		results = append(results, known[v])
	}
	return results
}

// agreeClosely compares floats, relative to the largest.
func agreeClosely(t *testing.T, got, want []graph.Tensor) {
	t.Helper()
	for i := range want {
		testkit.Equal(t, "the shape", got[i].Shape(), want[i].Shape())
		largest := 0.0
		for _, x := range graph.As[float32](want[i]).Data() {
			if x-x == 0 {
				largest = max(largest, math.Abs(float64(x)))
			}
		}
		testkit.Near(t, "the result", graph.As[float32](got[i]).Data(), graph.As[float32](want[i]).Data(), 2e-5*largest, 0)
	}
}

// stepsOf lists what a program runs.
func stepsOf(t *testing.T, p *graph.Program, feeds ...graph.Tensor) string {
	t.Helper()
	profile, err := p.Profile(t.Context(), feeds...)
	testkit.Must(t, err)
	var ops []string
	for _, step := range profile.Steps {
		op, _, _ := strings.Cut(step.Op, " ")
		ops = append(ops, op)
	}
	return strings.Join(ops, " ")
}
