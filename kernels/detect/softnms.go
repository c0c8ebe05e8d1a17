package detect

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/ground/check"
)

// SoftNMS lowers the scores of overlapping boxes where [NMS] drops them. It takes
// the best box left, multiplies the score of each other box of its class by
// exp(−IoU²/sigma), and repeats while the best score is above f.Score. A sigma of 0
// selects the linear rule: the factor is 1 − IoU, where the IoU is above f.IoU.
//
// No score ever rises: a negative one is divided by the factor, down to −MaxFloat32.
//
// It appends the boxes taken to dst, with their lowered scores and with their
// indices as Anchor. The other arguments are those of NMS.
func SoftNMS(dst []Detection, boxes, scores []float32, classes []int32, f Filter, sigma float32) ([]Detection, error) {
	const fn = "detect.SoftNMS"
	c := candidates{boxes: boxes, scores: scores, classes: classes}
	if err := check.First(c.check(fn, f), check.NotNegative(fn, "sigma", sigma)); err != nil {
		return dst, err
	}
	var a arena
	defer a.release()
	s := newSoftening(dispatch.Active(), &a, c, f, sigma)
	for room := f.room(len(s.members)); room > 0 && len(s.leaders) > 0; room-- {
		i, score := s.take()
		d := c.detection(i)
		d.Score = score
		dst = append(dst, d)
	}
	return dst, nil
}

// softening is the state of SoftNMS. The boxes of a class lie together, so that
// taking one costs a pass over its own class only.
type softening struct {
	level  dispatch.Level
	filter Filter
	sigma  float32

	members  []int32   // the candidate at each place
	from, to []int32   // the places of its class
	scores   []float32 // as lowered so far; NaN once taken
	boxes    []float32 // with their corners in order
	columns  []float32 // the same, as a boxColumns for each class
	oneClass []int32   // zeros, since the kernel compares classes

	leaders []int32 // a heap of the best place of each class that has one above the threshold
}

func newSoftening(level dispatch.Level, a *arena, c candidates, f Filter, sigma float32) softening {
	runs := classRuns{members: c.ranked(level, a, f)}
	n := len(runs.members)
	if n == 0 {
		return softening{}
	}
	// In the order of their indices, so that ties between lowered scores go to the lower one too.
	byIndex := borrow[int32](a, n)
	flat.ArgSort(level, byIndex, runs.members, n, false)
	if runs.members = gathered(byIndex, runs.members, byIndex); c.byClass(f) {
		runs = groupByClass(level, a, runs.members, c.classes)
	}
	s := softening{
		level: level, filter: f, sigma: sigma, members: runs.members, from: borrow[int32](a, n), to: borrow[int32](a, n),
		scores: gathered(borrow[float32](a, n), c.scores, runs.members), boxes: borrow[float32](a, 4*n), columns: borrow[float32](a, 5*n),
		oneClass: borrow[int32](a, min(n, columnsBlock)), leaders: borrow[int32](a, n)[:0],
	}
	clear(s.oneClass)
	for from, to := 0, 0; from < n; from = to {
		to = runs.end(from)
		for at := from; at < to; at++ {
			s.from[at], s.to[at], *boxAt(s.boxes, at) = int32(from), int32(to), generic.OrderedBox(*boxAt(c.boxes, s.members[at]))
		}
		newBoxColumns(level, s.columns[5*from:5*to], s.boxes[4*from:4*to], Continuous)
		_, best := bestOf(level, s.scores[from:to], skipNaN)
		s.leaders = append(s.leaders, int32(from)+best)
	}
	for i := len(s.leaders)/2 - 1; i >= 0; i-- {
		s.sink(i)
	}
	return s
}

// take returns the best candidate left with its score, and lowers the others of its class.
func (s *softening) take() (candidate int32, score float32) {
	place := s.leaders[0]
	from, to := int(s.from[place]), int(s.to[place])
	score, s.scores[place] = s.scores[place]+0, float32(math.NaN()) // +0 for either zero
	scores := s.scores[from:to]
	for at, part := range (boxColumns{data: s.columns[5*from : 5*to]}).blocks {
		n := len(part) / 5
		dispatch.DecayScores(s.level, scores[at:][:n], part, boxAt(s.boxes, place)[:], s.oneClass[:n], 0, s.filter.IoU, s.sigma)
	}
	if next, at := bestOf(s.level, scores, skipNaN); next > s.filter.Score {
		s.leaders[0] = int32(from) + at
	} else {
		last := len(s.leaders) - 1
		s.leaders[0] = s.leaders[last]
		s.leaders = s.leaders[:last]
	}
	s.sink(0)
	return s.members[place], score
}

// sink moves leader i down the heap, to where it belongs.
func (s *softening) sink(i int) {
	heap := s.leaders
	for child := 2*i + 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && s.beats(heap[child+1], heap[child]) {
			child++
		}
		if !s.beats(heap[child], heap[i]) {
			return
		}
		heap[i], heap[child] = heap[child], heap[i]
	}
}

func (s *softening) beats(place, other int32) bool {
	return s.scores[place] > s.scores[other] || s.scores[place] == s.scores[other] && s.members[place] < s.members[other]
}
