package conv

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/dense"
	"github.com/lanes/lanes/internal/algo/sliding"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// The axes of images, as this package takes them: batch, depth, height and width, then channels.
const (
	pixelAxes   = 1 + sliding.MaxAxes
	heightAxis  = 2
	widthAxis   = 3
	channelAxis = 4
)

// pointwise is the window of one tap that visits each pixel.
var pointwise = sliding.Window{sliding.Still, sliding.Still, sliding.Still}

// Filters is a convolution, or its transpose. Until it is packed, each use packs Weights anew.
type Filters[T elem.Float] struct {
	Weights    strided.Array // [groups, depth, height, width, inputs of a group, its outputs]
	Window     sliding.Window
	Transposed bool
	Side       int // of Winograd's tiles where they apply, or 0
	banks      []bank[T]
}

// Images is those of a convolution, with the channels as their last axis, in any layout.
type Images struct {
	Level            dispatch.Level
	Dst, X, Residual strided.Array
}

// Operands is the images of a convolution of floats, and what becomes of its sums.
type Operands[T elem.Float] struct {
	Images
	Epilogue dense.Output[T] // without Data and Residual
}

// FastestSide returns the side of Winograd's tiles that suits so many channels and output pixels, or 0 if none does.
func FastestSide(in, out, pixels int) int {
	// Below these, transforming the images or the weights costs what is saved. Above mostWeights, four times as many no longer come from a cache.
	const leastChannels, leastPixels, mostWeights = 12, 400, 256 * 256
	switch {
	case min(in, out) < leastChannels || pixels < leastPixels:
		return 0
	case in > mostWeights/out:
		return 2
	}
	return 4
}

// Pack copies the weights, once and for all.
func (f *Filters[T]) Pack(level dispatch.Level) {
	if f.Weights.Len == 0 {
		return
	}
	banks := make([]bank[T], f.phases())
	for i := range banks {
		var weights strided.Array
		banks[i], weights = f.phaseBank(level, i)
		banks[i].pack(dense.Aligned[T](banks[i].len()), &weights)
	}
	f.banks, f.Weights.Data = banks, nil
}

// PackedSide returns the side of the tiles that were packed, or 0.
func (f *Filters[T]) PackedSide() (side int) {
	for i := range f.banks {
		side = max(side, f.banks[i].side)
	}
	return side
}

// Apply computes a destination that is not empty.
func (f *Filters[T]) Apply(o *Operands[T]) {
	switch {
	case f.Weights.Len == 0: // however large their window is
		finishEmptySums(o)
	case f.Transposed:
		f.applyTransposed(o)
	default:
		f.withBank(o.Level, 0, func(b bank[T]) {
			b.window = f.Window // whose padding may have changed since it was packed
			convolve(&b, o)
		})
	}
}

// finishEmptySums gives the destination the epilogue alone, from filters without inputs.
func finishEmptySums[T elem.Float](o *Operands[T]) {
	b := newBank[T](o.Level, &strided.Shape{Sizes: [strided.MaxRank]int{groupAxis: 1, outAxis: o.Dst.Sizes[channelAxis]}}, pointwise, 0)
	convolve(&b, o)
}

// withBank hands use the bank of a phase, which it packs if need be.
func (f *Filters[T]) withBank(level dispatch.Level, phase int, use func(bank[T])) {
	if f.banks != nil {
		use(f.banks[phase])
		return
	}
	b, weights := f.phaseBank(level, phase)
	room, loan := scratch.Get[T](b.len())
	defer loan.Release()
	b.pack(room, &weights)
	use(b)
}
