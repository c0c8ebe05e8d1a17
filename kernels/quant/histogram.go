package quant

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// Range is the values that an affine quantiser keeps. It includes 0.
type Range struct{ Low, High float32 }

// byteSteps is how many steps lie between the least and the greatest byte.
const byteSteps = 255

// Affine returns what [QuantizeAffine] needs to spread the range over a uint8. The scale is never 0 or subnormal.
func (r Range) Affine() (scale float32, zero uint8) {
	const leastNormal = 0x1p-126
	low, high := float64(min(r.Low, 0)), float64(max(r.High, 0))
	step := max((high-low)/byteSteps, leastNormal)
	return float32(step), uint8(math.RoundToEven(-low / step))
}

// A histogram has so many bins on each side of 0.
const sideBins = 4096

// Histogram counts the values of a tensor over any number of samples, in 64 KiB. Its bins have one width, a power
// of two that doubles when a value lies beyond them, so the counts do not depend on the order of the samples.
// The zero value is empty. It is not safe for concurrent use.
type Histogram struct {
	extremes Range
	width    float64
	zeros    int64 // are in no bin, since every range keeps them exactly
	// sides counts the magnitudes of the positive values, and then those of the negative ones.
	sides [2][sideBins]int64
}

// Add counts the elements of x. NaN or ±Inf among them is an error that changes nothing.
func (h *Histogram) Add(x []float32) error {
	level := dispatch.Active()
	low, high := min(flat.Reduce(level, flat.Min, x), 0), max(flat.Reduce(level, flat.Max, x), 0)
	if !isScale(-low) || !isScale(high) {
		return check.Errorf(check.ErrArgument, "quant.Histogram.Add", "x reaches from %v to %v, want finite values", low, high)
	}
	h.extremes = Range{min(h.extremes.Low, low), max(h.extremes.High, high)}
	h.cover(float64(max(-low, high)))

	const block = 2048
	magnitudes, loan := scratch.Get[float32](block)
	defer loan.Release()
	for gain := float32(1 / h.width); len(x) > 0; {
		n := min(len(x), block)
		dispatch.Abs(level, magnitudes[:n], x[:n])
		h.count(x[:n], magnitudes[:n], gain)
		x = x[n:]
	}
	return nil
}

// count has no branch, since signs and zeros come at random.
func (h *Histogram) count(x, magnitudes []float32, gain float32) {
	zeros := 0
	for i, magnitude := range magnitudes {
		zero := (math.Float32bits(magnitude) - 1) >> 31
		h.sides[math.Float32bits(x[i])>>31][uint32(magnitude*gain)%sideBins] += int64(1 - zero)
		zeros += int(zero)
	}
	h.zeros += int64(zeros)
}

// cover widens the bins until they hold a magnitude.
func (h *Histogram) cover(magnitude float64) {
	const narrowest = 0x1p-126 // whose inverse is a float32
	old := max(h.width, narrowest)
	doublings := 0
	for h.width = old; magnitude >= h.width*sideBins; h.width *= 2 {
		doublings++
	}
	for s := range h.sides {
		for i := 1; i < sideBins && doublings > 0; i++ {
			count := h.sides[s][i]
			h.sides[s][i] = 0
			h.sides[s][i>>doublings] += count
		}
	}
}

// Extremes returns the least range that clips nothing.
func (h *Histogram) Extremes() Range { return h.extremes }

// within returns the range of so many bins above 0 and below it.
func (h *Histogram) within(bins [2]int) Range {
	return Range{
		Low:  float32(max(float64(h.extremes.Low), float64(-bins[1])*h.width)),
		High: float32(min(float64(h.extremes.High), float64(bins[0])*h.width)),
	}
}

func (h *Histogram) binned() (n int64) {
	for s := range h.sides {
		for _, count := range &h.sides[s] {
			n += count
		}
	}
	return n
}

// Percentile returns the least range of whole bins that has, at each end, at most 100 − percent of all values
// beyond it. The percent is above 50 and at most 100.
func (h *Histogram) Percentile(percent float64) (Range, error) {
	if err := check.Float("quant.Histogram.Percentile", "percent", percent, percent > 50 && percent <= 100, "more than 50 and at most 100"); err != nil {
		return Range{}, err
	}
	allowed := float64(h.binned()+h.zeros) * (100 - percent) / 100
	var bins [2]int
	for s := range h.sides {
		n, beyond := sideBins, int64(0)
		for ; n > 0 && float64(beyond+h.sides[s][n-1]) <= allowed; n-- {
			beyond += h.sides[s][n-1]
		}
		bins[s] = n
	}
	return h.within(bins), nil
}

// LeastError returns the range of whole bins with the least squared error in 8 bits. A value beyond it
// costs the square of its distance, and each but 0 costs a twelfth of the square of a step.
func (h *Histogram) LeastError() Range {
	// clipping[s][n] is what it costs to keep n bins of a side, in units of their width.
	var clipping [2][sideBins + 1]float64
	for s := range h.sides {
		var count, distance float64 // sums over the values beyond, each in the middle of its bin
		for n := sideBins - 1; n >= 0; n-- {
			added := float64(h.sides[s][n])
			clipping[s][n] = clipping[s][n+1] + float64(2*distance) + count + float64(added/4)
			distance, count = distance+count+float64(added/2), count+added
		}
	}
	rounding := float64(h.binned()) / (12 * byteSteps * byteSteps)
	cost := func(bins [2]int) float64 {
		span := float64(bins[0] + bins[1])
		return clipping[0][bins[0]] + clipping[1][bins[1]] + float64(rounding*span*span)
	}
	// The cost is convex, so it is least where no move of an end, or of both the same way, lowers it.
	bins := [2]int{sideBins, sideBins}
	for moved := true; moved; {
		moved = false
		for _, move := range [][2]int{{-1, 0}, {0, -1}, {1, 0}, {0, 1}, {1, -1}, {-1, 1}} {
			next := [2]int{bins[0] + move[0], bins[1] + move[1]}
			if min(next[0], next[1]) >= 0 && max(next[0], next[1]) <= sideBins && cost(next) < cost(bins) {
				bins, moved = next, true
			}
		}
	}
	return h.within(bins)
}
