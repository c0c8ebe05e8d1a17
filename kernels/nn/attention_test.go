package nn_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

type attentionCall[T nn.Float] struct {
	q, k, v tensor.View[T]
	nn.AttentionOptions[T]
}

func (c attentionCall[T]) into(dst tensor.View[T]) error {
	return nn.Attention(dst, c.q, c.k, c.v, c.AttentionOptions)
}

func (c attentionCall[T]) blankResult() tensor.View[T] {
	return blank[T](c.q.Size(0), c.q.Size(1), c.q.Size(2), c.v.Size(3))
}

type attentionShape struct{ batch, heads, keyHeads, queries, keys, depth, width int }

func drawAttention[T nn.Float](r *rand.Rand, s attentionShape) attentionCall[T] {
	return attentionCall[T]{
		normal[T](r, s.batch, s.heads, s.queries, s.depth), normal[T](r, s.batch, s.keyHeads, s.keys, s.depth),
		normal[T](r, s.batch, s.keyHeads, s.keys, s.width), nn.DefaultAttentionOptions[T](),
	}
}

// wherePositive returns a mask of the shape of v, which is contiguous or absent.
func wherePositive[T nn.Float](v tensor.View[T]) tensor.View[bool] {
	if v.IsAbsent() {
		return tensor.View[bool]{}
	}
	mask := make([]bool, v.Len())
	for i, value := range v.Data() {
		mask[i] = value > 0
	}
	return tensor.Of(mask, v.Shape()...)
}

// plain computes the call by its definition. Its q, k and v are contiguous.
func (c attentionCall[T]) plain() (want []float64) {
	heads, queries, keys, depth, width := c.q.Size(1), c.q.Size(2), c.k.Size(2), c.q.Size(3), c.v.Size(3)
	mask, bias := c.Mask.Expand(c.q.Size(0), heads, queries, keys), c.Bias.Expand(c.q.Size(0), heads, queries, keys)
	q, k, v := c.q.Data(), c.k.Data(), c.v.Data()
	for row := range c.q.Size(0) * heads * queries {
		head, query := row/queries, row%queries
		firstKey := head / (heads / c.k.Size(1)) * keys
		scores, peak := make([]float64, keys), math.Inf(-1)
		for key := range scores {
			for d := range depth {
				scores[key] += float64(q[row*depth+d]) * float64(k[(firstKey+key)*depth+d]) * cmp.Or(c.Scale, 1/math.Sqrt(float64(depth)))
			}
			if !c.Bias.IsAbsent() {
				term, _ := bias.At(head/heads, head%heads, query, key)
				scores[key] += float64(term)
			}
			hidden := c.Causal && key-query > c.Offset
			if !c.Mask.IsAbsent() && !hidden {
				visible, _ := mask.At(head/heads, head%heads, query, key)
				hidden = !visible
			}
			if hidden {
				scores[key] = math.Inf(-1)
			}
			peak = max(peak, scores[key])
		}
		out, sum := make([]float64, width), 0.0
		for key := 0; key < keys && !math.IsInf(peak, -1); key++ {
			weight := math.Exp(scores[key] - peak)
			sum += weight
			for d := range out {
				out[d] += weight * float64(v[(firstKey+key)*width+d])
			}
		}
		for _, total := range out {
			want = append(want, total/max(sum, 1))
		}
	}
	return want
}

// inHeadLayout returns a copy of v with heads first, with positions first, or scattered.
func inHeadLayout[T nn.Float](t *testing.T, r *rand.Rand, v tensor.View[T]) tensor.View[T] {
	switch r.IntN(3) {
	case 0:
		return v
	case 1:
		moved := blank[T](v.Size(0), v.Size(2), v.Size(1), v.Size(3)).Transpose(0, 2, 1, 3)
		testkit.Must(t, tensor.Copy(moved, v))
		return moved
	}
	return scattered(t, r, v)
}

func TestAttentionMatchesPyTorch(t *testing.T) {
	eachGolden(t, "attention", func(t *testing.T, opt nn.AttentionOptions[float64], a arrays) {
		goldenAttention(t, nn.AttentionOptions[float32]{Scale: opt.Scale, Causal: opt.Causal, Offset: opt.Offset}, a, 1e-6)
		goldenAttention(t, opt, a, 1e-9)
	})
}

func goldenAttention[T nn.Float](t *testing.T, opt nn.AttentionOptions[T], a arrays, tolerance float64) {
	opt.Mask, opt.Bias = wherePositive(golden[T](a, "mask")), golden[T](a, "bias")
	c := attentionCall[T]{golden[T](a, "q"), golden[T](a, "k"), golden[T](a, "v"), opt}
	dst := c.blankResult()
	testkit.Must(t, c.into(dst))
	testkit.Near(t, "dst", dst.Data(), a["want"].Data, tolerance, tolerance)
}

var randomAttention = randomChecks{attendAtRandom[float32], attendAtRandom[float64]}

func TestAttentionInAnyLayout(t *testing.T) { randomAttention.repeat(t, 70) }

func FuzzAttention(f *testing.F) { randomAttention.fuzz(f) }

func drawAttentionShape(r *rand.Rand) attentionShape {
	if r.IntN(5) == 0 { // several blocks of keys, several of queries, or several strips for each block of keys
		return []attentionShape{{1, 2, 1, 1, 1100, 16, 16}, {1, 3, 1, 101, 20, 3, 5}, {1, 1, 1, 110, 290, 2, 3}}[r.IntN(3)]
	}
	keyHeads, size := 1+r.IntN(2), func(most int) int { return 1 + r.IntN(1+r.IntN(most)) }
	return attentionShape{1 + r.IntN(2), keyHeads * size(3), keyHeads, size(30), size(60), size(70), []int{size(70), 16}[r.IntN(2)]}
}

func attendAtRandom[T nn.Float](t *testing.T, r *rand.Rand) {
	s := drawAttentionShape(r)
	c := drawAttention[T](r, s)
	c.Causal, c.Offset = r.IntN(2) == 0, []int{0, s.keys - s.queries, r.IntN(s.keys+3) - 3}[r.IntN(3)]
	broadcast := func() tensor.View[T] {
		shape := []int{s.batch, s.heads, s.queries, s.keys}
		shape[r.IntN(4)] = 1
		return normal[T](r, shape[r.IntN(4):]...)
	}
	if r.IntN(3) == 0 {
		c.Bias = inAnyOrder(r, broadcast())
	}
	if r.IntN(3) == 0 {
		c.Mask = inAnyOrder(r, wherePositive(broadcast()))
	}
	name, want := fmt.Sprintf("%+v", s), c.plain()
	c.q, c.k, c.v = inHeadLayout(t, r, c.q), inHeadLayout(t, r, c.k), inHeadLayout(t, r, c.v)

	dst, again := inHeadLayout(t, r, c.blankResult()), c.blankResult()
	testkit.UseWorkers(t, 1)
	testkit.Must(t, c.into(dst))
	testkit.Near(t, name, elements(t, dst), want, 16*roundoff[T](), 16*roundoff[T]())
	if testkit.UseWorkers(t, 3); s.depth == s.width {
		again = c.q
	}
	testkit.Must(t, c.into(again))
	testkit.Equal(t, name+" on 3 workers", elements(t, again), elements(t, dst))
}

// inAnyOrder returns v, or v with its last axis backwards.
func inAnyOrder[T tensor.Element](r *rand.Rand, v tensor.View[T]) tensor.View[T] {
	if r.IntN(3) == 0 {
		return v.Reverse(-1)
	}
	return v
}

func TestAttentionOfSpecialScores(t *testing.T) {
	nan, inf, least := float32(math.NaN()), float32(math.Inf(1)), float32(-math.MaxFloat32)
	rows := []struct {
		bias [2]float32
		want float32
	}{{[2]float32{-inf, -inf}, 0}, {[2]float32{-inf, 0}, 4}, {[2]float32{least, least}, 3}, {[2]float32{1e30, 0}, 2}, {[2]float32{nan, 0}, nan}, {[2]float32{0, inf}, nan}}
	testkit.EachLevel(t, func(t *testing.T) {
		zero, dst := tensor.Scalar[float32](0), blank[float32](1, 1, 1, 1)
		// The third key is hidden, and so its NaN counts for nothing.
		c := attentionCall[float32]{q: zero.Expand(1, 1, 1, 1), k: tensor.Of([]float32{0, 0, nan}, 1, 1, 3, 1), v: tensor.Of([]float32{2, 4, 8}, 1, 1, 3, 1)}
		c.Mask = tensor.Of([]bool{true, true, false}, 3)
		for _, row := range rows {
			c.Bias = tensor.Of(append(row.bias[:], 0), 3)
			testkit.Must(t, c.into(dst))
			testkit.Equal(t, fmt.Sprint("with the bias ", row.bias), dst.Data(), []float32{row.want})
		}
		c.Bias, c.Causal = zero, true
		for offset, want := range map[int]float32{math.MinInt: 0, -1: 0, 0: 2, math.MaxInt: 3} {
			c.Offset = offset
			testkit.Must(t, c.into(dst))
			testkit.Equal(t, fmt.Sprint("with the offset ", offset), dst.Data(), []float32{want})
		}
		c.Offset, c.v.Data()[2] = 1, nan
		testkit.Must(t, c.into(dst))
		testkit.Equal(t, "with NaN in the unused part of a cache", dst.Data(), []float32{3})
	})
}

func TestAttentionOfEmptyAxes(t *testing.T) {
	for _, s := range []attentionShape{
		{0, 2, 1, 3, 4, 5, 6}, {1, 0, 0, 3, 4, 5, 6}, {1, 2, 1, 0, 4, 5, 6}, {1, 2, 1, 3, 0, 5, 6},
		{1, 2, 1, 9, 4, 0, 6}, {1, 1, 1, 1, 4, 0, 6}, {1, 1, 1, 100, 4, 0, 6}, {1, 2, 1, 3, 4, 5, 0},
	} {
		c := drawAttention[float32](testkit.Rand(5), s)
		dst := c.blankResult()
		testkit.Must(t, c.into(dst))
		testkit.Near(t, fmt.Sprintf("%+v", s), dst.Data(), c.plain(), 1e-6, 0)
	}
}

func TestAttentionKeepsTheContract(t *testing.T) {
	type call = attentionCall[float32]
	r := testkit.Rand(6)
	good := drawAttention[float32](r, attentionShape{2, 4, 4, 8, 8, 8, 8})
	dst := good.blankResult()
	for _, c := range []struct {
		want  error
		word  string
		spoil func(*call)
	}{
		{kernels.ErrArgument, "k is absent", func(c *call) { c.k = tensor.View[float32]{} }},
		{kernels.ErrShape, "q has", func(c *call) { c.q = c.q.Select(0, 0) }},
		{kernels.ErrShape, "k has", func(c *call) { c.k = c.k.Slice(3, 0, 7) }},
		{kernels.ErrShape, "v has", func(c *call) { c.v = c.v.Slice(2, 0, 7) }},
		{kernels.ErrShape, "dst has", func(c *call) { c.v = c.v.Slice(3, 0, 7) }},
		{kernels.ErrShape, "3 heads", func(c *call) { c.k, c.v = c.k.Slice(1, 0, 3), c.v.Slice(1, 0, 3) }},
		{kernels.ErrShape, "0 heads", func(c *call) { c.k, c.v = c.k.Slice(1, 0, 0), c.v.Slice(1, 0, 0) }},
		{kernels.ErrShape, "Mask", func(c *call) { c.Mask = tensor.Of(make([]bool, 7), 7) }},
		{kernels.ErrShape, "Bias", func(c *call) { c.Bias = blank[float32](1, 2, 4, 8, 8) }},
		{kernels.ErrOverlap, "q", func(c *call) { c.q = dst.Reverse(2) }},
		{kernels.ErrOverlap, "k", func(c *call) { c.k = dst }},
		{kernels.ErrOverlap, "v", func(c *call) { c.v = dst }},
		{kernels.ErrOverlap, "Bias", func(c *call) { c.Bias = dst }},
		{kernels.ErrArgument, "Scale", func(c *call) { c.Scale = math.Inf(1) }},
	} {
		bad := good
		c.spoil(&bad)
		testkit.Refused(t, bad.into(dst), c.want, "nn.Attention", c.word)
		untouched(t, dst)
	}
	good.Mask, good.Bias = tensor.Of(slices.Repeat([]bool{true}, 8), 8), tensor.Scalar[float32](1)
	testkit.NoAllocations(t, "Attention", func() error { return good.into(dst) })
}

func TestAttentionKeepsNoScoreMatrix(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes four million scores")
	}
	c := drawAttention[float32](testkit.Rand(7), attentionShape{1, 1, 1, 2048, 2048, 2, 2})
	dst := c.blankResult()
	testkit.UseWorkers(t, 1)
	testkit.ScratchWithin(t, "Attention", 256<<10, func() error { return c.into(dst) })
}
