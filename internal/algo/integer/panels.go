// Package integer is exact products of bytes: how their weights are packed, and which kernel takes them.
package integer

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	generic "github.com/lanes/lanes/generic/dense"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
	"github.com/lanes/lanes/internal/ground/tuning"
)

// SafeDepth is the most terms that cannot overflow int32, whatever they are.
const SafeDepth = math.MaxInt32 / (math.MaxUint8 * math.MaxUint8)

// PairLimit returns the largest magnitude that the sum of two neighbouring weights may have in [generic.QuadProduct].
func PairLimit(level dispatch.Level) int {
	switch {
	case level == dispatch.AVX2 || level == dispatch.AVX512 && !tuning.ByteDots:
		return 128
	case level == dispatch.NEON && !tuning.ByteDots:
		return 255
	}
	return 256
}

// Shape is that of some groups of weights. Each column of a group has so many runs of terms.
type Shape struct {
	Groups, Cols, Taps, Run int
	Depthwise               bool // there is one group and one run, whose terms are the taps of [generic.ByteDepthwise]
}

// Weights is bytes with a zero point, or with one for each column.
type Weights struct {
	Shape
	Values, Zeros []byte // a column after another
	Signed        bool
}

// Widen sets dst to bytes of either sign, less a zero point.
func Widen(level dispatch.Level, dst []int16, x []byte, zero byte, signed bool) {
	if signed {
		dispatch.WidenBytes(level, dst, elem.Slice[int8](x), int8(zero))
	} else {
		dispatch.WidenBytes(level, dst, x, zero)
	}
}

func (w *Weights) column(col int) (values []byte, zero byte) {
	depth := w.Taps * w.Run
	if len(w.Zeros) > 0 {
		zero = w.Zeros[col%len(w.Zeros)]
	}
	return w.Values[col*depth:][:depth], zero
}

// Format is how panels hold their weights, and so which kernel takes them.
type Format int

// The formats, from the fastest.
const (
	Quads     Format = iota // bytes whose neighbours are within the PairLimit
	Pairs                   // any bytes
	WidePairs               // int16
)

// Panels is weights, less their zero points, as a kernel reads them. Runs are padded to whole words, and groups to whole panels.
type Panels struct {
	Shape
	Format Format
	Data   []byte
	Totals []int32 // of the columns

	level    dispatch.Level
	pairSums int   // the largest magnitude of one
	reach    int64 // that of a whole sum
}

// WholePanels rounds a number of columns up to what the kernels read of them.
func WholePanels(cols int) int { return (cols + generic.PanelCols - 1) &^ (generic.PanelCols - 1) }

// TotalsLen returns how many elements the totals of some weights take: a panel more than there are columns.
func (s *Shape) TotalsLen() int { return s.Groups*s.Cols + generic.PanelCols }

// WidePanels describes the panels that hold any weights of a shape. Depthwise ones also need the totals that Survey finds.
func WidePanels(level dispatch.Level, shape Shape) Panels {
	shape.Run += shape.Run % 2
	return Panels{Shape: shape, Format: WidePairs, level: level}
}

// Survey describes the fastest panels for w, and reports whether all their sums fit int32. It fills totals.
func Survey(level dispatch.Level, w *Weights, totals []int32) (p Panels, ok bool) {
	terms, loan := scratch.Get[int16](w.Taps * w.Run)
	defer loan.Release()
	var pairSums, lowest, highest int16
	p = WidePanels(level, w.Shape)
	for col := range w.Groups * w.Cols {
		values, zero := w.column(col)
		Widen(level, terms, values, zero, w.Signed)
		var total, magnitude int64
		for rest := terms; len(rest) > 0; rest = rest[w.Run:] {
			for i, term := range rest[:w.Run] {
				total, magnitude = total+int64(term), magnitude+int64(max(term, -term))
				lowest, highest = min(lowest, term), max(highest, term)
				pair := term + rest[i&^1]*int16(i&1)
				pairSums = max(pairSums, pair, -pair)
			}
		}
		totals[col], p.reach = int32(total), max(p.reach, magnitude*math.MaxUint8)
	}
	switch {
	case w.Depthwise || lowest < math.MinInt8 || highest > math.MaxInt8:
	case int(pairSums) > PairLimit(level):
		p.Format = Pairs
	default:
		p.Format, p.Run, p.pairSums = Quads, (w.Run+3)&^3, int(pairSums)
	}
	p.Totals = totals
	return p, p.reach <= math.MaxInt32
}

// WidensInput reports whether the kernel takes [Rows] of int16.
func (p *Panels) WidensInput() bool { return p.Format != Quads && !p.Depthwise }

// columnBytes returns what one column takes.
func (p *Panels) columnBytes() int {
	if p.Format == WidePairs {
		return 2 * p.Taps * p.Run
	}
	return p.Taps * p.Run
}

// Len returns how many bytes the panels take.
func (p *Panels) Len() int { return p.Groups * WholePanels(p.Cols) * p.columnBytes() }

// Pack lays out w in room, which has Len bytes.
func (p *Panels) Pack(room []byte, w *Weights) {
	if p.Data = room; p.Format == Pairs {
		pack[uint16](p, w)
	} else {
		pack[uint32](p, w)
	}
}

// pack makes each panel by transposing its columns, with the terms that stay together as one element.
func pack[Terms uint16 | uint32](p *Panels, w *Weights) {
	rows := p.columnBytes() / elem.Size[Terms]()
	columns, loan := scratch.Get[Terms](generic.PanelCols * rows)
	defer loan.Release()
	clear(columns)
	panels := elem.Slice[Terms](p.Data)
	for group := 0; group < p.Groups && rows > 0; group++ {
		for first := 0; first < p.Cols; first += generic.PanelCols {
			for i := range min(generic.PanelCols, p.Cols-first) {
				p.centre(elem.Slice[byte](columns[i*rows:]), w, group*p.Cols+first+i)
			}
			flat.Transpose(p.level, panels, columns, generic.PanelCols, rows, generic.PanelCols, rows)
			panels = panels[len(columns):]
		}
	}
}

// centre writes the runs of a column, less its zero point, and leaves their padding alone.
func (p *Panels) centre(dst []byte, w *Weights, col int) {
	values, zero := w.column(col)
	run, pitch := w.Run, p.Run
	if run == pitch {
		run = len(values)
	}
	for at := 0; len(values) > 0; at, values = at+pitch, values[run:] {
		if p.Format == WidePairs {
			Widen(p.level, elem.Slice[int16](dst)[at:][:run], values[:run], zero, w.Signed)
		} else {
			dispatch.SubtractScalar(p.level, dst[at:][:run], values[:run], zero)
		}
	}
}
