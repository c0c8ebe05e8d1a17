package vision

import (
	"image"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
)

// row returns row y, counted from the top, as packed pixels of at least one
// window. It is the image's own memory or a part of buffer. The row that is
// step rows on will be asked for soon.
func (s *source) row(level dispatch.Level, buffer []uint8, y, step int, columns *columnTaps) []uint8 {
	switch s.format {
	case direct:
		row := s.planes[0].row(y)
		if len(row) >= columns.window {
			return row
		}
		copy(buffer, row)
	case straight:
		row := s.planes[0].row(y)
		dispatch.NRGBAToRGBX(level, buffer[:len(row)], row, step*s.planes[0].stride)
	case planarYCbCr:
		s.convertYCbCr(level, buffer, y, step)
	case nv12:
		s.convertNV12(level, buffer, y, step)
	case sampled:
		for i, x := range columns.sampled {
			r, g, b := colorAt(s.image, s.bounds.Min.X+int(x), s.bounds.Min.Y+y)
			buffer[4*i], buffer[4*i+1], buffer[4*i+2] = uint8(r>>8), uint8(g>>8), uint8(b>>8)
		}
	}
	return buffer
}

// convertYCbCr gives the kernel the whole groups of pixels that share a chroma
// sample. A sub-image may start or end within one.
func (s *source) convertYCbCr(level dispatch.Level, dst []uint8, y, step int) {
	origin, shift, matrix := s.bounds.Min.X, s.chromaShift.X, matrices[s.space][:]
	chromaRow := chromaIndex(s.bounds.Min.Y, y, s.chromaShift.Y)
	luma, cb, cr := s.planes[0].row(y), s.planes[1].row(chromaRow), s.planes[2].row(chromaRow)
	yAhead, chromaAhead := step*s.planes[0].stride, (chromaIndex(s.bounds.Min.Y, y+step, s.chromaShift.Y)-chromaRow)*s.planes[1].stride
	for x := 0; x < len(luma); {
		// Left of zero, groups end on a multiple of their size instead of starting on one.
		at, end, phase := chromaIndex(origin, x, shift), len(luma), origin+x
		if phase < 0 {
			end, phase = -max(origin, -end), phase-1
		}
		if groups := (end - x) >> shift; groups > 0 && phase&(1<<shift-1) == 0 {
			end = x + groups<<shift
			dispatch.YCbCrToRGBX(level, dst[4*x:4*end], luma[x:end], cb[at:at+groups], cr[at:at+groups], shift, matrix, yAhead, chromaAhead)
			x = end
		} else {
			generic.YCbCrPixel(dst[4*x:], luma[x], cb[at], cr[at], matrix)
			x++
		}
	}
}

func (s *source) convertNV12(level dispatch.Level, dst []uint8, y, step int) {
	luma, pairs, matrix := s.planes[0].row(y), s.planes[1].row(y/2), matrices[s.space][:]
	yAhead, chromaAhead := step*s.planes[0].stride, ((y+step)/2-y/2)*s.planes[1].stride
	even := len(luma) &^ 1
	dispatch.NV12ToRGBX(level, dst[:4*even], luma[:even], pairs[:even], matrix, yAhead, chromaAhead)
	if even < len(luma) {
		generic.YCbCrPixel(dst[4*even:], luma[even], pairs[even], pairs[even+1], matrix)
	}
}

// colorAt returns 16-bit levels. RGBA64At, unlike At, does not allocate.
func colorAt(img image.Image, x, y int) (r, g, b uint32) {
	if p, ok := img.(*image.Paletted); ok && int(p.ColorIndexAt(x, y)) >= len(p.Palette) {
		return 0, 0, 0 // black, as in a PNG file
	}
	if wide, ok := img.(image.RGBA64Image); ok {
		c := wide.RGBA64At(x, y)
		return uint32(c.R), uint32(c.G), uint32(c.B)
	}
	r, g, b, _ = img.At(x, y).RGBA()
	return r, g, b
}
