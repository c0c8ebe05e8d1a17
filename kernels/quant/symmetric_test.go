package quant_test

import (
	"math"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/quant"
)

func quantized[Q quant.Quantized](t *testing.T, x []float32, scale float32, bits int) []Q {
	t.Helper()
	return output(t, len(x), func(dst []Q) error { return quant.Quantize(dst, x, scale, bits) })
}

func dequantized[A quant.Accumulator](t *testing.T, q []A, scale, maxRange float32) []float32 {
	t.Helper()
	return output(t, len(q), func(dst []float32) error { return quant.Dequantize(dst, q, scale, maxRange) })
}

func checkSymmetric(t *testing.T, x []float32, scale float32, bits int) {
	t.Helper()
	q := wantQuantized(x, scale, bits)
	testkit.Equal(t, "float32", quantized[float32](t, x, scale, bits), q)
	testkit.Equal(t, "int16", quantized[int16](t, x, scale, bits), wantIntegers[int16](q))
	if bits <= 8 {
		testkit.Equal(t, "int8", quantized[int8](t, x, scale, bits), wantIntegers[int8](q))
	}
	y, fused := wantDequantized(q, scale, top(bits)), slices.Clone(x)
	testkit.Equal(t, "dequantised", dequantized(t, q, scale, top(bits)), y)
	testkit.Must(t, quant.QuantizeDequantize(fused, fused, scale, bits))
	testkit.Equal(t, "fused", fused, y)
}

func TestSymmetricExamples(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		q := quantized[float32](t, []float32{.5, -1, .25, 2}, 2, 8)
		testkit.Equal(t, "q", q, []float32{32, -64, 16, 127})
		testkit.Near(t, "y", dequantized(t, q, 2, 127), []float32{0.503937, -1.007874, 0.251969, 2}, 1e-6, 0)
		testkit.Equal(t, "ties", quantized[int8](t, []float32{127, .5, 2.5, -2.5, 0.49999997}, 127, 8), []int8{127, 1, 3, -3, 0})
		testkit.Equal(t, "special", quantized[float32](t, []float32{inf, -inf, nan}, 2, 8), []float32{127, -127, nan})
		testkit.Equal(t, "special", quantized[int16](t, []float32{inf, -inf, nan}, 2, 16), []int16{32767, -32767, 0})
		testkit.Equal(t, "zero scale", quantized[int8](t, []float32{3, -3, 0}, 0, 8), []int8{0, 0, 0})
		testkit.Equal(t, "rounded once", dequantized(t, []int64{1<<40 + 1<<16 + 1, -3}, 1, 1), []float32{1<<40 + 1<<17, -3})
	})
}

func TestSymmetricAtEveryWidth(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		testkit.UseWorkers(t, 3)
		for bits := 2; bits <= 16; bits++ {
			x := append(normal(bits, testkit.Trials(90)), nan, inf, -inf, 0, 1e-31, -1e-45, math.MaxFloat32)
			for _, whole := range []float32{0, 1, 2, top(bits) - 1} {
				tie := whole + 0.5
				x = append(x, tie, -tie, math.Nextafter32(tie, 0), math.Nextafter32(-tie, 0), math.Nextafter32(tie, inf))
			}
			scales := []float32{top(bits), 1.7, 0, 1e-30, 2e-30, math.MaxFloat32}
			for _, scale := range scales[:testkit.Trials(len(scales))] {
				checkSymmetric(t, x, scale, bits)
			}
		}
	})
}

func TestStraightThrough(t *testing.T) {
	dy := append(normal(1, testkit.Trials(3000)*testkit.Trials(50)), nan, inf)
	testkit.Equal(t, "dx", output(t, len(dy), func(dx []float32) error { return quant.StraightThrough(dx, dy) }), dy)
	testkit.Must(t, quant.StraightThrough(dy, dy))
	testkit.Refused(t, quant.StraightThrough(dy[1:4], dy[:3]), kernels.ErrOverlap)
	testkit.Refused(t, quant.StraightThrough(dy[:2], dy[2:5]), kernels.ErrShape, "len(dy)")
}

func TestSymmetricBadInput(t *testing.T) {
	x := []float32{1, 2}
	for _, fn := range []func(dst, x []float32, scale float32, bits int) error{quant.Quantize[float32], quant.QuantizeDequantize} {
		try := func(n int, scale float32, bits int) error {
			return refusal(t, n, func(dst []float32) error { return fn(dst, x, scale, bits) })
		}
		for _, bits := range []int{-1, 0, 1, 17} {
			testkit.Refused(t, try(2, 1, bits), kernels.ErrArgument, "bits", "2 to 16")
		}
		for _, scale := range []float32{nan, inf, -1} {
			testkit.Refused(t, try(2, scale, 8), kernels.ErrArgument, "scale", "finite")
		}
		testkit.Refused(t, try(3, 1, 8), kernels.ErrShape, "len(x) is 2, want 3")
	}
	testkit.Refused(t, quant.Quantize(make([]int8, 2), x, 1, 9), kernels.ErrArgument, "type of dst", "2 to 8")
	testkit.Refused(t, quant.Dequantize(x, x, inf, 127), kernels.ErrArgument, "scale")
	for _, maxRange := range []float32{0, -1, nan} {
		testkit.Refused(t, quant.Dequantize(x, x, 1, maxRange), kernels.ErrArgument, "maxRange")
	}
}
