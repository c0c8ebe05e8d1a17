package nn_test

import (
	"fmt"
	"log"

	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

func ExampleAttention() {
	// Three tokens with two heads of one element, as a projection writes them.
	heads := func(data []float32) tensor.View[float32] { return tensor.Of(data, 1, 3, 2, 1).Transpose(0, 2, 1, 3) }
	zeros, out := make([]float32, 6), make([]float32, 6)
	values := []float32{1, 10, 3, 30, 5, 50}

	// All scores are equal, so each token gets the mean of the values so far.
	err := nn.Attention(heads(out), heads(zeros), heads(zeros), heads(values), nn.AttentionOptions[float32]{Causal: true})
	fmt.Printf("%.1f %v\n", out, err)
	// Output: [1.0 10.0 2.0 20.0 3.0 30.0] <nil>
}

func ExampleAttention_cache() {
	const filled = 2 // of room for four tokens
	keys, values := tensor.Of([]float32{0, 9, 0, 0}, 1, 1, 4, 1), tensor.Of([]float32{1, 2, 0, 0}, 1, 1, 4, 1)
	query, out := tensor.Of([]float32{1}, 1, 1, 1, 1), tensor.Of(make([]float32, 1), 1, 1, 1, 1)

	err := nn.Attention(out, query, keys, values, nn.AttentionOptions[float32]{Causal: true, Offset: filled - 1})
	fmt.Printf("%.3f %v\n", out.Data(), err)
	// Output: [2.000] <nil>
}

func ExampleLSTM() {
	var none tensor.View[float32]
	// With its gates wide open, this unit adds up the tanh of its inputs.
	lstm, err := nn.PackLSTM(nn.CellWeights[float32]{
		Input:     tensor.Of([]float32{0, 0, 1, 0}, 4, 1),
		Hidden:    tensor.Of([]float32{0, 0, 0, 0}, 4, 1),
		InputBias: tensor.Of([]float32{20, 20, 0, 20}, 4),
	}, none)
	if err != nil {
		log.Fatal(err)
	}
	h, c := tensor.Of([]float32{0}, 1, 1), tensor.Of([]float32{0}, 1, 1)
	for _, x := range []float32{10, 10, -10} {
		err := lstm.Step(h, c, tensor.Of([]float32{x}, 1, 1), h, c)
		fmt.Printf("%.2f %.2f %v\n", h.Data(), c.Data(), err)
	}
	// Output:
	// [0.76] [1.00] <nil>
	// [0.96] [2.00] <nil>
	// [0.76] [1.00] <nil>
}

func ExampleGRU() {
	var none tensor.View[float32]
	// With its update gate at 1/2, this unit is a moving average of the tanh of its inputs.
	gru, err := nn.PackGRU(nn.CellWeights[float32]{
		Input:  tensor.Of([]float32{0, 0, 1}, 3, 1),
		Hidden: tensor.Of([]float32{0, 0, 0}, 3, 1),
	}, nn.DefaultGRUOptions())
	if err != nil {
		log.Fatal(err)
	}
	x, y := tensor.Of([]float32{10, 10, 0}, 3, 1, 1), tensor.Of(make([]float32, 3), 3, 1, 1)
	err = gru.Run(y, none, x, none)
	fmt.Printf("forwards %.3f %v\n", y.Data(), err)
	err = gru.Run(y.Reverse(0), none, x.Reverse(0), none)
	fmt.Printf("backwards %.3f %v\n", y.Data(), err)
	// Output:
	// forwards [0.500 0.750 0.375] <nil>
	// backwards [0.750 0.500 0.000] <nil>
}
