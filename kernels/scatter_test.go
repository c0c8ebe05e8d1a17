package kernels_test

import (
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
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

func TestTheLastOfRepeatedIndicesWins(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		r := testkit.Rand(18)
		for range testkit.Trials(60) {
			mode, count, rows, cols := kernels.IndexMode(r.IntN(4)), r.IntN(2<<r.IntN(11)), 1+r.IntN(40), 1+r.IntN(1<<r.IntN(8))
			checkScatter[float32, int32](t, mode, count, rows, 1)
			checkScatter[uint8, int64](t, mode, count/8, rows, cols)
			checkScatter[int64, int](t, mode, count/8, rows, cols)
		}
		if !testing.Short() {
			checkScatter[int16, int](t, kernels.FromEnd, 3, 2, 70000)
		}
	})
}

func checkScatter[T kernels.Number, I kernels.Index](t *testing.T, mode kernels.IndexMode, count, rows, cols int) {
	t.Helper()
	r := testkit.Rand(count)
	idx, positions := randomIndices[I](r, count, rows, mode)
	x, got := awkward[T](r, count*cols), awkward[T](r, rows*cols)
	want := slices.Clone(got)
	for i, v := range x {
		want[positions[i/cols]*cols+i%cols] = v
	}
	if cols == 1 {
		testkit.Must(t, kernels.Scatter(got, x, idx, mode))
	} else {
		testkit.Must(t, kernels.ScatterRows(got, x, cols, idx, mode))
	}
	testkit.Equal(t, "dst", got, want)
}

func TestARefusedScatterWritesNothing(t *testing.T) {
	dst, x := []bool{false, false, false, false}, []bool{true, true, true, true}
	testkit.Refused(t, kernels.ScatterRows(dst, x, 2, []int{0, 2}, kernels.Strict), kernels.ErrIndex, "kernels.ScatterRows", "idx[1] is 2, want 0 to 1")
	testkit.Refused(t, kernels.Scatter(dst, x, []int{0}, kernels.Wrap), kernels.ErrShape, "len(x) is 4, want 1")
	testkit.Refused(t, kernels.Scatter(dst, dst[:1], []int{1}, kernels.Wrap), kernels.ErrOverlap, "dst and x")
	testkit.Equal(t, "dst", dst, make([]bool, 4))
}
