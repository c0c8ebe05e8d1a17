package vision

import (
	"encoding/binary"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// columnTaps holds the tables of [generic.ResampleRow], which serve every row.
type columnTaps struct {
	offsets []int32
	picks   []uint8
	weights []int16
	paired  bool
	// If sparse, a row of packed pixels holds only the columns that are read. Those
	// are listed in sampled, and for Y, Cb and Cr their chroma samples in chroma.
	sparse          bool
	sampled, chroma []int32
	// The lengths of a window, and of a row of packed pixels after and before it may become grey.
	window, rowBytes, convertedBytes int
	loans                            [5]*scratch.Loan
}

// build makes the tables that take the rows of s to the columns, in the given order.
func (t *columnTaps) build(level dispatch.Level, s *source, columns *axis, order ChannelOrder) {
	width, size := columns.count, s.pixel.size
	padded := roundUp(width, generic.ResampleBatch)
	t.offsets, t.loans[0] = scratch.Get[int32](padded)
	t.picks, t.loans[1] = scratch.Get[uint8](generic.ResampleWindow * padded)
	t.weights, t.loans[2] = scratch.Get[int16](2 * padded)
	t.sampled, t.loans[3] = scratch.Get[int32](2 * width)
	t.chroma, t.loans[4] = scratch.Get[int32](2 * width)
	t.sampled, t.chroma = t.sampled[:0], t.chroma[:0]

	rowPixels := columns.source
	if t.sparse = s.format.isSparse(level, rowPixels/width); t.sparse {
		rowPixels = min(rowPixels, 2*width)
	}
	// Neighbouring columns start up to step pixels apart, and each needs two.
	step := (columns.source + columns.resized - 1) / columns.resized
	if t.sparse {
		step = min(step, 2)
	}
	t.paired, t.window = (step+2)*size <= 2*generic.ResampleWindow, generic.ResampleWindow
	if t.paired {
		t.window *= 2
	}
	t.rowBytes = max(t.window, rowPixels*size)
	t.convertedBytes = max(t.window, rowPixels*s.converted.size)

	// The picks are built eight bytes at a time: even bytes for the first pixel, odd for the second.
	const evenBytes = 0x0001_0001_0001
	var places uint64
	for c, place := range s.pixel.inOrder(order) {
		places |= uint64(place) * 0x0101 << (16 * c)
	}
	offset := 0
	for i := range padded {
		first, second, share := columns.taps(min(i, width-1))
		if t.sparse {
			first, second = t.slot(first), t.slot(second)
		}
		first, second = first*size, second*size
		if !t.paired || i%2 == 0 {
			offset = min(first, t.rowBytes-t.window) // no window passes the end of the row
			if columns.mirrored && !t.sparse {
				offset = max(0, first+size-t.window)
			}
		}
		weight := int16(float32(share*generic.ResampleUnit) + 0.5)
		t.offsets[i], t.weights[2*i], t.weights[2*i+1] = int32(offset), generic.ResampleUnit-weight, weight
		picks := places + evenBytes*uint64(first-offset+(second-offset)<<8)
		binary.LittleEndian.PutUint64(t.picks[generic.ResampleWindow*i:], picks)
	}
	if s.format == planarYCbCr || s.format == nv12 {
		for _, x := range t.sampled {
			t.chroma = append(t.chroma, int32(s.chromaColumn(int(x))))
		}
	}
}

// isSparse reports whether to pick the pixels that are read out of a row that shrinks
// so many times. Up to a point, vector code is faster at converting them all.
func (f format) isSparse(level dispatch.Level, shrinkage int) bool {
	switch {
	case f == direct:
		return false
	case f == sampled || f == paletted:
		return true
	case level == dispatch.Generic:
		return shrinkage >= 3
	}
	return shrinkage >= 12
}

// slot returns the place of column x in a sampled row. A column is new, or one of the last two.
func (t *columnTaps) slot(x int) int {
	n := len(t.sampled)
	for at := max(0, n-2); at < n; at++ {
		if int(t.sampled[at]) == x {
			return at
		}
	}
	t.sampled = append(t.sampled, int32(x))
	return n
}

// bufferBytes is how much room [source.tappedRow] needs.
func (t *columnTaps) bufferBytes() int {
	return t.rowBytes + t.convertedBytes + widestPixel*len(t.sampled)
}

func (t *columnTaps) release() {
	for _, loan := range t.loans {
		loan.Release()
	}
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }
