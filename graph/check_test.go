package graph_test

import (
	"testing"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

func TestFaultyGraphsAreRefused(t *testing.T) {
	for words, spoil := range map[string]func(s *sketch){
		"no outputs":                  func(s *sketch) { s.Outputs = nil },
		"output 0 is nil":             func(s *sketch) { s.Outputs[0] = nil },
		"node 1 is nil":               func(s *sketch) { s.Nodes[1] = nil },
		"input 0 is not declared":     func(s *sketch) { s.Inputs[0].Declared = nil },
		"output of an earlier node":   func(s *sketch) { s.Nodes[0], s.Nodes[1] = s.Nodes[1], s.Nodes[0] },
		"defined twice":               func(s *sketch) { s.Nodes[1].Outputs[0] = s.Nodes[0].Outputs[0] },
		`["Einsum" "Loop"]`:           func(s *sketch) { s.Nodes[0].Op, s.Nodes[1].Op = "Loop", "Einsum" },
		"only an If":                  func(s *sketch) { s.Nodes[0].Then = new(graph.Graph) },
		"used twice":                  func(s *sketch) { s.Nodes[0].Op, s.Nodes[0].Then = "If", &s.Graph },
		"built wrongly":               func(s *sketch) { s.Nodes[0].Inputs[0] = graph.Constant(graph.Zeros(tensor.TypeBool, -1)) },
		`["slope"] are not supported`: func(s *sketch) { s.Nodes[0].Attributes = graph.Attributes{"slope": graph.Float(1)} },
		"declared as int8":            func(s *sketch) { s.Outputs[0].Declared = &graph.Declaration{Type: tensor.TypeInt8} },
	} {
		s := newSketch(1, false)
		s.Output("y", s.op("Neg", s.op("Relu", s.x(3))))
		spoil(s)
		_, err := s.Compile(graph.Options{})
		testkit.Refused(t, err, kernels.ErrArgument, words)
	}
}

func TestTheWrongTypeGivesAViewWithAnError(t *testing.T) {
	testkit.Refused(t, graph.As[int32](graph.Zeros(tensor.TypeFloat32, 2)).Err(), kernels.ErrArgument, "float32", "int32")
}
