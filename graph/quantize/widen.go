package quantize

import (
	"slices"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/kernels/tensor"
)

// widen returns a copy of g that has float32 wherever g has floats of 16 bits, but for its inputs and outputs.
func widen(g *graph.Graph, outputs []tensor.FeedSpec) *graph.Graph {
	var start, end graph.Graph
	wide := map[*graph.Value]*graph.Value{}
	widenSource := func(v *graph.Value) {
		if wide[v] == nil {
			wide[v] = named(v.Name, start.Add("Cast", castTo(tensor.TypeFloat32), v))
		}
	}
	for _, v := range g.Inputs {
		if ir.IsHalf(v.Declared.Type) {
			widenSource(v)
		}
	}
	for i, v := range g.Outputs {
		if ir.IsHalf(outputs[i].Type) && wide[v] == nil && !isConstant(v) {
			wide[v] = new(graph.Value)
			connect(&end, v, "Cast", castTo(outputs[i].Type), wide[v])
		}
	}
	out := rewrite(g, func(out *graph.Graph, _, n *graph.Node) {
		for _, v := range reads(n) {
			if isConstant(v) && ir.IsHalf(v.Constant.Type()) {
				widenSource(v)
			}
		}
		substitute(n.Inputs, wide)
		substitute(n.Outputs, wide)
		for _, branch := range branches(n) {
			substitute(branch.Outputs, wide)
		}
		if to, ok := n.Attributes["to"].(graph.ElementType); ok && ir.IsHalf(tensor.Type(to)) {
			n.Attributes["to"] = graph.ElementType(tensor.TypeFloat32)
		}
		out.Nodes = append(out.Nodes, n)
		if fill, ok := n.Attributes["value"].(graph.Tensor); ok && ir.IsHalf(fill.Type()) { // of ConstantOfShape
			result := n.Outputs[0]
			n.Outputs[0] = new(graph.Value)
			connect(out, result, "Cast", castTo(tensor.TypeFloat32), n.Outputs[0])
		}
	})
	out.Nodes = slices.Concat(start.Nodes, out.Nodes, end.Nodes)
	return out
}
