package sequence_test

import (
	"math"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/sequence"
	"github.com/lanes/lanes/kernels/tensor"
)

// FuzzAPI wants an error that leaves the outputs alone, or results that have the properties of their kind.
func FuzzAPI(f *testing.F) {
	f.Add(uint8(2), uint8(3), uint8(40), float32(0), float32(1), 0.7, 0.9, 5)
	f.Add(uint8(1), uint8(9), uint8(3), float32(math.MaxFloat32), float32(-math.MaxFloat32), 1e-300, 1e-300, 0)
	f.Add(uint8(3), uint8(0), uint8(1), nan, -inf, 1e300, 1.0, -1)
	f.Fuzz(func(t *testing.T, sequences, length, size uint8, first, second float32, temperature, p float64, count int) {
		batch, steps, width := int(sequences%4), int(length%10), int(size)
		r, x := testkit.Rand(count), garbage(batch, steps, width)
		for i := range x.Data() {
			x.Data()[i] = []float32{float32(r.NormFloat64()), 0, first, second}[r.IntN(4)]
		}
		checkDraws(t, x, r.Uint64(), sequence.SampleOptions{Temperature: temperature, TopK: count, TopP: p})

		transcripts := make([]sequence.Transcript, batch)
		err := sequence.DecodeCTC(transcripts, x, nil, sequence.CTCOptions{Blank: count, Logits: p > 0})
		for _, transcript := range transcripts {
			if err != nil && transcript.Symbols != nil || slices.ContainsFunc(transcript.Symbols, func(s sequence.Symbol) bool { return s.Class == (count+width)%width }) {
				t.Errorf("the transcript is %v, with the error %v", transcript, err)
			}
		}

		pooled, nothing := garbage(batch, width), tensor.Scalar(false).Expand(batch, steps)
		testkit.Must(t, sequence.MeanPool(pooled, x, nothing))
		testkit.Must(t, sequence.Normalize(pooled, pooled))
		testkit.Equal(t, "the embedding of padding", pooled.Data(), make([]float32, pooled.Len()))
		testkit.Must(t, sequence.MaskedSoftmax(x, x, nothing.Unsqueeze(2)))
		testkit.Equal(t, "the softmax of padding", x.Data(), make([]float32, x.Len()))
	})
}

func checkDraws(t *testing.T, logits tensor.View[float32], number uint64, opt sequence.SampleOptions) {
	chances, tokens := garbage(logits.Shape()...), slices.Repeat([]int{-1}, logits.Size(0)*logits.Size(1))
	if err := sequence.Probabilities(chances, logits, opt); err != nil {
		testkit.Equal(t, "chances", chances.Data(), garbage(logits.Shape()...).Data())
		if sequence.Sample(tokens, logits, fixed(number), opt) == nil || slices.Max(append(tokens, -1)) >= 0 {
			t.Errorf("Sample gives %v, where Probabilities says %v", tokens, err)
		}
		return
	}
	testkit.Must(t, sequence.Sample(tokens, logits, fixed(number), opt))
	for i, token := range tokens {
		row, total := chances.Data()[i*logits.Size(2):][:logits.Size(2)], 0.0
		for _, chance := range row {
			total += float64(chance)
		}
		if !(row[token] > 0 && math.Abs(total-1) < 1e-6) {
			t.Errorf("token %d is drawn from the chances %v", token, row)
		}
	}
}
