package main

import (
	"math"
	"math/rand/v2"

	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/train"
)

const side = 16

// figures give the distance of a point from a bar, a cross and a ring of some radius around the origin.
var figures = []func(x, y, radius float64) float64{
	bar,
	func(x, y, radius float64) float64 { return min(bar(x, y, radius), bar(y, x, radius)) },
	func(x, y, radius float64) float64 { return math.Abs(math.Hypot(x, y) - radius) },
}

func bar(x, y, radius float64) float64 { return math.Hypot(max(math.Abs(x)-radius, 0), y) }

// drawBatch draws n figures at random places, sizes and angles, with noise.
func drawBatch(r *rand.Rand, n int) train.Batch {
	between := func(low, high float64) float64 { return low + (high-low)*r.Float64() }
	pixels, labels := make([]float32, 0, n*side*side), make([]int32, n)
	for i := range labels {
		labels[i] = int32(r.IntN(len(figures)))
		centerX, centerY, radius := between(5, 10), between(5, 10), between(3, 5)
		sin, cos := math.Sincos(between(0, math.Pi))
		for p := range side * side {
			x, y := float64(p%side)-centerX, float64(p/side)-centerY
			ink := max(1-figures[labels[i]](x*cos+y*sin, y*cos-x*sin, radius), 0)
			pixels = append(pixels, float32(ink+0.1*r.NormFloat64()))
		}
	}
	return train.Batch{
		Inputs: []*tensors.Tensor{tensors.FromFlatDataAndDimensions(pixels, n, side, side, 1)},
		Labels: []*tensors.Tensor{tensors.FromFlatDataAndDimensions(labels, n, 1)},
	}
}
