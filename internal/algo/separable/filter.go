// Package separable applies a filter to each spatial axis of images in turn, which is
// what pooling and resizing have in common. A window then costs the sum of its sides,
// not their product. The filters alone decide the order of the passes, so no result
// depends on strides or workers.
package separable

import (
	"math"

	"github.com/lanes/lanes/internal/ground/scratch"
)

// Combination is how an output is made of its taps.
type Combination int

// The combinations, which package generic/spatial defines.
const (
	Max      Combination = iota // of a single tap, a copy
	Mean                        // an output has one factor, its divisor
	Weighted                    // an output has a factor for each tap, and at least one tap
)

// Filter says which positions of an axis each output reads.
type Filter struct {
	combination    Combination
	most, dilation int
	taps           []int // the first position and the count, for each output
	first, last    int   // the positions between which all taps lie
	factors        []float64
	factorsEach    int
	loans          [2]*scratch.Loan
}

// NewFilter returns a filter whose outputs, which must all be set, have at most
// so many taps, dilation apart. [Apply] releases it.
func NewFilter(combination Combination, outputs, most, dilation int) Filter {
	f := Filter{combination: combination, most: most, dilation: dilation, first: math.MaxInt}
	f.factorsEach = [...]int{Max: 0, Mean: 1, Weighted: most}[combination]
	f.taps, f.loans[0] = scratch.Get[int](2 * outputs)
	f.factors, f.loans[1] = scratch.Get[float64](outputs * f.factorsEach)
	return f
}

// Set gives an output count taps from first, which is a position of the input even if there are none.
func (f *Filter) Set(output, first, count int) {
	f.taps[2*output], f.taps[2*output+1] = first, count
	f.first, f.last = min(f.first, first), max(f.last, f.lastTap(first, count))
}

func (f *Filter) lastTap(first, count int) int { return first + max(count-1, 0)*f.dilation }

// Factors returns the room for the divisor or the weights of an output.
func (f *Filter) Factors(output int) []float64 {
	return f.factors[output*f.factorsEach:][:f.factorsEach]
}

func (f *Filter) release() {
	for _, loan := range f.loans {
		loan.Release()
	}
}

func (f *Filter) outputs() int { return len(f.taps) / 2 }

// span returns the shortest stretch of the input that holds the taps of n outputs from the given one.
func (f *Filter) span(output, n int) (first, length int) {
	if n == f.outputs() {
		return f.first, f.last - f.first + 1
	}
	first, last := f.last, f.first
	for o := output; o < output+n; o++ {
		first, last = min(first, f.taps[2*o]), max(last, f.lastTap(f.taps[2*o], f.taps[2*o+1]))
	}
	return first, last - first + 1
}

// copiesOfEach returns k if the outputs are k copies of the first input that they read, k of the next and so on. Otherwise it is 0.
func (f *Filter) copiesOfEach() int {
	inputs := f.last - f.first + 1
	k := f.outputs() / inputs
	if k*inputs != f.outputs() {
		return 0
	}
	for i := range inputs {
		for o := i * k; o < (i+1)*k; o++ {
			if f.taps[2*o] != f.first+i || f.taps[2*o+1] != 1 || f.factorsEach > 0 && f.Factors(o)[0] != 1 {
				return 0
			}
		}
	}
	return k
}
