package nn

import (
	"cmp"
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/attention"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

// AttentionOptions says how [Attention] scores the keys. Mask, Bias and Causal may be combined.
type AttentionOptions[T Float] struct {
	// Scale multiplies the dot products. 0 stands for 1/√depth.
	Scale float64
	// Mask hides a key from a query where it is false. Bias is added to the scaled products,
	// and hides where it is −Inf. Each is absent or broadcasts to [batch, heads, queries, keys].
	Mask tensor.View[bool]
	Bias tensor.View[T]
	// Causal hides from query i the keys after i + Offset. An Offset of 0 is PyTorch's
	// is_causal. With a cache, it is the number of keys before that of the first query.
	Causal bool
	Offset int

	_ [0]func()
}

// DefaultAttentionOptions returns a scale of 1/√depth, with every key visible.
func DefaultAttentionOptions[T Float]() AttentionOptions[T] { return AttentionOptions[T]{} }

// Attention sets dst to softmax(Scale·q·kᵀ + Bias)·v for each head, with the shapes
//
//	dst  [batch, heads, queries, width]
//	q    [batch, heads, queries, depth]
//	k    [batch, keyHeads, keys, depth]
//	v    [batch, keyHeads, keys, width]
//
// Each head of k and v serves heads/keyHeads neighbouring heads of q. A query that sees no key
// gives zeros. The values of hidden keys must be finite, but what Causal hides from every query
// is never read. The scores are made a block at a time, so scratch does not grow with the
// queries or the keys. dst may be q.
func Attention[T Float](dst, q, k, v tensor.View[T], options AttentionOptions[T]) error {
	if err := options.check("nn.Attention", dst, q, k, v); err != nil || dst.Len() == 0 {
		return err
	}
	defer operand.Array(&q).Pin().Release()
	defer operand.Array(&k).Pin().Release()
	defer operand.Array(&v).Pin().Release()
	defer operand.Array(&options.Bias).Pin().Release()
	defer operand.Array(&options.Mask).Pin().Release()
	p := attention.Problem[T]{
		Level: dispatch.Active(), Crew: operand.Array(&dst).Crew,
		Dst: attentionOperand(&dst), Q: attentionOperand(&q), K: attentionOperand(&k), V: attentionOperand(&v),
		Bias: attentionOperand(&options.Bias), Mask: attentionOperand(&options.Mask),

		Batch: q.Size(0), KeyHeads: k.Size(1), Group: q.Size(1) / k.Size(1),
		Queries: q.Size(2), Keys: k.Size(2), Depth: q.Size(3), Width: v.Size(3),
	}
	p.Scale, p.Offset = T(cmp.Or(options.Scale, 1/math.Sqrt(float64(max(p.Depth, 1))))), p.Keys
	if options.Causal {
		p.Offset = min(max(options.Offset, -p.Queries), p.Keys)
	}
	p.Attend()
	return nil
}

func attentionOperand[T tensor.Element](v *tensor.View[T]) attention.Operand[T] {
	return attention.OperandOf[T](operand.Array(v))
}

func (o *AttentionOptions[T]) check(fn string, dst, q, k, v tensor.View[T]) error {
	const free = operand.Any
	if err := operand.Input(fn, "q", q, free, free, free, free); err != nil {
		return err
	}
	batch, heads, queries := q.Size(0), q.Size(1), q.Size(2)
	if err := operand.Input(fn, "k", k, batch, free, free, q.Size(3)); err != nil {
		return err
	}
	keyHeads, keys := k.Size(1), k.Size(2)
	if heads > 0 && (keyHeads == 0 || heads%keyHeads != 0) {
		return check.Errorf(check.ErrShape, fn, "k has %d heads, want a divisor of the %d of q", keyHeads, heads)
	}
	if err := operand.Input(fn, "v", v, batch, keyHeads, keys, free); err != nil {
		return err
	}
	scores := strided.Shape{Rank: 4, Sizes: [strided.MaxRank]int{batch, heads, queries, keys}}
	return check.First(
		operand.Output(fn, "dst", dst, batch, heads, queries, v.Size(3)), check.Finite(fn, "Scale", T(o.Scale)),
		checkOptionalBroadcast(fn, "Mask", operand.Array(&o.Mask), &scores), checkOptionalBroadcast(fn, "Bias", operand.Array(&o.Bias), &scores),
		operand.SameOrApart(fn, "dst", dst, "q", q), operand.Apart(fn, "dst", dst, "k", k), operand.Apart(fn, "dst", dst, "v", v),
		operand.Apart(fn, "dst", dst, "Mask", o.Mask), operand.Apart(fn, "dst", dst, "Bias", o.Bias))
}
