package flat

import (
	"slices"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/dispatch/layout"
	plain "github.com/lanes/lanes/generic/layout"
	"github.com/lanes/lanes/internal/elem"
)

// MostShuffled is the greatest [ShuffleWindow] of any type.
const MostShuffled = plain.Window

// ShuffleWindow returns how many elements a [ColumnShuffle] may reach in a row, and take from it.
func ShuffleWindow[T elem.Element](level dispatch.Level) int {
	if elem.Size[T]() < 4 || level == dispatch.NEON { // whose window of words takes four registers
		return plain.Window / elem.Size[T]()
	}
	return 4 * plain.Window / elem.Size[T]()
}

// ColumnShuffle takes the same columns from each of many short rows, several rows at a step.
type ColumnShuffle[T elem.Element] struct {
	Rows           int // of one step
	level          dispatch.Level
	dstStep, xStep int
	table, order   [plain.Window]uint8 // where each element, and each lane, of a step comes from
}

// NewColumnShuffle is for rows that start stride apart, at least 1.
func NewColumnShuffle[T elem.Element](level dispatch.Level, columns []uint8, stride int) ColumnShuffle[T] {
	window := ShuffleWindow[T](level)
	rows, lanes := min(window/len(columns), (window-1-int(slices.Max(columns)))/stride+1), plain.Window/window
	s := ColumnShuffle[T]{Rows: rows, level: level, dstStep: rows * len(columns), xStep: rows * stride}
	copy(s.table[:], columns)
	for i := len(columns); i < s.dstStep; i++ {
		s.table[i] = s.table[i-len(columns)] + uint8(stride)
	}
	for i := range window {
		for lane := range lanes {
			s.order[i*lanes+lane] = s.table[min(i, s.dstStep-1)]*uint8(lanes) + uint8(lane)
		}
	}
	return s
}

// Apply fills dst, which is whole rows. Go does the last of them, whose windows would leave the slices.
func (s *ColumnShuffle[T]) Apply(dst, x []T) {
	steps, window := 0, ShuffleWindow[T](s.level)
	if s.level != dispatch.Generic && len(dst) >= window && len(x) >= window {
		steps = min((len(dst)-window)/s.dstStep, (len(x)-window)/s.xStep) + 1
		if lanes := plain.Window / window; lanes == elem.Size[T]() {
			layout.ShuffleWindows(s.level, elem.Slice[uint8](dst), elem.Slice[uint8](x), s.order[:], steps, s.dstStep*lanes, s.xStep*lanes)
		} else {
			layout.ShuffleWindows(s.level, elem.Slice[uint32](dst), elem.Slice[uint32](x), s.order[:], steps, s.dstStep*lanes, s.xStep*lanes)
		}
	}
	for to, from := steps*s.dstStep, steps*s.xStep; to < len(dst); to, from = to+s.dstStep, from+s.xStep {
		for i, at := range s.table[:min(s.dstStep, len(dst)-to)] {
			dst[to+i] = x[from+int(at)]
		}
	}
}
