package quantize

import (
	"math"
	"slices"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

// spellOutCasts makes a Cast of each CastLike, which would hide that a weight or the bound of a Clip is constant.
func spellOutCasts(g *graph.Graph) error {
	var casts []*graph.Node
	var models []*graph.Value
	for n := range allNodes(g) {
		if n.Op == "CastLike" {
			casts, models = append(casts, n), append(models, n.Inputs[1])
		}
	}
	specs, err := typesOf(g, models)
	for i, spec := range specs {
		casts[i].Op, casts[i].Inputs, casts[i].Attributes = "Cast", casts[i].Inputs[:1], castTo(spec.Type)
	}
	return err
}

// resolveConstants computes what only constants lead to, where a layer reads it, or a node that may become part of one.
// Elsewhere such nodes stay, since their results may be far larger than they are.
func resolveConstants(g *graph.Graph) error {
	var nodes []*graph.Node
	fixed, ofLayers, resolved := set{}, set{}, map[*graph.Value]*graph.Value{}
	varies := func(v *graph.Value) bool { return v != nil && !isConstant(v) && !fixed[v] }
	for n := range allNodes(g) {
		switch {
		case n.Then == nil && !slices.ContainsFunc(n.Inputs, varies):
			fixed.add(n.Outputs...)
			nodes = append(nodes, n)
			continue
		case n.Op == "MatMul" || n.Op == "Gather": // which take nothing in
		case isProduct(n), slices.Contains([]string{"Add", "BatchNormalization", "Clip"}, n.Op) && slices.ContainsFunc(n.Inputs, ofLayers.has):
			ofLayers.add(n.Outputs...)
		default:
			continue
		}
		for _, v := range n.Inputs {
			if fixed[v] && resolved[v] == nil {
				var err error
				if resolved[v], err = evaluate(nodes, v); err != nil {
					return err
				}
			}
		}
		substitute(n.Inputs, resolved)
	}
	return nil
}

// foldFactors moves a Gemm's beta into what it adds, and its alpha into constant weights.
func (l *layer) foldFactors() error {
	n := l.node
	for i, factor := range []string{"alpha", "beta"} {
		input := 1 + i
		if input >= len(n.Inputs) || !isFloatConstant(n.Inputs[input]) || float(n, factor, 1) == 1 {
			continue
		}
		var g graph.Graph
		scaled := named(n.Inputs[input].Name, g.Add("Mul", nil, n.Inputs[input], number(float(n, factor, 1))))
		var err error
		if n.Inputs[input], err = evaluate(g.Nodes, scaled); err != nil {
			return err
		}
		delete(n.Attributes, factor)
	}
	return nil
}

// foldNext moves a batch norm or the addition of a bias into the layer before it, and reports whether there was one.
func (net *network) foldNext(l *layer) (folded bool, err error) {
	n, next := l.node, net.soleReader(l.node.Outputs[0])
	bias, ok := l.bias()
	if !ok || next == nil {
		return false, nil
	}
	var g graph.Graph
	weights, rank := n.Inputs[1], len(l.shape())
	switch next.Op {
	case "Add":
		added := next.Inputs[1-slices.Index(next.Inputs, n.Outputs[0])]
		if !l.isPerOutput(added, rank-2) {
			return false, nil
		}
		bias = g.Add("Add", nil, bias, along(added, 0))
	case "BatchNormalization":
		misfit := func(v *graph.Value) bool { return !l.isPerOutput(v, 0) }
		if len(net.readers[weights]) > 1 || integer(next, "training_mode", 0) != 0 || slices.ContainsFunc(next.Inputs[1:], misfit) {
			return false, nil
		}
		gain, shift, mean, variance := next.Inputs[1], next.Inputs[2], next.Inputs[3], next.Inputs[4]
		gain = g.Add("Div", nil, gain, g.Add("Sqrt", nil, g.Add("Add", nil, variance, number(float(next, "epsilon", 1e-5)))))
		if gain, err = evaluate(g.Nodes, gain); err != nil || !isFinite(gain.Constant) {
			return false, err
		}
		bias = g.Add("Add", nil, g.Add("Mul", nil, g.Add("Sub", nil, bias, mean), gain), shift)
		scaled := named(weights.Name, g.Add("Mul", nil, weights, along(gain, rank-1-l.axis())))
		if weights, err = evaluate(g.Nodes, scaled); err != nil {
			return false, err
		}
	default:
		return false, nil
	}
	if bias, err = evaluate(g.Nodes, named("b", bias)); err != nil {
		return false, err
	}
	n.Inputs, n.Outputs[0], next.Outputs = []*graph.Value{n.Inputs[0], weights, bias}, next.Outputs[0], nil
	return true, nil
}

func isFloatConstant(v *graph.Value) bool {
	return isConstant(v) && v.Constant.Type() == tensor.TypeFloat32
}

func isFinite(t graph.Tensor) bool { return kernels.AbsMax(floats(t)) <= math.MaxFloat32 }
