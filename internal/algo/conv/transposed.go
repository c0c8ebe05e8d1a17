package conv

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/sliding"
	"github.com/lanes/lanes/internal/algo/strided"
)

// In a transposed convolution, tap t of input i adds to the output at i·Stride + t·Dilation − Before.
// So outputs that are Stride apart hear from the same taps, and make a phase: a plain convolution
// by those taps, in reverse. No zeros are put between the inputs, and each output is written once.

// tapPeriod returns how far apart the taps of one phase are.
func tapPeriod(a sliding.Axis) int { return a.Stride / gcd(a.Stride, a.Dilation) }

// phasesAlong returns how many phases of an axis have a tap. Each is known by its first.
func phasesAlong(a sliding.Axis) int { return min(a.Size, tapPeriod(a)) }

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// phases returns how many banks the filters have.
func (f *Filters[T]) phases() int {
	if !f.Transposed {
		return 1
	}
	return phasesAlong(f.Window[0]) * phasesAlong(f.Window[1]) * phasesAlong(f.Window[2])
}

// phaseBank returns a bank that is still to be packed, and its weights.
func (f *Filters[T]) phaseBank(level dispatch.Level, phase int) (bank[T], strided.Array) {
	weights, window := f.Weights, f.Window
	for axis := sliding.MaxAxes - 1; f.Transposed && axis >= 0; axis-- {
		a := window[axis]
		first, period := phase%phasesAlong(a), tapPeriod(a)
		taps := (a.Size-1-first)/period + 1
		weights.Narrow(1+axis, first+(taps-1)*period, taps, -period)
		window[axis] = sliding.Axis{Size: taps, Stride: 1, Dilation: a.Dilation / gcd(a.Stride, a.Dilation)}
		phase /= phasesAlong(a)
	}
	return newBank[T](level, &weights.Shape, window, f.Side), weights
}

// firstTap returns the first tap that reaches an output, and the input that it comes from, if there is such a tap.
func firstTap(a sliding.Axis, output int) (tap, input int, ok bool) {
	// It solves tap·Dilation ≡ position, modulo Stride.
	position, common, period := output+a.Before, gcd(a.Stride, a.Dilation), tapPeriod(a)
	tap = int(int64(position/common) * int64(inverse(a.Dilation/common, period)) % int64(period))
	if position%common != 0 || tap >= a.Size {
		return 0, 0, false
	}
	return tap, (position - tap*a.Dilation) / a.Stride, true
}

// inverse returns the x below m for which a·x ≡ 1 modulo m, by Euclid's algorithm. a and m have no common factor.
func inverse(a, m int) int {
	x, next := 1, 0
	for b := m; b != 0; a, b = b, a%b {
		x, next = next, x-a/b*next
	}
	return (x + m) % m
}

func (f *Filters[T]) applyTransposed(o *Operands[T]) {
	count := func(axis int) int { return min(f.Window[axis].Stride, o.Dst.Sizes[1+axis]) }
	for z := range count(0) {
		for y := range count(1) {
			for x := range count(2) {
				if o.Dst.Crew.Stopped() {
					return
				}
				f.applyPhase(*o, [...]int{z, y, x})
			}
		}
	}
}

// applyPhase computes the phase that starts at an output.
func (f *Filters[T]) applyPhase(o Operands[T], start [sliding.MaxAxes]int) {
	var lastInputs [sliding.MaxAxes]int
	phase, reached := 0, true
	for axis, a := range f.Window {
		o.narrowOutput(1+axis, start[axis], (o.Dst.Sizes[1+axis]-1-start[axis])/a.Stride+1, a.Stride)
		tap, input, ok := firstTap(a, start[axis])
		phase, lastInputs[axis], reached = phase*phasesAlong(a)+tap, input, reached && ok
	}
	if !reached {
		finishEmptySums(&o)
		return
	}
	f.withBank(o.Level, phase, func(b bank[T]) {
		for axis, last := range lastInputs {
			b.window[axis].Before = b.window[axis].Reach() - 1 - last
		}
		convolve(&b, &o)
	})
}
