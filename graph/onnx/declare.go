package onnx

import (
	"slices"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/kernels/tensor"
)

// declareOutputs returns the type and the rank of each output, which ONNX wants. The compiler knows what the graph does not say.
func declareOutputs(g *graph.Graph) ([]*graph.Declaration, error) {
	list := make([]*graph.Declaration, len(g.Outputs))
	for i, v := range g.Outputs {
		list[i] = v.Declared
	}
	if !slices.Contains(list, nil) {
		return list, nil
	}
	program, err := g.Compile(graph.Options{Literal: true})
	if err != nil {
		return nil, err
	}
	var ranks []int
	for i, spec := range program.Outputs() {
		if list[i] != nil {
			continue
		}
		list[i] = &graph.Declaration{Type: spec.Type, Shape: spec.Shape, AnyRank: spec.Unchecked}
		if spec.Unchecked && ranks == nil {
			ranks = outputRanks(g)
		}
		if spec.Unchecked && ranks[i] >= 0 {
			list[i].Shape, list[i].AnyRank = slices.Repeat([]int{tensor.Dynamic}, ranks[i]), false
		}
	}
	return list, nil
}

// outputRanks returns those for some size of the dynamic axes that the graph accepts, or -1 where one is still unknown.
func outputRanks(g *graph.Graph) []int {
	ranks := slices.Repeat([]int{-1}, len(g.Outputs))
	for _, size := range []int{64, 3, 1} {
		program, err := withDynamicSize(g, size).Compile(graph.Options{Literal: true})
		if err != nil {
			continue
		}
		for i, spec := range program.Outputs() {
			if !spec.Unchecked {
				ranks[i] = len(spec.Shape)
			}
		}
		break
	}
	return ranks
}

// withDynamicSize returns a graph that feeds g with inputs whose dynamic axes have a size.
func withDynamicSize(g *graph.Graph, size int) *graph.Graph {
	fixed := &graph.Graph{Outputs: g.Outputs}
	for _, v := range g.Inputs {
		input := fixed.Input(v.Name, v.Declared.Type, v.Declared.Shape...)
		input.Declared.AnyRank = v.Declared.AnyRank
		for axis, declared := range v.Declared.Shape {
			if declared < 0 {
				input.Declared.Shape[axis] = size
			}
		}
		fixed.Nodes = append(fixed.Nodes, identity(input, v))
	}
	fixed.Nodes = append(fixed.Nodes, g.Nodes...)
	return fixed
}

func identity(from, to *graph.Value) *graph.Node {
	return &graph.Node{Op: "Identity", Inputs: []*graph.Value{from}, Outputs: []*graph.Value{to}}
}
