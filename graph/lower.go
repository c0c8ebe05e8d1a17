package graph

import (
	"fmt"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/graph/internal/ops"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/kernels/tensor"
)

// A scope lowers a checked graph, or a branch of one, to core operators.
type scope struct {
	lowered ir.Graph
	values  map[*Value]*ir.Value
	// A branch takes what it reads from outside as inputs.
	outer     *scope
	captured  []*Value
	constants map[*Value]int // of all scopes, with their bytes
}

func (s *scope) branch() *scope {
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

func (s *scope) lower(g *Graph) error {
	for i, n := range g.Nodes {
		lower := s.lowerCall
		if n.Op == "If" {
			lower = s.lowerIf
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

func (s *scope) lowerIf(n *Node, name string) ([]*ir.Value, error) {
	in := s.all(n.Inputs)
	if len(in) != 1 || in[0] == nil || in[0].Type != tensor.TypeBool || len(n.Attributes) > 0 {
		return nil, fmt.Errorf("%w: want one input, of bools, and no attributes", check.ErrArgument)
	}
	then, otherwise := s.branch(), s.branch()
	if err := then.lower(n.Then); err != nil {
		return nil, err
	}
	otherwise.all(then.captured) // so that both have the same inputs
	if err := otherwise.lower(n.Else); err != nil {
		return nil, err
	}
	in = append(in, s.all(otherwise.captured)...)
	then.all(otherwise.captured)
	types := make([]tensor.Type, len(n.Outputs))
	for i := range types {
		if types[i] = then.lowered.Outputs[i].Type; types[i] != otherwise.lowered.Outputs[i].Type {
			return nil, fmt.Errorf("%w: output %d is %v in one branch and %v in the other", check.ErrArgument, i, types[i], otherwise.lowered.Outputs[i].Type)
		}
	}
	return s.lowered.Add(name, ir.If{Then: &then.lowered, Else: &otherwise.lowered}, in, types...).Out, nil
}
