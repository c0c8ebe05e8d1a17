package gomlx

import (
	"slices"

	"github.com/lanes/lanes/graph"
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
)

// headsFirst returns the transposition between a layout and [batch, heads, sequence, depth]. It is its own inverse.
func headsFirst(layout compute.AttentionAxesLayout) []int {
	return []int{0, layout.HeadsAxis(), layout.SeqAxis(), 3}
}

// FusedScaledDotProductAttention leaves no state for a gradient, so GoMLX derives that from the formula.
func (f *function) FusedScaledDotProductAttention(
	query, key, values handle, layout compute.AttentionAxesLayout, options *compute.ScaledDotProductAttentionConfig,
) (_ handle, _ []handle, err error) {
	defer f.building("FusedScaledDotProductAttention")(&err)
	if options == nil {
		options = new(compute.ScaledDotProductAttentionConfig)
	}
	q, k, v, order := f.float(query), f.operand(key), f.operand(values), headsFirst(layout)
	scores := scoresOf(q.shape, k.shape, v.shape, order)

	var mask, bias node
	for _, given := range []*value{f.optional(options.Mask), f.optional(options.Bias)} {
		switch {
		case given.node == nil:
		case given.shape.DType == dtypes.Bool:
			mask = f.combined("And", mask, f.perScore(given, scores, order))
		default:
			support(given.shape.DType == q.shape.DType, "a bias of %v for queries of %v", given.shape.DType, q.shape.DType)
			bias = f.combined("Add", bias, f.perScore(given, scores, order))
		}
	}
	require((options.QuerySeqLen == nil) == (options.KeyValueSeqLen == nil), "want the lengths of both queries and keys, or of neither")
	if options.QuerySeqLen != nil {
		within := f.op("And", f.before(f.operand(options.QuerySeqLen), f.sizes(q.node, order[2]), 2), f.before(f.operand(options.KeyValueSeqLen), f.sizes(k.node, order[2]), 3))
		mask = f.combined("And", mask, within)
	}
	y := f.emit("lanes.Attention", attributes{"scale": graph.Float(options.Scale), "causal": flag(options.Causal)},
		f.transpose(q.node, order...), f.transpose(k.node, order...), f.transpose(v.node, order...), bias, mask)
	shape := q.shape.Clone()
	shape.Dimensions[3] = v.shape.Dimensions[3]
	return f.result(shape, f.transpose(y, order...)), nil, nil
}

// scoresOf checks the operands of attention, and returns the sizes [batch, heads, queries, keys].
func scoresOf(query, key, values shapes.Shape, order []int) []int {
	require(query.Rank() == 4 && key.Rank() == 4 && values.Rank() == 4 && key.DType == query.DType && values.DType == query.DType,
		"the operands have the shapes %v, %v and %v, want 4 axes and one type", query, key, values)
	q, k, v := pick(query.Dimensions, order), pick(key.Dimensions, order), pick(values.Dimensions, order)
	require(k[1] > 0 && q[1] > 0 && q[1]%k[1] == 0, "there are %d heads of queries, want a multiple of the %d of keys", q[1], k[1])
	require(mayEqual(k[0], q[0]) && mayEqual(k[3], q[3]) && mayEqual(v[0], k[0]) && mayEqual(v[1], k[1]) && mayEqual(v[2], k[2]),
		"the operands have the shapes %v, %v and %v, which do not fit each other", query, key, values)
	return []int{q[0], q[1], q[2], k[2]}
}

func mayEqual(a, b int) bool { return a == b || a == shapes.DynamicDim || b == shapes.DynamicDim }

// perScore gives a mask or a bias the axes of the scores. With three axes it has no heads, and with two no batch either.
func (e *emitter) perScore(v *value, scores, order []int) node {
	x, sizes := v.node, v.shape.Dimensions
	switch len(sizes) {
	case 2:
		sizes = []int{1, 1, sizes[0], sizes[1]}
	case 3:
		x, sizes = e.unsqueeze(x, 1), []int{sizes[0], 1, sizes[1], sizes[2]}
	case 4:
		x, sizes = e.transpose(x, order...), pick(sizes, order)
	}
	support(slices.EqualFunc(sizes, scores, func(size, want int) bool { return size == 1 || size == want }), "a mask or a bias of the shape %v for the scores %v", v.shape, scores)
	return x
}

// combined returns a op b, or b if a is nil.
func (e *emitter) combined(op string, a, b node) node {
	if a == nil {
		return b
	}
	return e.op(op, a, b)
}

// before returns which of n positions along an axis of the scores lie within the length of their sequence.
func (e *emitter) before(lengths *value, n node, axis int) node {
	require(lengths.shape.DType.IsInt() && lengths.shape.Rank() == 1, "the lengths have the shape %v, want an integer for each sequence", lengths.shape)
	return e.op("Less", e.positions(n, axis, 4), e.unsqueeze(e.convert(lengths.node, lengths.shape.DType, dtypes.Int64), 1, 2, 3))
}
