package kernels_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
)

func TestBadInputIsRefusedAndChangesNothing(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		x, mask, idx := make([]float32, 6), make([]bool, 6), []int32{0, 1, 2, 3, 4, 6}
		out, outIdx, outMask := []float32{9, 9, 9, 9, 9, 9, 9}, []int32{9, 9, 9, 9, 9, 9}, slices.Repeat([]bool{true}, 6)
		dst, shape, index, overlap, argument := out[:6], kernels.ErrShape, kernels.ErrIndex, kernels.ErrOverlap, kernels.ErrArgument
		_, compactErr := kernels.Compact(out[:0], out[1:], outMask)
		for _, c := range []struct {
			err, kind error
			words     string
		}{
			{kernels.Where(dst, mask[:5], x, x), shape, "kernels.Where: wrong shape: len(cond) is 5, want 6"},
			{kernels.Where(dst, mask, x, out[1:]), overlap, "dst and b overlap"},
			{kernels.MaskedFill(dst, x[:2], mask, 0), shape, "len(x) is 2"},
			{kernels.Compare(outMask, x, x, 6), argument, "relation is 6"},
			{kernels.And(outMask, mask, mask[:1]), shape, "len(b) is 1"},
			{compactErr, overlap, "dst and x"},
			{kernels.Minimum(dst, x[:3], x), shape, "len(a) is 3"},
			{kernels.Clip(dst, out[1:], 0, 1), overlap, "dst and x"},
			{kernels.ClipColumns(dst, x, x[:4], x[:4]), shape, "multiple of 4"},
			{kernels.ClipColumns(dst, x, x[:2], x[:3]), shape, "len(hi) is 3"},
			{kernels.ClipColumns(dst, x, nil, nil), shape, "rows of 0"},
			{kernels.ClipColumns(dst, x, out[:2], x[:2]), overlap, "dst and lo"},
			{kernels.Gather(dst, x, idx, kernels.Strict), index, "idx[5] is 6, want 0 to 5"},
			{kernels.Gather(dst[:1], x, []int{-7}, kernels.FromEnd), index, "idx[0] is -7, want -6 to 5"},
			{kernels.Gather(dst, nil, idx, kernels.Clamp), index, "empty"},
			{kernels.Gather(dst, x, idx, 4), argument, "mode is 4"},
			{kernels.Gather(dst, dst, idx, kernels.Clamp), overlap, "dst and x"},
			{kernels.Gather(outIdx, idx, outIdx, kernels.Clamp), overlap, "dst and idx"},
			{kernels.GatherRows(dst, x, 2, idx[1:4], kernels.Strict), index, "idx[2] is 3, want 0 to 2"},
			{kernels.Pick(dst[:2], x, 3, idx[2:4], kernels.Strict), index, "idx[1] is 3"},
			{kernels.Pick(dst[:4], x, math.MaxInt/2, idx[:4], kernels.Strict), shape, "overflows"},
			{kernels.LogSoftmax(dst, x, 4), shape, "multiple of 4"},
			{kernels.Softmax(dst, x, -1), shape, "rows of -1"},
			{kernels.ArgSort(outIdx, x, 3, 2), argument, "order is 2"},
			{kernels.Rank(outIdx, outIdx, 3, kernels.Ascending), overlap, "dst and x"},
			{kernels.TopK(dst, outIdx, x, 3, 4, kernels.Descending), argument, "k is 4, want 0 to 3"},
			{kernels.TopK(dst, outIdx, x, 3, 2, kernels.Descending), shape, "len(values) is 6, want 4"},
			{kernels.ArgMax(outIdx, x[:0], 0), shape, "empty row"},
			{kernels.HardNegatives(outMask, x, idx, 6, nan32, 0), argument, "ratio is NaN"},
			{kernels.HardNegatives(outMask, x, idx, 6, 3, -1), argument, "atLeast is -1"},
			{kernels.Pad1D(dst, x, 6, kernels.Uniform1D(1), kernels.PadEdge, 0), shape, "len(dst) is 6, want 8"},
			{kernels.Pad1D(dst, x, 6, kernels.Uniform1D(-4), kernels.PadConstant, 0), shape, "crops more"},
			{kernels.Pad1D(dst, x, 6, kernels.Uniform1D(math.MaxInt), kernels.PadEdge, 0), shape, "overflows"},
			{kernels.Pad1D(dst, x, 6, kernels.Uniform1D(math.MinInt), kernels.PadEdge, 0), shape, "crops more"},
			{kernels.Pad1D(dst, x, 6, kernels.Padding1D{Left: -4, Right: 4}, kernels.PadWrap, 0), argument, "wrap"},
			{kernels.Pad2D(dst, x, 2, 3, kernels.Uniform2D(math.MaxInt/4), kernels.PadEdge, 0), shape, "overflows"},
			{kernels.Pad2D(dst, x, 2, 3, kernels.Padding2D{}, 9, 0), argument, "mode is 9"},
			{kernels.Repeat(dst, x, -1), argument, "times is -1"},
			{kernels.Tile(dst, out[:3], 2), overlap, "dst and x"},
		} {
			testkit.Refused(t, c.err, c.kind, c.words)
		}
		testkit.Equal(t, "floats", out, slices.Repeat([]float32{9}, 7))
		testkit.Equal(t, "indices", outIdx, slices.Repeat([]int32{9}, 6))
		testkit.Equal(t, "mask", outMask, slices.Repeat([]bool{true}, 6))
	})
}

// callHotPaths calls every hot path on n elements, a multiple of 4 and at most 1200, that live on its stack.
func callHotPaths(n int) error {
	var floats [3][1200]float32
	var bools [1200]bool
	var ints [2][1200]int64
	dst, x, y, mask, idx, positions := floats[0][:n], floats[1][:n], floats[2][:n], bools[:n], ints[0][:n], ints[1][:n]
	for i := range x {
		x[i], idx[i] = float32(i*37%101), int64(i%50/49-i%2)
	}
	_, compactErr := kernels.Compact(dst[:0], x, mask)
	_, indicesErr := kernels.CompactIndices(positions[:0], mask)
	kernels.Fill(dst, float32(kernels.Count(mask)))
	return errors.Join(compactErr, indicesErr,
		kernels.Compare(mask, x, y, kernels.Less), kernels.CompareScalar(mask, x, 50, kernels.Less),
		kernels.Where(dst, mask, x, y), kernels.MaskedFill(dst, x, mask, 1),
		kernels.And(mask, mask, mask), kernels.Or(mask, mask, mask), kernels.Not(mask, mask),
		kernels.Minimum(dst, x, y), kernels.MaximumScalar(dst, x, 1), kernels.Clip(dst, x, 0, 1),
		kernels.ClipColumns(dst, x, floats[2][:4], floats[2][4:8]),
		kernels.Gather(dst, x, idx, kernels.Wrap), kernels.GatherRows(dst, x, 4, idx[:n/4], kernels.Clamp),
		kernels.Pick(dst[:n/4], x, 4, idx[:n/4], kernels.FromEnd),
		kernels.Softmax(dst, x, 2), kernels.LogSoftmax(dst, x, n/4),
		kernels.ArgSort(positions, x, n, kernels.Ascending), kernels.Rank(positions, x, 4, kernels.Descending),
		kernels.TopK(dst[:n/4], positions[:n/4], x, n, n/4, kernels.Descending), kernels.ArgMax(positions[:n/4], x, 4),
		kernels.HardNegatives(mask, x, idx, n, 3, 9),
		kernels.Pad2D(dst, x[:n/2], n/4, 2, kernels.Padding2D{Left: 1, Right: 1}, kernels.PadReflect, 0),
		kernels.Pad1D(dst, x[:n/2], 2, kernels.Uniform1D(1), kernels.PadConstant, 0),
		kernels.Repeat(dst, x[:n/4], 4), kernels.Tile(dst, x[:n/2], 2),
	)
}

func TestNothingAllocatesOrEscapes(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		for _, n := range []int{0, 40, 1200} {
			testkit.NoAllocations(t, "a hot path", func() error { return callHotPaths(n) })
		}
	})
}
