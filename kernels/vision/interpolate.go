package vision

import (
	"image"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// interpolation resizes with two taps on each axis, or one. Each line of the canvas is a blend
// of two rows of the image that were resized to its length, and stay in the cache for as long as
// they are needed.
type interpolation[T elem.Number] struct {
	canvas[T]
	source  source
	columns columnTaps
	rows    axis
}

func interpolate[T elem.Number](dst []T, s *source, o *Options, content image.Rectangle, across, down axis) {
	job := interpolation[T]{canvas: newCanvas(dst, o, content, turns[o.Orientation].swap), source: *s, rows: down}
	if !content.Empty() {
		if o.Resampling == Nearest {
			defer across.pickNearest().Release()
			defer job.rows.pickNearest().Release()
		}
		job.columns.build(job.level, s, &across, o.Order)
		defer job.columns.release()
	}
	work := (2 * parallel.Cheap).Of(len(dst))
	if o.Resampling != Nearest && across.halves() && down.halves() && job.hasPlainRows() {
		runOver(s, halving[T](job), job.size.Y, work)
	} else {
		runOver(s, job, job.size.Y, work)
	}
}

// resizedRow is a line that holds a row of the image.
type resizedRow struct {
	levels []float32
	row    int
}

const noRow = -1

// Run writes the lines from up to to.
func (j interpolation[T]) Run(from, to int) {
	lines, linesLoan := j.borrowLines(3)
	defer linesLoan.Release()
	pixels, pixelsLoan := scratch.Get[uint8](j.columns.bufferBytes())
	defer pixelsLoan.Release()
	pen, penLoan := j.borrowPen(from, to)
	defer penLoan.Release()

	size := j.lineSize()
	fill, upper, lower := lines[:size], resizedRow{lines[size : 2*size], noRow}, resizedRow{lines[2*size:], noRow}
	pen.fillUpTo(j.content.Min.Y, fill)
	for pen.next < min(to, j.content.Max.Y) {
		i := pen.next - j.content.Min.Y
		first, second, share := j.rows.taps(i)
		next, _, _ := j.rows.taps(min(i+1, j.rows.count-1))
		step := max(1, next-first)
		if j.rows.mirrored {
			step = min(-1, next-first)
		}
		if first == lower.row {
			upper, lower = lower, upper
		}
		j.resample(&upper, first, step, pixels)
		if second == first {
			pen.write(upper.levels, upper.levels, 0)
			continue
		}
		j.resample(&lower, second, step, pixels)
		pen.write(upper.levels, lower.levels, share)
	}
	pen.fillUpTo(to, fill)
}

// resample makes r hold the given row of the image, and prefetches the one step rows on.
func (j *interpolation[T]) resample(r *resizedRow, row, step int, buffer []uint8) {
	if r.row == row {
		return
	}
	r.row = row
	t := &j.columns
	pixels, ahead := j.source.tappedRow(j.level, buffer, row, step, t), j.source.ahead(step)
	dispatch.ResampleRow(j.level, j.inside(r.levels, 0), j.inside(r.levels, 1), j.inside(r.levels, 2), pixels, t.offsets, t.picks, t.weights, t.paired, ahead)
}
