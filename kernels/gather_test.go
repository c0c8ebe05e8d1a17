package kernels_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
)

func TestIndexing(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		testIndexing[int64](t, func(i int) float32 { return float32(i) })
		testIndexing[int32](t, func(i int) float64 { return float64(i) })
		testIndexing[int](t, func(i int) kernels.Float16 { return kernels.Float16{Bits: uint16(i)} })
		testIndexing[int32](t, func(i int) bool { return i%3 == 0 })
	})
}

// randomIndices returns indices that are valid in the mode, and the positions that they stand for.
func randomIndices[I kernels.Index](r *rand.Rand, count, n int, mode kernels.IndexMode) ([]I, []int) {
	idx, positions, shift := make([]I, count), make([]int, count), r.IntN(64)
	for at := range idx {
		idx[at] = [...]I{I(r.IntN(n)), I(r.IntN(2*n) - n), I(int64(r.Uint64()) >> shift)}[min(mode, kernels.Clamp)]
		i, size := int64(idx[at]), int64(n)
		if positions[at] = int((i%size + size) % size); mode == kernels.Clamp {
			positions[at] = int(min(max(i, 0), size-1))
		}
	}
	return idx, positions
}

func testIndexing[I kernels.Index, T kernels.Element](t *testing.T, value func(int) T) {
	r := testkit.Rand(3)
	for range testkit.Trials(60) {
		mode, count, n, cols := kernels.IndexMode(r.IntN(4)), r.IntN(2<<r.IntN(11)), 1+r.IntN(12), 1+r.IntN(20)
		idx, at := randomIndices[I](r, count, n, mode)
		got := make([]T, count*cols)
		testkit.Must(t, kernels.Gather(got[:count], tabulate(n, value), idx, mode))
		testkit.Equal(t, "Gather", got[:count], tabulate(count, func(i int) T { return value(at[i]) }))
		testkit.Must(t, kernels.Pick(got[:count], tabulate(count*n, value), n, idx, mode))
		testkit.Equal(t, "Pick", got[:count], tabulate(count, func(i int) T { return value(i*n + at[i]) }))
		testkit.Must(t, kernels.GatherRows(got, tabulate(n*cols, value), cols, idx, mode))
		testkit.Equal(t, "GatherRows", got, tabulate(len(got), func(i int) T { return value(at[i/cols]*cols + i%cols) }))
	}
}

// The kernel has a loop of its own for tables of 4 MiB and more.
func TestGatherFromALargeTable(t *testing.T) {
	r, wide := testkit.Rand(4), make([]int64, 1<<20+1)
	testkit.EachLevel(t, func(t *testing.T) {
		testLargeGather[int32](t, r, wide)
		testLargeGather[int64](t, r, elem.Slice[uint32](wide))
		testLargeGather[int32](t, r, elem.Slice[uint16](wide))
		testLargeGather[int64](t, r, elem.Slice[uint8](wide))
	})
}

func testLargeGather[I kernels.Index, T kernels.Number](t *testing.T, r *rand.Rand, x []T) {
	for _, count := range []int{64, 80, 81, 1000} {
		idx, at := randomIndices[I](r, count, len(x), kernels.Strict)
		for i, position := range at {
			x[position] = T(i + 1)
		}
		got := make([]T, count)
		testkit.Must(t, kernels.Gather(got, x, idx, kernels.Strict))
		testkit.Equal(t, "Gather", got, tabulate(count, func(i int) T { return x[at[i]] }))
	}
}

func TestExtremeIndices(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		got, x, idx := make([]int8, 2), []int8{0, 1, 2}, []int64{math.MinInt64, math.MaxInt64}
		testkit.Must(t, kernels.Gather(got, x, idx, kernels.Wrap))
		testkit.Equal(t, "wrapped", got, []int8{1, 1})
		testkit.Must(t, kernels.Gather(got, x, idx, kernels.Clamp))
		testkit.Equal(t, "clamped", got, []int8{0, 2})
		testkit.Refused(t, kernels.Gather(got, x, idx, kernels.FromEnd), kernels.ErrIndex, "idx[0] is -9223372036854775808")
	})
}

// Few indices are checked by the kernel that uses them, and many a block at a time.
func TestOneBadIndexAnywhereLeavesTheOutputAlone(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		x := []float32{1, 2, 3}
		for _, count := range []int{1, 17, 1024, 1025, 5000} {
			for _, at := range []int{0, count / 2, max(0, count-2049), max(0, count-2048), count - 1} {
				got, idx := make([]float32, count), make([]int64, count)
				idx[at] = 3
				testkit.Refused(t, kernels.Gather(got, x, idx, kernels.Strict), kernels.ErrIndex, fmt.Sprintf("idx[%d] is 3", at))
				testkit.Equal(t, "dst", got, make([]float32, count))
			}
		}
	})
}
