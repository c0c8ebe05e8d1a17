package vision

import (
	"encoding/binary"

	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/scratch"
)

// axis resizes from source to resized pixels.
type axis struct{ source, resized int }

// taps returns the two source pixels around the centre of resized pixel i, and
// the share of the second. Integers keep the position exact at any size. Where
// one pixel is enough the two are the same, which saves reading a row.
func (a axis) taps(i int) (first, second int, share float32) {
	position, unit := max(0, int64(2*i+1)*int64(a.source)-int64(a.resized)), 2*int64(a.resized)
	first, rest := int(position/unit), position%unit
	if rest == 0 || first == a.source-1 {
		return first, first, 0
	}
	return first, first + 1, float32(rest) / float32(unit)
}

// columnTaps holds the tables of [generic.ResampleRow], which serve every row.
type columnTaps struct {
	offsets []int32
	picks   []uint8
	weights []int16
	// sampled lists the columns that are read, for an image that is read pixel by
	// pixel. Its rows hold only those.
	sampled []int32
	// rowBytes is the length of a row of packed pixels.
	rowBytes int
	loans    [4]*scratch.Loan
}

// build makes the tables that take the rows of s to width columns in the given order.
func (t *columnTaps) build(s *source, width int, order ChannelOrder) {
	const window = generic.ResampleWindow
	padded := roundUp(width, generic.ResampleBatch)
	t.offsets, t.loans[0] = scratch.Get[int32](padded)
	t.picks, t.loans[1] = scratch.Get[uint8](window * padded)
	t.weights, t.loans[2] = scratch.Get[int16](2 * padded)
	t.sampled, t.loans[3] = scratch.Get[int32](2 * width)
	t.sampled = t.sampled[:0]
	t.rowBytes = max(window, s.pixelSize*s.bounds.Dx())
	if s.format == sampled {
		t.rowBytes = s.pixelSize * 2 * width
	}
	// The picks are built eight bytes at a time: even bytes for the first pixel, odd for the second.
	const evenBytes = 0x0001_0001_0001
	var places uint64
	for c, color := range order.places() {
		places |= uint64(s.places[color]) * 0x0101 << (16 * c)
	}
	columns := axis{s.bounds.Dx(), width}
	for i := range padded {
		first, second, share := columns.taps(min(i, width-1))
		if s.format == sampled {
			first, second = t.slot(first), t.slot(second)
		}
		first, second = first*s.pixelSize, second*s.pixelSize
		offset := min(first, t.rowBytes-window) // no window passes the end of the row
		weight := int16(float32(share*generic.ResampleUnit) + 0.5)
		t.offsets[i], t.weights[2*i], t.weights[2*i+1] = int32(offset), generic.ResampleUnit-weight, weight
		binary.LittleEndian.PutUint64(t.picks[window*i:], places+evenBytes*uint64(first-offset+(second-offset)<<8))
	}
}

// slot returns the place of column x in a sampled row. A column is new, or one of the last two.
func (t *columnTaps) slot(x int) int {
	n := len(t.sampled)
	if n > 0 && x <= int(t.sampled[n-1]) {
		return n - 1 - (int(t.sampled[n-1]) - x)
	}
	t.sampled = append(t.sampled, int32(x))
	return n
}

func (t *columnTaps) release() {
	for _, loan := range t.loans {
		loan.Release()
	}
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }
