package main

import (
	"slices"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/kernels/tensor"
)

const (
	height, width = 240, 320 // of the network's input
	reach         = 40       // how far a pixel sees: half the largest shape, and the least gap between two
)

var classes = []string{"red", "green", "blue"}

// detector returns a network that finds patches of colour on grey. Its weights are set here, not learnt.
// Every pixel measures the patch that it lies in, and is the surer the nearer it is to the middle.
// The output is a YOLOX head with a cell for each pixel.
func detector() *graph.Graph {
	g := &graph.Graph{Name: "shapes"}
	image := g.Input("image", tensor.TypeFloat32, 1, 3, height, width)

	// A pixel is as red, from 0 to 1, as its red exceeds its green and blue; and so on.
	excess := g.Add("Conv", nil, image, constant([]float32{2, -1, -1, -1, 2, -1, -1, -1, 2}, 3, 3, 1, 1))
	colours := g.Add("Clip", nil, excess, scalar(0), scalar(1))
	ink := g.Add("Conv", nil, colours, constant([]float32{1, 1, 1}, 1, 3, 1, 1))

	// The ink in a pixel's row is the patch's width. The middle lies half the surplus of one side away.
	ones := slices.Repeat([]float32{1}, 2*reach+1)
	sides := slices.Concat(slices.Repeat([]float32{-0.5}, reach), []float32{0}, slices.Repeat([]float32{0.5}, reach))
	alongRow := func(weights []float32) *graph.Value {
		return g.Add("Conv", graph.Attributes{"pads": graph.Ints{0, reach, 0, reach}}, ink, constant(weights, 1, 1, 1, len(weights)))
	}
	alongColumn := func(weights []float32) *graph.Value {
		return g.Add("Conv", graph.Attributes{"pads": graph.Ints{reach, 0, reach, 0}}, ink, constant(weights, 1, 1, len(weights), 1))
	}
	dx, dy, w, h := alongRow(sides), alongColumn(sides), alongRow(ones), alongColumn(ones)
	squaredDistance := g.Add("Add", nil, g.Add("Mul", nil, dx, dx), g.Add("Mul", nil, dy, dy))
	sureness := g.Add("Exp", nil, g.Add("Mul", nil, squaredDistance, scalar(-0.1)))

	// YOLOX counts the middle from the cell's corner, and gives sizes as logarithms.
	planes := g.Add("Concat", graph.Attributes{"axis": graph.Int(1)},
		g.Add("Add", nil, dx, scalar(0.5)), g.Add("Add", nil, dy, scalar(0.5)), g.Add("Log", nil, w), g.Add("Log", nil, h), sureness, colours)
	cells := g.Add("Transpose", graph.Attributes{"perm": graph.Ints{0, 2, 3, 1}}, planes)
	g.Output("head", g.Add("Reshape", nil, cells, constant([]int64{1, height * width, -1}, 3)))
	return g
}

func constant[T tensor.Feedable](values []T, shape ...int) *graph.Value {
	return graph.Constant(graph.Of(tensor.Of(values, shape...)))
}

func scalar(value float32) *graph.Value { return graph.Constant(graph.Of(tensor.Scalar(value))) }
