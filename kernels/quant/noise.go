package quant

import (
	"math"

	"github.com/lanes/lanes/internal/ground/check"
)

// Noise sums how far a quantised tensor lies from the exact one, over any number of samples. The zero value is empty.
type Noise struct{ signal, noise float64 }

// Add counts the squares of want as signal, and those of got − want as noise. It skips
// the elements at which want is not finite; if only got is not, the noise is infinite.
func (n *Noise) Add(got, want []float32) error {
	if err := check.Length("quant.Noise.Add", "got", len(got), "the length of want", len(want)); err != nil {
		return err
	}
	signal, noise := n.signal, n.noise // in float64, where no square overflows
	for i, w := range want {
		if exact := float64(w); math.Abs(exact) <= math.MaxFloat32 {
			miss := float64(got[i]) - exact
			signal, noise = signal+float64(exact*exact), noise+float64(miss*miss)
		}
	}
	if math.IsNaN(noise) {
		noise = math.Inf(1)
	}
	n.signal, n.noise = signal, noise
	return nil
}

// Share returns the noise over the signal, which is 0 without noise. The shares of independent causes add up.
func (n *Noise) Share() float64 {
	if n.noise == 0 {
		return 0
	}
	return n.noise / n.signal
}

// Decibels returns the signal-to-noise ratio of a share of noise: −10 log₁₀ share.
func Decibels(share float64) float64 { return -10 * math.Log10(share) }
