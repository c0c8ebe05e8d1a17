package quantize

import (
	"maps"
	"slices"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/kernels/tensor"
)

// Frozen is a model whose scales are fixed, and whose weights are integers. It never changes.
type Frozen struct {
	net    *network
	layers map[*graph.Node]frozenLayer // the others stay float
	grids  map[*graph.Value]grid
	bits   int  // of the widest integers
	shared bool // nodes that are no layers read the quantised values too, so that the floats need not exist
}

type frozenLayer struct {
	*layer
	activations []*graph.Value // that it reads as integers
	weights     *weights       // nil if both operands are activations
	newBias     *graph.Value   // if the node's own is replaced
}

// weights is two constants: integers, and their step. That is one number, or a vector with one for each output.
type weights struct{ integers, steps *graph.Value }

func (w *weights) perChannel() bool { return len(w.steps.Constant.Shape()) > 0 }

// build inserts the quantisers of the activations, and has replace append what stands for each frozen layer.
func (f *Frozen) build(quantiser func(*graph.Graph, *graph.Value) *graph.Value, replace func(g *graph.Graph, l frozenLayer, n *graph.Node)) *graph.Graph {
	isLayer := map[*graph.Node]bool{}
	for _, l := range f.net.layers {
		isLayer[l.node] = true
	}
	values := setOf(slices.Collect(maps.Keys(f.grids)))
	return prune(f.net.insert(values, quantiser, func(g *graph.Graph, original, n *graph.Node, quantised map[*graph.Value]*graph.Value) {
		l, frozen := f.layers[original]
		switch {
		case len(l.activations) > 0:
			substitute(n.Inputs[:2], quantised)
		case f.shared && !isLayer[original]:
			substitute(n.Inputs, quantised)
		}
		if l.newBias != nil {
			n.Inputs = append(n.Inputs[:2], l.newBias)
		}
		if frozen {
			replace(g, l, n)
		} else {
			g.Nodes = append(g.Nodes, n)
		}
	}))
}

func (f *Frozen) check() error {
	if f == nil || f.net == nil {
		return refusal("got a zero value, want one from Freeze or Calibrate")
	}
	return nil
}

// Graph returns the frozen form, for any width of integers. Each layer multiplies integers that are
// held in floats, and one product with the scales of both operands follows it. Then comes its bias.
func (f *Frozen) Graph() (_ *graph.Graph, err error) {
	defer blame(&err, "quantize.Frozen.Graph")
	if err := f.check(); err != nil {
		return nil, err
	}
	factors := map[*graph.Value][2]*graph.Value{}
	quantiser := func(g *graph.Graph, v *graph.Value) *graph.Value {
		integers, step := f.grids[v].round(g, v)
		rounded := g.Add("Mul", nil, integers, step)
		factors[rounded] = [2]*graph.Value{integers, step}
		return rounded
	}
	bytes := newByteForm()
	return f.build(quantiser, func(g *graph.Graph, l frozenLayer, n *graph.Node) {
		if len(l.activations) == 0 {
			bytes.replace(g, l, n)
		} else {
			multiplyIntegers(g, l, n, factors)
		}
	}), nil
}

// multiplyIntegers appends a layer in the frozen form. factors has the integers and the step of each quantised activation.
func multiplyIntegers(g *graph.Graph, l frozenLayer, n *graph.Node, factors map[*graph.Value][2]*graph.Value) {
	var steps [2]*graph.Value
	for i, operand := range n.Inputs[:2] {
		if n.Inputs[i], steps[i] = factors[operand][0], factors[operand][1]; isConstant(operand) {
			n.Inputs[i], steps[i] = g.Add("Cast", castTo(tensor.TypeFloat32), l.weights.integers), l.weights.steps
		}
	}
	// byOutput lets a vector with a number for each output of a convolution broadcast over the positions.
	byOutput := func(vector *graph.Value) *graph.Value {
		if n.Op == "Gemm" || n.Op == "MatMul" {
			return vector
		}
		ones := g.Add("Pow", nil, g.Add("Shape", graph.Attributes{"start": graph.Int(2)}, n.Inputs[1]), constant("c", []int64{0}))
		return g.Add("Reshape", nil, vector, g.Add("Concat", graph.Attributes{"axis": graph.Int(0)}, constant("c", []int64{-1}, 1), ones))
	}
	result, added := n.Outputs[0], n.Inputs[2:]
	n.Inputs, n.Outputs[0] = n.Inputs[:2], new(graph.Value)
	g.Nodes = append(g.Nodes, n)
	y := g.Add("Mul", nil, n.Outputs[0], byOutput(g.Add("Mul", nil, steps[:]...)))
	if len(added) > 0 && added[0] != nil {
		bias := byOutput(added[0])
		if beta := float(n, "beta", 1); beta != 1 {
			bias = g.Add("Mul", nil, bias, number(beta))
		}
		g.Add("Add", nil, y, bias)
	}
	g.Nodes[len(g.Nodes)-1].Outputs[0] = result
}
