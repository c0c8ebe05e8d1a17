package quantize_test

import (
	"context"
	"fmt"
	"log"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/graph/quantize"
	"github.com/lanes/lanes/kernels/quant"
	"github.com/lanes/lanes/kernels/tensor"
)

func exitOn(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func smallModel() *graph.Graph {
	g := new(graph.Graph)
	weights := graph.Constant(graph.Of(tensor.Of([]float32{0.5, -0.25, 0.1}, 3, 1)))
	g.Output("y", g.Add("MatMul", nil, g.Input("x", tensor.TypeFloat32, 1, 3), weights))
	return g
}

func ExampleQuantize() {
	samples := func(yield func([]graph.Tensor, error) bool) {
		for _, x := range [][]float32{{1, 2, -4}, {3, 0, 1}} {
			if !yield([]graph.Tensor{graph.Of(tensor.Of(x, 1, 3))}, nil) {
				return
			}
		}
	}
	g, report, err := quantize.Quantize(context.Background(), smallModel(), samples, quantize.DefaultOptions())
	exitOn(err)
	for _, n := range g.Nodes {
		fmt.Println(n.Op)
	}
	fmt.Println(report.Layers[0].Int8, report.SNR > report.Budget)
	// Output:
	// QuantizeLinear
	// DequantizeLinear
	// DequantizeLinear
	// MatMul
	// true true
}

func ExampleInsert() {
	ctx, x := context.Background(), graph.Of(tensor.Of([]float32{1, 2, -4}, 1, 3))
	config := quant.DefaultModelConfig()
	config.Activations.Rule = quant.RangeAbsMax

	training, err := quantize.Insert(smallModel(), config)
	exitOn(err)
	fake, err := training.Step(ctx, x)
	exitOn(err)
	frozen, err := training.Freeze()
	exitOn(err)
	g, err := frozen.ConvertToInt8()
	exitOn(err)

	program, err := g.Compile(graph.Options{})
	exitOn(err)
	y, err := program.Run(ctx, nil, x)
	exitOn(err)
	fmt.Printf("%.5f %.5f\n", graph.As[float32](fake[0]).Data(), graph.As[float32](y[0]).Data())
	// Output: [-0.39767] [-0.39767]
}
