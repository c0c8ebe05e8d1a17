// Package separable applies a filter to each spatial axis of images in turn, which is
// what pooling and resizing have in common. A window then costs the sum of its sides,
// not their product. The filters alone decide the order of the passes, so no result
// depends on strides or workers.
package separable

import (
	"github.com/lanes/lanes/internal/elem"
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
type Filter[T elem.Float] struct {
	combination    Combination
	most, dilation int
	taps           []int // the first position and the count, for each output
	factors        []T
	loans          [2]*scratch.Loan
}

// NewFilter returns a filter whose outputs, which must all be set, have at most
// so many taps, dilation apart. [Apply] releases it.
func NewFilter[T elem.Float](combination Combination, outputs, most, dilation int) Filter[T] {
	f := Filter[T]{combination: combination, most: most, dilation: dilation}
	f.taps, f.loans[0] = scratch.Get[int](2 * outputs)
	f.factors, f.loans[1] = scratch.Get[T](outputs * f.factorsEach())
	return f
}

// Set gives an output count taps from first, which is a position of the input even if there are none.
func (f *Filter[T]) Set(output, first, count int) {
	f.taps[2*output], f.taps[2*output+1] = first, count
}

// Factors returns the room for the divisor or the weights of an output.
func (f *Filter[T]) Factors(output int) []T {
	n := f.factorsEach()
	return f.factors[output*n:][:n]
}

func (f *Filter[T]) factorsEach() int {
	return [...]int{Max: 0, Mean: 1, Weighted: f.most}[f.combination]
}

func (f *Filter[T]) release() {
	for _, loan := range f.loans {
		loan.Release()
	}
}

func (f *Filter[T]) outputs() int { return len(f.taps) / 2 }

// part returns the filter of n outputs from the given one.
func (f *Filter[T]) part(output, n int) Filter[T] {
	part := *f
	part.taps, part.factors = f.taps[2*output:][:2*n], f.factors[output*f.factorsEach():]
	return part
}

// span returns the shortest stretch of the input that holds every tap.
func (f *Filter[T]) span() (first, n int) {
	first, last := f.taps[0], 0
	for taps := f.taps; len(taps) >= 2; taps = taps[2:] {
		first, last = min(first, taps[0]), max(last, taps[0]+max(taps[1]-1, 0)*f.dilation)
	}
	return first, last - first + 1
}

// isIdentity reports whether each output is the input at its own position.
func (f *Filter[T]) isIdentity() bool {
	for o := range f.outputs() {
		if f.taps[2*o] != o || f.taps[2*o+1] != 1 || f.combination != Max && f.Factors(o)[0] != 1 {
			return false
		}
	}
	return true
}
