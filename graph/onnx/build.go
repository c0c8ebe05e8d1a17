package onnx

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lanes/lanes/graph"
)

// A scope turns the nodes of a graph, a branch or one call of a function into those of a graph.Graph.
type scope struct {
	functions map[operator]*functionProto
	weights   *weights
	opset     int64
	byPyTorch bool
	arguments map[string]*attributeProto // of the enclosing call

	outer  *scope // of a branch
	values map[string]*graph.Value
	into   *graph.Graph
}

func build(m *modelProto, w *weights) (*graph.Graph, error) {
	s := &scope{functions: m.functions, weights: w, opset: m.opset, byPyTorch: strings.HasPrefix(m.producer, "pytorch")}
	g, err := s.graph(m.graph)
	if err != nil {
		return nil, err
	}
	for i, v := range g.Outputs {
		if v.Declared == nil {
			v.Declared = m.graph.outputs[i].declared
		}
	}
	g.Metadata = m.metadata
	if err := g.Check(); err != nil {
		return nil, err
	}
	return g, nil
}

// graph builds one in a new scope within s.
func (s *scope) graph(proto *graphProto) (*graph.Graph, error) {
	g := &graph.Graph{Name: proto.name}
	inner := *s
	inner.outer, inner.values, inner.into = s, map[string]*graph.Value{}, g
	for _, t := range proto.initializers {
		x, err := s.weights.load(t)
		if err != nil {
			return nil, err
		}
		if err := inner.define(t.name, &graph.Value{Name: t.name, Constant: x}); err != nil {
			return nil, err
		}
	}
	for _, input := range proto.freeInputs() {
		if input.declared == nil {
			return nil, refusal("the input %s has no type", quote(input.name))
		}
		v := &graph.Value{Name: input.name, Declared: input.declared}
		if err := inner.define(input.name, v); err != nil {
			return nil, err
		}
		g.Inputs = append(g.Inputs, v)
	}
	if err := inner.nodes(proto.nodes); err != nil {
		return nil, err
	}
	for _, output := range proto.outputs {
		v, _ := inner.lookup(output.name)
		if v == nil {
			return nil, refusal("nothing defines the output %s", quote(output.name))
		}
		g.Outputs = append(g.Outputs, v)
	}
	return g, sortNodes(g)
}

// freeInputs leaves out the initialisers, which older files list as inputs too.
func (g *graphProto) freeInputs() []valueProto {
	initialised := make(map[string]bool, len(g.initializers))
	for _, t := range g.initializers {
		initialised[t.name] = true
	}
	return slices.DeleteFunc(slices.Clone(g.inputs), func(v valueProto) bool { return initialised[v.name] })
}

func (s *scope) define(name string, v *graph.Value) error {
	if _, taken := s.values[name]; taken {
		return refusal("the name %s is defined twice", quote(name))
	}
	s.values[name] = v
	return nil
}

// lookup finds nil for the empty name, and for an input of a function that its caller left out.
func (s *scope) lookup(name string) (v *graph.Value, found bool) {
	for ; name != "" && s != nil; s = s.outer {
		if v, found = s.values[name]; found {
			return v, true
		}
	}
	return nil, name == ""
}

// nodes makes all values first, and the constants next, so that the order in the file does not matter.
func (s *scope) nodes(nodes []*nodeProto) error {
	for _, n := range nodes {
		for _, name := range n.outputs {
			if name == "" {
				continue
			}
			if err := s.define(name, &graph.Value{Name: name}); err != nil {
				return err
			}
		}
	}
	for _, constants := range []bool{true, false} {
		for _, n := range nodes {
			if (n.op.name == "Constant") != constants {
				continue
			}
			if err := s.node(n); err != nil {
				return fmt.Errorf("%s: %w", n.label(), err)
			}
		}
	}
	return nil
}

func (n *nodeProto) label() string {
	if n.name == "" && len(n.outputs) > 0 {
		return fmt.Sprintf("the %s that gives %s", quote(n.op.String()), quote(n.outputs[0]))
	}
	return fmt.Sprintf("the %s named %s", quote(n.op.String()), quote(n.name))
}

func (s *scope) node(proto *nodeProto) error {
	n := &graph.Node{Name: proto.name, Op: proto.op.name, Attributes: graph.Attributes{}}
	for _, name := range proto.inputs {
		v, found := s.lookup(name)
		if !found {
			return refusal("nothing defines its input %s", quote(name))
		}
		n.Inputs = append(n.Inputs, v)
	}
	for _, name := range proto.outputs {
		v, _ := s.lookup(name)
		n.Outputs = append(n.Outputs, v)
	}
	attributes, err := s.resolve(proto.attributes)
	if err != nil {
		return err
	}
	if f := s.functions[proto.op]; f != nil {
		return s.inline(f, n, attributes)
	}
	for _, a := range proto.attributes {
		if resolved := attributes[a.name]; resolved != nil {
			if err := s.set(n, a.name, resolved); err != nil {
				return err
			}
		}
	}
	if rewrite := microsoftRewrite(proto.op); rewrite != nil {
		r := &rewriter{Node: n, graph: s.into}
		s.into.Nodes = append(s.into.Nodes, n)
		rewrite(r)
		return r.err
	}
	if s.byPyTorch && n.Op == "Resize" {
		(&rewriter{Node: n, graph: s.into}).alignAsPyTorch()
	}
	return upgrade(s.into, n, s.opset)
}

// resolve returns attributes by name, with the caller's in the place of references to them.
func (s *scope) resolve(list []*attributeProto) (map[string]*attributeProto, error) {
	attributes := map[string]*attributeProto{}
	for _, a := range list {
		switch {
		case attributes[a.name] != nil:
			return nil, refusal("it has the attribute %s twice", quote(a.name))
		case a.reference == "":
			attributes[a.name] = a
		case s.arguments == nil:
			return nil, refusal("the attribute %s refers to one of a function, but is in none", quote(a.name))
		case s.arguments[a.reference] != nil:
			attributes[a.name] = s.arguments[a.reference]
		}
	}
	return attributes, nil
}

// set gives a node an attribute or a branch.
func (s *scope) set(n *graph.Node, name string, a *attributeProto) (err error) {
	isBranch := n.Op == "If" && a.kind == kindGraph && a.graph != nil
	switch number, isInt := a.plain.(graph.Int); {
	case isInt && namesType(name, number):
		if unsupported := dataType(number).unsupported(); unsupported != "" {
			return refusal("the attribute %s is the unsupported type %s", name, unsupported)
		}
		n.Attributes[name] = graph.ElementType(elementTypes[dataType(number)])
	case isInt && mayNameType(name):
	case a.plain != nil:
		n.Attributes[name] = a.plain
	case a.kind == kindTensor && a.tensor != nil:
		n.Attributes[name], err = s.weights.load(a.tensor)
	case isBranch && name == "then_branch":
		n.Then, err = s.graph(a.graph)
	case isBranch && name == "else_branch":
		n.Else, err = s.graph(a.graph)
	default:
		return refusal("the attribute %s is empty, or of a kind (%d) that the operator does not take", quote(name), a.kind)
	}
	return err
}

// inline adds the nodes of a function in the place of a call.
func (s *scope) inline(f *functionProto, call *graph.Node, attributes map[string]*attributeProto) error {
	if len(call.Inputs) > len(f.inputs) || len(call.Outputs) > len(f.outputs) {
		return refusal("it has %d inputs and %d outputs, want at most %d and %d", len(call.Inputs), len(call.Outputs), len(f.inputs), len(f.outputs))
	}
	inner := *s
	inner.outer, inner.values, inner.opset = nil, map[string]*graph.Value{}, f.opsetOr(s.opset)
	inner.arguments = maps.Clone(f.defaults)
	maps.Copy(inner.arguments, attributes)
	for _, a := range inner.arguments {
		if a.graph != nil {
			return refusal("a graph is passed to a function, which is not supported")
		}
	}
	for i, name := range f.inputs {
		if err := inner.define(name, at(call.Inputs, i)); err != nil {
			return err
		}
	}
	if err := inner.nodes(f.nodes); err != nil {
		return err
	}
	for i, output := range call.Outputs {
		if output == nil {
			continue
		}
		result, _ := inner.lookup(f.outputs[i])
		if result == nil {
			return refusal("nothing defines the output %s", quote(f.outputs[i]))
		}
		s.into.Nodes = append(s.into.Nodes, identity(result, output))
	}
	return nil
}

// at returns nil for an input or output past the last.
func at(values []*graph.Value, i int) *graph.Value {
	if i < len(values) {
		return values[i]
	}
	return nil
}
