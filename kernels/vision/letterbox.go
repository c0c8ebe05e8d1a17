package vision

import (
	"image"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

const letterboxName = "vision.Letterbox"

// Letterbox writes src into dst, a tensor of 3 × o.Height × o.Width elements, and
// returns the way back to src's coordinates.
//
// The resize is bilinear with half-pixel centres and no antialiasing, like
// OpenCV's INTER_LINEAR. A float32 level is not rounded, and is within 0.01 of
// the exact one before it is normalised. Transparent pixels count as drawn on
// black. An empty image gives only fill.
//
// [*Packed], [*NV12] and the images of package image are read from their memory,
// large ones by several workers. Any other image is read pixel by pixel, on the
// caller's goroutine.
func Letterbox[T ~float32 | ~uint8](dst []T, src image.Image, o Options) (Mapping, error) {
	job := letterbox[T]{level: dispatch.Active(), dst: dst, options: o, scales: o.scales()}
	if err := o.check(len(dst), elem.IsFloat[T]()); err != nil {
		return Mapping{}, err
	}
	if err := job.source.open(src, elem.Slice[uint8](dst)); err != nil {
		return Mapping{}, err
	}
	m := place(job.source.bounds, &o)
	if len(dst) == 0 {
		return m, nil
	}
	if job.content = m.Content; !m.Content.Empty() {
		job.columns.build(job.level, &job.source, m.Content.Dx(), o.Order)
		defer job.columns.release()
	}
	if img, ok := src.(*image.Paletted); ok && job.source.format == paletted {
		table, loan := borrowPalette(img.Palette)
		defer loan.Release()
		job.source.palette = table
	}
	if job.source.format == sampled {
		job.Run(0, o.Height) // an image's methods need not be safe for concurrent use
	} else {
		parallel.For(job, o.Height, (2 * parallel.Cheap).Of(len(dst)))
	}
	return m, nil
}

// letterbox is one call. Each row of the tensor is a blend of two lines: rows of
// the image that were resized to the tensor's width, and stay in the cache for
// as long as they are needed.
type letterbox[T elem.Number] struct {
	level   dispatch.Level
	dst     []T
	options Options
	scales  [3]float32
	source  source
	content image.Rectangle
	columns columnTaps
}

// line is three planes of a row of the tensor, margins included, before normalising.
type line struct {
	levels []float32
	row    int // of the image
}

const noRow = -1

// Run writes the tensor's rows from up to to.
func (j letterbox[T]) Run(from, to int) {
	size := 3 * roundUp(j.options.Width, generic.ResampleBatch)
	levels, levelsLoan := scratch.Get[float32](3 * size)
	defer levelsLoan.Release()
	pixels, pixelsLoan := scratch.Get[uint8](j.columns.rowBytes + widestPixel*len(j.columns.sampled))
	defer pixelsLoan.Release()

	fill, upper, lower := levels[:size], line{levels[size : 2*size], noRow}, line{levels[2*size:], noRow}
	for c, level := range j.options.Fill {
		plane := fill[c*size/3 : (c+1)*size/3]
		for i := range plane {
			plane[i] = float32(level)
		}
	}
	copy(upper.levels, fill)
	copy(lower.levels, fill)

	rows := axis{j.source.bounds.Dy(), j.content.Dy()}
	for y := from; y < to; y++ {
		if y < j.content.Min.Y || y >= j.content.Max.Y {
			j.blend(y, fill, fill, 0)
			continue
		}
		first, second, share := rows.taps(y - j.content.Min.Y)
		next, _, _ := rows.taps(min(y+1, j.content.Max.Y-1) - j.content.Min.Y)
		step := max(1, next-first)
		if first == lower.row {
			upper, lower = lower, upper
		}
		j.resample(&upper, first, step, pixels)
		if second == first {
			j.blend(y, upper.levels, upper.levels, 0)
			continue
		}
		j.resample(&lower, second, step, pixels)
		j.blend(y, upper.levels, lower.levels, share)
	}
}

// resample makes l hold the given row of the image, and prefetches the one step rows on.
func (j *letterbox[T]) resample(l *line, row, step int, buffer []uint8) {
	if l.row == row {
		return
	}
	l.row = row
	plane := func(c int) []float32 { return l.levels[c*len(l.levels)/3:][j.content.Min.X:j.content.Max.X] }
	t := &j.columns
	pixels, ahead := j.source.row(j.level, buffer, row, step, t), 0
	if j.source.format == direct {
		ahead = step * j.source.planes[0].stride
	}
	dispatch.ResampleRow(j.level, plane(0), plane(1), plane(2), pixels, t.offsets, t.picks, t.weights, t.paired, ahead)
}

// blend writes row y of the tensor.
func (j *letterbox[T]) blend(y int, upper, lower []float32, share float32) {
	o, plane := &j.options, len(upper)/3
	if o.Layout == Interleaved {
		dispatch.BlendPixels(j.level, j.dst[3*y*o.Width:][:3*o.Width], upper, lower, plane, share, o.Mean[:], j.scales[:])
		return
	}
	for c := range 3 {
		dst := j.dst[(c*o.Height+y)*o.Width:][:o.Width]
		dispatch.BlendRows(j.level, dst, upper[c*plane:][:o.Width], lower[c*plane:][:o.Width], share, o.Mean[c], j.scales[c])
	}
}
