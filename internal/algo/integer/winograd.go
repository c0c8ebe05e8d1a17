package integer

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	kernel "github.com/lanes/lanes/dispatch/dense"
	generic "github.com/lanes/lanes/generic/dense"
	"github.com/lanes/lanes/internal/elem"
)

// Side is that of Winograd's tiles, and so they have n×n points.
const (
	Side = 2
	n    = Side + 2
)

// GainsByWinograd reports whether 3×3 filters that would get the panels p are faster in Winograd's
// tiles, and exact there. Those take 2.25 times fewer products, but of 16 bits, and 3.6 bytes for a weight.
func (p *Panels) GainsByWinograd() bool {
	const leastChannels, mostWeights = 16, 9 * 256 * 256            // more would not come from a cache
	halvesProducts := p.Format == Quads && PairLimit(p.level) > 128 // x86 needs VNNI for that
	return !halvesProducts && min(p.Run/3, p.Cols) >= leastChannels && p.Taps*p.Run*p.Cols <= mostWeights && 4*p.reach <= math.MaxInt32
}

// WinogradPanels describes the panels that have a group for each point, for 3×3 filters of a shape.
func WinogradPanels(level dispatch.Level, shape Shape) Panels {
	return WidePanels(level, Shape{Groups: n * n, Cols: shape.Cols, Taps: 1, Run: shape.Run / 3})
}

// PackWinograd lays out the values of 3×3 filters in room, which has Len zeros.
func (p *Panels) PackWinograd(room []byte, w *Weights) {
	var doubled [n][3]int16
	for point := range doubled {
		for tap, weight := range generic.WinogradFilter(Side, point) {
			doubled[point][tap] = int16(2 * weight)
		}
	}
	valueAt := func(point int, a, b, c int16) int16 {
		return doubled[point][0]*a + doubled[point][1]*b + doubled[point][2]*c
	}
	p.Data = room
	in, panels, filter := w.Run/3, elem.Slice[int16](room), make([]int16, w.Taps*w.Run)
	for col := range w.Cols {
		values, zero := w.column(col)
		Widen(p.level, filter, values, zero, w.Signed)
		for c := range in {
			at := generic.PanelIndex(2, p.Run, c, col)
			for down := range n {
				column := func(x int) int16 { return valueAt(down, filter[x*in+c], filter[(3+x)*in+c], filter[(6+x)*in+c]) }
				left, middle, right := column(0), column(1), column(2)
				for across := range n {
					panels[at+(down*n+across)*len(panels)/(n*n)] = valueAt(across, left, middle, right)
				}
			}
		}
	}
}

// Tiles is the sums at the points of a row of tiles, as [generic.QuantizedWinogradOutput] takes them.
type Tiles struct {
	Sums                                      []int32
	Height, Width, Pitch, Stride, PointStride int
}

// FinishTiles writes so many columns of their pixels, which are those from the given one among all.
func (o *Output) FinishTiles(level dispatch.Level, t *Tiles, channel, cols int) {
	switch o.Result {
	case Sums:
		finishTiles[int32](level, o, t, channel, cols)
	case Reals:
		finishTiles[float32](level, o, t, channel, cols)
	default:
		finishTiles[uint8](level, o, t, channel, cols)
	}
}

func finishTiles[D uint8 | int32 | float32](level dispatch.Level, o *Output, t *Tiles, channel, cols int) {
	offsets, scales, bias := o.from(channel)
	kernel.QuantizedWinogradOutput(level, elem.Slice[D](o.Data), t.Sums, t.Height, t.Width, t.Pitch, t.Stride, t.PointStride,
		cols, o.Stride, offsets, scales, bias, o.Residual, o.ResidualStride, o.Kind, o.P, o.Q, o.Gain, o.Lo, o.Hi, o.Least)
}
