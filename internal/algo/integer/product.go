package integer

import (
	"github.com/lanes/lanes/dispatch"
	kernel "github.com/lanes/lanes/dispatch/dense"
	"github.com/lanes/lanes/internal/algo/dense"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/tuning"
)

// Rows is the left operand of a product, as in [dense.Rows]: uint8 with a zero point or, for
// panels that widen their input, int16 from which that has been taken.
type Rows struct {
	Data         []byte
	Starts, Taps []int
	Zero         uint8
}

// Result is what a product gives.
type Result int

// The results.
const (
	Sums  Result = iota // int32
	Reals               // float32
	Bytes               // of either sign
)

// Epilogue is what becomes of the sums, as the kernels of package generic say. Its slices are for
// all columns of all groups. Scales, and Offsets unless it is empty, go on for a panel after those.
type Epilogue struct {
	Result       Result
	Offsets      []int32
	Scales, Bias []float32
	dense.Activation[float32]
	Gain, Lo, Hi float32
	Least        uint8
}

// from returns the slices from a column on.
func (e *Epilogue) from(channel int) (offsets []int32, scales, bias []float32) {
	return dense.Skip(e.Offsets, channel), dense.Skip(e.Scales, channel), dense.Skip(e.Bias, channel)
}

// Output is a matrix with contiguous rows. Its strides count elements.
type Output struct {
	Epilogue
	Crew                   *parallel.Crew // who computes it; once that has stopped, it stays unfinished
	Data                   []byte
	Residual               []float32
	Stride, ResidualStride int
}

// Multiply sets out to the product of a and so many columns of a group, from the start of a panel.
func (p *Panels) Multiply(level dispatch.Level, out *Output, a *Rows, group, first, cols int) {
	if p.pairSums > PairLimit(level) {
		level = p.level // they were packed for another
	}
	size, data := p.columnBytes(), p.Data[group*WholePanels(p.Cols)*p.columnBytes():]
	// A tile of rows crosses as many columns as take an eighth of the second-level cache, and meanwhile asks memory for the next.
	_, tile := dense.TileSize[float32](level)
	together := max(tile, tuning.SecondCacheBytes/8/max(size, 1)/tile*tile)
	for done := 0; done < cols && !out.Crew.Stopped(); done += together {
		b := block{Panels: p, channel: group*p.Cols + first + done, skipped: done, cols: min(together, cols-done)}
		rest := data[(first+done)*size:]
		b.weights = rest[:WholePanels(b.cols)*size]
		if b.next = rest[len(b.weights):]; len(b.next) < len(b.weights) {
			b.next = p.Data[len(p.Data)-len(b.weights):]
		}
		b.next = b.next[:len(b.weights)]
		switch out.Result {
		case Sums:
			multiply[int32](level, out, a, &b)
		case Reals:
			multiply[float32](level, out, a, &b)
		default:
			multiply[uint8](level, out, a, &b)
		}
	}
}

// block is some columns of panels.
type block struct {
	*Panels
	weights, next          []byte
	channel, skipped, cols int // where it starts among all columns and among those of the output
}

func multiply[D uint8 | int32 | float32](level dispatch.Level, o *Output, a *Rows, b *block) {
	dst, residual := elem.Slice[D](o.Data)[b.skipped:], dense.Skip(o.Residual, b.skipped)
	offsets, scales, bias := o.from(b.channel)
	switch {
	case b.Depthwise:
		kernel.ByteDepthwise(level, dst, a.Data[b.skipped:], a.Starts, a.Taps, elem.Slice[int16](b.weights), b.Totals[b.channel:], a.Zero,
			b.cols, o.Stride, offsets, scales, bias, residual, o.ResidualStride, o.Kind, o.P, o.Q, o.Gain, o.Lo, o.Hi, o.Least)
	case b.Format == Pairs:
		kernel.PairProduct(level, dst, elem.Slice[int16](a.Data), a.Starts, a.Taps, elem.Slice[int8](b.weights), elem.Slice[int8](b.next), b.Run,
			b.cols, o.Stride, offsets, scales, bias, residual, o.ResidualStride, o.Kind, o.P, o.Q, o.Gain, o.Lo, o.Hi, o.Least)
	case b.Format == WidePairs:
		kernel.WidePairProduct(level, dst, elem.Slice[int16](a.Data), a.Starts, a.Taps, elem.Slice[int16](b.weights), elem.Slice[int16](b.next), b.Run,
			b.cols, o.Stride, offsets, scales, bias, residual, o.ResidualStride, o.Kind, o.P, o.Q, o.Gain, o.Lo, o.Hi, o.Least)
	default:
		kernel.QuadProduct(level, dst, a.Data, a.Starts, a.Taps, elem.Slice[int8](b.weights), elem.Slice[int8](b.next), b.Run, b.Totals[b.channel:], a.Zero,
			b.cols, o.Stride, offsets, scales, bias, residual, o.ResidualStride, o.Kind, o.P, o.Q, o.Gain, o.Lo, o.Hi, o.Least)
	}
}
