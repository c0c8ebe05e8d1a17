package vision

import (
	"image"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/dispatch/pixels"
)

// widestPixel is the most bytes that a pixel has in an image.
const widestPixel = 8

// row returns row y, counted from the top, as packed pixels of at least one
// window. It is the image's own memory or a part of buffer. The row that is
// step rows on will be asked for soon.
func (s *source) row(level dispatch.Level, buffer []uint8, y, step int, columns *columnTaps) []uint8 {
	dst, spare := buffer[:columns.rowBytes], buffer[columns.rowBytes:]
	switch s.format {
	case direct:
		row := s.planes[0].row(y)
		if len(row) >= columns.window {
			return row
		}
		copy(dst, row)
	case nrgba, cmyk, rgba64, nrgba64:
		row, ahead, size := s.planes[0].row(y), step*s.planes[0].stride, s.planes[0].width/s.bounds.Dx()
		if columns.sparse {
			row, ahead = pickPixels(spare, row, size, columns.sampled), 0
		}
		s.format.convertPacked(level, dst[:len(row)/size*4], row, ahead)
	case planarYCbCr, nv12:
		var row yCbCrRow
		row.open(s, y, step)
		switch {
		case columns.sparse:
			row.convertColumns(level, dst, spare, columns)
		case s.format == nv12:
			row.convertNV12(level, dst)
		default:
			row.convertPlanar(level, dst, s.bounds.Min.X, s.chromaShift.X)
		}
	case paletted:
		lookUp(dst, s.planes[0].row(y), columns.sampled, s.palette)
	case sampled:
		for i, x := range columns.sampled {
			r, g, b := colorAt(s.image, s.bounds.Min.X+int(x), s.bounds.Min.Y+y)
			dst[4*i], dst[4*i+1], dst[4*i+2] = uint8(r>>8), uint8(g>>8), uint8(b>>8)
		}
	}
	return dst
}

func (f format) convertPacked(level dispatch.Level, dst, src []uint8, ahead int) {
	switch f {
	case nrgba:
		dispatch.NRGBAToRGBX(level, dst, src, ahead)
	case cmyk:
		pixels.CMYKToRGBX(level, dst, src, ahead)
	case rgba64:
		pixels.RGBA64ToRGBX(level, dst, src, ahead)
	default:
		pixels.NRGBA64ToRGBX(level, dst, src, ahead)
	}
}

// pickPixels returns some columns of a row whose pixels have 4 or 8 bytes. They may have any alignment.
func pickPixels(room, row []uint8, size int, columns []int32) []uint8 {
	if size == 4 {
		for i, x := range columns {
			*(*[4]uint8)(room[4*i : 4*i+4]) = [4]uint8(row[4*x : 4*x+4])
		}
	} else {
		for i, x := range columns {
			*(*[8]uint8)(room[8*i : 8*i+8]) = [8]uint8(row[8*x : 8*x+8])
		}
	}
	return room[:size*len(columns)]
}

// colorAt returns 16-bit levels. RGBA64At, unlike At, does not allocate.
func colorAt(img image.Image, x, y int) (r, g, b uint32) {
	if wide, ok := img.(image.RGBA64Image); ok {
		c := wide.RGBA64At(x, y)
		return uint32(c.R), uint32(c.G), uint32(c.B)
	}
	r, g, b, _ = img.At(x, y).RGBA()
	return r, g, b
}
