package quant_test

import (
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/quant"
	"github.com/lanes/lanes/kernels/tensor"
)

func TestLinearFormsTakeAnyLayout(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		for seed, shape := range [][2]int{{1, 70001}, {3, 300}, {37, 5}, {300, 1}} {
			channels, inner := shape[0], shape[1]
			x, scales, zeros := normal(seed, channels*inner), positive(seed, channels), randomBytes[int8](seed, channels)
			wantQ, wantBack := wantAffine(x, scales, zeros, inner)
			s, z := tensor.Of(scales, channels, 1), tensor.Of(zeros, channels, 1)
			for _, strides := range [][]int{{inner, 1}, {1, channels}} {
				q, packed, back := tensor.Strided(make([]int8, len(x)), 0, shape[:], strides), make([]int8, len(x)), make([]float32, len(x))
				testkit.Must(t, quant.QuantizeLinear(q, tensor.Of(x, channels, inner), s, z))
				testkit.Must(t, tensor.Copy(tensor.Of(packed, channels, inner), q))
				testkit.Equal(t, "q", packed, wantQ)
				testkit.Must(t, quant.DequantizeLinear(tensor.Of(back, channels, inner), q, s, z))
				testkit.Equal(t, "back", back, wantBack)
			}
		}
	})
	q, x := tensor.Of(make([]uint8, 4), 4), tensor.Of(make([]float32, 4), 4)
	testkit.Refused(t, quant.QuantizeLinear(q, x, tensor.Of([]float32{1, 2}, 2), tensor.View[uint8]{}), kernels.ErrShape, "scales")
	testkit.Refused(t, quant.DequantizeLinear(x, q, tensor.View[float32]{}, q), kernels.ErrArgument, "scales")
}

func TestLookup(t *testing.T) {
	table, x := (*[256]uint8)(randomBytes[uint8](1, 256)), randomBytes[uint8](2, 1001)
	want := make([]uint8, len(x))
	for i, q := range x {
		want[i] = table[q]
	}
	both := tensor.Of(x, 7, 143)
	testkit.Must(t, quant.Lookup(both, both, table))
	testkit.Equal(t, "dst", x, want)
	testkit.NoAllocations(t, "Lookup", func() error { return quant.Lookup(both, both, table) })
	testkit.Refused(t, quant.Lookup(both, both, nil), kernels.ErrArgument, "table")
	testkit.Refused(t, quant.Lookup(both, tensor.Of(want, 1001), table), kernels.ErrShape, "x")
	testkit.Refused(t, quant.Lookup(tensor.Of(table[:2], 2), tensor.Of(want[:2], 2), table), kernels.ErrOverlap, "table")
}
