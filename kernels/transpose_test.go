package kernels_test

import (
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
)

func TestTransposeAndInterleave(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		testTransposing(t, func(i int) uint8 { return uint8(i % 251) })
		testTransposing(t, func(i int) kernels.Float16 { return kernels.Float16{Bits: uint16(i)} })
		testTransposing(t, func(i int) float32 { return float32(i) })
		testTransposing(t, func(i int) int64 { return int64(i) << 20 })
	})
}

func testTransposing[T kernels.Element](t *testing.T, value func(int) T) {
	r := testkit.Rand(16)
	for range testkit.Trials(60) {
		rows, cols := r.IntN(3<<r.IntN(9)), 1+r.IntN(3<<r.IntN(8))
		x, got := tabulate(rows*cols, value), make([]T, rows*cols)
		transposed := func(i int) T { return value(i%rows*cols + i/rows) }
		expecter(t, got)("Transpose", kernels.Transpose(got, x, cols), transposed)
		if cols > 4 || rows == 0 {
			continue
		}
		clear(got)
		columns, back := slices.Collect(slices.Chunk(got, rows)), make([]T, len(x))
		expecter(t, got)("Deinterleave", kernels.Deinterleave(columns, x), transposed)
		expecter(t, back)("Interleave", kernels.Interleave(back, columns...), value)
	}
}
