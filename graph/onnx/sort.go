package onnx

import (
	"slices"

	"github.com/lanes/lanes/graph"
)

// sortNodes puts each node after those whose outputs it reads, and keeps an order that does so already.
// It has a stack of its own, since a chain may be as long as the file.
func sortNodes(g *graph.Graph) error {
	producers := make(map[*graph.Value]*graph.Node, len(g.Nodes))
	for _, n := range g.Nodes {
		for _, v := range n.Outputs {
			if v != nil {
				producers[v] = n
			}
		}
	}
	type visit struct {
		node   *graph.Node
		unseen []*graph.Value
	}
	var stack []visit
	sorted := make([]*graph.Node, 0, len(g.Nodes))
	placed := make(map[*graph.Node]bool, len(g.Nodes)) // false while it is on the stack
	enter := func(n *graph.Node) {
		if _, seen := placed[n]; n != nil && !seen {
			placed[n], stack = false, append(stack, visit{n, reads(n)})
		}
	}
	for _, n := range g.Nodes {
		for enter(n); len(stack) > 0; {
			top := &stack[len(stack)-1]
			if len(top.unseen) == 0 {
				placed[top.node], sorted, stack = true, append(sorted, top.node), stack[:len(stack)-1]
				continue
			}
			v := top.unseen[0]
			top.unseen = top.unseen[1:]
			if done, seen := placed[producers[v]]; seen && !done {
				return refusal("the graph has a cycle: %s depends on itself", quote(v.Name))
			}
			enter(producers[v])
		}
	}
	g.Nodes = sorted
	return nil
}

// reads returns the inputs of a node, and all that its branches read.
func reads(n *graph.Node) []*graph.Value {
	values := slices.Clip(n.Inputs)
	for _, branch := range branches(n) {
		values = append(values, branch.Outputs...)
		for _, inner := range branch.Nodes {
			values = append(values, reads(inner)...)
		}
	}
	return values
}

func branches(n *graph.Node) []*graph.Graph {
	return slices.DeleteFunc([]*graph.Graph{n.Then, n.Else}, func(g *graph.Graph) bool { return g == nil })
}
