package vision

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/dispatch/pixels"
	"github.com/lanes/lanes/generic"
)

// yCbCrRow is a row of each plane, and how many bytes on the next ones start.
// In an NV12 frame cb and cr are the same row of pairs, one byte apart.
type yCbCrRow struct {
	luma, cb, cr, alpha             []uint8 // alpha may be nil
	matrix                          []int32
	yAhead, chromaAhead, alphaAhead int
}

// open sets r to row y of s. The row that is step rows on is next.
func (r *yCbCrRow) open(s *source, y, step int) {
	chromaRow := chromaIndex(s.bounds.Min.Y, y, s.chromaShift.Y)
	r.luma, r.cb, r.matrix = s.planes[0].row(y), s.planes[1].row(chromaRow), matrices[s.space][:]
	r.yAhead = step * s.planes[0].stride
	r.chromaAhead = (chromaIndex(s.bounds.Min.Y, y+step, s.chromaShift.Y) - chromaRow) * s.planes[1].stride
	if s.format == nv12 {
		r.cr = r.cb[1:]
	} else {
		r.cr = s.planes[2].row(chromaRow)
	}
	if alpha := &s.planes[3]; alpha.height > 0 {
		r.alpha, r.alphaAhead = alpha.row(y), step*alpha.stride
	}
}

// chromaColumn returns where the chroma of column x is in a yCbCrRow.
func (s *source) chromaColumn(x int) int {
	if s.format == nv12 {
		return x &^ 1
	}
	return chromaIndex(s.bounds.Min.X, x, s.chromaShift.X)
}

// convert does the pixels from x up to end, each 1<<shift of which share a chroma sample, from at on.
func (r *yCbCrRow) convert(level dispatch.Level, dst []uint8, x, end, at, shift int) {
	samples := (end - x) >> shift
	dst, luma, cb, cr := dst[4*x:4*end], r.luma[x:end], r.cb[at:at+samples], r.cr[at:at+samples]
	if r.alpha == nil {
		dispatch.YCbCrToRGBX(level, dst, luma, cb, cr, shift, r.matrix, r.yAhead, r.chromaAhead)
	} else {
		pixels.NYCbCrAToRGBX(level, dst, luma, cb, cr, r.alpha[x:end], shift, r.matrix, r.yAhead, r.chromaAhead, r.alphaAhead)
	}
}

// convertOne does pixel x alone, which is not worth a vector.
func (r *yCbCrRow) convertOne(dst []uint8, x, at int) {
	if r.alpha == nil {
		generic.YCbCrPixel(dst[4*x:], r.luma[x], r.cb[at], r.cr[at], r.matrix)
	} else {
		r.convert(dispatch.Generic, dst, x, x+1, at, 0)
	}
}

// convertPlanar gives the kernel the whole groups of pixels that share a chroma
// sample. A sub-image, whose first column is origin, may start or end within one.
func (r *yCbCrRow) convertPlanar(level dispatch.Level, dst []uint8, origin, shift int) {
	for x := 0; x < len(r.luma); {
		// Left of zero, groups end on a multiple of their size instead of starting on one.
		at, end, phase := chromaIndex(origin, x, shift), len(r.luma), origin+x
		if phase < 0 {
			end, phase = -max(origin, -end), phase-1
		}
		if groups := (end - x) >> shift; groups > 0 && phase&(1<<shift-1) == 0 {
			end = x + groups<<shift
			r.convert(level, dst, x, end, at, shift)
		} else {
			end = x + 1
			r.convertOne(dst, x, at)
		}
		x = end
	}
}

// convertNV12 takes a row whose first column is origin.
func (r *yCbCrRow) convertNV12(level dispatch.Level, dst []uint8, origin int) {
	if origin%2 == 1 {
		r.convertOne(dst, 0, 0)
		dst, r.luma, r.cb, r.cr = dst[4:], r.luma[1:], r.cb[2:], r.cr[min(2, len(r.cr)):]
	}
	even := len(r.luma) &^ 1
	dispatch.NV12ToRGBX(level, dst[:4*even], r.luma[:even], r.cb[:even], r.matrix, r.yAhead, r.chromaAhead)
	if even < len(r.luma) {
		r.convertOne(dst, even, even)
	}
}

// convertColumns does the sampled columns alone, once they are gathered in spare.
func (r *yCbCrRow) convertColumns(level dispatch.Level, dst, spare []uint8, columns *columnTaps) {
	n := len(columns.sampled)
	gather := func(place int, row []uint8, at []int32) []uint8 {
		dispatch.Gather(level, spare[place*n:][:n], row, at)
		return spare[place*n:][:n]
	}
	few := yCbCrRow{
		luma: gather(0, r.luma, columns.sampled), cb: gather(1, r.cb, columns.chroma), cr: gather(2, r.cr, columns.chroma),
		matrix: r.matrix,
	}
	if r.alpha != nil {
		few.alpha = gather(3, r.alpha, columns.sampled)
	}
	few.convert(level, dst, 0, n, 0, 0)
}
