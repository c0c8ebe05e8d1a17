package sequence_test

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/sequence"
	"github.com/lanes/lanes/kernels/tensor"
)

var nan, inf = float32(math.NaN()), float32(math.Inf(1))

// golden is what testdata/make.py writes.
type golden struct {
	Logits, Tokens, Mask, Pooled, Normalized, Scores, Softmax, Frames array

	Sampling []struct {
		Options sequence.SampleOptions
		Want    array
	}
	RealSampling []struct {
		Options         sequence.SampleOptions
		Kept, SumOfKept int64
		Peak            float64
	}
	Lengths []int
	CTC     map[int][]sequence.Transcript // by the blank
}

type array struct {
	Shape []int
	Data  []*float32
}

func (a array) view() tensor.View[float32] {
	data := slices.Repeat([]float32{-inf}, len(a.Data))
	for i, x := range a.Data {
		if x != nil {
			data[i] = *x
		}
	}
	return tensor.Of(data, a.Shape...)
}

func withGolden(t *testing.T, test func(t *testing.T, g golden)) {
	var g golden
	text, err := os.ReadFile("testdata/golden.json")
	testkit.Must(t, err)
	testkit.Must(t, json.Unmarshal(text, &g))
	if len(g.Sampling) == 0 || len(g.RealSampling) == 0 || len(g.CTC) == 0 {
		t.Fatal("cases are missing")
	}
	testkit.EachLevel(t, func(t *testing.T) { test(t, g) })
}

// garbage returns an output that shows what was not written.
func garbage(shape ...int) tensor.View[float32] {
	n := 1
	for _, size := range shape {
		n *= size
	}
	return tensor.Of(slices.Repeat([]float32{nan}, n), shape...)
}

// poison puts NaN into x where the mask, which broadcasts to it, is 0.
func poison(t *testing.T, x, mask tensor.View[float32]) tensor.View[float32] {
	t.Helper()
	testkit.Must(t, tensor.Divide(x, x, mask))
	testkit.Must(t, tensor.Multiply(x, x, mask))
	return x
}

func maskOf[M sequence.Mask](a array, yes M) tensor.View[M] {
	mask := make([]M, len(a.Data))
	for i, x := range a.Data {
		if *x != 0 {
			mask[i] = yes
		}
	}
	return tensor.Of(mask, a.Shape...)
}

func TestEmbeddingsAgreeWithSentenceTransformers(t *testing.T) {
	withGolden(t, func(t *testing.T, g golden) {
		tokens, dst := poison(t, g.Tokens.view(), g.Mask.view().Unsqueeze(2)), garbage(g.Pooled.Shape...)
		check := func(err error) {
			t.Helper()
			testkit.Must(t, err)
			testkit.Near(t, "pooled", dst.Data(), g.Pooled.view().Data(), 0, 2e-7)
			testkit.Must(t, sequence.Normalize(dst, dst))
			testkit.Near(t, "normalized", dst.Data(), g.Normalized.view().Data(), 0, 5e-7)
		}
		check(sequence.MeanPool(dst, tokens, maskOf(g.Mask, int64(1))))
		check(sequence.MeanPool(dst, tokens, maskOf(g.Mask, int32(256))))
		check(sequence.MeanPool(dst.Reverse(0), tokens.Reverse(0), maskOf(g.Mask, true).Reverse(0)))
	})
}

func TestMaskedSoftmaxAgreesWithPyTorch(t *testing.T) {
	withGolden(t, func(t *testing.T, g golden) {
		x := poison(t, g.Scores.view(), g.Mask.view().Unsqueeze(1))
		testkit.Must(t, sequence.MaskedSoftmax(x, x, maskOf(g.Mask, int64(1)).Unsqueeze(1)))
		testkit.Near(t, "softmax", x.Data(), g.Softmax.view().Data(), 0, 2e-6)
	})
}

func TestProbabilitiesAgreeWithTransformers(t *testing.T) {
	withGolden(t, func(t *testing.T, g golden) {
		for _, c := range g.Sampling {
			x := g.Logits.view()
			testkit.Must(t, sequence.Probabilities(x, x, c.Options))
			testkit.Near(t, "probabilities", x.Data(), c.Want.view().Data(), 0, 3e-6)
		}
	})
}

func TestKeptTokensOfRealLogits(t *testing.T) {
	logits, _ := testkit.Data[float32](t, "seg_road/logits")
	withGolden(t, func(t *testing.T, g golden) {
		for _, c := range g.RealSampling {
			dst := garbage(len(logits))
			testkit.Must(t, sequence.Probabilities(dst, tensor.Of(logits, len(logits)), c.Options))
			var kept, sum int64
			for token, p := range dst.Data() {
				if p > 0 {
					kept, sum = kept+1, sum+int64(token)
				}
			}
			testkit.Equal(t, "count and sum of the tokens", []int64{kept, sum}, []int64{c.Kept, c.SumOfKept})
			testkit.Near(t, "peak", []float32{slices.Max(dst.Data())}, []float64{c.Peak}, 0, 1e-6)
		}
	})
}

func numbers(transcripts []sequence.Transcript) (all []float32) {
	for _, transcript := range transcripts {
		all = append(all, float32(len(transcript.Symbols)), transcript.Confidence)
		for _, s := range transcript.Symbols {
			all = append(all, float32(s.Class), float32(s.Step), s.Confidence)
		}
	}
	return all
}

func TestCTCFollowsPaddleOCR(t *testing.T) {
	withGolden(t, func(t *testing.T, g golden) {
		logits, probabilities := g.Frames.view(), garbage(g.Frames.Shape[1], g.Frames.Shape[0], g.Frames.Shape[2]).Transpose(1, 0, 2)
		for i, length := range g.Lengths {
			testkit.Must(t, tensor.Fill(logits.Select(0, i).Slice(0, length, logits.Size(1)), nan))
		}
		testkit.Must(t, tensor.Softmax(probabilities, logits, 2))
		got := make([]sequence.Transcript, len(g.Lengths))
		for blank, want := range g.CTC {
			testkit.Must(t, sequence.DecodeCTC(got, logits, g.Lengths, sequence.CTCOptions{Blank: blank, Logits: true}))
			testkit.Near(t, "from logits", numbers(got), numbers(want), 2e-6, 0)
			testkit.Must(t, sequence.DecodeCTC(got, probabilities, g.Lengths, sequence.CTCOptions{Blank: blank}))
			testkit.Near(t, "from probabilities", numbers(got), numbers(want), 2e-6, 0)
		}
	})
}
