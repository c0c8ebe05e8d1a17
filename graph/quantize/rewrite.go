package quantize

import (
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/kernels/tensor"
)

func branches(n *graph.Node) []*graph.Graph {
	if n.Then == nil {
		return nil
	}
	return []*graph.Graph{n.Then, n.Else}
}

// allNodes goes through the nodes of g in order, and through those of a branch before its If.
func allNodes(g *graph.Graph) iter.Seq[*graph.Node] {
	return func(yield func(*graph.Node) bool) {
		for _, n := range g.Nodes {
			for _, branch := range branches(n) {
				for inner := range allNodes(branch) {
					if !yield(inner) {
						return
					}
				}
			}
			if !yield(n) {
				return
			}
		}
	}
}

// reads returns the inputs of n, and all that its branches read or give.
func reads(n *graph.Node) []*graph.Value {
	values := slices.DeleteFunc(slices.Clone(n.Inputs), func(v *graph.Value) bool { return v == nil })
	for _, branch := range branches(n) {
		for _, inner := range branch.Nodes {
			values = append(values, reads(inner)...)
		}
		values = append(values, branch.Outputs...)
	}
	return values
}

// rewrite returns a graph with the ends of g. For each node, edit gets a copy to change, and appends what stands for it.
func rewrite(g *graph.Graph, edit func(out *graph.Graph, original, n *graph.Node)) *graph.Graph {
	out := &graph.Graph{Name: g.Name, Inputs: slices.Clone(g.Inputs), Outputs: slices.Clone(g.Outputs), Metadata: maps.Clone(g.Metadata)}
	for _, original := range g.Nodes {
		n := *original
		n.Inputs, n.Outputs, n.Attributes = slices.Clone(n.Inputs), slices.Clone(n.Outputs), maps.Clone(n.Attributes)
		if n.Then != nil {
			n.Then, n.Else = rewrite(n.Then, edit), rewrite(n.Else, edit)
		}
		edit(out, original, &n)
	}
	return out
}

// substitute replaces the values that have a substitute.
func substitute(values []*graph.Value, substitutes map[*graph.Value]*graph.Value) {
	for i, v := range values {
		if other := substitutes[v]; other != nil {
			values[i] = other
		}
	}
}

// prune drops the nodes that no output depends on.
func prune(g *graph.Graph) *graph.Graph {
	needed := setOf(g.Outputs)
	var kept []*graph.Node
	for _, n := range slices.Backward(g.Nodes) {
		if !slices.ContainsFunc(n.Outputs, needed.has) {
			continue
		}
		for _, branch := range branches(n) {
			prune(branch)
		}
		needed.add(reads(n)...)
		kept = append(kept, n)
	}
	slices.Reverse(kept)
	g.Nodes = kept
	return g
}

type set map[*graph.Value]bool

func setOf(values []*graph.Value) set {
	s := set{}
	s.add(values...)
	return s
}

func (s set) has(v *graph.Value) bool { return s[v] }

func (s set) add(values ...*graph.Value) {
	for _, v := range values {
		s[v] = v != nil
	}
}

// connect appends a node that gives a value which exists already.
func connect(g *graph.Graph, output *graph.Value, op string, attributes graph.Attributes, inputs ...*graph.Value) {
	g.Nodes = append(g.Nodes, &graph.Node{Op: op, Attributes: attributes, Inputs: inputs, Outputs: []*graph.Value{output}})
}

// feed makes v an input of g, of any shape.
func feed(g *graph.Graph, v *graph.Value, t tensor.Type) {
	input := g.Input(v.Name, t)
	input.Declared.AnyRank = true
	connect(g, v, "Identity", nil, input)
}

func isConstant(v *graph.Value) bool { return v != nil && !v.Constant.IsAbsent() }

// named returns v with a name. Those of new values are short, since a file repeats them at each use.
func named(name string, v *graph.Value) *graph.Value {
	v.Name = name
	return v
}

func constant[T tensor.Feedable](name string, elements []T, shape ...int) *graph.Value {
	return named(name, graph.Constant(graph.Of(tensor.Of(elements, shape...))))
}

func number(x float32) *graph.Value { return constant("c", []float32{x}) }

// along returns a vector with so many axes of size 1 after its own, which makes it broadcast along an earlier axis.
func along(vector *graph.Value, trailing int) *graph.Value {
	return constant(vector.Name, floats(vector.Constant), append([]int{vector.Constant.Len()}, slices.Repeat([]int{1}, trailing)...)...)
}

// floats returns the elements of a tensor of float32 in row-major order.
func floats(t graph.Tensor) []float32 {
	return graph.As[float32](graph.FromBytes(t.Type(), t.Bytes(), t.Shape()...)).Data()
}

func castTo(t tensor.Type) graph.Attributes { return graph.Attributes{"to": graph.ElementType(t)} }

// evaluate returns as a constant what some nodes make of constants.
func evaluate(nodes []*graph.Node, v *graph.Value) (*graph.Value, error) {
	program, err := prune(&graph.Graph{Nodes: nodes, Outputs: []*graph.Value{v}}).Compile(graph.Options{Literal: true, Workers: 1})
	if err != nil {
		return nil, err
	}
	results, err := program.Run(context.Background(), nil)
	if err != nil {
		return nil, err
	}
	return named(v.Name, graph.Constant(results[0])), nil
}

func cast(t graph.Tensor, to tensor.Type) (graph.Tensor, error) {
	if t.Type() == to {
		return t, nil
	}
	var g graph.Graph
	v := g.Add("Cast", castTo(to), graph.Constant(t))
	v, err := evaluate(g.Nodes, v)
	if err != nil {
		return graph.Tensor{}, err
	}
	return v.Constant, nil
}

func integer(n *graph.Node, attribute string, otherwise int) int {
	if a, ok := n.Attributes[attribute].(graph.Int); ok {
		return int(a)
	}
	return otherwise
}

func float(n *graph.Node, attribute string, otherwise float32) float32 {
	if a, ok := n.Attributes[attribute].(graph.Float); ok {
		return float32(a)
	}
	return otherwise
}
