package vision

import "github.com/lanes/lanes/internal/ground/scratch"

// axis resizes from source to resized pixels, of which the tensor has count, after the first skip.
type axis struct {
	source, resized int
	skip, count     int
	mirrored        bool    // the source is stored in reverse
	byArea          bool    // shares are by area, for an axis that coversTwo
	nearest         []int32 // for Nearest: the source pixel of each of the count
}

// stored returns where a source pixel is in memory.
func (a *axis) stored(pixel int) int {
	if a.mirrored {
		return a.source - 1 - pixel
	}
	return pixel
}

func (a *axis) halves() bool { return a.source == 2*a.resized }

// coversTwo reports whether no resized pixel covers more than two of the source.
func (a *axis) coversTwo() bool { return a.source <= a.resized || a.halves() }

// taps returns the two stored pixels around the centre of the tensor's pixel i, and
// the share of the second. Integers keep the position exact at any size. Where
// one pixel is enough the two are the same, which saves reading a row.
func (a *axis) taps(i int) (first, second int, share float32) {
	if a.nearest != nil {
		return int(a.nearest[i]), int(a.nearest[i]), 0
	}
	if a.byArea {
		start, resized := int64(a.skip+i)*int64(a.source), int64(a.resized)
		first, beyond := int(start/resized), start%resized+int64(a.source)-resized
		if beyond <= 0 {
			return a.stored(first), a.stored(first), 0
		}
		return a.stored(first), a.stored(first + 1), float32(beyond) / float32(a.source)
	}
	position, unit := max(0, int64(2*(a.skip+i)+1)*int64(a.source)-int64(a.resized)), 2*int64(a.resized)
	first, rest := int(position/unit), position%unit
	if rest == 0 || first == a.source-1 {
		return a.stored(first), a.stored(first), 0
	}
	return a.stored(first), a.stored(first + 1), float32(rest) / float32(unit)
}

// pickNearest makes taps return the pixel under each centre. It adds up the steps
// as Pillow does, so that a centre on a border falls to the same side.
func (a *axis) pickNearest() (loan *scratch.Loan) {
	a.nearest, loan = scratch.Get[int32](a.count)
	step := float64(a.source) / float64(a.resized)
	centre := float64(step / 2)
	for i := -a.skip; i < a.count; i, centre = i+1, centre+step {
		if i >= 0 {
			a.nearest[i] = int32(a.stored(min(int(centre), a.source-1)))
		}
	}
	return loan
}
