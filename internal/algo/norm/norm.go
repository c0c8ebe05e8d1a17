// Package norm normalises sets of elements: it measures them with the kernels of
// the reductions, a tile at a time, and then maps them in one more pass.
package norm

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/dispatch/norm"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// Operands is what every normalisation takes. Dst is X or apart from it, and neither is empty.
type Operands[T elem.Float] struct {
	Level       dispatch.Level
	Crew        *parallel.Crew
	Dst, X      []T
	Scale, Bias []T // either may be empty
	Epsilon     float64
}

const (
	// cost is that of measuring an element and mapping it.
	cost = 3 * parallel.Cheap
	// longestRow is the most of a row that one call of a kernel maps.
	longestRow = 16 << 10
)

// mapping takes x to (x − pivot)·gain + offset. The pivot is near the mean, so
// the difference is exact where the mean is large beside the spread.
type mapping struct{ pivot, gain, offset float64 }

// gainFor returns the gain that takes a variance to 1.
func (o *Operands[T]) gainFor(variance float64) float64 { return 1 / math.Sqrt(variance+o.Epsilon) }

// forChannel returns m followed by the scale and the bias of a channel.
func (o *Operands[T]) forChannel(m mapping, channel int) mapping {
	if len(o.Scale) > 0 {
		scale := float64(o.Scale[channel])
		m.gain, m.offset = m.gain*scale, m.offset*scale
	}
	if len(o.Bias) > 0 {
		m.offset += float64(o.Bias[channel])
	}
	return m
}

// mappings is a list of them as the kernels take it.
type mappings[T elem.Float] struct{ pivots, gains, offsets []T }

func borrowMappings[T elem.Float](n int) (mappings[T], *scratch.Loan) {
	room, loan := scratch.Get[T](3 * n)
	return mappings[T]{room[:n], room[n : 2*n], room[2*n:]}, loan
}

func (ms *mappings[T]) set(i int, m mapping) {
	ms.pivots[i], ms.gains[i], ms.offsets[i] = T(m.pivot), T(m.gain), T(m.offset)
}

// repeat fills the list with copies of its first n mappings.
func (ms *mappings[T]) repeat(n int) {
	for ; n < len(ms.pivots); n *= 2 {
		copy(ms.pivots[n:], ms.pivots[:n])
		copy(ms.gains[n:], ms.gains[:n])
		copy(ms.offsets[n:], ms.offsets[:n])
	}
}

// mapRows gives the rows of x the mappings from first on, and then a scale and a bias for each column.
func (ms *mappings[T]) mapRows(level dispatch.Level, dst, x []T, first, cols int, scale, bias []T) {
	end := first + len(x)/cols
	if cols <= longestRow {
		norm.NormalizeRows(level, dst, x, ms.pivots[first:end], ms.gains[first:end], ms.offsets[first:end], scale, bias, cols)
		return
	}
	for i := first; i < end; i, dst, x = i+1, dst[cols:], x[cols:] {
		for at := 0; at < cols; at += longestRow {
			norm.NormalizeRows(level, dst[at:], x[at:], ms.pivots[i:i+1], ms.gains[i:i+1], ms.offsets[i:i+1],
				scale[min(at, len(scale)):], bias[min(at, len(bias)):], min(longestRow, cols-at))
		}
	}
}

// mapColumns gives each column of x its mapping. The last row may be short.
func (ms *mappings[T]) mapColumns(level dispatch.Level, dst, x []T) {
	cols := len(ms.pivots)
	if rows := len(x) / cols; rows > 0 && cols <= longestRow {
		norm.NormalizeColumns(level, dst, x, ms.pivots, ms.gains, ms.offsets, rows)
		dst, x = dst[rows*cols:], x[rows*cols:]
	}
	for at := 0; at < len(x); {
		col := at % cols
		end := col + min(longestRow, cols-col, len(x)-at)
		norm.NormalizeColumns(level, dst[at:], x[at:], ms.pivots[col:end], ms.gains[col:end], ms.offsets[col:end], 1)
		at += end - col
	}
}
