package vision

import (
	"math"
	"slices"

	"github.com/lanes/lanes/dispatch"
	dispatchpixels "github.com/lanes/lanes/dispatch/pixels"
	"github.com/lanes/lanes/generic/pixels"
	"github.com/lanes/lanes/internal/algo/resample"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

const weightUnit = 1 << pixels.WeightBits

// filter holds the tables of [pixels.WeighRuns] for an axis. They count pixels as they are stored.
type filter struct {
	axis
	taps            int
	firsts, weights []int32
	loans           [2]*scratch.Loan
}

// profile weighs the source pixels of an axis.
type profile struct {
	*axis
	area bool
	// The curve is stretched to cover the source where that shrinks.
	curve                  resample.Method
	scale, radius, squeeze float64
}

func newProfile(a *axis, r Resampling) profile {
	p := profile{axis: a, area: r == Area, curve: resample.Method{Interpolation: resample.Linear, CubicA: -0.5}}
	if r == SmoothCubic {
		p.curve.Interpolation = resample.Cubic
	}
	p.scale = float64(a.source) / float64(a.resized)
	p.radius, p.squeeze = float64(p.curve.Interpolation)*max(1, p.scale), 1/max(1, p.scale)
	return p
}

func (p *profile) centre(output int) float64 { return float64((float64(output) + 0.5) * p.scale) }

// reach returns the source pixels that a resized one depends on.
func (p *profile) reach(output int) (first, end int) {
	if p.area {
		source, resized := int64(p.source), int64(p.resized)
		return int(int64(output) * source / resized), int((int64(output+1)*source + resized - 1) / resized)
	}
	return max(0, int(p.centre(output)-p.radius+0.5)), min(p.source, int(p.centre(output)+p.radius+0.5))
}

// weighCurve has Pillow's roundings, and so its weights. exact is room for as many.
func (p *profile) weighCurve(weights []int32, exact []float64, output, first int) {
	total, centre := 0.0, p.centre(output)
	for i := range weights {
		exact[i] = 0
		if d := math.Abs(float64(first+i)-centre+0.5) * p.squeeze; d < float64(p.curve.Interpolation) {
			exact[i] = p.curve.Curve(d)
		}
		total += exact[i]
	}
	for i := range weights {
		weights[i] = int32(exact[i]/total*weightUnit + math.Copysign(0.5, exact[i]))
	}
}

// weighArea rounds the running total, so that any number of weights add up to one.
func (p *profile) weighArea(weights []int32, output, first int) {
	start, before := int64(output)*int64(p.source), int32(0)
	for i := range weights {
		covered := min(int64(first+i+1)*int64(p.resized)-start, int64(p.source))
		total := int32(float64(covered)/float64(p.source)*weightUnit + 0.5)
		weights[i], before = total-before, total
	}
}

func newFilter(a axis, r Resampling) filter {
	f, p := filter{axis: a}, newProfile(&a, r)
	for i := range a.count {
		first, end := p.reach(a.skip + i)
		f.taps = max(f.taps, end-first)
	}
	f.firsts, f.loans[0] = scratch.Get[int32](a.count)
	f.weights, f.loans[1] = scratch.Get[int32](a.count * f.taps)
	exact, loan := scratch.Get[float64](f.taps)
	defer loan.Release()
	clear(f.weights)
	for i := range a.count {
		first, end := p.reach(a.skip + i)
		start, weights := min(first, a.source-f.taps), f.weights[i*f.taps:][:f.taps]
		if own := weights[first-start : end-start]; p.area {
			p.weighArea(own, a.skip+i, first)
		} else {
			p.weighCurve(own, exact, a.skip+i, first)
		}
		if a.mirrored {
			start = a.source - f.taps - start
			slices.Reverse(weights)
		}
		f.firsts[i] = int32(start)
	}
	return f
}

func (f *filter) release() {
	for _, loan := range f.loans {
		loan.Release()
	}
}

// span returns the stored pixels that the outputs from up to to read.
func (f *filter) span(from, to int) (first, end int) {
	a, b := int(f.firsts[from]), int(f.firsts[to-1])
	return min(a, b), max(a, b) + f.taps
}

// outputsOf returns how many outputs to make together from about so many pixels.
// They are more if neighbouring groups would otherwise share much of what they read.
func (f *filter) outputsOf(pixels int) int {
	return int(max(1, min(int64(max(pixels, 8*f.taps))*int64(f.resized)/int64(f.source), int64(f.count))))
}

// weigh makes the outputs from up to to, out of the runs in src, which starts at the pixel origin.
func weigh[T elem.Number](level dispatch.Level, f *filter, from, to int, dst []T, src []uint8, origin, width, dstStep, srcStep int) {
	dispatchpixels.WeighRuns(level, dst, src, f.firsts[from:to], f.weights[from*f.taps:], origin, f.taps, width, dstStep, srcStep)
}
