package main

import "slices"

// linear is a layer that all cells share, like a 1×1 convolution: a row of
// weights for each output. It is the part that a framework would bring.
type linear [][features]float32

// forward sets a row of y for each row of x.
func (l linear) forward(y, x []float32) {
	for i := range y {
		weights, sum := &l[i%len(l)], float32(0)
		for k, feature := range x[i/len(l)*features:][:features] {
			sum += weights[k] * feature
		}
		y[i] = sum
	}
}

// descend moves the weights against the gradient, given that of forward's y.
func (l linear) descend(gradY, x []float32, rate float32) {
	for row := range slices.Chunk(x, features) {
		for output, slope := range gradY[:len(l)] {
			if slope == 0 {
				continue // as for most anchors
			}
			for k, feature := range row {
				l[output][k] -= rate * slope * feature
			}
		}
		gradY = gradY[len(l):]
	}
}
