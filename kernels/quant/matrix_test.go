package quant_test

import (
	"math"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/quant"
)

func checkProduct[A quant.Byte](t *testing.T, seed, items, in, out, inner int) {
	t.Helper()
	x, zero, w := randomBytes[A](seed, items*in*inner), randomBytes[A](seed+1, 1)[0], randomBytes[int8](seed+2, out*in)
	matrix := must(quant.NewMatrix(w, in, quant.OutIn))
	scales, bias := positive(seed, out), normal(seed, out)
	if seed%2 == 0 {
		matrix, scales, bias = must(quant.NewMatrix(transposed(w, in), in, quant.InOut)), scales[:1], nil
	}
	sums := wantProduct[int32](x, zero, w, in, inner)
	testkit.Equal(t, "sums", output(t, len(sums), func(dst []int32) error { return quant.MatMul(dst, x, zero, matrix, inner) }), sums)

	const scale = 0.3
	want := mapped(sums, func(i int, sum int32) float32 {
		channel := i / inner % out
		y := float32(float32(sum) * (scale * scales[channel%len(scales)]))
		if bias != nil {
			y += bias[channel]
		}
		return y
	})
	testkit.Equal(t, "floats", output(t, len(sums), func(dst []float32) error {
		return quant.MatMulDequantize(dst, x, scale, zero, matrix, scales, bias, inner)
	}), want)
}

func TestProductOfAnyShape(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		r := testkit.Rand(1)
		for seed := range testkit.Trials(40) {
			testkit.UseWorkers(t, 1+seed%3)
			in, out, positions := 1+r.IntN(testkit.Trials(70)), 1+r.IntN(70), r.IntN(testkit.Trials(110))
			checkProduct[int8](t, seed, positions, in, out, 1)
			checkProduct[uint8](t, seed+1, positions, in, out, 1)
			checkProduct[int8](t, seed+1, seed%3, in, out, positions+1)
			checkProduct[uint8](t, seed, seed%3, in, out, positions+1)
		}
	})
}

func TestProductOfNarrowPlanes(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		testkit.UseWorkers(t, 2)
		for inner := 2; inner <= 17; inner += 1 + inner/4 {
			checkProduct[int8](t, inner, 1+inner%3, 5, 33, inner)
		}
		if !testing.Short() {
			checkProduct[uint8](t, 1, 35, 2, 1500, 3) // two groups of images, and a part of one
		}
	})
}

// checkEveryPair multiplies two copies of each byte by two of each weight, which
// is where an instruction that adds pairs in 16 bits would saturate.
func checkEveryPair[A quant.Byte](t *testing.T, zero A) {
	t.Helper()
	step := 1
	if testing.Short() {
		step = 17
	}
	var x []A
	var w []int8
	for i := 0; i < 256; i += step {
		x, w = append(x, A(i), A(i)), append(w, int8(i), int8(i))
	}
	matrix, n := must(quant.NewMatrix(w, 2, quant.OutIn)), len(x)/2
	for inner, x := range map[int][]A{1: x, n: transposed(x, 2)} {
		got := output(t, n*n, func(dst []int32) error { return quant.MatMul(dst, x, zero, matrix, inner) })
		testkit.Equal(t, "sums", got, wantProduct[int32](x, zero, w, 2, inner))
	}
}

func TestProductIsExactForEveryValue(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		checkEveryPair[int8](t, 0)
		checkEveryPair[int8](t, 127)
		checkEveryPair[uint8](t, 0)
		checkEveryPair[uint8](t, 255)
	})
}

func checkDepthLimit[A quant.Byte](t *testing.T, value A, limit int) {
	t.Helper()
	x, w := slices.Repeat([]A{value}, limit+1), slices.Repeat([]int8{-128}, limit+1)
	multiply := func(in int) func([]int32) error {
		return func(dst []int32) error {
			return quant.MatMul(dst, x[:in], 0, must(quant.NewMatrix(w[:in], in, quant.OutIn)), 1)
		}
	}
	testkit.Equal(t, "sum", converted[int64](output(t, 1, multiply(limit))), []int64{int64(limit) * int64(value) * -128})
	testkit.Refused(t, refusal(t, 1, multiply(limit+1)), kernels.ErrShape, "inner dimension", "overflow int32")
}

func TestDeepestProduct(t *testing.T) {
	if testing.Short() {
		t.Skip("too long for an emulator")
	}
	testkit.EachLevel(t, func(t *testing.T) {
		checkDepthLimit[int8](t, -128, 131071)
		checkDepthLimit[uint8](t, 255, 65793)
	})
}

func TestProductBadInput(t *testing.T) {
	w := make([]int8, 6)
	testkit.Refused(t, errorOf(quant.NewMatrix(w, 4, quant.OutIn)), kernels.ErrShape, "multiple of 4")
	testkit.Refused(t, errorOf(quant.NewMatrix(w, 0, quant.OutIn)), kernels.ErrShape)
	testkit.Refused(t, errorOf(quant.NewMatrix(nil, 3, quant.OutIn)), kernels.ErrShape, "empty")
	testkit.Refused(t, errorOf(quant.NewMatrix(w, 3, 2)), kernels.ErrArgument, "layout")

	matrix, x, one := must(quant.NewMatrix(w, 3, quant.OutIn)), make([]uint8, 6), []float32{1}
	try := func(n int, matrix *quant.Matrix, scales, bias []float32, inner int) error {
		return refusal(t, n, func(dst []float32) error { return quant.MatMulDequantize(dst, x, 1, 0, matrix, scales, bias, inner) })
	}
	testkit.Refused(t, try(5, matrix, one, nil, 1), kernels.ErrShape, "len(dst) is 5, want 4")
	testkit.Refused(t, try(4, matrix, one, nil, 4), kernels.ErrShape, "len(x)")
	testkit.Refused(t, try(4, matrix, one, nil, math.MaxInt), kernels.ErrShape, "overflows")
	testkit.Refused(t, try(4, matrix, nil, nil, 1), kernels.ErrShape, "len(scales)")
	testkit.Refused(t, try(4, matrix, one, one, 1), kernels.ErrShape, "len(bias)")
	testkit.Refused(t, try(4, matrix, []float32{1, inf}, nil, 1), kernels.ErrArgument, "scales[1]")
	testkit.Refused(t, try(4, nil, one, nil, 1), kernels.ErrArgument, "NewMatrix")
	testkit.Refused(t, try(4, new(quant.Matrix), one, nil, 1), kernels.ErrArgument, "NewMatrix")
	dst := make([]float32, 4)
	testkit.Refused(t, quant.MatMulDequantize(dst, x, 1, 0, matrix, one, dst[:2], 1), kernels.ErrOverlap, "bias")
}
