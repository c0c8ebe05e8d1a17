// Package ir is the graph that the compiler works on: a list of nodes, each a core operator over values.
package ir

import "github.com/lanes/lanes/kernels/tensor"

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
