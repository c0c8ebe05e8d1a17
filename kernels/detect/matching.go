package detect

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
)

// overlaps is the IoU of one image's anchors and boxes: either a matrix (N,M), or
// the anchors and boxes themselves, from which each row and column is computed when needed.
type overlaps struct {
	n, m           int
	matrix         []float32
	anchors, boxes []float32 // in corner form
	anchorColumns  boxColumns
}

// matching is the state of the matchers on one image.
type matching struct {
	level dispatch.Level
	overlaps
	// Each anchor's largest IoU and the box that gives it; each box's, and its anchor.
	best, top          []float32
	bestBox, topAnchor []int32

	columnRoom []float32
	found      []int32
}

// newMatching makes room for images of n anchors and up to m boxes.
func newMatching(level dispatch.Level, a *arena, n, m int) matching {
	return matching{
		level: level, best: borrow[float32](a, n), bestBox: borrow[int32](a, n),
		top: borrow[float32](a, m), topAnchor: borrow[int32](a, m),
		columnRoom: borrow[float32](a, n), found: borrow[int32](a, n),
	}
}

// column returns the IoU of one box with each anchor, where there is no matrix. It is valid until the next call.
func (s *matching) column(box int) []float32 {
	s.anchorColumns.iou(s.level, s.columnRoom, boxAt(s.boxes, box)[:])
	return s.columnRoom
}

// match gives each anchor the box of the first matcher that has one for it, or −1.
func (s *matching) match(matches []int32, o overlaps, matchers []Matcher) {
	s.overlaps = o
	s.survey()
	dispatch.Fill(s.level, matches, -1)
	if s.m == 0 {
		return
	}
	// A matcher writes only its matches, so the first has the last word.
	for i := len(matchers) - 1; i >= 0; i-- {
		switch m := matchers[i]; m.Rule {
		case Maximum:
			for _, anchor := range s.reaching(s.best, m.Threshold) {
				matches[anchor] = max(s.bestBox[anchor], 0)
			}
		case BestAnchor:
			for box, anchor := range s.topAnchor[:s.m] {
				if s.top[box] > m.Threshold {
					matches[anchor] = int32(box)
				}
			}
		case Bipartite:
			s.matchNearTop(matches, m)
			s.matchGreedily(matches, m.Threshold)
		}
	}
}

// survey finds the best of each row and of each column.
func (s *matching) survey() {
	if s.matrix != nil {
		bestInRows(s.level, s.best, s.bestBox, s.matrix, s.m, s.m, skipNaN)
		bestInColumns(s.level, s.top[:s.m], s.topAnchor[:s.m], s.matrix, s.n, s.m, skipNaN)
		return
	}
	dispatch.Fill(s.level, s.best, -infinity)
	dispatch.Fill(s.level, s.bestBox, -1)
	for box := range s.m {
		column := s.column(box)
		raiseColumns(s.level, s.best, s.bestBox, column, 1, s.n, box, skipNaN)
		s.top[box], s.topAnchor[box] = bestOf(s.level, column, skipNaN)
	}
}

// reaching returns the anchors whose score is at least floor. They are valid until the next call.
func (s *matching) reaching(scores []float32, floor float32) []int32 {
	return positionsWhere(s.level, s.found, scores, generic.GreaterEqual, floor)
}

// matchNearTop is the bipartite matcher's second step.
func (s *matching) matchNearTop(matches []int32, m Matcher) {
	var a arena
	defer a.release()
	floors, lowest := borrow[float32](&a, s.m), infinity
	for box := range floors {
		if floors[box] = m.floor(s.top[box]); floors[box] < lowest {
			lowest = floors[box]
		}
	}
	if m.ShareMax && s.matrix == nil {
		for box, floor := range floors {
			for _, anchor := range s.reaching(s.column(box), floor) {
				matches[anchor] = s.bestBox[anchor]
			}
		}
		return
	}
	isTop := borrow[bool](&a, s.m)
	for _, anchor := range s.reaching(s.best, lowest) {
		matched := s.best[anchor] >= floors[s.bestBox[anchor]]
		if !matched && m.ShareMax {
			dispatch.Compare(s.level, isTop, s.matrix[int(anchor)*s.m:][:s.m], floors, generic.GreaterEqual)
			matched = dispatch.Count(s.level, isTop) > 0
		}
		if matched {
			matches[anchor] = s.bestBox[anchor]
		}
	}
}

// floor returns the least IoU that is above the threshold and within Eps of top,
// so that one comparison makes both tests. If there is none it returns NaN.
func (m Matcher) floor(top float32) float32 {
	if top <= m.Threshold {
		return float32(math.NaN())
	}
	fails, passes := rankOf(m.Threshold), rankOf(top)
	for passes-fails > 1 {
		if middle := fails + (passes-fails)/2; floatOf(middle)+m.Eps >= top && floatOf(middle) > m.Threshold {
			passes = middle
		} else {
			fails = middle
		}
	}
	return floatOf(passes)
}

const signBit = 1 << 31

// rankOf numbers the floats in their order, and floatOf undoes it.
func rankOf(x float32) uint32 {
	bits := math.Float32bits(x)
	if bits&signBit != 0 {
		return ^bits
	}
	return bits | signBit
}

func floatOf(rank uint32) float32 {
	if rank&signBit == 0 {
		return math.Float32frombits(^rank)
	}
	return math.Float32frombits(rank &^ signBit)
}
