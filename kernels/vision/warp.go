package vision

import (
	"image"
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/dispatch/pixels"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// Warp is [Letterbox] for a part of src that t takes to the tensor, like OpenCV's warpAffine and
// warpPerspective with a constant border. Pixel (x, y) of the tensor is the upright picture at
// t.Inverse().Point(x, y), and all around the picture is o.Fill.
//
// o.Resampling must be Linear or Nearest, and o.Fit zero. A float32 level is not rounded.
func Warp[T ~float32 | ~uint8](dst []T, src image.Image, t Transform, o Options) error {
	const fn = "vision.Warp"
	if err := o.check(fn, len(dst), elem.IsFloat[T]()); err != nil {
		return err
	}
	back := t.Inverse()
	switch {
	case o.Resampling != Linear && o.Resampling != Nearest:
		return check.Errorf(check.ErrArgument, fn, "Resampling is %d, want Linear or Nearest", o.Resampling)
	case o.Fit != 0:
		return check.Errorf(check.ErrArgument, fn, "Fit is %d, want 0: the transform places the image", o.Fit)
	case !back.isFinite():
		return check.Errorf(check.ErrArgument, fn, "t is %v, want a finite transform that has an inverse", t)
	}
	job := warp[T]{canvas: newCanvas(dst, &o, image.Rect(0, 0, o.Width, o.Height), false)}
	if err := job.source.open(fn, src, o.Grey, elem.Slice[uint8](dst)); err != nil {
		return err
	}
	defer job.source.release()
	if len(dst) > 0 {
		job.back = turns[o.Orientation].toStored(job.source.bounds).after(back)
		runOver(&job.source, job, (o.Height+tileHeight-1)/tileHeight, parallel.Indexed.Of(len(dst)))
	}
	return nil
}

// warp is one call. It cuts the tensor into tiles, each of which samples a patch of the image
// with coordinates of its own, small enough for float32. The cuts depend on the geometry alone.
type warp[T elem.Number] struct {
	canvas[T]
	source source
	back   Transform // from the tensor to the stored pixels
}

const tileWidth, tileHeight = 128, 16

// Run writes the rows of tiles from up to to.
func (j warp[T]) Run(from, to int) {
	size := j.lineSize()
	lines, linesLoan := scratch.Get[float32](min(tileHeight, j.size.Y) * size)
	defer linesLoan.Release()
	pen, penLoan := j.borrowPen(from*tileHeight, min(to*tileHeight, j.size.Y))
	defer penLoan.Release()
	for pen.next < pen.end {
		top, bottom := pen.next, min(pen.next+tileHeight, pen.end)
		for x := 0; x < j.size.X; x += tileWidth {
			j.sample(lines, image.Rect(x, top, min(x+tileWidth, j.size.X), bottom))
		}
		for y := range bottom - top {
			pen.write(lines[y*size:], lines[y*size:], 0)
		}
	}
}

// extent is the box around the places of a tile's pixels, and the range of their divisors.
type extent struct{ left, top, right, bottom, least, most float64 }

func (j *warp[T]) extentOf(tile image.Rectangle) extent {
	inf := math.Inf(1)
	e := extent{inf, inf, -inf, -inf, inf, -inf}
	for _, column := range [...]int{tile.Min.X, tile.Max.X - 1} {
		for _, row := range [...]int{tile.Min.Y, tile.Max.Y - 1} {
			x, y, w := j.back.apply(float64(column), float64(row))
			e = extent{min(e.left, x/w), min(e.top, y/w), max(e.right, x/w), max(e.bottom, y/w), min(e.least, w), max(e.most, w)}
		}
	}
	return e
}

// isBounded reports whether the box holds all the places. It does not if the horizon crosses the tile, or anything overflows.
func (e extent) isBounded() bool {
	return (e.least > 0 || e.most < 0) && (e.right-e.left)+(e.bottom-e.top)+(e.most-e.least) < math.Inf(1)
}

// isSmall reports whether the patch of so many pixels fits the cache, is worth converting,
// and has places that float32 tells apart. Near the horizon they would lose their digits.
func (e extent) isSmall(count int) bool {
	const longest, mostInAll, mostForEach = 512, 1 << 16, 256
	width, height := e.right-e.left+2, e.bottom-e.top+2
	return max(width, height) <= longest && width*height <= float64(min(mostInAll, mostForEach*count)) &&
		max(e.most/e.least, e.least/e.most) <= 2
}

// sample sets a tile's part of the lines, which are those of its row of tiles. It halves a tile whose patch is not small.
func (j *warp[T]) sample(lines []float32, tile image.Rectangle) {
	e := j.extentOf(tile)
	bounded, size, count := e.isBounded(), j.source.bounds.Size(), tile.Dx()*tile.Dy()
	outside := e.right <= -1 || e.bottom <= -1 || e.left >= float64(size.X) || e.top >= float64(size.Y)
	switch first, second := tile, tile; {
	case bounded && outside || !bounded && count == 1 || j.source.bounds.Empty():
		j.fill(lines, tile)
	case count == 1 || bounded && e.isSmall(count):
		// A place beyond the image is clamped to a frame of fill, and its right and lower neighbours are read.
		corner := func(x, y float64) image.Point {
			return image.Pt(min(max(int(x), -1), size.X), min(max(int(y), -1), size.Y))
		}
		low, high := corner(math.Floor(e.left), math.Floor(e.top)), corner(math.Ceil(e.right), math.Ceil(e.bottom))
		j.samplePatch(lines, tile, image.Rectangle{low, high.Add(image.Pt(2, 2))})
	default:
		if tile.Dx() > tile.Dy() {
			first.Max.X -= tile.Dx() / 2
			second.Min.X = first.Max.X
		} else {
			first.Max.Y -= tile.Dy() / 2
			second.Min.Y = first.Max.Y
		}
		j.sample(lines, first)
		j.sample(lines, second)
	}
}

// part returns a channel of a row of a tile.
func (j *warp[T]) part(lines []float32, tile image.Rectangle, y, channel int) []float32 {
	return lines[(3*(y%tileHeight)+channel)*(j.lineSize()/3):][tile.Min.X:tile.Max.X]
}

func (j *warp[T]) fill(lines []float32, tile image.Rectangle) {
	for c, level := range j.options.Fill {
		for y := tile.Min.Y; y < tile.Max.Y; y++ {
			dispatch.Fill(j.level, j.part(lines, tile, y, c), float32(level))
		}
	}
}

func (j *warp[T]) samplePatch(lines []float32, tile, r image.Rectangle) {
	patch, pixel := j.source.framedPatch(j.level, r, &j.options)
	defer patch.release()
	var picks [8]uint8
	for c, place := range pixel.inOrder(j.options.Order) {
		picks[2*c], picks[2*c+1] = uint8(place), uint8(place+pixel.size)
	}
	local := shift(-float64(r.Min.X), -float64(r.Min.Y)).after(j.back)
	for row := tile.Min.Y; row < tile.Max.Y; row++ {
		x, y, w := local.apply(float64(tile.Min.X), float64(row))
		path := [...]float32{
			float32(x / w), float32(local[0][0] / w), float32(y / w), float32(local[1][0] / w), 1, float32(local[2][0] / w),
			float32(r.Dx() - 2), float32(r.Dy() - 2),
		}
		if tile.Dx() == 1 { // the steps are not taken, and may be infinite
			path[1], path[3], path[5] = 0, 0, 0
		}
		pixels.WarpRow(j.level, j.part(lines, tile, row, 0), j.part(lines, tile, row, 1), j.part(lines, tile, row, 2),
			patch.pix, picks[:], path[:], 0, pixel.size, patch.stride, j.options.Resampling == Nearest)
	}
}
