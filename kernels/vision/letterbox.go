package vision

import (
	"image"

	"github.com/lanes/lanes/internal/elem"
)

// Letterbox writes src into dst, a tensor of 3 × o.Height × o.Width elements, or a third
// of that if o.Grey, and returns the way back to the coordinates of the upright picture.
//
// By default the resize is bilinear with half-pixel centres and no antialiasing, like
// OpenCV's INTER_LINEAR. A float32 level is then not rounded, and is within 0.01 of
// the exact one before it is normalised. [Resampling] has the others. Transparent
// pixels count as drawn on black. An empty image gives only fill.
//
// [*Packed], [*NV12] and the images of package image are read from their memory,
// large ones by several workers. Any other image is read pixel by pixel, on the
// caller's goroutine.
func Letterbox[T ~float32 | ~uint8](dst []T, src image.Image, o Options) (Mapping, error) {
	const fn = "vision.Letterbox"
	if err := o.check(fn, len(dst), elem.IsFloat[T]()); err != nil {
		return Mapping{}, err
	}
	var s source
	if err := s.open(fn, src, o.Grey, elem.Slice[uint8](dst)); err != nil {
		return Mapping{}, err
	}
	defer s.release()
	m, err := place(fn, o.Orientation.Bounds(s.bounds), &o)
	if err != nil || len(dst) == 0 {
		return m, err
	}
	visible := m.Content.Intersect(image.Rect(0, 0, o.Width, o.Height))
	across, down := turns[o.Orientation].axes(m, visible)
	byArea := o.Resampling == Area && across.coversTwo() && down.coversTwo()
	across.byArea, down.byArea = byArea, byArea
	if o.Resampling == Linear || o.Resampling == Nearest || byArea || visible.Empty() {
		interpolate(dst, &s, &o, visible, across, down)
	} else {
		smooth(dst, &s, &o, visible, across, down)
	}
	return m, nil
}
