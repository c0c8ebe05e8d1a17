package onnx_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/graph/onnx"
	"github.com/lanes/lanes/kernels/tensor"
)

func Example() {
	built := new(graph.Graph)
	built.Output("y", built.Add("Relu", nil, built.Input("x", tensor.TypeFloat32, tensor.Dynamic)))
	var file bytes.Buffer
	if err := onnx.Write(&file, built); err != nil {
		log.Fatal(err)
	}

	g, err := onnx.Read(&file)
	if err != nil {
		log.Fatal(err)
	}
	program, err := g.Compile(graph.Options{})
	if err != nil {
		log.Fatal(err)
	}
	outputs, err := program.Run(context.Background(), nil, graph.Of(tensor.Of([]float32{-1, 2}, 2)))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(program.Outputs()[0].Name, graph.As[float32](outputs[0]).Data())
	// Output: y [0 2]
}
