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

// LinearAttentionOptions says how [LinearAttention] updates its state. Each view may be absent.
type LinearAttentionOptions[T Float] struct {
	// Scale multiplies the queries. 0 stands for 1/√depth.
	Scale float64
	// Normalize first divides each query and each key by √(Σx² + 10⁻⁶).
	Normalize bool
	// TiledHeads gives head h the queries and keys of head h mod keyHeads. Else neighbouring heads share them.
	TiledHeads bool
	// LogDecay broadcasts to [batch, heads, steps, depth], and Beta to [batch, heads, steps, 1].
	LogDecay, Beta tensor.View[T]
	// Initial is the state before the first step, if that is not zeros.
	Initial tensor.View[T]

	_ [0]func()
}

// DefaultLinearAttentionOptions returns a scale of 1/√depth, and a state that starts as zeros and forgets nothing.
func DefaultLinearAttentionOptions[T Float]() LinearAttentionOptions[T] {
	return LinearAttentionOptions[T]{}
}

// LinearAttention runs a recurrence over a matrix S for each head, and leaves the last S in state:
//
//	S = diag(exp(LogDecay[t]))·S
//	S = S + k[t]ᵀ·v[t]                       without Beta
//	S = S + k[t]ᵀ·Beta[t]·(v[t] − k[t]·S)    with it: the delta rule
//	dst[t] = Scale·q[t]·S
//
// The shapes are
//
//	dst, v  [batch, heads, steps, width]
//	state   [batch, heads, depth, width]
//	q, k    [batch, keyHeads, steps, depth]
//
// keyHeads divides heads. dst may be v, and state may be Initial.
func LinearAttention[T Float](dst, state, q, k, v tensor.View[T], options LinearAttentionOptions[T]) error {
	if err := options.check("nn.LinearAttention", dst, state, q, k, v); err != nil {
		return err
	}
	level := dispatch.Active()
	if state.Len() == 0 { // every sum is of no terms
		return tensor.Fill(dst, 0)
	}
	states := operand.Write(state)
	defer states.Commit(level)
	if options.Initial.IsAbsent() {
		clear(states.Data)
	} else {
		strided.Flatten(level, states.Data, operand.Array(&options.Initial))
	}
	if dst.Len() == 0 {
		return nil
	}
	defer operand.Array(&q).Pin().Release()
	defer operand.Array(&k).Pin().Release()
	defer operand.Array(&v).Pin().Release()
	defer operand.Array(&options.LogDecay).Pin().Release()
	defer operand.Array(&options.Beta).Pin().Release()
	p := attention.Linear[T]{
		Level: level, Crew: operand.Array(&dst).Crew, States: states.Data,
		Dst: attentionOperand(&dst), Q: attentionOperand(&q), K: attentionOperand(&k), V: attentionOperand(&v),
		LogDecay: attentionOperand(&options.LogDecay), Beta: attentionOperand(&options.Beta),

		Batch: v.Size(0), Heads: v.Size(1), KeyHeads: q.Size(1), Steps: v.Size(2), Depth: q.Size(3), Width: v.Size(3),
		Decays: options.decays(), Normalize: options.Normalize, TiledHeads: options.TiledHeads,
	}
	p.Scale = T(cmp.Or(options.Scale, 1/math.Sqrt(float64(p.Depth))))
	p.Attend()
	return nil
}

// decays returns how many a head has for each step.
func (o *LinearAttentionOptions[T]) decays() int {
	if rank := o.LogDecay.Rank(); rank > 0 {
		return o.LogDecay.Size(rank - 1)
	}
	return o.LogDecay.Len()
}

func (o *LinearAttentionOptions[T]) check(fn string, dst, state, q, k, v tensor.View[T]) error {
	const free = operand.Any
	if err := operand.Input(fn, "q", q, free, free, free, free); err != nil {
		return err
	}
	batch, keyHeads, steps, depth := q.Size(0), q.Size(1), q.Size(2), q.Size(3)
	if err := check.First(operand.Input(fn, "k", k, batch, keyHeads, steps, depth), operand.Input(fn, "v", v, batch, free, steps, free)); err != nil {
		return err
	}
	heads, width := v.Size(1), v.Size(3)
	if heads > 0 && (keyHeads == 0 || heads%keyHeads != 0) {
		return check.Errorf(check.ErrShape, fn, "q has %d heads, want a divisor of the %d of v", keyHeads, heads)
	}
	decays := strided.Shape{Rank: 4, Sizes: [strided.MaxRank]int{batch, heads, steps, depth}}
	betas := strided.Shape{Rank: 4, Sizes: [strided.MaxRank]int{batch, heads, steps, 1}}
	return check.First(
		operand.Output(fn, "dst", dst, batch, heads, steps, width), operand.Output(fn, "state", state, batch, heads, depth, width),
		operand.OptionalInput(fn, "Initial", o.Initial, batch, heads, depth, width), check.Finite(fn, "Scale", T(o.Scale)),
		checkOptionalBroadcast(fn, "LogDecay", operand.Array(&o.LogDecay), &decays), checkOptionalBroadcast(fn, "Beta", operand.Array(&o.Beta), &betas),
		operand.Disjoint(fn, operand.Out("dst", dst), operand.Out("state", state),
			operand.In("q", q), operand.In("k", k), operand.In("LogDecay", o.LogDecay), operand.In("Beta", o.Beta)),
		operand.SameOrApart(fn, "dst", dst, "v", v), operand.Apart(fn, "dst", dst, "Initial", o.Initial),
		operand.SameOrApart(fn, "state", state, "Initial", o.Initial), operand.Apart(fn, "state", state, "v", v))
}
