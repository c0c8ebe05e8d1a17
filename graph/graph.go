package graph

import (
	"slices"

	"github.com/lanes/lanes/graph/internal/ops"
	"github.com/lanes/lanes/kernels/tensor"
)

// Graph is a model: nodes that compute Outputs from Inputs and constants. It is plain data,
// which a program may build, inspect and rewrite; [Graph.Check] says whether it is sound.
type Graph struct {
	Name            string
	Inputs, Outputs []*Value
	Nodes           []*Node           // each after those whose outputs it reads
	Metadata        map[string]string // what the author noted, such as the names of classes

	_ [0]func()
}

// Node is a use of an operator. The [Operators] have the names, inputs, attributes and meaning that they have in the
// newest ONNX. Those whose names start with [OwnPrefix] are not in ONNX, and docs/graph.md defines them.
type Node struct {
	Name            string
	Op              string
	Inputs, Outputs []*Value // nil where an optional one is left out
	Attributes      Attributes
	// Then and Else are the branches of an If. They have no inputs, and may read the values that come before the node.
	Then, Else *Graph
	// Body is what a lanes.While repeats, or what a lanes.ArgSort compares with. It may read such values too.
	Body *Graph

	_ [0]func()
}

// Value is an input of a graph, a constant, or an output of one node. It is known by its address, so names may repeat or be empty.
type Value struct {
	Name     string
	Constant Tensor // absent, unless the value is one
	// Declared is needed for an input of a graph, and optional for an output. Elsewhere it is not read.
	Declared *Declaration

	_ [0]func()
}

// Declaration is what an input or an output of a graph is said to be.
type Declaration struct {
	Type    tensor.Type
	Shape   []int    // a size, or tensor.Dynamic, for each axis
	Axes    []string // nil, or for each axis a name such as "batch", which may be empty
	AnyRank bool     // nothing is said of the shape

	_ [0]func()
}

// OwnPrefix starts the names of the operators that ONNX does not have. A file cannot hold them.
const OwnPrefix = "lanes."

// The operators that run graphs.
const (
	opIf      = "If"
	opWhile   = OwnPrefix + "While"
	opArgSort = OwnPrefix + "ArgSort"
)

// Operators returns the names that a node's Op may have, in order.
func Operators() []string {
	return slices.Sorted(slices.Values(append(ops.Names(), opIf, opWhile, opArgSort)))
}

// Constant returns a value that is always t, whose memory must not change while the graph or its programs are in use.
func Constant(t Tensor) *Value { return &Value{Constant: t} }

// Input appends an input, with a size or tensor.Dynamic for each axis.
func (g *Graph) Input(name string, t tensor.Type, shape ...int) *Value {
	v := &Value{Name: name, Declared: &Declaration{Type: t, Shape: slices.Clone(shape)}}
	g.Inputs = append(g.Inputs, v)
	return v
}

// Add appends a node with one output, and returns that.
func (g *Graph) Add(op string, attributes Attributes, inputs ...*Value) *Value {
	return g.AddMany(op, attributes, 1, inputs...)[0]
}

// AddMany is Add for a node with so many outputs.
func (g *Graph) AddMany(op string, attributes Attributes, outputs int, inputs ...*Value) []*Value {
	n := &Node{Op: op, Attributes: attributes, Inputs: slices.Clone(inputs)}
	for range outputs {
		n.Outputs = append(n.Outputs, new(Value))
	}
	g.Nodes = append(g.Nodes, n)
	return slices.Clone(n.Outputs)
}

// Output names a value, and appends it to the outputs.
func (g *Graph) Output(name string, v *Value) {
	if v != nil {
		v.Name = name
	}
	g.Outputs = append(g.Outputs, v)
}
