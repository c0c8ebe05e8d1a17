package graph_test

import (
	"context"
	"fmt"
	"log"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/kernels/tensor"
)

// perceptron is a layer with two inputs and three outputs.
func perceptron() *graph.Graph {
	g := new(graph.Graph)
	x := g.Input("x", tensor.TypeFloat32, tensor.Dynamic, 2)
	weights := graph.Constant(graph.Of(tensor.Of([]float32{1, 0, -1, 0, 1, -1}, 2, 3)))
	bias := graph.Constant(graph.Of(tensor.Of([]float32{0, 0, 5}, 3)))
	g.Output("y", g.Add("Relu", nil, g.Add("Add", nil, g.Add("MatMul", nil, x, weights), bias)))
	return g
}

func Example() {
	program, err := perceptron().Compile(graph.DefaultOptions())
	if err != nil {
		log.Fatal(err)
	}
	var results []graph.Tensor // each run reuses the memory of the last
	for _, x := range [][]float32{{1, 2}, {3, 4}} {
		if results, err = program.Run(context.Background(), results, graph.Of(tensor.Of(x, 1, 2))); err != nil {
			log.Fatal(err)
		}
		fmt.Println(graph.As[float32](results[0]).Data())
	}
	// Output:
	// [1 2 2]
	// [3 4 0]
}

func ExampleGraph_String() {
	fmt.Print(perceptron())
	// Output:
	// input x float32[? 2]
	// %1 = MatMul(x, float32[2 3]{1 0 -1 0 1 -1})
	// %2 = Add(%1, float32[3]{0 0 5})
	// y = Relu(%2)
	// output y
}

func ExampleProgram_Profile() {
	program, err := perceptron().Compile(graph.DefaultOptions())
	if err != nil {
		log.Fatal(err)
	}
	profile, err := program.Profile(context.Background(), graph.Zeros(tensor.TypeFloat32, 10, 2))
	if err != nil {
		log.Fatal(err)
	}
	for _, step := range profile.Steps { // the three nodes have become one
		fmt.Println(step.Op, step.Shape, step.MultiplyAdds)
	}
	// Output: MatMul [10 3] 60
}

// A framework's training step: the weight is updated where it lies.
func ExampleTensor_Donated() {
	g := new(graph.Graph)
	w, x, y := g.Input("w", tensor.TypeFloat32, 1), g.Input("x", tensor.TypeFloat32, tensor.Dynamic), g.Input("y", tensor.TypeFloat32, tensor.Dynamic)
	miss := g.Add("Sub", nil, g.Add("Mul", nil, w, x), y)
	slope := g.Add("ReduceMean", nil, g.Add("Mul", nil, miss, x))
	g.Output("w", g.Add("Sub", nil, w, g.Add("Mul", nil, slope, graph.Constant(graph.Of(tensor.Scalar(float32(0.1)))))))
	step, err := g.Compile(graph.Options{})
	if err != nil {
		log.Fatal(err)
	}

	weight := graph.Zeros(tensor.TypeFloat32, 1)
	xs, ys := graph.Of(tensor.Of([]float32{1, 2, 3}, 3)), graph.Of(tensor.Of([]float32{2, 4, 6}, 3))
	for range 20 {
		results, err := step.Run(context.Background(), nil, weight.Donated(), xs, ys)
		if err != nil {
			log.Fatal(err)
		}
		weight = results[0]
	}
	fmt.Printf("%.3f\n", graph.As[float32](weight).Data())
	// Output: [2.000]
}
