package passes

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/graph/internal/ops"
	"github.com/lanes/lanes/internal/algo/strided"
)

// freeToFold is a cost so small that it is not counted. Arithmetic on shapes is within it, and so is always folded.
const freeToFold = 1024

// fold makes constants of the outputs of the last node built, if it can afford to, and drops the node.
func (r *rewriter) fold(n *ir.Node) error {
	_, measures := n.Op.(ir.Measuring)
	if _, dequantizes := n.Op.(ops.Dequantize); !measures && !areConstant(n.In...) || dequantizes && r.keepsIntegers {
		return nil
	}
	out, viewed := viewsOf(n)
	if !viewed {
		r.creditDecoding(n)
		if cost := costOf(n); !measures && cost > freeToFold && !r.afford(cost) {
			return nil
		}
		var err error
		if out, err = evaluate(n, r.tensorsOf(n.In)); err != nil {
			return err
		}
	}
	for i, v := range n.Out {
		v.Tensor, v.Constant, v.Producer = out[i], true, nil
	}
	r.built.Nodes = r.built.Nodes[:len(r.built.Nodes)-1]
	return nil
}

// creditDecoding adds to the allowance for a node that widens quantised weights, whose few bytes would not pay for what follows.
func (r *rewriter) creditDecoding(n *ir.Node) {
	const perWeight = 4 * (1 + 4) // a float is read and made to widen, to centre, to scale and to pack
	switch n.Op.(type) {
	case ops.Cast, ops.DecodeBlocks, ops.Dequantize:
		if n.In[0].Width == 1 && n.Out[0].Width == 4 {
			weights := min(float64(n.Out[0].Len), r.Quantized)
			r.Quantized -= weights
			r.Allowance += perWeight * weights
		}
	}
}

func viewsOf(n *ir.Node) (out []ir.Tensor, ok bool) {
	if n.Plan.View == nil {
		return nil, false
	}
	for i := range n.Out {
		if out = append(out, n.In[0].Tensor); !n.Plan.View(&out[i].Array, i) {
			return nil, false
		}
	}
	return out, true
}

func costOf(n *ir.Node) float64 {
	cost := n.Plan.Work
	for _, v := range n.In {
		if v != nil {
			cost += float64(v.Len)
		}
	}
	for _, v := range n.Out {
		cost += float64(v.Len) * float64(v.Width)
	}
	return cost
}

// evaluate computes the outputs of n in new memory.
func evaluate(n *ir.Node, in []ir.Tensor) ([]ir.Tensor, error) {
	out, empty := make([]ir.Tensor, len(n.Out)), true
	for i, v := range n.Out {
		out[i], empty = ir.New(v.Type, v.Shape), empty && v.Len == 0
	}
	switch {
	case empty:
	case n.Plan.Run != nil:
		clear(in[n.FirstParameter():])
		return out, n.Plan.Run(out, in)
	default:
		for i := range n.Parts() {
			part := out[0].Array
			n.Plan.Narrow(&part, i)
			strided.Copy(dispatch.Active(), &part, &in[i].Array)
		}
	}
	return out, nil
}
