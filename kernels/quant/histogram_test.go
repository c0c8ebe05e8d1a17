package quant_test

import (
	"math"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/quant"
)

func histogramOf(t *testing.T, parts ...[]float32) *quant.Histogram {
	t.Helper()
	h := new(quant.Histogram)
	for _, x := range parts {
		testkit.Must(t, h.Add(x))
	}
	return h
}

// skewed has long tails, of which the negative one is the shorter, and many zeros.
func skewed(n int) []float32 {
	return mapped(normal(1, n), func(i int, v float32) float32 { return max(v*v*v, v*v*v/4) * float32(min(i%3, 1)) })
}

func TestPercentilesAreThoseOfSortedValues(t *testing.T) {
	for _, unit := range []float32{1, -1, 1e-25, 1e30} {
		x := mapped(skewed(20_000), func(_ int, v float32) float32 { return v * unit })
		h, sorted := histogramOf(t, x), slices.Sorted(slices.Values(x))
		if want := (quant.Range{Low: sorted[0], High: sorted[len(x)-1]}); h.Extremes() != want || must(h.Percentile(100)) != want {
			t.Errorf("the extremes are %v and %v, want %v", h.Extremes(), must(h.Percentile(100)), want)
		}
		widestBin := float64(max(-sorted[0], sorted[len(x)-1])) / 2048
		for percent, beyond := range map[float64]int{75: 5000, 96.875: 625} {
			r := must(h.Percentile(percent))
			testkit.Near(t, "range", []float32{r.Low, r.High}, []float32{sorted[beyond], sorted[len(x)-1-beyond]}, widestBin, 0)
		}
	}
}

func TestHistogramIgnoresTheOrderOfSamples(t *testing.T) {
	small, large := mapped(normal(2, 3000), func(_ int, v float32) float32 { return v / 100 }), skewed(5000)
	testkit.EachLevel(t, func(t *testing.T) {
		if *histogramOf(t, nil, small, large) != *histogramOf(t, large, small) {
			t.Error("the counts differ")
		}
	})
}

func TestLeastErrorIsNearTheBestRange(t *testing.T) {
	for name, x := range map[string][]float32{"skewed": skewed(30_000), "normal": normal(3, 30_000), "positive": magnitudes(skewed(30_000))} {
		errorIn := func(r quant.Range) float64 {
			scale, zero := r.Affine()
			_, back := wantAffine(x, []float32{scale}, []uint8{zero}, 1)
			return relativeError(back, x)
		}
		h := histogramOf(t, x)
		all, best := h.Extremes(), math.Inf(1)
		for _, low := range []float32{0.6, 0.8, 0.9, 1} {
			for _, high := range []float32{0.6, 0.8, 0.9, 1} {
				best = min(best, errorIn(quant.Range{Low: low * all.Low, High: high * all.High}))
			}
		}
		if r := h.LeastError(); errorIn(r) > 1.01*best || r.High >= all.High {
			t.Errorf("%s: %v of %v has the error %g, want it clipped, and about %g", name, r, all, errorIn(r), best)
		}
	}
}

func TestRangeAffine(t *testing.T) {
	// The first is the example of ONNX's DynamicQuantizeLinear.
	for r, want := range map[quant.Range][2]float32{{Low: -3, High: 2}: {5. / 255, 153}, {Low: 1, High: 51}: {0.2, 0}, {Low: -51}: {0.2, 255}, {}: {0x1p-126, 0}} {
		scale, zero := r.Affine()
		testkit.Equal(t, "scale and zero point", []float32{scale, float32(zero)}, want[:])
	}
}

func TestHistogramRefusals(t *testing.T) {
	h := histogramOf(t, []float32{0, 0})
	before := *h
	for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		testkit.Refused(t, h.Add([]float32{1, float32(bad), 2}), kernels.ErrArgument, "want finite")
		testkit.Refused(t, errorOf(h.Percentile(bad)), kernels.ErrArgument, "percent")
	}
	if *h != before || h.LeastError() != (quant.Range{}) {
		t.Errorf("a histogram of zeros has changed, or has the range %v", h.LeastError())
	}
}

func TestNoise(t *testing.T) {
	var n quant.Noise
	inf := float32(math.Inf(1))
	shares := []float64{n.Share()}
	testkit.Must(t, n.Add([]float32{6, 0}, []float32{6, -inf}))
	testkit.Must(t, n.Add([]float32{-9}, []float32{-8}))
	testkit.Near(t, "shares and decibels", append(shares, n.Share(), quant.Decibels(n.Share())), []float64{0, 0.01, 20}, 1e-12, 0)
	testkit.Refused(t, n.Add(nil, []float32{1}), kernels.ErrShape, "got")
	testkit.Must(t, n.Add([]float32{float32(math.NaN())}, []float32{1}))
	testkit.Equal(t, "the share after NaN", []float64{n.Share()}, []float64{math.Inf(1)})
}
