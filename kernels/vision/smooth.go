package vision

import (
	"image"

	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// smoothing resizes in two passes, each of which rounds to bytes. The first takes some rows or
// columns of the image to a sheet, where they have the length of the canvas's content. The second
// weighs those into lines. In both, the lanes of a vector run across the axis that is resized.
type smoothing[T elem.Number] struct {
	canvas[T]
	source        source
	first, second filter
	rowsFirst     bool // the first pass resizes the stored rows
}

// The sizes that keep each step's data in the cache, in pixels of the image.
const (
	sheetLines               = 256
	turnedRows, turnedPixels = 64, 256 // of a patch whose rows are resized
	patchColumns, patchRows  = 512, 64 // of one whose columns are
)

func smooth[T elem.Number](dst []T, s *source, o *Options, content image.Rectangle, across, down axis) {
	swap := turns[o.Orientation].swap
	width, height := across, down
	if swap {
		width, height = down, across
	}
	// The order shows in the result. Pillow starts with the upright rows, unless a very tall picture gets shorter.
	rowsFirst := swap == (height.source > 100*width.source && height.resized < height.source)
	if o.Resampling == Area {
		rowsFirst = down.source < down.resized // otherwise the columns shrink, which spares transposing the whole image
	}
	if !rowsFirst {
		across, down = down, across
	}
	job := smoothing[T]{
		canvas: newCanvas(dst, o, content, rowsFirst == swap), source: *s,
		first: newFilter(across, o.Resampling), second: newFilter(down, o.Resampling), rowsFirst: rowsFirst,
	}
	defer job.first.release()
	defer job.second.release()
	from, to := job.second.span(0, down.count)
	firstPass := parallel.Cheap.Times(len(job.first.weights)).Of(to - from)
	runOver(s, job, job.size.Y, firstPass.Or((2 * parallel.Cheap).Of(len(dst))))
}

// Run writes the lines from up to to.
func (j smoothing[T]) Run(from, to int) {
	lines, linesLoan := j.borrowLines(2)
	defer linesLoan.Release()
	pen, penLoan := j.borrowPen(from, to)
	defer penLoan.Release()

	fill, line := lines[:j.lineSize()], lines[j.lineSize():]
	pen.fillUpTo(j.content.Min.Y, fill)
	for end := min(to, j.content.Max.Y); pen.next < end; {
		output := pen.next - j.content.Min.Y
		j.writeSheet(&pen, line, output, output+min(j.second.outputsOf(sheetLines), end-pen.next))
	}
	pen.fillUpTo(to, fill)
}

// sheet is what lies between the passes: for each line of the image from first up to end, a plane for each byte of a pixel.
type sheet struct {
	levels                   []uint8
	first, end, plane, pitch int
}

// writeSheet writes the lines of the second filter's outputs from up to to.
func (j *smoothing[T]) writeSheet(pen *pen[T], line []float32, from, to int) {
	pixel, planes := j.source.pixel, j.source.pixel.size
	if j.rowsFirst {
		planes = pixel.colors()
	}
	s := sheet{plane: j.first.count, pitch: planes * j.first.count}
	s.first, s.end = j.second.span(from, to)
	levels, loan := scratch.Get[uint8]((s.end - s.first) * s.pitch)
	defer loan.Release()
	if s.levels = levels; j.rowsFirst {
		j.resizeRows(&s)
	} else {
		j.resizeColumns(&s)
	}
	for output := from; output < to; output++ {
		for c, place := range pixel.inOrder(j.options.Order) {
			if c < j.options.channels() {
				weigh(j.level, &j.second, output, output+1, j.inside(line, c), levels[place*s.plane:], s.first, s.plane, 0, s.pitch)
			}
		}
		pen.write(line, line, 0)
	}
}

// resizeRows transposes each patch, so that a byte of a pixel becomes a run over its rows.
func (j *smoothing[T]) resizeRows(s *sheet) {
	f, size, colors := &j.first, j.source.pixel.size, j.source.pixel.colors()
	resized, resizedLoan := scratch.Get[uint8](min(turnedRows, s.end-s.first) * s.pitch)
	defer resizedLoan.Release()
	for y, group := s.first, f.outputsOf(turnedPixels); y < s.end; y += turnedRows {
		rows := min(turnedRows, s.end-y)
		for from := 0; from < f.count; from += group {
			to := min(from+group, f.count)
			left, right := f.span(from, to)
			patch := j.source.patch(j.level, image.Rect(left, y, right, y+rows))
			turned, loan := scratch.Get[uint8](rows * (right - left) * size)
			flat.Transpose(j.level, turned, patch.pix, rows, (right-left)*size, rows, patch.stride)
			for c := range colors {
				weigh(j.level, f, from, to, resized[(c*s.plane+from)*rows:], turned[c*rows:], left, rows, rows, size*rows)
			}
			loan.Release()
			patch.release()
		}
		flat.Transpose(j.level, s.levels[(y-s.first)*s.pitch:], resized, s.pitch, rows, s.pitch, rows)
	}
}

// resizeColumns weighs the rows of each patch as they are, and transposes the result.
func (j *smoothing[T]) resizeColumns(s *sheet) {
	f := &j.first
	for x, group := s.first, f.outputsOf(patchRows); x < s.end; x += patchColumns {
		columns := min(patchColumns, s.end-x)
		run := columns * j.source.pixel.size
		resized, loan := scratch.Get[uint8](f.count * run)
		for from := 0; from < f.count; from += group {
			to := min(from+group, f.count)
			top, bottom := f.span(from, to)
			patch := j.source.patch(j.level, image.Rect(x, top, x+columns, bottom))
			weigh(j.level, f, from, to, resized[from*run:], patch.pix, top, run, run, patch.stride)
			patch.release()
		}
		flat.Transpose(j.level, s.levels[(x-s.first)*s.pitch:], resized, f.count, run, s.plane, run)
		loan.Release()
	}
}
