package strided

import (
	"slices"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/ground/tuning"
)

// RowKernel is a Kernel that also takes many short rows in one call.
type RowKernel interface {
	Kernel
	// TakesRows reports whether ApplyRows can, if those inputs are constant along each row.
	TakesRows(width int, constant Set) bool
	// ApplyRows gets the constant inputs as Run.Scalars, and all operands through [FromRow].
	ApplyRows(Run, Rows)
}

// Rows is planes of evenly spaced rows of every operand. No stride is negative.
type Rows struct {
	Width, Count, Planes  int
	Strides, PlaneStrides [MaxOperands]int
	// Stream is set if the output is too large for the caches, and each of its rows is several whole lines.
	Stream bool
}

// FromRow returns an operand from the start of its first row on.
func FromRow[T elem.Element](r *Run, k int) []T {
	if r.data[k] == nil {
		return elem.Slice[T](r.values[k:])
	}
	return Slice[T](r, k)
}

// rowPiece is how many elements of a long row make one item of work. The last piece also takes what is left over.
const rowPiece = 16 << 10

// mapRows is Map where no operand needs a buffer, since each is contiguous or constant
// along the innermost loop, and calls are long enough to repay. It reports whether that is so.
func mapRows(w *walk, cost parallel.Cost, out *Array) bool {
	const longEnough, fewestInPlane = 256, 96
	if w.rank < 2 {
		return false
	}
	inner, rows := &w.loops[w.rank-1], &w.loops[w.rank-2]
	var constant Set
	for k, stride := range inner.strides[:w.n] {
		if stride < 0 || stride > 1 || rows.strides[k] < 0 {
			return false
		}
		constant |= Set(1-stride) << k
	}
	job := rowsJob{walk: *w, pieces: max(1, inner.size/rowPiece)}
	job.whole.Scalars = constant
	if kernel, ok := w.kernel.(RowKernel); ok && w.whole.Level != dispatch.Generic && inner.size*rows.size >= min(out.Len, fewestInPlane) && kernel.TakesRows(inner.size, constant) {
		job.rowKernel, job.stream = kernel, w.streams(out.Len)
	} else if inner.size < longEnough || w.kernel.Scalars(constant) != constant {
		return false
	}
	parallel.For(job, out.Len/inner.size*job.pieces, cost.Of(out.Len).On(out.Crew))
	return true
}

// streams reports whether the output suits [Rows.Stream], and is no input.
func (w *walk) streams(elements int) bool {
	const line = 64
	width, out := int(w.widths[0]), w.whole.data[0]
	if elements*width < tuning.StreamBytes || slices.ContainsFunc(w.whole.data[1:], func(x []byte) bool { return check.Overlaps(out, x) }) {
		return false
	}
	row := w.loops[w.rank-1].size
	places := elem.Address(out) | uintptr((w.starts[0]|row)*width)
	for _, l := range w.loops[:w.rank-1] {
		places |= uintptr(l.strides[0] * width)
	}
	return places%line == 0 && row*width > line
}

// rowsJob has an item for each piece of each row.
type rowsJob struct {
	walk
	rowKernel RowKernel // nil for a call on each row
	pieces    int       // of one row
	stream    bool
}

func (j rowsJob) Run(from, to int) {
	inner, across := &j.loops[j.rank-1], &j.loops[j.rank-2]
	run := j.whole
	for from < to {
		row, column := from/j.pieces, from%j.pieces*rowPiece
		rows := Rows{Width: rowPiece, Count: 1, Planes: 1, Strides: across.strides, Stream: j.stream}
		if from%j.pieces == j.pieces-1 {
			rows.Width = inner.size - column
		}
		if j.pieces == 1 {
			rows.Count = min(to-from, across.size-row%across.size)
		}
		if j.rowKernel != nil && j.rank > 2 && rows.Count == across.size {
			if planes := &j.loops[j.rank-3]; slices.Min(planes.strides[:]) >= 0 {
				rows.Planes, rows.PlaneStrides = min((to-from)/across.size, planes.size-row/across.size%planes.size), planes.strides
			}
		}
		starts := j.startsOf(row, column)
		if j.rowKernel == nil {
			j.applyEach(&run, &starts, &rows)
		} else {
			for k, width := range j.widths[:j.n] {
				run.data[k] = j.whole.data[k][starts[k]*int(width):]
			}
			j.rowKernel.ApplyRows(run, rows)
		}
		from += rows.Planes * rows.Count
	}
}

func (j *rowsJob) applyEach(run *Run, starts *[MaxOperands]int, rows *Rows) {
	for range rows.Count {
		for k, width := range j.widths[:j.n] {
			if run.Scalars.Has(k) {
				run.load(k, j.whole.data[k], starts[k], width)
			} else {
				run.data[k] = j.whole.data[k][starts[k]*int(width):][:rows.Width*int(width)]
			}
			starts[k] += rows.Strides[k]
		}
		j.kernel.Apply(*run)
	}
}

// startsOf returns where each operand has a position of the innermost loop, in the given one of its runs.
func (g *grid) startsOf(row, column int) [MaxOperands]int {
	starts := g.starts
	for i, position := g.rank-1, column; ; i-- {
		for k, stride := range &g.loops[i].strides {
			starts[k] += position * stride
		}
		if i == 0 {
			return starts
		}
		position, row = row%g.loops[i-1].size, row/g.loops[i-1].size
	}
}
