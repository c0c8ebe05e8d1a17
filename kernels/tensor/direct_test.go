package tensor_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/ground/tuning"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

// plainCase cuts contiguous views from two pools. Now and then one has a wrong shape, or overlaps another.
type plainCase struct {
	draw
	floats  []float32
	indices []int32
	used    int
}

func (c *plainCase) place(shape []int) (from, to int, spoilt []int) {
	if spoilt = slices.Clone(shape); len(shape) > 1 && c.oneIn(10) {
		slices.Reverse(spoilt)
	} else if c.oneIn(20) {
		spoilt = append(spoilt, c.oneOf(1, 2))
	}
	if from = c.used; c.oneIn(10) {
		from = c.oneOf(0, 1)
	}
	c.used += count(spoilt)
	return from, from + count(spoilt), spoilt
}

func (c *plainCase) float(shape []int) view32 {
	from, to, shape := c.place(shape)
	return tensor.Of(c.floats[from:to], shape...)
}

func (c *plainCase) index(shape []int) tensor.View[int32] {
	from, to, shape := c.place(shape)
	return tensor.Of(c.indices[from:to], shape...)
}

// plainCalls holds the operators that hand small contiguous calls to the flat functions.
var plainCalls = map[string]func(c *plainCase, shape []int, last int) error{
	"Add": func(c *plainCase, s []int, _ int) error { return tensor.Add(c.float(s), c.float(s), c.float(s)) },
	"Clip": func(c *plainCase, s []int, _ int) error {
		return tensor.Clip(c.float(s), c.float(s), tensor.Scalar[float32](-1), view32{})
	},
	"Softmax": func(c *plainCase, s []int, _ int) error { return tensor.Softmax(c.float(s), c.float(s), -1) },
	"Sum":     func(c *plainCase, s []int, last int) error { return tensor.Sum(c.float(s[:last]), c.float(s), last) },
	"ArgMax": func(c *plainCase, s []int, last int) error {
		return tensor.ArgMax(c.index(with(s, last, 1)), c.float(s), -1)
	},
	"ArgSort": func(c *plainCase, s []int, last int) error {
		return tensor.ArgSort(c.index(s), c.float(s), last, kernels.Order(c.r.IntN(3)))
	},
	"Rank": func(c *plainCase, s []int, last int) error {
		return tensor.Rank(c.index(s), c.float(s), last, kernels.Descending)
	},
	"TopK": func(c *plainCase, s []int, last int) error {
		k := c.r.IntN(4)
		return tensor.TopK(c.float(with(s, last, k)), c.index(with(s, last, k)), c.float(s), last, k, kernels.Descending)
	},
	"Pick": func(c *plainCase, s []int, last int) error {
		return tensor.Pick(c.float(s[:last]), c.float(s), c.index(s[:last]), last, kernels.IndexMode(c.r.IntN(5)))
	},
	"Take": func(c *plainCase, s []int, _ int) error {
		return tensor.Take(c.float(with(s, 0, 2)), c.float(s), c.index([]int{2}), 0, kernels.IndexMode(c.r.IntN(5)))
	},
	"Pad": func(c *plainCase, s []int, _ int) error {
		before, after, padded := make([]int, len(s)), make([]int, len(s)), slices.Clone(s)
		for axis := c.r.IntN(len(s)); axis < len(s); axis++ {
			before[axis], after[axis] = c.oneOf(-1, 0, 1, 1), c.oneOf(0, 0, 2)
			padded[axis] = max(0, s[axis]+before[axis]+after[axis])
		}
		return tensor.Pad(c.float(padded), c.float(s), before, after, kernels.PadMode(c.r.IntN(5)), 9)
	},
}

// The other tests hold the general path to a reference. This one holds the short cut to the general path.
func TestDirectCallsGiveTheSameResultsAndErrors(t *testing.T) {
	usual := tuning.WorkerCost
	testkit.UseWorkers(t, 1)
	for name, call := range plainCalls {
		accepted, trials := 0, testkit.Trials(300)
		for seed := range trials {
			run := func(workerCost int) (*plainCase, error) {
				tuning.WorkerCost = workerCost
				r := testkit.Rand(seed)
				c := &plainCase{draw: draw{t, r}, floats: testkit.Normal[float32](r, 1500), indices: make([]int32, 1500)}
				for i := range c.indices {
					c.indices[i] = r.Int32N(4) - 1
				}
				shape := []int{c.oneOf(1, 2, 3), c.oneOf(0, 2, 3, 4), c.oneOf(1, 4, 9)}[r.IntN(3):]
				return c, call(c, shape, len(shape)-1)
			}
			got, gotErr := run(usual)
			want, wantErr := run(1)
			what := fmt.Sprint(name, " with the seed ", seed)
			if fmt.Sprint(gotErr) != fmt.Sprint(wantErr) {
				t.Fatalf("%s: the error is %v, want %v", what, gotErr, wantErr)
			}
			testkit.Equal(t, what, got.floats, want.floats)
			testkit.Equal(t, what, got.indices, want.indices)
			if gotErr == nil {
				accepted++
			}
		}
		if trials >= 100 && (accepted == 0 || accepted == trials) {
			t.Errorf("%s accepted %d of %d cases, want some of each kind", name, accepted, trials)
		}
	}
}
