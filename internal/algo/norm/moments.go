package norm

import (
	"unsafe"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/dispatch/reduce"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// moments describes a set whose mean is pivot + excess. The zero value is the empty set.
type moments struct {
	count, pivot, excess float64
	squares              float64 // of the deviations from the mean, added up
}

func borrowMoments(n int) ([]moments, *scratch.Loan) {
	room, loan := scratch.Get[byte](n * int(unsafe.Sizeof(moments{})))
	return unsafe.Slice((*moments)(unsafe.Pointer(unsafe.SliceData(room))), n), loan
}

// momentsAround takes the sums of the deviations from a pivot, and of their squares.
// The pivot is the mean but for rounding, so next to nothing cancels.
func momentsAround[T elem.Float](pivot, sum, squares T, count int) moments {
	excess := float64(sum) / float64(count)
	return moments{float64(count), float64(pivot), excess, max(0, float64(squares)-excess*float64(sum))}
}

// merge adds another set, by the formula of Chan, Golub and LeVeque.
func (m *moments) merge(other moments) {
	if m.count == 0 {
		*m = other
		return
	}
	gap, share := (other.pivot-m.pivot)+(other.excess-m.excess), other.count/(m.count+other.count)
	m.squares += other.squares + gap*gap*m.count*share
	m.excess += gap * share
	m.count += other.count
}

// standardize returns the set's mapping, whose pivot is the T nearest to its mean.
func (o *Operands[T]) standardize(m moments) mapping {
	nearest, gain := float64(T(m.pivot+m.excess)), o.gainFor(m.squares/m.count)
	return mapping{nearest, gain, (nearest - m.pivot - m.excess) * gain}
}

// A tile is measured in three passes, so it must stay in the cache.
const (
	tileElements = 2 * flat.ReduceBlock
	mostTileRows = 64

	stripRows = 8 * generic.ColumnBlock
	stripCols = 128
)

// tileRows returns how many rows measureRows takes at once.
func tileRows(cols int) int { return min(max(tileElements/cols, 1), mostTileRows) }

// measureRows sets dst to the moments of each row. Unless centred, they take the mean to be 0.
func measureRows[T elem.Float](level dispatch.Level, dst []moments, x []T, cols int, centred bool) {
	if cols > flat.ReduceBlock {
		for i := range dst {
			dst[i] = measureLongRow(level, x[i*cols:][:cols], centred)
		}
		return
	}
	var room [3][mostTileRows]T
	pivots, sums, squares := room[0][:len(dst)], room[1][:len(dst)], room[2][:len(dst)]
	if centred {
		dispatch.SumRows(level, pivots, x, cols)
		dispatch.DivideScalar(level, pivots, pivots, T(cols))
		reduce.DeviationRows(level, sums, x, pivots, cols, false)
	}
	reduce.DeviationRows(level, squares, x, pivots, cols, true)
	for i := range dst {
		dst[i] = momentsAround(pivots[i], sums[i], squares[i], cols)
	}
}

// measureLongRow merges by halves, which keeps the error low in float64 too.
func measureLongRow[T elem.Float](level dispatch.Level, x []T, centred bool) moments {
	const block = flat.ReduceBlock
	var halves [2]moments
	switch {
	case len(x) <= block:
		measureRows(level, halves[:1], x, len(x), centred)
		return halves[0]
	case len(x) <= 2*block && len(x)%2 == 0:
		measureRows(level, halves[:], x, len(x)/2, centred)
	default:
		half := (len(x)/block + 1) / 2 * block
		halves = [2]moments{measureLongRow(level, x[:half], centred), measureLongRow(level, x[half:], centred)}
	}
	halves[0].merge(halves[1])
	return halves[0]
}

// measureColumns merges into dst the moments of each column of x. The last row may be short.
func measureColumns[T elem.Float](level dispatch.Level, dst []moments, x []T) {
	for cols := len(dst); len(x) > 0; {
		width := min(cols, len(x))
		rows := min(stripRows, len(x)/width)
		for col := 0; col < width; col += stripCols {
			measureStrip(level, dst[col:min(col+stripCols, width)], x[col:], rows, cols)
		}
		x = x[rows*width:]
	}
}

func measureStrip[T elem.Float](level dispatch.Level, dst []moments, x []T, rows, stride int) {
	cols, blocks := len(dst), (rows-1)/generic.ColumnBlock+1
	room, loan := scratch.Get[T]((3 + blocks) * cols)
	pivots, sums, squares, ofBlocks := room[:cols], room[cols:2*cols], room[2*cols:3*cols], room[3*cols:]

	dispatch.SumColumns(level, ofBlocks, x, rows, cols, stride)
	dispatch.SumColumns(level, pivots, ofBlocks, blocks, cols, cols)
	dispatch.DivideScalar(level, pivots, pivots, T(rows))
	reduce.DeviationColumns(level, ofBlocks, x, pivots, rows, cols, stride, false)
	dispatch.SumColumns(level, sums, ofBlocks, blocks, cols, cols)
	reduce.DeviationColumns(level, ofBlocks, x, pivots, rows, cols, stride, true)
	dispatch.SumColumns(level, squares, ofBlocks, blocks, cols, cols)
	for i := range dst {
		dst[i].merge(momentsAround(pivots[i], sums[i], squares[i], rows))
	}
	loan.Release()
}
