package quant_test

import (
	"math"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/quant"
)

func affine[Q quant.Byte](t *testing.T, x []float32, scale float32, zero Q) []Q {
	t.Helper()
	return output(t, len(x), func(dst []Q) error { return quant.QuantizeAffine(dst, x, scale, zero) })
}

func TestAffineExamples(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		q := affine[uint8](t, []float32{.5, 1.5, 2.5}, 1, 1)
		testkit.Equal(t, "q", q, []uint8{1, 3, 3})
		testkit.Equal(t, "back", output(t, 3, func(dst []float32) error { return quant.DequantizeAffine(dst, q, 1, 1) }), []float32{0, 2, 2})
		special := []float32{inf, -inf, nan, 3e9, -3e9, 0}
		testkit.Equal(t, "int8", affine[int8](t, special, 1, -7), []int8{127, -128, -7, 127, -128, -7})
		testkit.Equal(t, "uint8", affine[uint8](t, special, 1, 200), []uint8{255, 0, 200, 255, 0, 200})
		testkit.Equal(t, "zero scale", affine[uint8](t, special, 0, 9), []uint8{255, 0, 9, 255, 0, 9})
		testkit.Equal(t, "empty", affine[uint8](t, nil, 1, 0), nil)
	})
}

func TestChannelWithAScaleOfNegativeZero(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		scales := []float32{float32(math.Copysign(0, -1)), 1}
		got := output(t, 4, func(dst []int8) error { return quant.QuantizeChannels(dst, []float32{1, -1, 1, -1}, scales, nil, 2) })
		testkit.Equal(t, "q", got, []int8{127, -128, 1, -1})
	})
}

func checkChannels[Q quant.Byte](t *testing.T, seed, outer, channels, inner int) {
	t.Helper()
	x, scales, zeros := normal(seed, outer*channels*inner), positive(seed, channels), randomBytes[Q](seed, channels)
	given := zeros
	if seed%3 == 0 {
		zeros, given = make([]Q, channels), nil
	}
	q, back := wantAffine(x, scales, zeros, inner)
	testkit.Equal(t, "q", output(t, len(x), func(dst []Q) error { return quant.QuantizeChannels(dst, x, scales, given, inner) }), q)
	testkit.Equal(t, "back", output(t, len(x), func(dst []float32) error { return quant.DequantizeChannels(dst, q, scales, given, inner) }), back)
}

func TestChannelsOnAnyAxis(t *testing.T) {
	shapes := [][3]int{{0, 3, 2}, {1, 1, 1}, {1, 17, 9}, {101, 3, 1}, {2, 300, 1}, {30, 5, 3}, {3, 4, 67}}
	for inner := 2; inner <= testkit.Trials(70)/2; inner++ {
		shapes = append(shapes, [3]int{1 + inner%3, 37, inner})
	}
	if !testing.Short() {
		shapes = append(shapes, [3]int{2, 2, 1<<16 + 1}, [3]int{2, 1100, 3}, [3]int{700, 3, 2})
	}
	testkit.EachLevel(t, func(t *testing.T) {
		for _, workers := range []int{1, 3} {
			testkit.UseWorkers(t, workers)
			for seed, s := range shapes {
				checkChannels[int8](t, seed, s[0], s[1], s[2])
				checkChannels[uint8](t, seed+1, s[0], s[1], s[2])
			}
		}
	})
}

func TestAffineBadInput(t *testing.T) {
	x, scales := make([]float32, 6), []float32{1, 2}
	try := func(n int, scales []float32, zeros []int8, inner int) error {
		return refusal(t, n, func(dst []int8) error { return quant.QuantizeChannels(dst, x, scales, zeros, inner) })
	}
	testkit.Refused(t, try(5, scales, nil, 1), kernels.ErrShape, "len(x)")
	testkit.Refused(t, try(6, scales, nil, 2), kernels.ErrShape, "multiple of 4")
	testkit.Refused(t, try(6, scales, nil, -1), kernels.ErrShape, "inner")
	testkit.Refused(t, try(6, scales, nil, math.MaxInt), kernels.ErrShape, "overflows")
	testkit.Refused(t, try(6, nil, nil, 1), kernels.ErrShape)
	testkit.Refused(t, try(6, scales, []int8{0}, 1), kernels.ErrShape, "len(zeros)")
	testkit.Refused(t, try(6, []float32{1, nan}, nil, 1), kernels.ErrArgument, "scales[1] is NaN")
	testkit.Refused(t, quant.QuantizeAffine(make([]uint8, 6), x, inf, 0), kernels.ErrArgument, "scale is +Inf")
	testkit.Refused(t, quant.DequantizeChannels(x, make([]int8, 6), x[:2], nil, 1), kernels.ErrOverlap, "scales")
}
