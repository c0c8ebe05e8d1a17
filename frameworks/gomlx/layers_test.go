package gomlx_test

import (
	"slices"
	"testing"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
)

// placed returns the sizes of a tensor that has sizes[i] at axes[i].
func placed(axes []int, sizes ...[]int) []int {
	shape := make([]int, len(axes))
	for i, size := range slices.Concat(sizes...) {
		shape[axes[i]] = size
	}
	return shape
}

func TestProductsAgree(t *testing.T) {
	agreeFor(t, numbers, 25, func(s *sketch, t dtypes.DType) []value {
		batch, summed, rows, cols := s.sizes(s.random.IntN(3), 3), s.sizes(s.random.IntN(3), 4), s.sizes(s.random.IntN(3), 4), s.sizes(s.random.IntN(3), 4)
		shared := len(batch) + len(summed)
		left, right := s.random.Perm(shared+len(rows)), s.random.Perm(shared+len(cols))
		a, b := s.x(t, placed(left, batch, summed, rows)...), s.x(t, placed(right, batch, summed, cols)...)
		return []value{s.must(s.DotGeneral(a, left[len(batch):shared], left[:len(batch)], b, right[len(batch):shared], right[:len(batch)], compute.DotGeneralConfig{}))}
	})
}

func TestWindowsAgree(t *testing.T) {
	agreeFor(t, numbers, 15, func(s *sketch, t dtypes.DType) (results []value) {
		n := 1 + s.random.IntN(5)
		taps, dilations, strides, inputDilations := s.sizes(n, 2), s.sizes(n, 1+s.random.IntN(2)), s.sizes(n, 2), s.sizes(n, 1+s.random.IntN(2))
		x, paddings := s.x(t, s.list(n, func(i int) int { return taps[i]*dilations[i] + s.random.IntN(2) })...), s.paddings(n, s.random.IntN(2))
		for _, kind := range []compute.ReduceOpType{compute.ReduceOpSum, compute.ReduceOpProduct, compute.ReduceOpMin, compute.ReduceOpMax} {
			results = append(results, s.must(s.ReduceWindow(x, kind, taps, strides, inputDilations, dilations, paddings)))
		}
		return results
	})
}

func TestGradientsOfPoolsAgree(t *testing.T) {
	agreeFor(t, append(floats, dtypes.Int32, dtypes.Uint16), 25, func(s *sketch, t dtypes.DType) []value {
		n := 1 + s.random.IntN(5)
		taps, strides, paddings := s.sizes(n, 3), s.sizes(n, 2), s.paddings(n, s.random.IntN(2))
		x := s.x(t, s.list(n, func(i int) int { return taps[i] + s.random.IntN(2) })...)
		grad := s.between(t, 0, 1, s.shape(s.must(s.ReduceWindow(x, compute.ReduceOpMax, taps, strides, nil, nil, paddings))).Dimensions...)
		return []value{s.must(s.SelectAndScatterMax(x, grad, taps, strides, paddings)), s.must(s.SelectAndScatterMin(x, grad, taps, strides, paddings))}
	})
}
