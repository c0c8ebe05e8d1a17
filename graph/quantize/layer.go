package quantize

import (
	"slices"

	"github.com/lanes/lanes/graph"
)

// A layer is a node that can be quantised: a product, a convolution, or a Gather from a large table.
// Its operands are its first two inputs, of which at most one is constant.
type layer struct {
	node   *graph.Node
	name   string
	nested bool // in a branch
}

func isProduct(n *graph.Node) bool {
	return slices.Contains([]string{"Conv", "ConvTranspose", "Gemm", "MatMul"}, n.Op)
}

// isLookup reports whether n gathers rows of a table that would be much smaller with a byte for each element and a scale for each row.
func isLookup(n *graph.Node) bool {
	const fewestElements, shortestRow = 1 << 16, 16
	if n.Op != "Gather" || integer(n, "axis", 0) != 0 || !isFloatConstant(n.Inputs[0]) {
		return false
	}
	table := n.Inputs[0].Constant
	return len(table.Shape()) == 2 && table.Len() >= fewestElements && table.Shape()[1] >= shortestRow
}

func (l *layer) operands() []*graph.Value { return l.node.Inputs[:2] }

// side returns which operand is the weights, or −1 if neither is constant.
func (l *layer) side() int { return slices.IndexFunc(l.operands(), isConstant) }

func (l *layer) weights() *graph.Value { return l.node.Inputs[l.side()] }

func (l *layer) shape() []int { return l.weights().Constant.Shape() }

// size returns the number of weights.
func (l *layer) size() int {
	if l.side() < 0 {
		return 0
	}
	return l.weights().Constant.Len()
}

// axis returns the axis of the weights that counts outputs, or rows of a table.
func (l *layer) axis() int {
	switch n := l.node; {
	case n.Op == "ConvTranspose":
		return 1
	case n.Op == "Gemm" && l.side() == 0:
		return integer(n, "transA", 0)
	case n.Op == "Gemm":
		return 1 - integer(n, "transB", 0)
	case n.Op == "MatMul":
		return len(l.shape()) - 2 + l.side()
	}
	return 0
}

func (l *layer) outputs() int { return l.shape()[l.axis()] }

func (l *layer) groups() int { return integer(l.node, "group", 1) }

// isDense reports whether runtimes can compute the layer on integers. Of the others, calibration quantises only the weights.
func (l *layer) isDense() bool {
	return !l.nested && l.side() == 1 && (l.node.Op == "Conv" || l.node.Op != "ConvTranspose" && len(l.shape()) == 2)
}

// channelAxis returns the axis of a dense layer's input that its sums run along.
func (l *layer) channelAxis(rank int) int {
	if l.node.Op == "MatMul" {
		return rank - 1
	}
	return 1 - integer(l.node, "transA", 0)
}

// bias returns a vector with a number for each output, if the layer takes such a bias and has no other. Without one it is zeros.
func (l *layer) bias() (_ *graph.Value, ok bool) {
	n := l.node
	switch {
	case l.side() != 1 || n.Op == "MatMul" || len(l.shape()) < 2 || !isFloatConstant(l.weights()),
		n.Op == "ConvTranspose" && l.groups() > 1, float(n, "beta", 1) != 1:
		return nil, false
	case len(n.Inputs) < 3 || n.Inputs[2] == nil:
		return constant("b", make([]float32, l.outputs()), l.outputs()), true
	case l.isPerOutput(n.Inputs[2], 0):
		return along(n.Inputs[2], 0), true
	}
	return nil, false
}

// isPerOutput reports whether v is a constant with a number for each output, on an axis that has so many after it.
func (l *layer) isPerOutput(v *graph.Value, trailing int) bool {
	if !isFloatConstant(v) || v.Constant.Len() != l.outputs() {
		return false
	}
	shape := v.Constant.Shape()
	axis := len(shape) - 1 - trailing
	return (axis == 0 || axis == 1) && shape[axis] == l.outputs()
}
