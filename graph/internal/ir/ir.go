// Package ir is the graph that the compiler works on: a list of nodes, each a core operator over values.
package ir

import (
	"fmt"
	"slices"

	"github.com/lanes/lanes/kernels/tensor"
)

// Graph computes Outputs from Inputs. A node comes after those whose outputs it reads.
type Graph struct {
	Inputs, Outputs []*Value
	Nodes           []*Node
}

// Node is a use of an operator.
type Node struct {
	Name    string // of the user's node, for errors and profiles
	Op      Op
	In, Out []*Value // an optional input may be nil
	Plan    *Plan    // nil until the shapes of the inputs are known
}

// Value is a tensor that flows between nodes. At first only its Type is known.
// It is absent until its shape is known too, and a mere layout unless it is Constant.
type Value struct {
	Tensor
	Constant bool
	Producer *Node // nil for inputs and constants
	Uses     int   // by nodes and as an output, as [Graph.Prune] last counted them
}

// Variable returns a value of which only the type is known.
func Variable(t tensor.Type) *Value { return &Value{Tensor: Tensor{Type: t}} }

// Constant returns a value that is always t.
func Constant(t Tensor) *Value {
	if t.Inline {
		t = t.Packed()
	}
	return &Value{Tensor: t, Constant: true}
}

// Known reports whether the shape of v is.
func (v *Value) Known() bool { return !v.Absent() }

// Add appends a node with outputs of the given types.
func (g *Graph) Add(name string, op Op, in []*Value, types ...tensor.Type) *Node {
	n := &Node{Name: name, Op: op, In: in, Out: make([]*Value, len(types))}
	for i, t := range types {
		n.Out[i] = Variable(t)
		n.Out[i].Producer = n
	}
	g.Nodes = append(g.Nodes, n)
	return n
}

// FirstParameter returns the position of the first input whose elements are needed to plan n.
func (n *Node) FirstParameter() int {
	if op, ok := n.Op.(Parametric); ok {
		return min(op.FirstParameter(), len(n.In))
	}
	return len(n.In)
}

// Blame returns err as an error of n.
func (n *Node) Blame(err error) error {
	return fmt.Errorf("the node %.80q (%s): %w", n.Name, NameOf(n.Op), err)
}

// Prune drops the nodes that no output depends on, and counts the uses of each value.
func (g *Graph) Prune() {
	for _, v := range slices.Concat(g.Inputs, g.Outputs) {
		v.Uses = 0
	}
	for _, n := range g.Nodes {
		for _, values := range [...][]*Value{n.In, n.Out} {
			for _, v := range values {
				if v != nil {
					v.Uses = 0
				}
			}
		}
	}
	Use(g.Outputs)
	for i, n := range slices.Backward(g.Nodes) {
		if slices.ContainsFunc(n.Out, func(v *Value) bool { return v.Uses > 0 }) {
			Use(n.In)
		} else {
			g.Nodes[i] = nil
		}
	}
	g.Nodes = slices.DeleteFunc(g.Nodes, func(n *Node) bool { return n == nil })
}

// Use counts one more use of each value that is there.
func Use(values []*Value) {
	for _, v := range values {
		if v != nil {
			v.Uses++
		}
	}
}

// Clone returns a graph with nodes and values of its own. It shares the operators, and the memory of constants.
func (g *Graph) Clone() *Graph {
	twins := make(map[*Value]*Value, 2*len(g.Nodes))
	clone := func(values []*Value, producer *Node) []*Value {
		cloned := make([]*Value, len(values))
		for i, v := range values {
			if v != nil && twins[v] == nil {
				twins[v] = &Value{Tensor: v.Tensor, Constant: v.Constant, Producer: producer}
			}
			cloned[i] = twins[v]
		}
		return cloned
	}
	twin := &Graph{Inputs: clone(g.Inputs, nil), Nodes: make([]*Node, len(g.Nodes))}
	for i, n := range g.Nodes {
		twin.Nodes[i] = &Node{Name: n.Name, Op: n.Op, In: clone(n.In, nil), Plan: n.Plan}
		twin.Nodes[i].Out = clone(n.Out, twin.Nodes[i])
	}
	twin.Outputs = clone(g.Outputs, nil)
	return twin
}
