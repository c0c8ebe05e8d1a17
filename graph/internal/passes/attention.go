package passes

import (
	"math"
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/graph/internal/ops"
	"github.com/lanes/lanes/kernels"
)

// hiding is a score so low that adding a real one to it changes nothing.
const hiding = -1e30

// mildestFill is the highest score that a mask is taken to hide keys with. Real ones are far above it.
const mildestFill = -1e9

// attention finds softmax(scale·q·kᵀ + bias)·v, with or without an axis of heads.
func attention(r *rewriter, n *ir.Node) *ir.Value {
	weights, v := plainProduct(n.Out[0])
	if weights == nil || n.Plan == nil || weights.Rank < 3 || weights.Rank > 4 {
		return nil
	}
	softmax, in := madeBy[ops.Softmax](withoutNaNGuard(weights))
	if in == nil || weights.Uses != 1 || softmax.Log || softmax.Axis != -1 && softmax.Axis != weights.Rank-1 {
		return nil
	}
	products, bias := r.takeBias(in[0])
	products, scale := scaled(products)
	q, keys := plainProduct(products)
	if q == nil || !products.Equal(&weights.Shape) || products.Len == 0 {
		return nil
	}
	q, scaleQ := scaled(q)
	keys, scaleK := scaled(keys)
	op, batchAxes := ops.Attention{Scale: scale * scaleQ * scaleK}, weights.Rank-2
	for _, operand := range []*ir.Value{q, keys, v} {
		if operand.Rank != weights.Rank || !operand.StartsAs(&weights.Shape, batchAxes) {
			return nil
		}
	}
	if magnitude := math.Abs(op.Scale); !(magnitude > 1/-hiding && magnitude < -hiding) {
		return nil
	}
	if op.Causal = isCausal(bias, weights); op.Causal {
		bias = nil
	}
	withHeads := func(x *ir.Value) *ir.Value {
		if x.Rank == 4 {
			return x
		}
		return r.emit(ops.Unsqueeze{}, x, ops.Ints(0))
	}
	k, v := r.transposed(withHeads(keys)), withHeads(v)
	if fewK, fewV := sharedHeads(k), sharedHeads(v); fewK != nil && fewV != nil && fewK.Sizes[1] == fewV.Sizes[1] {
		k, v = r.emit(ops.Select{Axis: 2}, fewK), r.emit(ops.Select{Axis: 2}, fewV)
	}
	return r.reshape(r.emit(op, withHeads(q), k, v, bias, nil), n.Out[0].Dims()...)
}

// transposed returns x with the last two of its four axes swapped: what it was made from, if that was by such a swap.
func (r *rewriter) transposed(x *ir.Value) *ir.Value {
	swap := []int{0, 1, 3, 2}
	if op, in := madeBy[ops.Transpose](x); in != nil && slices.Equal(op.Axes, swap) {
		return in[0]
	}
	if op, in := madeBy[ops.Transpose](beforeReshape(x)); in != nil && slices.Equal(op.Axes, []int{0, 2, 1}) { // with batch and heads as one axis
		sizes := []int{x.Sizes[0], x.Sizes[1], x.Sizes[3], x.Sizes[2]}
		if source := beforeReshape(in[0]); source != nil && slices.Equal(source.List(), sizes) && slices.Equal(in[0].List()[1:], sizes[2:]) {
			return source
		}
	}
	return r.emit(ops.Transpose{Axes: swap}, x)
}

// sharedHeads returns the [batch, heads, 1, keys, depth] of which x repeats each head, or nil. The kernel needs no repeats.
func sharedHeads(x *ir.Value) *ir.Value {
	repeats := beforeReshape(x)
	_, in := madeBy[ops.Expand](repeats)
	if in == nil || repeats.Rank != 5 || !slices.Equal(in[0].List(), []int{x.Sizes[0], repeats.Sizes[1], 1, x.Sizes[2], x.Sizes[3]}) ||
		repeats.Sizes[1]*repeats.Sizes[2] != x.Sizes[1] {
		return nil
	}
	return in[0]
}

// plainProduct returns the operands of a product that has nothing packed or fused.
func plainProduct(v *ir.Value) (a, b *ir.Value) {
	op, in := madeBy[ops.MatMul](v)
	if in == nil || op.Alpha != 1 || !isLinear(op, in) {
		return nil, nil
	}
	if in[ops.Weights] == nil || in[ops.Bias] != nil {
		return nil, nil
	}
	return in[ops.X], in[ops.Weights]
}

// withoutNaNGuard returns p, if v is p with 0 for NaN. Exporters add that for a query that sees no key, to which the kernel gives zeros too.
func withoutNaNGuard(v *ir.Value) *ir.Value {
	if in := inputsOf(v, ops.Where{}); in != nil {
		tested := inputsOf(in[0], ops.Compare{Relation: kernels.NotEqual})
		if zero, ok := scalarBeside(in[2], in[1]); ok && zero == 0 && tested != nil && tested[0] == in[2] && tested[1] == in[2] {
			return in[2]
		}
	}
	return v
}

// takeBias returns scores as products plus a bias, which may be nil. A mask becomes one.
func (r *rewriter) takeBias(scores *ir.Value) (products, bias *ir.Value) {
	isProducts := func(v *ir.Value) bool {
		v, _ = scaled(v)
		q, _ := plainProduct(v)
		return q != nil && v.Equal(&scores.Shape)
	}
	if in := inputsOf(scores, ops.Add); in != nil {
		if isProducts(in[0]) {
			return in[0], in[1]
		}
		return in[1], in[0]
	}
	if in := inputsOf(scores, ops.Where{}); in != nil {
		for kept := 1; kept <= 2; kept++ {
			if fill, ok := numberIn(in[3-kept]); ok && fill <= mildestFill && isProducts(in[kept]) {
				in = with(in, 3-kept, ops.Number(scores.Type, min(fill, hiding))) // so that a query that sees no key still weighs all alike
				return in[kept], r.emit(ops.Where{}, with(in, kept, ops.Number(scores.Type, 0))...)
			}
		}
	}
	return scores, nil
}

// isCausal reports whether a bias does nothing but hide from each query the keys that come after it.
func isCausal(bias, scores *ir.Value) bool {
	queries, keys := scores.Sizes[scores.Rank-2], scores.Sizes[scores.Rank-1]
	if bias == nil || !isStored(bias) || bias.Rank < 2 || bias.Len != queries*keys || bias.Sizes[bias.Rank-1] != keys || bias.Sizes[bias.Rank-2] != queries {
		return false
	}
	for i, n := range ops.Reals(&bias.Tensor) {
		if later := i%keys > i/keys; later && !(n <= hiding) || !later && n != 0 {
			return false
		}
	}
	return true
}
