package detect

import (
	"image"
	"math"
	"slices"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/dispatch/spatial"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

// maxMaskPixels is 1 GiB. A frame merely claims its size, so the masks need a bound.
const maxMaskPixels = 1 << 30

// Masks appends the instance mask of each detection to dst, as Ultralytics' process_mask_native
// makes it. The boxes of found must be in the photo's pixels already. Coefficients are (N,K), with
// those of a detection in the row [Detection.Anchor], and prototypes (K,h,w); each may have a leading 1.
//
// A mask's Rect is its box, rounded to whole pixels and cut to the part of the photo that the network
// saw. A pixel is 255 if the weighted sum of the prototypes, interpolated bilinearly, is above 0, and otherwise 0.
//
// The Pix of elements beyond the length of dst are reused, so passing masks[:0] overwrites
// an earlier result. One call gives at most 2³⁰ pixels.
func Masks(dst []image.Alpha, found []Detection, coefficients, prototypes tensor.View[float32], frame Frame) ([]image.Alpha, error) {
	const fn = "detect.Masks"
	count, rows, cols := prototypes.Size(-3), prototypes.Size(-2), prototypes.Size(-1)
	if err := check.First(
		frame.check(fn),
		checkMaps(fn, "prototypes", prototypes, "(K,h,w) with no size of 0, with or without a leading 1"),
		checkOneImage(fn, "coefficients", coefficients),
		operand.Input(fn, "coefficients", coefficients, operand.BatchOf(coefficients, 1).Of(count)...),
		checkCount(fn, "coefficients", coefficients.Size(-2)),
	); err != nil || len(found) == 0 {
		return dst, err
	}
	seen, pixels := frame.seen().Add(frame.Source.Min), int64(0)
	for i, d := range found {
		if n := coefficients.Size(-2); d.Anchor < 0 || d.Anchor >= n {
			return dst, check.Errorf(check.ErrIndex, fn, "found[%d].Anchor is %d, want one of the %d rows of coefficients", i, d.Anchor, n)
		}
		size := d.Box.pixelsIn(seen).Size()
		if pixels += int64(size.X) * int64(size.Y); pixels > maxMaskPixels {
			return dst, check.Errorf(check.ErrShape, fn, "the masks of found[:%d] have %d pixels, want at most %d in one call", i+1, pixels, maxMaskPixels)
		}
	}
	dst = slices.Grow(dst, len(found))
	masks := dst[len(dst):][:len(found)]
	for i, d := range found {
		area := d.Box.pixelsIn(seen)
		n := area.Dx() * area.Dy()
		masks[i] = image.Alpha{Pix: slices.Grow(masks[i].Pix[:0], n)[:n], Stride: area.Dx(), Rect: area}
	}

	level := dispatch.Active()
	in := operand.Read(level, prototypes)
	defer in.Release()
	x, y := frame.axes(rows, cols)
	gain := min(x.cells/x.source, y.cells/y.source)
	job := maskJob{maps{level, in.Data, count, rows, cols, x.onWholeCells(gain), y.onWholeCells(gain)}, masks, found, coefficients, frame.Source.Min}
	parallel.For(job, len(found), parallel.Exponential.Of(int(pixels)))
	return dst[:len(dst)+len(found)], nil
}

// pixelsIn returns the box with its corners rounded, cut to bounds. A flipped box, or one with a NaN, is empty.
func (b Box) pixelsIn(bounds image.Rectangle) image.Rectangle {
	if !(b.X0 < b.X1 && b.Y0 < b.Y1) {
		return image.Rectangle{}
	}
	round := func(v float32) int { return int(math.RoundToEven(float64(min(max(v, -farthest), farthest)))) }
	return image.Rect(round(b.X0), round(b.Y0), round(b.X1), round(b.Y1)).Intersect(bounds)
}

// maskJob has an item for each mask.
type maskJob struct {
	prototypes   maps
	masks        []image.Alpha
	found        []Detection
	coefficients tensor.View[float32]
	corner       image.Point // of the photo
}

func (j maskJob) Run(from, to int) {
	var a arena
	defer a.release()
	p := &j.prototypes
	weights, sum := borrow[float32](&a, p.count), *p
	sum.data, sum.count = borrow[float32](&a, p.rows*p.cols), 1
	for i := from; i < to; i++ {
		mask := &j.masks[i]
		if mask.Rect.Empty() {
			continue
		}
		area := mask.Rect.Sub(j.corner)
		operand.ReadRows(weights, j.coefficients, []int32{int32(j.found[i].Anchor)}, p.count)
		p.weigh(sum.data, weights, area)
		sum.interpolate(area, func(x, y int, upper, lower []float32, fraction float32) {
			// Times infinity, whatever is above 0 saturates.
			dispatch.BlendRows(p.level, mask.Pix[mask.PixOffset(x+j.corner.X, y+j.corner.Y):][:len(upper)], upper, lower, fraction, 0, infinity)
		})
	}
}

// weigh sets the cells of dst that an area of the photo reads to the weighted sum of the maps.
func (m *maps) weigh(dst, weights []float32, area image.Rectangle) {
	left, right := m.x.span(area.Min.X, area.Max.X)
	top, bottom := m.y.span(area.Min.Y, area.Max.Y)
	for row := top; row < bottom; row++ {
		at := row*m.cols + left
		spatial.WeighTaps(m.level, dst[at:], m.data[at:], weights, []int{0, m.count}, 0, m.count, right-left, 0, 0, m.rows*m.cols, 1, 0, 0)
	}
}
