package vision

import (
	"encoding/binary"
	"image"
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic/pixels"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// patch is a rectangle of an image as packed pixels.
type patch struct {
	pix    []uint8
	stride int
	loan   *scratch.Loan // nil if pix is the image's own
}

func (p *patch) release() {
	if p.loan != nil {
		p.loan.Release()
	}
}

// patch returns the pixels of r, which counts from the image's corner and lies within it.
func (s *source) patch(level dispatch.Level, r image.Rectangle) patch {
	if s.isReadInPlace() {
		return patch{pix: s.planes[0].from(r.Min.X*s.pixel.size, r.Min.Y), stride: s.planes[0].stride}
	}
	p := patch{stride: r.Dx() * s.pixel.size}
	p.pix, p.loan = scratch.Get[uint8](r.Dy() * p.stride)
	s.read(level, p.pix, p.stride, r)
	return p
}

// read converts the pixels of r into rows that are stride bytes apart.
func (s *source) read(level dispatch.Level, dst []uint8, stride int, r image.Rectangle) {
	const rowsAhead = 2
	part := s.columns(r.Min.X, r.Max.X)
	colors, loan := scratch.Get[uint8](r.Dx() * s.converted.size)
	defer loan.Release()
	for y := range r.Dy() {
		row := dst[y*stride:][:r.Dx()*s.pixel.size]
		if s.makesGrey() {
			s.toGrey(level, row, part.row(level, colors, r.Min.Y+y, rowsAhead))
		} else if converted := part.row(level, row, r.Min.Y+y, rowsAhead); s.format == direct {
			copy(row, converted)
		}
	}
}

// columns returns the source of the columns from left up to right.
func (s *source) columns(left, right int) source {
	part := *s
	part.bounds.Min.X, part.bounds.Max.X = s.bounds.Min.X+left, s.bounds.Min.X+right
	for i := range part.planes {
		p := &part.planes[i]
		if p.height == 0 {
			continue
		}
		size := p.width / s.bounds.Dx()
		from, to := left*size, right*size
		if i == 1 || i == 2 {
			from, to = s.chromaColumn(left), s.chromaColumn(right-1)+1
			if s.format == nv12 {
				to++
			}
		}
		p.pix, p.width = p.pix[from:], to-from
	}
	return part
}

// framedPatch is patch for a rectangle that may reach beyond the image, into o.Fill.
// A whole window can be read at each of its pixels.
func (s *source) framedPatch(level dispatch.Level, r image.Rectangle, o *Options) (patch, pixelLayout) {
	pixel, inside := s.pixel, r.Intersect(image.Rectangle{Max: s.bounds.Size()})
	if inside == r && s.isReadInPlace() {
		p := s.patch(level, r)
		if end := (r.Dy()-1)*p.stride + r.Dx()*pixel.size + pixels.WarpWindow; end <= min(len(p.pix), math.MaxInt32) {
			return p, pixel
		}
	}
	tinted := inside != r && pixel.colors() == 1 && !o.Grey
	if tinted {
		pixel = rgbx
	}
	p := patch{stride: r.Dx() * pixel.size}
	p.pix, p.loan = scratch.Get[uint8](r.Dy()*p.stride + pixels.WarpWindow)
	if inside != r {
		for c, place := range pixel.inOrder(o.Order) {
			p.pix[place] = o.Fill[c%o.channels()]
		}
		for done := pixel.size; done < len(p.pix); done *= 2 {
			copy(p.pix[done:], p.pix[:done])
		}
	}
	if inside.Empty() {
		return p, pixel
	}
	within := p.pix[(inside.Min.Y-r.Min.Y)*p.stride+(inside.Min.X-r.Min.X)*pixel.size:]
	if !tinted {
		s.read(level, within, p.stride, inside)
		return p, pixel
	}
	for y := range inside.Dy() { // a grey image has no room for the colour of the fill
		row := s.planes[0].from(inside.Min.X*s.pixel.size, inside.Min.Y+y)
		for x := range inside.Dx() {
			binary.LittleEndian.PutUint32(within[y*p.stride+4*x:], 0x010101*uint32(row[x*s.pixel.size]))
		}
	}
	return p, pixel
}
