package graph

import (
	"fmt"
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/kernels/tensor"
)

var condition = []tensor.Type{tensor.TypeBool}

func (s *scope) lowerIf(n *Node, name string) ([]*ir.Value, error) {
	in := s.all(n.Inputs)
	if len(in) != 1 || in[0] == nil || in[0].Type != tensor.TypeBool || len(n.Attributes) > 0 {
		return nil, fmt.Errorf("%w: want one input, of bools, and no attributes", check.ErrArgument)
	}
	then, otherwise := s.inner(), s.inner()
	if err := then.lower(n.Then); err != nil {
		return nil, err
	}
	otherwise.all(then.captured) // so that both have the same inputs
	if err := otherwise.lower(n.Else); err != nil {
		return nil, err
	}
	in = append(in, s.all(otherwise.captured)...)
	then.all(otherwise.captured)
	types := typesOf(then.lowered.Outputs)
	for i, t := range typesOf(otherwise.lowered.Outputs) {
		if t != types[i] {
			return nil, fmt.Errorf("%w: output %d is %v in one branch and %v in the other", check.ErrArgument, i, types[i], t)
		}
	}
	return s.lowered.Add(name, ir.Control{Flow: ir.If, Graphs: []*ir.Graph{&then.lowered, &otherwise.lowered}}, in, types...).Out, nil
}

func (s *scope) lowerWhile(n *Node, name string) ([]*ir.Value, error) {
	in := s.all(n.Inputs)
	if len(in) != 1+len(n.Outputs) || slices.Contains(in, nil) || in[0].Type != tensor.TypeBool || len(n.Attributes) > 0 {
		return nil, fmt.Errorf("%w: want a condition of bools, a further input for each output, and no attributes", check.ErrArgument)
	}
	types := typesOf(in)
	body, captured, err := s.lowerBody(n.Body, types[1:], types)
	if err != nil {
		return nil, err
	}
	return s.lowered.Add(name, ir.Control{Flow: ir.While, Graphs: []*ir.Graph{body}}, append(in, captured...), types[1:]...).Out, nil
}

func (s *scope) lowerArgSort(n *Node, name string) ([]*ir.Value, error) {
	keys := s.all(n.Inputs)
	axis, ok := n.Attributes["axis"].(Int)
	if len(keys) == 0 || slices.Contains(keys, nil) || len(n.Outputs) != 1 || !ok || len(n.Attributes) > 1 || axis < -tensor.MaxRank || axis >= tensor.MaxRank {
		return nil, fmt.Errorf("%w: want some keys, one output, and an axis as the only attribute", check.ErrArgument)
	}
	var pairs []tensor.Type
	for _, key := range keys {
		pairs = append(pairs, key.Type, key.Type)
	}
	body, captured, err := s.lowerBody(n.Body, pairs, condition)
	if err != nil {
		return nil, err
	}
	op := ir.Control{Flow: ir.ArgSort, Graphs: []*ir.Graph{body}, Axis: int(axis)}
	return s.lowered.Add(name, op, append(keys, captured...), tensor.TypeInt64).Out, nil
}

// lowerBody lowers one that takes and gives some types. It returns what that reads from outside too.
func (s *scope) lowerBody(g *Graph, takes, gives []tensor.Type) (body *ir.Graph, captured []*ir.Value, err error) {
	inner := s.inner()
	if err := inner.lower(g); err != nil {
		return nil, nil, err
	}
	body = &inner.lowered
	if in, out := typesOf(body.Inputs[:len(g.Inputs)]), typesOf(body.Outputs); !slices.Equal(in, takes) || !slices.Equal(out, gives) {
		return nil, nil, fmt.Errorf("%w: the body takes %v and gives %v, want %v and %v", check.ErrArgument, in, out, takes, gives)
	}
	return body, s.all(inner.captured), nil
}

func typesOf(values []*ir.Value) []tensor.Type {
	types := make([]tensor.Type, len(values))
	for i, v := range values {
		types[i] = v.Type
	}
	return types
}
