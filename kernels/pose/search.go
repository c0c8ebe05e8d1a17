package pose

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/ground/scratch"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

// peakSearch has the results for the joints of all people, one after another.
type peakSearch struct {
	level          dispatch.Level
	points, scores []float32
	height, width  int
	precision      precision
}

// packedSearch has an item for each heatmap.
type packedSearch struct {
	peakSearch
	heatmaps []float32
}

func (s packedSearch) Run(from, to int) {
	cells := s.height * s.width
	s.searchWhole(from, s.heatmaps[from*cells:to*cells])
}

// stridedSearch has an item for each person. It copies a few people, joints or rows at a time.
type stridedSearch struct {
	peakSearch
	heatmaps tensor.View[float32]
}

func (s stridedSearch) Run(from, to int) {
	joints, fitting := s.heatmaps.Size(1), operand.PartLen/(s.height*s.width)
	if people := fitting / joints; people > 0 {
		operand.ReadInParts(s.level, s.heatmaps.Slice(0, from, to), 0, people, func(first int, heatmaps []float32) {
			s.searchWhole((from+first)*joints, heatmaps)
		})
		return
	}
	interleaved := s.heatmaps.Stride(1) < s.height*s.width
	for person := from; person < to; person++ {
		own := s.heatmaps.Select(0, person)
		if interleaved || fitting == 0 {
			s.searchInBands(person*joints, own)
			continue
		}
		operand.ReadInParts(s.level, own, 0, fitting, func(first int, heatmaps []float32) {
			s.searchWhole(person*joints+first, heatmaps)
		})
	}
}

// searchWhole takes the heatmaps of the joints from first on, so few at a time
// that the cells around their peaks are still in the cache.
func (s *peakSearch) searchWhole(first int, heatmaps []float32) {
	cells := s.height * s.width
	var room [16]int
	for at, n := 0, len(heatmaps)/cells; at < n; at += len(room) {
		peaks := room[:min(len(room), n-at)]
		flat.ArgMax(s.level, peaks, heatmaps[at*cells:][:len(peaks)*cells], cells)
		for i, peak := range peaks {
			heatmap := heatmaps[(at+i)*cells:][:cells]
			if column, row := peak%s.width, peak/s.width; s.place(first+at+i, column, row, heatmap[peak]) {
				s.refine(first+at+i, heatmap[peak-1], heatmap[peak+1], heatmap[peak-s.width], heatmap[peak+s.width])
			}
		}
	}
}

// searchInBands takes the heatmaps (J,H,W) of the joints from first on, a few rows of each at a time.
func (s *peakSearch) searchInBands(first int, heatmaps tensor.View[float32]) {
	joints := heatmaps.Size(0)
	room, roomLoan := scratch.Get[int](2 * joints)
	defer roomLoan.Release()
	scores, scoreLoan := scratch.Get[float32](joints)
	defer scoreLoan.Release()
	peaks, inBand := room[:joints], room[joints:]
	operand.ReadInParts(s.level, heatmaps, 1, max(1, operand.PartLen/(joints*s.width)), func(row int, bands []float32) {
		cells := len(bands) / joints
		flat.ArgMax(s.level, inBand, bands, cells)
		for joint, peak := range inBand {
			if score := bands[joint*cells+peak]; row == 0 || flat.Beats(flat.Greatest, score, scores[joint]) {
				peaks[joint], scores[joint] = row*s.width+peak, score
			}
		}
	})
	for joint, peak := range peaks {
		column, row := peak%s.width, peak/s.width
		near := func(right, down int) float32 {
			value, _ := heatmaps.At(joint, row+down, column+right) // a peak on the border is not refined
			return value
		}
		if s.place(first+joint, column, row, scores[joint]) {
			s.refine(first+joint, near(-1, 0), near(1, 0), near(0, -1), near(0, 1))
		}
	}
}

// place writes a joint's peak, and reports whether it is to be refined.
func (s *peakSearch) place(joint, column, row int, score float32) bool {
	if !(score > 0) {
		column, row = 0, 0
	}
	s.points[2*joint], s.points[2*joint+1] = float32(column), float32(row)
	if len(s.scores) > 0 {
		s.scores[joint] = score
	}
	return s.precision == quarterCells && 1 < column && column < s.width-1 && 1 < row && row < s.height-1
}

func (s *peakSearch) refine(joint int, left, right, above, below float32) {
	s.points[2*joint] += quarterTowards(left, right)
	s.points[2*joint+1] += quarterTowards(above, below)
}

func quarterTowards(before, after float32) float32 {
	switch {
	case after > before:
		return 0.25
	case after < before:
		return -0.25
	}
	return 0
}
