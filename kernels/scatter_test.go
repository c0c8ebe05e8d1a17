package kernels_test

import (
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/testkit"
	"github.com/lanes/lanes/kernels"
)

func TestScatterAddKeepsItsOrder(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		r := testkit.Rand(17)
		for range testkit.Trials(100) {
			mode, count, rows := kernels.IndexMode(r.IntN(4)), r.IntN(2<<r.IntN(11)), 1+r.IntN(12)
			checkScatterAdd[int32](t, mode, count, rows, 1)
			checkScatterAdd[int64](t, mode, count/8, rows, 1+r.IntN(70))
		}
		if !testing.Short() {
			checkScatterAdd[int](t, kernels.FromEnd, 3, 2, 70000)
		}
	})
}

func checkScatterAdd[I kernels.Index](t *testing.T, mode kernels.IndexMode, count, rows, cols int) {
	t.Helper()
	r := testkit.Rand(count)
	idx, positions := randomIndices[I](r, count, rows, mode)
	x, got := testkit.Normal[float32](r, count*cols), testkit.Normal[float32](r, rows*cols)
	want := slices.Clone(got)
	for i, v := range x {
		want[positions[i/cols]*cols+i%cols] += v
	}
	if cols == 1 {
		testkit.Must(t, kernels.ScatterAdd(got, x, idx, mode))
	} else {
		testkit.Must(t, kernels.ScatterAddRows(got, x, cols, idx, mode))
	}
	testkit.Equal(t, "the totals", got, want)
}
