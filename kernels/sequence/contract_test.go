package sequence_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/sequence"
	"github.com/lanes/lanes/kernels/tensor"
)

func TestAnyWorkersAndNoAllocations(t *testing.T) {
	const batch, steps, width = 5, 9, 130
	x := tensor.Of(testkit.Normal[float32](testkit.Rand(1), batch*steps*width), batch, steps, width)
	mask := tensor.Of(slices.Repeat([]int64{1, 1, 0, 1, 0}, steps), batch, steps)
	dst, transcripts, tokens := garbage(batch, steps, width), make([]sequence.Transcript, batch), make([]int, batch*steps)
	opt, source := sequence.SampleOptions{Temperature: 0.8, TopK: 40, TopP: 0.9}, new(rand.PCG)
	for name, call := range map[string]func() error{
		"DecodeCTC":     func() error { return sequence.DecodeCTC(transcripts, x, nil, sequence.CTCOptions{Logits: true}) },
		"MeanPool":      func() error { return sequence.MeanPool(dst.Select(1, 0), x, mask) },
		"Normalize":     func() error { return sequence.Normalize(dst, x) },
		"MaskedSoftmax": func() error { return sequence.MaskedSoftmax(dst, x, mask.Unsqueeze(2)) },
		"Probabilities": func() error { return sequence.Probabilities(dst, x, opt) },
		"Sample":        func() error { source.Seed(1, 2); return sequence.Sample(tokens, x, source, opt) },
	} {
		t.Run(name, func(t *testing.T) {
			results := func(workers int) ([]float32, []int) {
				testkit.UseWorkers(t, workers)
				clear(dst.Data())
				clear(transcripts)
				clear(tokens)
				testkit.NoAllocations(t, name, call)
				return append(numbers(transcripts), dst.Data()...), slices.Clone(tokens)
			}
			wantFloats, wantTokens := results(1)
			gotFloats, gotTokens := results(3)
			testkit.Equal(t, "floats", gotFloats, wantFloats)
			testkit.Equal(t, "tokens", gotTokens, wantTokens)
		})
	}
}

func TestMaskedSoftmaxOfAnyWidth(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		for _, cols := range []int{1, 7, 700, 5000} {
			r, rows := testkit.Rand(cols), 3+testkit.Trials(9000)/cols
			x, mask, want := testkit.Normal[float32](r, rows*cols), make([]bool, rows*cols), make([]float64, rows*cols)
			sums := make([]float64, rows)
			for i := range x {
				if mask[i] = i/cols%3 != 1 && r.IntN(3) > 0; mask[i] {
					want[i] = math.Exp(float64(x[i]))
					sums[i/cols] += want[i]
				}
			}
			for i := range want {
				if mask[i] {
					want[i] /= sums[i/cols]
				}
			}
			dst := garbage(rows, cols)
			testkit.Must(t, sequence.MaskedSoftmax(dst, tensor.Of(x, rows, cols), tensor.Of(mask, rows, cols)))
			testkit.Near(t, "softmax", dst.Data(), want, 0, 4e-6)
		}
	})
}

func TestSpecialValues(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		x := tensor.Of([]float32{-inf, -inf, 3, -inf, -inf, nan}, 3, 2)
		testkit.Must(t, sequence.MaskedSoftmax(x, x, tensor.View[bool]{}))
		testkit.Equal(t, "softmax", x.Data(), []float32{0, 0, 1, 0, nan, nan})
		testkit.Must(t, sequence.MaskedSoftmax(x, x, tensor.Scalar(false)))
		testkit.Equal(t, "softmax of nothing", x.Data(), make([]float32, 6))

		x = tensor.Of([]float32{0, 0, 1.5e38, -2e38, 3e-14, 4e-14, 1, nan}, 4, 2)
		testkit.Must(t, sequence.Normalize(x, x))
		testkit.Near(t, "normalized", x.Data(), []float32{0, 0, 0.6, -0.8, 0.03, 0.04, nan, nan}, 0, 3e-7)

		testkit.Must(t, sequence.MeanPool(x, garbage(4, 0, 2), tensor.Of([]bool{}, 4, 0)))
		testkit.Equal(t, "mean of no steps", x.Data(), make([]float32, 8))
		testkit.Must(t, sequence.Sample([]int{}, garbage(0, 5), fixed(0), sequence.DefaultSample()))
		testkit.Must(t, sequence.DecodeCTC(nil, garbage(0, 5, 2), nil, sequence.DefaultCTC()))
	})
}

func TestErrorsSayWhatIsWrong(t *testing.T) {
	x, absent, one := tensor.Of(make([]float32, 6), 1, 2, 3), tensor.View[float32]{}, make([]sequence.Transcript, 1)
	ctc := sequence.DefaultCTC()
	testkit.Refused(t, sequence.DecodeCTC(one, absent, nil, ctc), kernels.ErrArgument, "sequence.DecodeCTC", "scores", "absent")
	testkit.Refused(t, sequence.DecodeCTC(one, x.Select(0, 0), nil, ctc), kernels.ErrShape, "[2 3]", "(batch, steps, classes)")
	testkit.Refused(t, sequence.DecodeCTC(nil, x, nil, ctc), kernels.ErrShape, "dst")
	testkit.Refused(t, sequence.DecodeCTC(one, x, []int{3}, ctc), kernels.ErrArgument, "lengths[0] is 3, want 0 to 2")
	testkit.Refused(t, sequence.DecodeCTC(one, x, []int{1, 1}, ctc), kernels.ErrShape, "lengths")
	testkit.Refused(t, sequence.DecodeCTC(one, x, nil, sequence.CTCOptions{Blank: 3}), kernels.ErrArgument, "Blank is 3")

	tokens, plain := []int{-1, -1}, sequence.DefaultSample()
	for name, opt := range map[string]sequence.SampleOptions{
		"Temperature is -1": {Temperature: -1}, "Temperature is NaN": {Temperature: math.NaN()}, "TopK is -1": {TopK: -1}, "TopP is 90": {TopP: 90},
	} {
		testkit.Refused(t, sequence.Sample(tokens, x, fixed(0), opt), kernels.ErrArgument, "sequence.Sample", name)
		testkit.Refused(t, sequence.Probabilities(x, x, opt), kernels.ErrArgument, "sequence.Probabilities", name)
	}
	testkit.Refused(t, sequence.Sample(tokens, x, nil, plain), kernels.ErrArgument, "source is nil")
	testkit.Refused(t, sequence.Sample(tokens, absent, fixed(0), plain), kernels.ErrArgument, "logits", "absent")
	testkit.Refused(t, sequence.Sample(tokens[:1], x, fixed(0), plain), kernels.ErrShape, "dst")
	testkit.Refused(t, sequence.Sample(tokens, garbage(2, 0), fixed(0), plain), kernels.ErrShape, "[2 0]")
	testkit.Refused(t, sequence.Sample(tokens, tensor.Scalar[float32](0).Expand(2, 1<<23+1), fixed(0), plain), kernels.ErrShape, "2^23")
	for _, bad := range []float32{nan, inf, -inf} {
		testkit.Refused(t, sequence.Sample(tokens, tensor.Of([]float32{0, 0, -inf, bad}, 2, 2), fixed(0), plain), kernels.ErrArgument, "row 1 of logits")
	}
	testkit.Equal(t, "tokens", tokens, []int{-1, -1})

	mask := tensor.Of([]int64{1, 1}, 1, 2)
	testkit.Refused(t, sequence.MeanPool(garbage(1, 3), x, mask.Transpose(1, 0)), kernels.ErrShape, "sequence.MeanPool", "mask", "[2 1]")
	testkit.Refused(t, sequence.MeanPool(garbage(1, 2), x, mask), kernels.ErrShape, "dst")
	testkit.Refused(t, sequence.MeanPool(x.Select(1, 0), x, mask), kernels.ErrOverlap, "dst", "tokens")
	testkit.Refused(t, sequence.MaskedSoftmax(x, x, mask), kernels.ErrShape, "sequence.MaskedSoftmax", "mask")
	testkit.Refused(t, sequence.Normalize(x.Reverse(2), x), kernels.ErrOverlap, "sequence.Normalize")
	testkit.Refused(t, sequence.Normalize(garbage(), garbage()), kernels.ErrShape, "at least one axis")
}
