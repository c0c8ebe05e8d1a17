package tensor

import (
	"slices"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/algo/parallel"
)

// takeNarrowRows takes the same few columns from each of many short rows, such as
// channels from pixels, by shuffling. It reports whether the look-up is of that kind.
func takeNarrowRows[T Element, I Index](l *lookup[T, I]) bool {
	const manyRows = 16
	rows, most := l.loops[l.rank-1], flat.ShuffleWindow[T](l.level)
	cols := len(l.idx.Data) * l.cols
	sameColumns := rows.idx == 0 && (l.rank == 1 || l.rank == 2 && l.loops[0].table == 0 && l.loops[0].idx == 1)
	if !sameColumns || rows.table <= 0 || rows.count < manyRows || cols > most {
		return false
	}
	var positions, room [flat.MostShuffled]int64
	flat.ResolveIndices(dispatch.Generic, positions[:len(l.idx.Data)], l.idx.Data, l.size, l.mode)
	columns := room[:cols]
	for i := range columns {
		columns[i] = int64(l.start+i%l.cols) + positions[i/l.cols]*int64(l.stride)
	}
	first, last := slices.Min(columns), slices.Max(columns)
	if last-first >= int64(most) {
		return false
	}
	var near [flat.MostShuffled]uint8
	for i, column := range columns {
		near[i] = uint8(column - first)
	}
	job := narrowRowsJob[T]{flat.NewColumnShuffle[T](l.level, near[:cols], rows.table), l.chosen.Data, l.table.Data[first:], rows.table, cols}
	parallel.For(job, rows.count, parallel.Cheap.Of(len(job.dst)).On(l.crew))
	return true
}

type narrowRowsJob[T Element] struct {
	shuffle      flat.ColumnShuffle[T]
	dst, x       []T
	stride, cols int
}

func (j narrowRowsJob[T]) Run(from, to int) {
	j.shuffle.Apply(j.dst[from*j.cols:to*j.cols], j.x[from*j.stride:])
}
