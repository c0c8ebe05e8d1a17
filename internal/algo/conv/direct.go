package conv

import (
	"github.com/lanes/lanes/internal/algo/dense"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// directly computes a box as a product whose rows are its windows. Two short tables say where those lie.
func (j *job[T]) directly(b *box) {
	s := j.sourceOf(b, 0)
	defer s.release()

	n, window := b.sizes.product(), extents{1, j.window[0].Size, j.window[1].Size, j.window[2].Size}
	tables, loan := scratch.Get[int](n + window.product())
	defer loan.Release()
	rows := dense.Rows[T]{Data: elem.Slice[T](s.data), Run: j.in}
	if j.groups == 1 && s.perTap[widthAxis] == rows.Run && window.product()*rows.Run <= dense.BlockDepth {
		rows.Run, window[widthAxis] = rows.Run*window[widthAxis], 1 // neighbouring taps make one run
	}
	rows.Starts = j.offsets(tables[:n], s.origin, &b.sizes, &s.perOutput)
	rows.Taps = j.offsets(tables[n:], 0, &window, &s.perTap)

	for part, step := *b, j.channelsAtOnce(); part.firstOut < b.firstOut+b.channels; part.firstOut += step {
		part.channels = min(step, b.firstOut+b.channels-part.firstOut)
		j.multiplyWindows(&part, rows)
	}
}

// multiplyWindows takes the rows in blocks, each within a stretch of evenly spaced outputs.
func (j *job[T]) multiplyWindows(b *box, rows dense.Rows[T]) {
	starts := rows.Starts
	t, stretch, along := j.inStretches(b)
	defer j.commit(&t, b)
	tileRows, _ := dense.TileSize[T](j.Level)
	step := dense.EvenStep(stretch, dense.BlockRows[T](j.Level, len(rows.Taps)*rows.Run), tileRows)
	for first := 0; first < len(starts); first += stretch {
		for i := 0; i < stretch; i += step {
			out := j.outputFrom(&t, b, first+i, along)
			rows.Starts = starts[first+i : first+min(i+step, stretch)]
			j.multiply(&out, rows, b)
		}
	}
}

func (j *job[T]) multiply(out *dense.Output[T], rows dense.Rows[T], b *box) {
	bank := &j.bank
	if bank.groups == 1 {
		all := bank.panels(0)
		panels := all.Columns(b.firstOut, b.channels)
		panels.Multiply(j.Level, out, &rows, 0)
		return
	}
	for group := range b.channels / bank.out {
		panels, part := bank.panels(b.firstOut/bank.out+group), out.From(0, group*bank.out)
		panels.Multiply(j.Level, &part, &rows, 0)
		rows.Data = rows.Data[bank.in:]
	}
}
