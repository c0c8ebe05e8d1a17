package quant_test

import (
	"math"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/quant"
)

func weightScales(t *testing.T, w []float32, rows int, n quant.Neighbours) []float32 {
	t.Helper()
	return output(t, rows, func(dst []float32) error { return quant.WeightScales(dst, w, n) })
}

func roundedWith(w, scales []float32) quant.Rounded {
	integers, _ := wantAffine(w, scales, make([]int8, len(scales)), len(w)/len(scales))
	return quant.Rounded{Weights: w, Integers: integers, Scales: scales}
}

// errorsOf returns each weight less what stands for it.
func errorsOf(r quant.Rounded) []float32 {
	return mapped(r.Weights, func(i int, w float32) float32 {
		return w - float32(r.Integers[i])*r.Scales[i/(len(r.Weights)/len(r.Scales))]
	})
}

func meanSquare(x []float64) (mean float64) {
	for _, v := range x {
		mean += v * v / float64(len(x))
	}
	return mean
}

func TestWeightScales(t *testing.T) {
	w := []float32{-127, 254, 127, 254, 0, 0, 0, 0, 127, -254, -254, 0}
	for n, want := range [][]float32{quant.NoNeighbours: {2, 0, 2}, quant.EvenNeighbours: {3, 0, 2}, quant.AllNeighbours: {3, 0, 4}} {
		testkit.Equal(t, "scales", weightScales(t, w, 3, quant.Neighbours(n)), want)
	}
}

func TestRefinedScalesRoundBetter(t *testing.T) {
	const rows, taps = 200, 9
	w := normal(1, rows*taps)
	plain := weightScales(t, w, rows, quant.NoNeighbours)
	// noise is that of sums whose inputs are all the same, or else independent.
	noise := func(scales []float32, same bool) float64 {
		errors := converted[float64](errorsOf(roundedWith(w, scales)))
		if same {
			errors = dense(taps)(slices.Repeat([]float64{1}, taps), errors)
		}
		return meanSquare(errors)
	}
	for correlation, most := range map[float64]float64{0: 0.6, 1: 0.01} {
		refined := slices.Clone(plain)
		testkit.Must(t, quant.RefineScales(refined, w, correlation))
		testkit.Near(t, "scales", refined, mapped(plain, func(_ int, s float32) float32 { return s * 17 / 16 }), 0, 0.059)
		if share := noise(refined, correlation == 1) / noise(plain, correlation == 1); share > most {
			t.Errorf("at a correlation of %v, %v of the noise is left, want at most %v", correlation, share, most)
		}
	}
}

func TestCorrectBias(t *testing.T) {
	// Two groups of a row each, with two taps of two inputs.
	w := roundedWith([]float32{1.25, 2, 3.25, -0.25, 4.5, 7.5, 0, 0.5}, []float32{1, 2})
	bias := []float32{100, 200}
	testkit.Must(t, quant.CorrectBias(bias, w, []float32{8, 4, 2, 64}, 2))
	testkit.Equal(t, "bias", bias, []float32{100 + 0.25*8 + 0.25*8 - 0.25*4, 200 + 0.5*2 - 0.5*64 + 0.5*64})
}

func TestImprovedRoundingCancelsErrorsWithinTheLimits(t *testing.T) {
	const rows, terms, samples = 40, 16, 400
	shared := normal(2, samples)
	x := mapped(normal(3, samples*terms), func(i int, v float32) float64 { return float64(v/2 + shared[i/terms]*float32(i%terms%3-1)) })
	moments := mapped(dense(samples)(transposed(x, terms), transposed(x, terms)), func(_ int, v float64) float32 { return float32(v / samples) })
	w := mapped(normal(4, rows*terms), func(_ int, v float32) float32 { return 1 + v/100 }) // all close to the limits
	for n, step := range []int{quant.NoNeighbours: 0, quant.EvenNeighbours: 2, quant.AllNeighbours: 1} {
		r := roundedWith(w, weightScales(t, w, rows, quant.Neighbours(n)))
		noise := func() float64 { return meanSquare(dense(terms)(x, converted[float64](errorsOf(r)))) }
		before := noise()
		testkit.Must(t, quant.ImproveRounding(r, moments, nil, quant.Neighbours(n)))
		if noise() > 0.6*before {
			t.Errorf("the noise falls from %v to %v, want 0.6 of it at most", before, noise())
		}
		for i, q := range r.Integers {
			if q < 0 || step > 0 && i%terms > 0 && (i-1)%step == 0 && int(q)+int(r.Integers[i-1]) > 128 {
				t.Fatalf("weight %d is %d, after %d", i, q, r.Integers[i-1])
			}
		}
	}

	// Inputs that are their means, and nothing else, leave nothing to cancel.
	r := roundedWith([]float32{0.4, 0.4}, []float32{1})
	testkit.Must(t, quant.ImproveRounding(r, []float32{1, 1, 1, 1}, []float32{1, 1}, quant.NoNeighbours))
	testkit.Equal(t, "with means", r.Integers, []int8{0, 0})
	testkit.Must(t, quant.ImproveRounding(r, []float32{1, 1, 1, 1}, nil, quant.NoNeighbours))
	testkit.Equal(t, "without", r.Integers, []int8{1, 0})
}

func TestWeightRefusals(t *testing.T) {
	ones := func(n int) []float32 { return slices.Repeat([]float32{1}, n) }
	r := roundedWith(ones(4), ones(2))
	for word, err := range map[string]error{
		"finite":      quant.WeightScales(ones(1), []float32{float32(math.NaN())}, 0),
		"neighbours":  quant.WeightScales(ones(1), ones(1), 3),
		"above 0":     quant.RefineScales([]float32{0}, ones(1), 0),
		"correlation": quant.RefineScales(ones(1), ones(1), 2),
	} {
		testkit.Refused(t, err, kernels.ErrArgument, word)
	}
	for word, err := range map[string]error{
		"len(w)":   quant.WeightScales(ones(2), ones(3), 0),
		"bias":     quant.CorrectBias(ones(1), r, ones(2), 1),
		"a row":    quant.CorrectBias(ones(2), r, nil, 1),
		"Integers": quant.ImproveRounding(quant.Rounded{Weights: ones(1), Scales: ones(1)}, ones(1), nil, 0),
		"moments":  quant.ImproveRounding(r, ones(3), nil, 0),
		"means":    quant.ImproveRounding(r, ones(4), ones(1), 0),
	} {
		testkit.Refused(t, err, kernels.ErrShape, word)
	}
}
