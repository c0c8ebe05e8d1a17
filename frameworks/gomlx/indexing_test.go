package gomlx_test

import (
	"slices"
	"testing"

	"github.com/lanes/lanes/frameworks/gomlx"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
)

func TestMovementsAgree(t *testing.T) {
	agreeFor(t, numbers, 10, func(s *sketch, t dtypes.DType) []value {
		sizes := s.sizes(3, 5)
		x, pads := s.x(t, sizes...), make([]compute.PadAxis, s.random.IntN(4))
		for i := range pads {
			start := s.random.IntN(6) - 3
			pads[i] = compute.PadAxis{Start: start, End: max(s.random.IntN(6)-3, -start-sizes[i]), Interior: s.random.IntN(3)}
		}
		starts := s.list(3, func(i int) int { return s.random.IntN(sizes[i]) })
		box := s.x(t, s.list(3, func(i int) int { return 1 + s.random.IntN(sizes[i]) })...)
		return []value{
			s.must(s.Pad(x, s.x(t), pads...)), s.must(s.Transpose(x, s.random.Perm(3)...)), s.must(s.Reverse(x, s.someOf(3, s.random.IntN(4))...)),
			s.must(s.Slice(x, starts, sizes, s.sizes(3, 3))), s.must(s.Concatenate(s.random.IntN(3), x, s.x(t, sizes...), x)),
			s.must(s.BroadcastInDim(x, shapes.Make(t, sizes[0], 2, sizes[1], sizes[2]), []int{0, 2, 3})), s.must(s.Iota(shapes.Make(t, sizes...), s.random.IntN(3))),
			s.must(s.DynamicUpdateSlice(x, box, []value{s.between(dtypes.Int32, -2, 6), s.between(dtypes.Int32, -2, 6), s.between(dtypes.Int32, -2, 6)})),
		}
	})
}

// A slicing is the arguments that a gather and a scatter share.
type slicing struct {
	x, indices                         value
	vectorAxis                         int
	positions, dropped, indexed, sizes []int
}

func (s *sketch) slicing(t dtypes.DType, lowest, highest int) slicing {
	rank, batch := 1+s.random.IntN(3), s.sizes(s.random.IntN(3), 3)
	c := slicing{indexed: s.random.Perm(rank)[:1+s.random.IntN(rank)], dropped: s.someOf(rank, s.random.IntN(rank+1)), vectorAxis: s.random.IntN(len(batch) + 1)}
	c.sizes = s.sizes(rank, 3)
	for _, axis := range c.dropped {
		c.sizes[axis] = 1
	}
	c.x = s.x(t, s.list(rank, func(axis int) int {
		if slices.Contains(c.indexed, axis) {
			return c.sizes[axis] + 2
		}
		return c.sizes[axis] + s.random.IntN(2)
	})...)
	c.positions = s.someOf(len(batch)+rank-len(c.dropped), rank-len(c.dropped))
	if len(c.indexed) > 1 || c.vectorAxis < len(batch) {
		batch = slices.Insert(batch, c.vectorAxis, len(c.indexed))
	}
	c.indices = s.between(signed[s.random.IntN(len(signed))], lowest, highest, batch...)
	return c
}

func (s *sketch) gather(c slicing) value {
	return s.must(s.Gather(c.x, c.indices, c.vectorAxis, c.positions, c.dropped, c.indexed, c.sizes, false))
}

func TestGathersAgree(t *testing.T) {
	agreeFor(t, numbers, 30, func(s *sketch, t dtypes.DType) []value { return []value{s.gather(s.slicing(t, -2, 4))} })
}

func TestScattersAgree(t *testing.T) {
	agreeFor(t, numbers, 30, func(s *sketch, t dtypes.DType) (results []value) {
		c := s.slicing(t, 0, 2)
		updates := s.x(t, s.shape(s.gather(c)).Dimensions...)
		for _, scatter := range []func(value, value, value, int, []int, []int, []int, bool, bool) (value, error){s.ScatterSum, s.ScatterMin, s.ScatterMax} {
			results = append(results, s.must(scatter(c.x, c.indices, updates, c.vectorAxis, c.positions, c.dropped, c.indexed, false, false)))
		}
		return results
	})
}

func TestAScatterSkipsWhatLiesOutside(t *testing.T) {
	s := newSketch(t, newBackend(t, gomlx.Name), 0)
	x, starts := s.must(s.Constant(make([]float32, 4), 4)), s.must(s.Constant([]int64{-1, 1, 3, 1 << 40, 2}, 5))
	updates := s.must(s.Constant([]float32{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, 5, 2))
	sums := s.run(s.must(s.ScatterSum(x, starts, updates, 1, []int{1}, nil, []int{0}, false, false)))
	testkit.Equal(t, "the sums", elementsOf[float32](t, sums[0]), []float32{0, 3, 13, 10})
}

func TestSortsAgree(t *testing.T) {
	agreeFor(t, numbers, 6, func(s *sketch, t dtypes.DType) []value {
		sizes := s.sizes(3, 6)
		keys := []value{s.x(t, sizes...), s.between(dtypes.Int32, 0, 9, sizes...)}
		key, tag := s.x(t), s.count(0)
		closure := s.closure([]value{key, key, tag, tag}, func(f *sketch, pair []value) []value {
			precedes := f.must([]binary{f.LessThan, f.GreaterThan}[s.random.IntN(2)](pair[0], pair[1]))
			switch s.random.IntN(4) {
			case 0:
				precedes = f.must(f.LessThan(pair[3], pair[2]))
			case 1: // ties by the second key
				precedes = f.must(f.Where(f.must(f.Equal(pair[0], pair[1])), f.must(f.LessThan(pair[2], pair[3])), precedes))
			}
			return []value{precedes}
		})
		return s.all(s.Sort(closure, s.random.IntN(3), true, keys...))
	})
}
