package passes

import (
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/graph/internal/ops"
	"github.com/lanes/lanes/internal/algo/dense"
)

// joinSiblings makes one pointwise convolution of those that read the same images, and whose outputs
// together fill no more than a cache line. The heads of detectors are such: a box, a score, some landmarks.
func joinSiblings(r *rewriter, n *ir.Node) *ir.Value {
	first, ok := narrowLayer(n)
	if !ok {
		return nil
	}
	siblings, outputs := []layer{first}, first.outputs
	for _, other := range r.later[:min(len(r.later), furthestSibling)] {
		if l, ok := narrowLayer(other); ok && r.standIn(l.In[ops.X]) == n.In[ops.X] && outputs+l.outputs <= dense.LineLen[float32]() &&
			l.In[ops.Weights].Sizes[1] == first.In[ops.Weights].Sizes[1] && r.replaced[l.Out[0]] == nil {
			siblings, outputs = append(siblings, l), outputs+l.outputs
		}
	}
	if len(siblings) == 1 {
		return nil
	}
	var weights, biases []*ir.Value
	for _, l := range siblings {
		weights, biases = append(weights, l.In[ops.Weights]), append(biases, r.emit(ops.Expand{}, l.bias(), ops.Ints(l.outputs)))
	}
	joined, from := r.emit(n.Op, n.In[ops.X], r.emit(ops.Concat{}, weights...), r.emit(ops.Concat{}, biases...), nil), 0
	for _, l := range siblings {
		r.replace(l.Out[0], r.channels(joined, from, l.outputs))
		from += l.outputs
	}
	return nil
}

// furthestSibling is how many nodes ahead to look.
const furthestSibling = 64

func narrowLayer(n *ir.Node) (l layer, ok bool) {
	conv, ok := n.Op.(ops.Conv)
	if !ok || !isPointwise(conv, n.In[ops.Weights]) || !isLinear(conv, n.In) {
		return l, false
	}
	l, ok = layerOf(n)
	return l, ok && l.outputs < dense.LineLen[float32]()
}
