package nn_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

type linearCase[T nn.Float] struct {
	q, k, v tensor.View[T]
	nn.LinearAttentionOptions[T]
}

func randomLinearCase[T nn.Float](r *rand.Rand) linearCase[T] {
	oneOf := func(sizes ...int) int { return sizes[r.IntN(len(sizes))] }
	between := func(low, high float64, shape ...int) tensor.View[T] {
		v := blank[T](shape...)
		for i := range v.Data() {
			v.Data()[i] = T(low + (high-low)*r.Float64())
		}
		return v
	}
	batch, keyHeads, steps := 1+r.IntN(2), 1+r.IntN(2), oneOf(0, 1, 2, 5, 5, 9)
	heads, depth, width := keyHeads*(1+r.IntN(2)), oneOf(0, 1, 3, 8, 8, 33, 40), oneOf(0, 1, 3, 16, 16, 21, 70)
	reach := 1 / math.Sqrt(float64(depth)) // the delta rule is stable for keys no longer than 1
	c := linearCase[T]{
		q: between(-1, 1, batch, keyHeads, steps, depth), k: between(-reach, reach, batch, keyHeads, steps, depth), v: normal[T](r, batch, heads, steps, width),
	}
	c.Scale, c.Normalize, c.TiledHeads = 0.25*float64(r.IntN(2)), r.IntN(2) == 0, r.IntN(2) == 0
	if r.IntN(3) > 0 {
		c.LogDecay = between(-1, 0, oneOf(1, batch), heads, steps, oneOf(1, depth))
		if c.LogDecay.Len() > 0 && r.IntN(4) == 0 {
			c.LogDecay.Data()[r.IntN(c.LogDecay.Len())] = T(math.Inf(-1))
		}
	}
	if r.IntN(2) == 0 {
		c.Beta = between(0, 1, batch, oneOf(1, heads), steps, 1)
	}
	if r.IntN(2) == 0 {
		c.Initial = normal[T](r, batch, heads, depth, width)
	}
	return c
}

// byFormula computes in float64, one element at a time.
func (c *linearCase[T]) byFormula(t *testing.T) (outputs, states []float64) {
	batch, heads, steps, width, keyHeads, depth := c.v.Size(0), c.v.Size(1), c.v.Size(2), c.v.Size(3), c.q.Size(1), c.q.Size(3)
	// lines returns the rows of a view, or else rows of one number.
	lines := func(v tensor.View[T], otherwise T, heads, rows, n int) func(b, h, row int) []float64 {
		if v.IsAbsent() {
			v = tensor.Scalar(otherwise)
		}
		all := elements(t, v.Expand(batch, heads, rows, n))
		return func(b, h, row int) (line []float64) {
			for _, x := range all[((b*heads+h)*rows+row)*n:][:n] {
				line = append(line, float64(x))
			}
			return line
		}
	}
	length := func(x []float64) float64 {
		if !c.Normalize {
			return 1
		}
		squares := 1e-6
		for _, x := range x {
			squares += x * x
		}
		return math.Sqrt(squares)
	}
	queries, keys, values := lines(c.q, 0, keyHeads, steps, depth), lines(c.k, 0, keyHeads, steps, depth), lines(c.v, 0, heads, steps, width)
	decays, betas, initial := lines(c.LogDecay, 0, heads, steps, depth), lines(c.Beta, 1, heads, steps, 1), lines(c.Initial, 0, heads, depth, width)
	scale := cmp.Or(c.Scale, 1/math.Sqrt(float64(depth)))
	for item := range batch * heads {
		b, h := item/heads, item%heads
		keyHead := h * keyHeads / heads
		if c.TiledHeads {
			keyHead = h % keyHeads
		}
		for i := range depth {
			states = append(states, initial(b, h, i)...)
		}
		s := states[item*depth*width:]
		for step := range steps {
			q, k, decay := queries(b, keyHead, step), keys(b, keyHead, step), decays(b, h, step)
			qLength, kLength := length(q), length(k)
			for j, written := range values(b, h, step) {
				held, output := 0.0, 0.0
				for i := range depth {
					s[i*width+j] *= math.Exp(decay[i])
					held += k[i] / kLength * s[i*width+j]
				}
				if !c.Beta.IsAbsent() {
					written = betas(b, h, step)[0] * (written - held)
				}
				for i := range depth {
					s[i*width+j] += k[i] / kLength * written
					output += scale * q[i] / qLength * s[i*width+j]
				}
				outputs = append(outputs, output)
			}
		}
	}
	return outputs, states
}

func (c *linearCase[T]) room() (dst, state tensor.View[T]) {
	return blank[T](c.v.Shape()...), blank[T](c.v.Size(0), c.v.Size(1), c.q.Size(3), c.v.Size(3))
}

func TestLinearAttentionFollowsItsFormula(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		for seed := range testkit.Trials(60) {
			checkLinearAttention[float32](t, seed, 0x1p-23)
			checkLinearAttention[float64](t, seed, 0x1p-52)
		}
	})
}

func checkLinearAttention[T nn.Float](t *testing.T, seed int, epsilon float64) {
	r, name := testkit.Rand(seed), fmt.Sprintf("with the seed %d, ", seed)
	c := randomLinearCase[T](r)
	outputs, states := c.byFormula(t)
	dst, state := c.room()
	testkit.UseWorkers(t, 1)
	testkit.Must(t, nn.LinearAttention(dst, state, c.q, c.k, c.v, c.LinearAttentionOptions))
	testkit.Near(t, name+"dst", dst.Data(), outputs, 32*epsilon, 32*epsilon)
	testkit.Near(t, name+"state", state.Data(), states, 32*epsilon, 32*epsilon)

	// The bits stay the same with other workers and strides, and in place.
	testkit.UseWorkers(t, 3)
	for _, v := range []*tensor.View[T]{&c.q, &c.k, &c.v, &c.LogDecay, &c.Beta, &c.Initial} {
		*v = scattered(t, r, *v)
	}
	_, last := c.room()
	if !c.Initial.IsAbsent() {
		last = c.Initial
	}
	testkit.Must(t, nn.LinearAttention(c.v, last, c.q, c.k, c.v, c.LinearAttentionOptions))
	testkit.Equal(t, name+"dst in place", elements(t, c.v), dst.Data())
	testkit.Equal(t, name+"state in place", elements(t, last), state.Data())
}

func TestLinearAttentionChecksAndAllocatesNothing(t *testing.T) {
	type options = nn.LinearAttentionOptions[float32]
	r := testkit.Rand(1)
	q, v := normal[float32](r, 1, 2, 3, 5), normal[float32](r, 1, 4, 3, 6)
	dst, state, plain := blank[float32](1, 4, 3, 6), blank[float32](1, 4, 5, 6), nn.DefaultLinearAttentionOptions[float32]()
	for _, c := range []struct {
		err, kind error
		words     string
	}{
		{nn.LinearAttention(dst, state, q.Select(0, 0), q, v, plain), kernels.ErrShape, "q has the shape [2 3 5]"},
		{nn.LinearAttention(dst, state, q, v, v, plain), kernels.ErrShape, "k has the shape [1 4 3 6]"},
		{nn.LinearAttention(dst, state, q, q, v.Slice(1, 0, 3), plain), kernels.ErrShape, "a divisor of the 3 of v"},
		{nn.LinearAttention(dst, tensor.View[float32]{}, q, q, v, plain), kernels.ErrArgument, "state is absent"},
		{nn.LinearAttention(dst, state, q, q, v, options{LogDecay: v}), kernels.ErrShape, "LogDecay has the shape"},
		{nn.LinearAttention(dst, state, q, q, v, options{Beta: v}), kernels.ErrShape, "Beta has the shape"},
		{nn.LinearAttention(dst, state, q, q, v, options{Initial: v}), kernels.ErrShape, "Initial has the shape"},
		{nn.LinearAttention(dst, state, q, q, v, options{Scale: math.NaN()}), kernels.ErrArgument, "Scale"},
		{nn.LinearAttention(dst, state, q, q, v, options{Initial: state.Reverse(1)}), kernels.ErrOverlap, "state and Initial"},
		{nn.LinearAttention(state.Slice(2, 0, 3), state, q, q, v, plain), kernels.ErrOverlap, "state"},
	} {
		testkit.Refused(t, c.err, c.kind, "nn.LinearAttention", c.words)
	}
	untouched(t, dst)
	untouched(t, state)

	testkit.UseWorkers(t, 2)
	all := options{Normalize: true, LogDecay: tensor.Scalar[float32](-1), Beta: tensor.Scalar[float32](0.5), Initial: normal[float32](r, 1, 4, 5, 6)}
	testkit.NoAllocations(t, "LinearAttention", func() error { return nn.LinearAttention(dst, state.Reverse(3), q, q, v, all) })
}
