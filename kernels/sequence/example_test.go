package sequence_test

import (
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/lanes/lanes/kernels/sequence"
	"github.com/lanes/lanes/kernels/tensor"
)

func ExampleDecodeCTC() {
	// The steps say o, o, blank, o, h.
	alphabet := []string{"", "h", "o"}
	scores := tensor.Of([]float32{.1, .1, .8, 0, .1, .9, .7, .1, .2, .3, .1, .6, 0, 1, 0}, 1, 5, 3)
	transcripts := make([]sequence.Transcript, 1)
	if err := sequence.DecodeCTC(transcripts, scores, nil, sequence.DefaultCTC()); err != nil {
		log.Fatal(err)
	}
	for _, symbol := range transcripts[0].Symbols {
		fmt.Print(alphabet[symbol.Class])
	}
	fmt.Printf(" %.2f\n", transcripts[0].Confidence)
	// Output: ooh 0.80
}

func ExampleSample() {
	// A language model gives (batch, steps, vocabulary). The last step has the next token.
	logits := tensor.Of([]float32{9, 0, 0, 0, 0, 1, 5, 2}, 1, 2, 4)
	opt := sequence.DefaultSample()
	opt.Temperature, opt.TopP = 0.8, 0.9
	next := make([]int64, 1)
	if err := sequence.Sample(next, logits.Select(1, 1), rand.NewPCG(1, 2), opt); err != nil {
		log.Fatal(err)
	}
	fmt.Println(next)
	// Output: [2]
}

func ExampleProbabilities() {
	x := tensor.Of([]float32{0, 1, 3, 2}, 4)
	if err := sequence.Probabilities(x, x, sequence.SampleOptions{Temperature: 1, TopK: 2}); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", x.Data())
	// Output: [0.00 0.00 0.73 0.27]
}

func ExampleMeanPool() {
	tokens, mask := tensor.Of([]float32{2, 8, 4, 0, 99, 99}, 1, 3, 2), tensor.Of([]int64{1, 1, 0}, 1, 3)
	embeddings := tensor.Of(make([]float32, 2), 1, 2)
	if err := sequence.MeanPool(embeddings, tokens, mask); err != nil {
		log.Fatal(err)
	}
	fmt.Println(embeddings.Data())
	// Output: [3 4]
}

func ExampleNormalize() {
	embeddings := tensor.Of([]float32{3, 4, 0, 0}, 2, 2)
	if err := sequence.Normalize(embeddings, embeddings); err != nil {
		log.Fatal(err)
	}
	fmt.Println(embeddings.Data())
	// Output: [0.6 0.8 0 0]
}

func ExampleMaskedSoftmax() {
	x, mask := tensor.Of([]float32{1, 1, 5, 1, 2, 3}, 2, 3), tensor.Of([]int64{1, 1, 0, 0, 0, 0}, 2, 3)
	if err := sequence.MaskedSoftmax(x, x, mask); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f\n", x.Data())
	// Output: [0.5 0.5 0.0 0.0 0.0 0.0]
}
