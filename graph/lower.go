package graph

import (
	"fmt"
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/graph/internal/ops"
	"github.com/lanes/lanes/internal/algo/strided"
)

// A scope lowers a checked graph, or a branch or a body within one, to core operators.
type scope struct {
	lowered ir.Graph
	values  map[*Value]*ir.Value
	// An inner graph takes what it reads from outside as further inputs.
	outer     *scope
	captured  []*Value
	constants map[*Value]int // of all scopes, with their bytes
}

func (s *scope) inner() *scope {
	return &scope{values: map[*Value]*ir.Value{}, outer: s, constants: s.constants}
}

func (s *scope) value(v *Value) *ir.Value {
	switch {
	case v == nil || s.values[v] != nil:
	case !v.Constant.IsAbsent():
		s.values[v], s.constants[v] = ir.Constant(v.Constant.view), len(v.Constant.view.Data)
	default:
		s.values[v] = ir.Variable(s.outer.value(v).Type)
		s.lowered.Inputs, s.captured = append(s.lowered.Inputs, s.values[v]), append(s.captured, v)
	}
	return s.values[v]
}

func (s *scope) all(values []*Value) []*ir.Value {
	lowered := make([]*ir.Value, len(values))
	for i, v := range values {
		lowered[i] = s.value(v)
	}
	return lowered
}

func (s *scope) lower(g *Graph) (err error) {
	for _, v := range g.Inputs {
		if s.values[v], err = lowerInput(v); err != nil {
			return err
		}
		s.lowered.Inputs = append(s.lowered.Inputs, s.values[v])
	}
	for i, n := range g.Nodes {
		lower := s.lowerCall
		switch n.Op {
		case opIf:
			lower = s.lowerIf
		case opWhile:
			lower = s.lowerWhile
		case opArgSort:
			lower = s.lowerArgSort
		}
		results, err := lower(n, n.label(i))
		if err != nil {
			return n.blame(i, err)
		}
		for i, v := range n.Outputs {
			if v != nil {
				s.values[v] = results[i]
			}
		}
	}
	s.lowered.Outputs = s.all(g.Outputs)
	return nil
}

func (s *scope) lowerCall(n *Node, name string) ([]*ir.Value, error) {
	call := ops.Call{Graph: &s.lowered, Name: name, Op: n.Op, Inputs: s.all(n.Inputs), Attributes: make(map[string]ops.Attribute, len(n.Attributes))}
	for name, a := range n.Attributes {
		call.Attributes[name] = a.lower()
	}
	for _, v := range n.Outputs {
		call.Wanted = append(call.Wanted, v != nil)
	}
	return call.Lower()
}

func lowerInput(v *Value) (*ir.Value, error) {
	d := v.Declared
	if d.AnyRank || slices.ContainsFunc(d.Shape, func(size int) bool { return size < 0 }) {
		return ir.Variable(d.Type), nil
	}
	shape, err := strided.ShapeOf("declaring", fmt.Sprintf("the input %.80q", v.Name), d.Shape)
	if err != nil {
		return nil, err
	}
	return &ir.Value{Tensor: ir.Layout(d.Type, shape)}, nil
}
