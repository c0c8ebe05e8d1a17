package sequence

import (
	"math"

	"github.com/lanes/lanes/internal/elem"
)

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// LSTMGates takes a step for each row of width units: it updates c, and sets h. A row of gates has
// the sums for the input, forget, cell and output gates in turn, width of each. Peepholes is
// empty, or has width weights for each of the input, forget and output gates.
func LSTMGates[T elem.Float](h, c, gates, peepholes []T, width int) {
	for at := range h {
		row, unit := at/width, at%width
		sum := func(gate int) float64 { return float64(gates[(4*row+gate)*width+unit]) }
		peep := func(gate int) float64 {
			if len(peepholes) == 0 {
				return 0
			}
			return float64(peepholes[gate*width+unit]) * float64(c[at])
		}
		c[at] = T(sigmoid(sum(1)+peep(1))*float64(c[at]) + sigmoid(sum(0)+peep(0))*math.Tanh(sum(2)))
		h[at] = T(sigmoid(sum(3)+peep(2)) * math.Tanh(float64(c[at])))
	}
}

// GRUGates takes a step for each row of width units: it updates h. A row of gates has the sums for the
// reset and update gates and the input's part of the candidate in turn, width of each. Recurrent has the
// state's part of the candidate, which is first multiplied by the reset gate if reset is set.
func GRUGates[T elem.Float](h, gates, recurrent []T, width int, reset bool) {
	for at := range h {
		row, unit := at/width, at%width
		sum := func(gate int) float64 { return float64(gates[(3*row+gate)*width+unit]) }
		fromState := float64(recurrent[at])
		if reset {
			fromState *= sigmoid(sum(0))
		}
		candidate := math.Tanh(sum(2) + fromState)
		h[at] = T(candidate + sigmoid(sum(1))*(float64(h[at])-candidate))
	}
}
