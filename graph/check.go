package graph

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/kernels/tensor"
)

// maxNesting is how deep branches and bodies may lie within each other.
const maxNesting = 32

// Check reports the first fault in the structure of g, or all the operators that are not among the [Operators].
// Attributes, types and shapes are left to [Graph.Compile].
func (g *Graph) Check() error { return g.check("graph.Graph.Check") }

func (g *Graph) check(fn string) error {
	c := checker{operators: Operators(), visible: map[*Value]bool{}, graphs: map[*Graph]bool{}, unknown: map[string]bool{}}
	if err := c.graph(g, 0); err != nil {
		return check.Errorf(check.ErrArgument, fn, "%v", err)
	}
	if len(c.unknown) > 0 {
		return check.Errorf(check.ErrArgument, fn, "the operators %q are not supported", slices.Sorted(maps.Keys(c.unknown)))
	}
	return nil
}

type checker struct {
	operators []string
	visible   map[*Value]bool // false once the branch that defined it has ended
	graphs    map[*Graph]bool
	unknown   map[string]bool
}

func (c *checker) graph(g *Graph, depth int) error {
	switch {
	case g == nil:
		return errors.New("the graph is nil")
	case c.graphs[g]:
		return fmt.Errorf("the graph %.80q is used twice", g.Name)
	case depth > maxNesting:
		return fmt.Errorf("branches lie more than %d deep", maxNesting)
	case len(g.Outputs) == 0:
		return errors.New("the graph has no outputs")
	}
	c.graphs[g] = true
	for i, v := range g.Inputs {
		if v == nil || v.Declared == nil {
			return fmt.Errorf("input %d is not declared", i)
		}
		if err := cmp.Or(v.Declared.check(), c.define(v)); err != nil {
			return fmt.Errorf("the input %.80q %w", v.Name, err)
		}
	}
	for i, n := range g.Nodes {
		if n == nil {
			return fmt.Errorf("node %d is nil", i)
		}
		if err := c.node(n, depth); err != nil {
			return n.blame(i, err)
		}
	}
	for i, v := range g.Outputs {
		if v == nil {
			return fmt.Errorf("output %d is nil", i)
		}
		if err := cmp.Or(v.Declared.check(), c.use(v)); err != nil {
			return fmt.Errorf("the output %.80q %w", v.Name, err)
		}
	}
	for _, v := range g.Inputs {
		c.visible[v] = false
	}
	for _, n := range g.Nodes {
		for _, v := range n.Outputs {
			c.visible[v] = false
		}
	}
	return nil
}

func (c *checker) node(n *Node, depth int) error {
	if _, known := slices.BinarySearch(c.operators, n.Op); !known {
		c.unknown[n.Op] = true
	}
	for i, v := range n.Inputs {
		if err := c.use(v); err != nil {
			return fmt.Errorf("input %d, %.80q, %w", i, v.Name, err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(n.Attributes)) {
		if err := checkAttribute(n.Attributes[name]); err != nil {
			return fmt.Errorf("the attribute %.80q: %w", name, err)
		}
	}
	if err := cmp.Or(c.branches(n, depth+1), c.body(n, depth+1)); err != nil {
		return err
	}
	for i, v := range n.Outputs {
		if err := c.define(v); err != nil {
			return fmt.Errorf("output %d, %.80q, %w", i, v.Name, err)
		}
	}
	return nil
}

func (c *checker) branches(n *Node, depth int) error {
	if n.Op != opIf {
		if n.Then != nil || n.Else != nil {
			return errors.New("it has a branch, which only an If may")
		}
		return nil
	}
	for _, branch := range []*Graph{n.Then, n.Else} {
		switch err := c.graph(branch, depth); {
		case err != nil:
			return err
		case len(branch.Inputs) > 0:
			return fmt.Errorf("a branch has %d inputs, want none", len(branch.Inputs))
		case len(branch.Outputs) != len(n.Outputs):
			return fmt.Errorf("a branch has %d outputs, want the node's %d", len(branch.Outputs), len(n.Outputs))
		}
	}
	return nil
}

func (c *checker) body(n *Node, depth int) error {
	switch {
	case n.Op == opWhile || n.Op == opArgSort:
		return c.graph(n.Body, depth)
	case n.Body != nil:
		return fmt.Errorf("it has a body, which only a %s or a %s may", opWhile, opArgSort)
	}
	return nil
}

func (c *checker) define(v *Value) error {
	switch _, defined := c.visible[v]; {
	case v == nil:
		return nil
	case defined:
		return errors.New("is defined twice")
	case !v.Constant.IsAbsent():
		return errors.New("is a constant too")
	}
	c.visible[v] = true
	return nil
}

func (c *checker) use(v *Value) error {
	switch {
	case v == nil || c.visible[v]:
		return nil
	case v.Constant.IsAbsent():
		return errors.New("is no input, constant or output of an earlier node")
	case v.Constant.Err() != nil:
		return fmt.Errorf("is a constant that was built wrongly: %w", v.Constant.Err())
	}
	return nil
}

func checkAttribute(a Attribute) error {
	switch a := a.(type) {
	case Int, Float, Text, Ints, Floats, Texts:
		return nil
	case ElementType:
		return ir.CheckType("graph.ElementType", tensor.Type(a))
	case Tensor:
		return a.view.Present("graph.Tensor", "it")
	}
	return fmt.Errorf("it is %T, want a kind of attribute", a)
}

func (d *Declaration) check() error {
	switch {
	case d == nil:
	case ir.CheckType("", d.Type) != nil:
		return fmt.Errorf("has the unknown %v", d.Type)
	case len(d.Shape) > tensor.MaxRank:
		return fmt.Errorf("has %d axes, want at most %d", len(d.Shape), tensor.MaxRank)
	case d.Axes != nil && len(d.Axes) != len(d.Shape):
		return fmt.Errorf("has names for %d axes, want %d", len(d.Axes), len(d.Shape))
	}
	return nil
}

// label returns a name for the node at a position: its own, or else that of its first output, or else the position.
func (n *Node) label(position int) string {
	switch {
	case n.Name != "":
		return n.Name
	case len(n.Outputs) > 0 && n.Outputs[0] != nil && n.Outputs[0].Name != "":
		return n.Outputs[0].Name
	}
	return fmt.Sprint("#", position)
}

func (n *Node) blame(position int, err error) error {
	return fmt.Errorf("the node %.80q (%s): %w", n.label(position), word(n.Op), err)
}
