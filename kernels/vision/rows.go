package vision

import (
	"image"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/dispatch/pixels"
)

// widestPixel is the most bytes that a pixel has in an image.
const widestPixel = 8

// row returns row y, counted from the top, as converted pixels. It is the image's
// own memory or the start of dst. The row that is step rows on will be asked for soon.
func (s *source) row(level dispatch.Level, dst []uint8, y, step int) []uint8 {
	if s.format == direct {
		return s.planes[0].row(y)
	}
	dst = dst[:rgbx.size*s.bounds.Dx()]
	switch s.format {
	case planarYCbCr, nv12:
		var row yCbCrRow
		if row.open(s, y, step); s.format == nv12 {
			row.convertNV12(level, dst, s.bounds.Min.X)
		} else {
			row.convertPlanar(level, dst, s.bounds.Min.X, s.chromaShift.X)
		}
	case paletted:
		lookUp(dst, s.planes[0].row(y), s.palette)
	case sampled:
		for x := range s.bounds.Dx() {
			s.sample(dst[4*x:], x, y)
		}
	default:
		s.format.convertPacked(level, dst, s.planes[0].row(y), step*s.planes[0].stride)
	}
	return dst
}

// sparseRow is row for the sampled columns alone. The format is not direct.
func (s *source) sparseRow(level dispatch.Level, dst, spare []uint8, y, step int, columns *columnTaps) []uint8 {
	dst = dst[:rgbx.size*len(columns.sampled)]
	switch s.format {
	case planarYCbCr, nv12:
		var row yCbCrRow
		row.open(s, y, step)
		row.convertColumns(level, dst, spare, columns)
	case paletted:
		lookUpColumns(dst, s.planes[0].row(y), columns.sampled, s.palette)
	case sampled:
		for i, x := range columns.sampled {
			s.sample(dst[4*i:], int(x), y)
		}
	default:
		s.format.convertPacked(level, dst, pickPixels(spare, s.planes[0].row(y), s.planes[0].width/s.bounds.Dx(), columns.sampled), 0)
	}
	return dst
}

// tappedRow returns row y as the pixels that the columns' tables expect: at least one window.
func (s *source) tappedRow(level dispatch.Level, buffer []uint8, y, step int, columns *columnTaps) []uint8 {
	own, rest := buffer[:columns.rowBytes], buffer[columns.rowBytes:]
	converted, spare := rest[:columns.convertedBytes], rest[columns.convertedBytes:]
	var row []uint8
	if columns.sparse {
		row = s.sparseRow(level, converted, spare, y, step, columns)
	} else {
		row = s.row(level, converted, y, step)
	}
	switch {
	case s.makesGrey():
		s.toGrey(level, own[:len(row)/s.converted.size], row)
	case s.format != direct:
		return converted
	case len(row) < columns.window:
		copy(own, row)
	default:
		return row
	}
	return own
}

// ahead returns how many bytes beyond a tapped row the one step rows on starts, or 0 if they share a buffer.
func (s *source) ahead(step int) int {
	if s.isReadInPlace() {
		return step * s.planes[0].stride
	}
	return 0
}

// toGrey has Pillow's weights.
func (s *source) toGrey(level dispatch.Level, dst, converted []uint8) {
	var weights [3]int32
	for color, weight := range [...]int32{19595, 38470, 7471} {
		weights[s.converted.places[color]] = weight
	}
	pixels.Luma(level, dst, converted, s.converted.size, weights[:])
}

func (s *source) sample(dst []uint8, x, y int) {
	r, g, b := colorAt(s.image, s.bounds.Min.X+x, s.bounds.Min.Y+y)
	dst[0], dst[1], dst[2] = uint8(r>>8), uint8(g>>8), uint8(b>>8)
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
