package resample

import (
	"math"

	"github.com/lanes/lanes/internal/algo/separable"
)

// Interpolation is the curve that weighs the inputs. Package nn documents them, in this order.
type Interpolation int

// The curves. Each number is also the curve's radius.
const (
	Nearest Interpolation = iota
	Linear
	Cubic
)

// Rounding picks the nearest input. Package nn documents them, in this order.
type Rounding int

// The roundings.
const (
	RoundHalfDown Rounding = iota
	RoundHalfUp
	RoundDown
	RoundUp
)

func (r Rounding) round(position float64) float64 {
	below := math.Floor(position)
	rest := position - below
	if r == RoundHalfDown && rest > 0.5 || r == RoundHalfUp && rest >= 0.5 || r == RoundUp && rest > 0 {
		return below + 1
	}
	return below
}

// nearestFilter returns the filter of n outputs from the given one.
func nearestFilter(m *Method, a *Axis, from, n int) separable.Filter {
	f := separable.NewFilter(separable.Max, n, 1, 1)
	position := a.position
	if m.Float32Positions && m.Coordinates != CropAndResize {
		position = a.position32
	}
	for o := range n {
		f.Set(o, a.clamp(int(m.Rounding.round(position(m.Coordinates, from+o)))), 1)
	}
	return f
}

func (a *Axis) clamp(position int) int { return min(max(position, 0), a.Inputs-1) }

// weightedFilter is nearestFilter for a curve. Taps beyond an end add their weight to that end's.
func weightedFilter(m *Method, a *Axis, from, n int) separable.Filter {
	scale := 1.0
	if m.Antialias {
		scale = min(1, a.Length/float64(a.Inputs))
	}
	radius := float64(m.Interpolation) / scale
	most := int(min(math.Ceil(2*radius), float64(a.Inputs)))
	f := separable.NewFilter(separable.Weighted, n, most, 1)
	for o := range n {
		at := a.position(m.Coordinates, from+o)
		low, high := int(math.Floor(at-radius))+1, int(math.Ceil(at+radius))-1
		first := a.clamp(low)
		weights, total := f.Factors(o)[:min(a.clamp(high)-first+1, most)], 0.0
		clear(weights)
		for tap := low; tap <= high; tap++ {
			if held := a.clamp(tap); held == tap || !m.ExcludeOutside {
				weight := m.Curve(math.Abs(float64(tap)-at) * scale)
				weights[min(held-first, most-1)] += weight
				total += weight
			}
		}
		if total == 0 { // the output lies so far outside that nothing is left
			clear(weights)
			weights[a.clamp(int(at))-first], total = 1, 1
		}
		// A tap without weight would cost time, and spread a NaN or an infinity.
		for len(weights) > 1 && weights[0] == 0 {
			first, weights = first+1, weights[1:]
		}
		for len(weights) > 1 && weights[len(weights)-1] == 0 {
			weights = weights[:len(weights)-1]
		}
		f.Set(o, first, len(weights))
		for i, weight := range weights {
			f.Factors(o)[i] = weight / total
		}
	}
	return f
}

// Curve returns the weight at a distance within the radius. The cubic is
// Keys's, in factors, so that it is exactly 0 at the distances 1 and 2.
func (m *Method) Curve(d float64) float64 {
	switch a := m.CubicA; {
	case m.Interpolation == Linear:
		return 1 - d
	case d <= 1:
		return (d - 1) * ((a+2)*d*d - d - 1)
	default:
		return a * (d - 1) * (d - 2) * (d - 2)
	}
}
