package vision

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// halving is an interpolation to exactly half the size, with the same bits. It goes from
// two rows of the image straight to the tensor, so that the reading and the writing overlap.
type halving[T elem.Number] interpolation[T]

// Run writes the lines from up to to.
func (j halving[T]) Run(from, to int) {
	fill, fillLoan := j.borrowLines(1)
	defer fillLoan.Release()
	t, size := &j.columns, j.columns.bufferBytes()
	buffers, buffersLoan := scratch.Get[uint8](2 * size)
	defer buffersLoan.Release()
	pen, penLoan := j.borrowPen(from, to)
	defer penLoan.Release()

	step := 2
	if j.rows.mirrored {
		step = -2
	}
	pen.fillUpTo(j.content.Min.Y, fill)
	for ; pen.next < min(to, j.content.Max.Y); pen.next++ {
		first, second, _ := j.rows.taps(pen.next - j.content.Min.Y)
		upper, lower := j.source.tappedRow(j.level, buffers[:size], first, step, t), j.source.tappedRow(j.level, buffers[size:], second, step, t)
		dispatch.HalveRows(j.level, pen.plane(0), pen.plane(1), pen.plane(2), upper, lower, t.offsets, t.picks, j.options.Mean[:], j.scales[:], j.source.ahead(step))
	}
	pen.fillUpTo(to, fill)
}
