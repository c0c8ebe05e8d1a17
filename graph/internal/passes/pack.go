package passes

import "github.com/lanes/lanes/graph/internal/ir"

// packWeights lays out constant weights as the kernels read them. Without the allowance for that, each run does it.
func packWeights(r *rewriter, n *ir.Node) *ir.Value {
	op, ok := n.Op.(ir.Packing)
	if !ok || constantBytes(n.In) > r.Allowance {
		return nil
	}
	packed, in, err := op.Pack(n.In)
	if err != nil {
		r.err = n.Blame(err)
	}
	if err == nil && packed != nil {
		r.Allowance -= constantBytes(n.In)
		n.Op, n.In, n.Plan = packed, in, nil
		r.settle(n)
	}
	return nil
}

func constantBytes(values []*ir.Value) (bytes float64) {
	for _, v := range values {
		if v != nil && v.Constant {
			bytes += float64(v.Len) * float64(v.Width)
		}
	}
	return bytes
}
