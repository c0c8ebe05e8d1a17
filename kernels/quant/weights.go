package quant

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/ground/check"
)

// Neighbours says which terms of a sum a CPU may multiply with bytes and add in 16 bits, as x86 does without VNNI.
// That saturates unless their weights have |w0 + w1| ≤ 128.
type Neighbours int

// The kinds of neighbours.
const (
	NoNeighbours   Neighbours = iota
	EvenNeighbours            // terms 2i and 2i+1
	AllNeighbours             // any two consecutive terms
)

func (n Neighbours) check(fn string) error { return check.Choice(fn, "neighbours", n, AllNeighbours) }

// allow reports whether a term of a row may have a weight.
func (n Neighbours) allow(row []int8, term, weight int) bool {
	fits := func(other int) bool {
		if other < 0 || other >= len(row) {
			return true
		}
		sum := weight + int(row[other])
		return -128 <= sum && sum <= 128
	}
	switch {
	case weight < -127 || weight > 127:
		return false
	case n == EvenNeighbours:
		return fits(term ^ 1)
	case n == AllNeighbours:
		return fits(term-1) && fits(term+1)
	}
	return true
}

// WeightScales sets a scale for each row of w, with which [QuantizeChannels] gives int8 within ±127 whose
// neighbours have |w0 + w1| ≤ 128. It is the largest magnitude of a weight, or of the sum of two neighbours,
// over 127; so a row of zeros gets 0. Any greater scale serves too. NaN or ±Inf in w is an error.
func WeightScales(dst, w []float32, neighbours Neighbours) error {
	const fn = "quant.WeightScales"
	level := dispatch.Active()
	terms, err := check.Rows(fn, "w", len(w), len(dst))
	if err = check.First(err, neighbours.check(fn), check.Apart(fn, "dst", dst, "w", w)); err != nil {
		return err
	}
	if _, fault := absMax(level, w); fault != "" {
		return check.Errorf(check.ErrArgument, fn, "w %s", fault)
	}
	step := [...]int{EvenNeighbours: 2, AllNeighbours: 1}[neighbours]
	for r := range dst {
		row := w[r*terms:][:terms]
		largest := float64(flat.Reduce(level, flat.AbsMax, row))
		for i := 1; i < terms && step > 0; i += step {
			if sum := math.Abs(float64(row[i-1]) + float64(row[i])); sum > largest {
				largest = sum
			}
		}
		dst[r] = float32(largest / float64(greatest(8)))
	}
	return nil
}

// RefineScales raises each scale by up to an eighth, to where its row of w happens to round best. That gains several decibels
// in a row of a few weights, and nothing in a long one. With e the errors of a row, it takes the least
//
//	(1 − correlation) · Σ e² + correlation · (Σ e)²
//
// which is the noise of the sum if any two of its inputs have that correlation, from 0 to 1. The scales are above 0.
func RefineScales(scales, w []float32, correlation float64) error {
	const fn, tries = "quant.RefineScales", 64
	terms, err := check.Rows(fn, "w", len(w), len(scales))
	if err = check.First(err, checkSteps(fn, scales), check.Apart(fn, "scales", scales, "w", w),
		check.Float(fn, "correlation", correlation, correlation >= 0 && correlation <= 1, "0 to 1")); err != nil {
		return err
	}
	for r, first := range scales {
		least := math.Inf(1)
		for try := range tries {
			scale := first * (float32(8*tries+try) / (8 * tries))
			var sum, squares float64
			for _, weight := range w[r*terms:][:terms] {
				e := float64(weight) - float64(float64(scale)*math.RoundToEven(float64(weight/scale)))
				sum, squares = sum+e, squares+float64(e*e)
			}
			if noise := float64((1-correlation)*squares) + float64(correlation*sum*sum); noise < least {
				scales[r], least = scale, noise
			}
		}
	}
	return nil
}

func checkSteps(fn string, scales []float32) error {
	for _, scale := range scales {
		if err := check.Float(fn, "a scale", scale, scale > 0 && isScale(scale), "a finite number above 0"); err != nil {
			return err
		}
	}
	return nil
}
