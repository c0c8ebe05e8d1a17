package kernels_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
)

func TestPrimitivesRefuseBadInput(t *testing.T) {
	x, out, idx := make([]float32, 6), slices.Repeat([]float32{9}, 7), []int32{0, 1, 2, 3, 4, 6}
	dst, shape, index, overlap, argument := out[:6], kernels.ErrShape, kernels.ErrIndex, kernels.ErrOverlap, kernels.ErrArgument
	_, emptyErr := kernels.Max(x[:0])
	for _, c := range []struct {
		err, kind error
		words     string
	}{
		{kernels.Add(dst, x, x[:5]), shape, "kernels.Add: wrong shape: len(b) is 5, want 6"},
		{kernels.DivideScalar(dst, out[1:], 2), overlap, "dst and a"},
		{kernels.Exp(dst, x[:1]), shape, "len(x) is 1"},
		{emptyErr, shape, "kernels.Max: wrong shape: len(x) is 0"},
		{kernels.MinRows(dst, nil, 0), shape, "cols is 0"},
		{kernels.SumRows(dst, x, 0), shape, "rows of 0"},
		{kernels.SumRows(dst, x, 4), shape, "multiple of 4"},
		{kernels.MeanRows(dst, x, 3), shape, "len(dst) is 6, want 2"},
		{kernels.LogSumExpRows(dst[:2], dst, 3), overlap, "dst and x"},
		{kernels.Convert(dst, elem.Slice[uint8](dst)[:6]), overlap, "dst and x"},
		{kernels.FromFloat16(dst, nil), shape, "len(x) is 0"},
		{kernels.Transpose(dst, dst, 2), overlap, "dst and x"},
		{kernels.Transpose(dst, x, -2), shape, "rows of -2"},
		{kernels.Interleave(dst), argument, "len(columns) is 0, want 1 to 4"},
		{kernels.Interleave(dst, x[:3], x[:2]), shape, "len(columns[1]) is 2, want 3"},
		{kernels.Deinterleave([][]float32{out[:3], out[2:5]}, x), overlap, "columns[0] and columns[1]"},
		{kernels.ScatterAdd(dst, x, idx, kernels.Strict), index, "idx[5] is 6, want 0 to 5"},
		{kernels.ScatterAdd(dst, x, idx[:5], kernels.Clamp), shape, "len(x) is 6, want 5"},
		{kernels.ScatterAddRows(dst[:0], x, math.MaxInt, idx, kernels.Clamp), shape, "overflows"},
	} {
		testkit.Refused(t, c.err, c.kind, c.words)
	}
	testkit.Equal(t, "dst", out, slices.Repeat([]float32{9}, 7))
}

func TestPrimitivesNeitherAllocateNorEscape(t *testing.T) {
	long := make([]float32, 70000)
	testkit.EachLevel(t, func(t *testing.T) {
		testkit.NoAllocations(t, "Sum", func() error { kernels.Sum(long); return nil })
		testkit.NoAllocations(t, "the primitives", func() error {
			var a, b, c [60]float32
			var halves [60]kernels.Float16
			var idx [60]int32
			x, y, dst := a[:], b[:], c[:]
			idx[0] = -1
			return errors.Join(
				kernels.Add(dst, x, y), kernels.ScaleShift(dst, x, 2, 3), kernels.Sigmoid(dst, x),
				kernels.MeanRows(dst[:10], x, 6), kernels.LogSumExpRows(dst[:2], x, 30),
				kernels.Convert(dst, idx[:]), kernels.ToFloat16(halves[:], x),
				kernels.Transpose(dst, x, 3), kernels.Transpose(dst, x, 6),
				kernels.Interleave(dst, x[:30], y[:30]), kernels.Deinterleave([][]float32{x[:30], y[:30]}, dst),
				kernels.ScatterAdd(dst, x, idx[:], kernels.Wrap), kernels.Scatter(dst, x, idx[:], kernels.Wrap),
				kernels.ScatterRows(dst, x, 6, idx[:10], kernels.FromEnd),
			)
		})
	})
}

// FuzzPrimitives cuts every argument out of one array, so that they may be of any length and overlap.
func FuzzPrimitives(f *testing.F) {
	for op := range uint8(primitives) {
		f.Add(op, uint8(0), uint8(24), uint8(100), uint8(24), 3, int8(0), []byte{0, 1, 2, 3, 4, 5, 6, 0xff})
		f.Add(op, uint8(0), uint8(8), uint8(100), uint8(24), 3, int8(3), []byte{0, 1, 2, 3, 4, 5, 6, 0xff})
		f.Add(op, uint8(5), uint8(24), uint8(6), uint8(24), math.MinInt, int8(9), []byte{})
	}
	f.Fuzz(func(t *testing.T, op, dstAt, dstLen, xAt, xLen uint8, cols int, mode int8, raw []byte) {
		before := tabulate(512, func(i int) float32 { return float32(i * 37 % 101) })
		idx := tabulate(len(raw), func(i int) int32 { return int32(int8(raw[i])) })
		for _, level := range testkit.Levels(t) {
			testkit.Use(t, level)
			memory, want := slices.Clone(before), slices.Clone(before)
			result, err := callPrimitive(op, memory[dstAt:][:dstLen], memory[xAt:][:xLen], cols, idx, kernels.IndexMode(mode))
			for i := 0; err == nil && i < int(dstLen); i++ {
				want[int(dstAt)+i] = result(i, before[int(dstAt)+i], before[xAt:][:xLen])
			}
			testkit.Equal(t, "memory", memory, want)
		}
	})
}

const primitives = 10

// callPrimitive also returns what dst[i] must be after a success, given what it and x held before.
func callPrimitive(op uint8, dst, x []float32, cols int, idx []int32, mode kernels.IndexMode) (func(i int, old float32, x []float32) float32, error) {
	sum := func(x []float32) (total float32) {
		for _, v := range x {
			total += v
		}
		return total
	}
	// sentTo returns the elements of x that the indices send to dst[i].
	sentTo := func(i int, x []float32) (sent []float32) {
		rows := len(dst) / cols
		for from, index := range idx {
			row := (int(index)%rows + rows) % rows
			if mode == kernels.Clamp {
				row = min(max(int(index), 0), rows-1)
			}
			if row == i/cols {
				sent = append(sent, x[from*cols+i%cols])
			}
		}
		return sent
	}
	switch op % primitives {
	case 0:
		return func(i int, old float32, x []float32) float32 { return old - x[i] }, kernels.Subtract(dst, dst, x)
	case 1:
		return func(i int, _ float32, x []float32) float32 { return slices.Max(x[i*cols:][:cols]) }, kernels.MaxRows(dst, x, cols)
	case 2:
		return func(i int, _ float32, x []float32) float32 { return sum(x[i*cols:][:cols]) }, kernels.SumRows(dst, x, cols)
	case 3:
		return func(i int, _ float32, x []float32) float32 {
			rows := len(x) / cols
			return x[i%rows*cols+i/rows]
		}, kernels.Transpose(dst, x, cols)
	case 4:
		return func(i int, _ float32, x []float32) float32 { return x[i%2*len(x)/2+i/2] }, kernels.Interleave(dst, x[:len(x)/2], x[len(x)/2:])
	case 5:
		return func(i int, old float32, x []float32) float32 { return old + sum(sentTo(i, x)) }, kernels.ScatterAddRows(dst, x, cols, idx, mode)
	case 6:
		return func(i int, old float32, x []float32) float32 {
			values := append([]float32{old}, sentTo(i, x)...)
			return values[len(values)-1]
		}, kernels.ScatterRows(dst, x, cols, idx, mode)
	case 7:
		return func(i int, _ float32, x []float32) float32 { return sum(x[i-i%cols : i+1]) }, kernels.CumSum(dst, x, cols)
	case 8:
		return func(i int, _ float32, x []float32) float32 { return sum(x[i-i%cols : i]) }, kernels.ExclusiveCumSum(dst, x, cols)
	}
	return func(i int, old float32, x []float32) float32 {
		return float32(math.Mod(float64(old), float64(x[i])))
	}, kernels.Mod(dst, dst, x)
}
