package detect

import (
	"bytes"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/elem"
)

// shortlist collects the best of the scores that it is offered, in memory that
// goes with their number. Equal scores stay in the order of their positions.
type shortlist struct {
	level dispatch.Level
	floor float32 // a score must be above it
	most  int     // 0: no limit

	scores             growing[float32]
	positions, classes growing[int32]
}

// newShortlist returns a list for the candidates of f. Release it.
func newShortlist(level dispatch.Level, f Filter) shortlist {
	return shortlist{level: level, floor: f.Score, most: f.Candidates}
}

func (l *shortlist) release() {
	l.scores.release()
	l.positions.release()
	l.classes.release()
}

// offer takes the scores from position first on, which is past those offered before. Classes may be nil.
func (l *shortlist) offer(first int, scores []float32, classes []int32) {
	var room [block]bool
	for at := 0; at < len(scores); at += block {
		n := min(block, len(scores)-at)
		part, passes := scores[at:][:n], room[:n]
		dispatch.CompareScalar(l.level, passes, part, l.floor, generic.Greater)
		// Mostly few pass, and those lie together: the search for the first is far cheaper than compacting.
		skipped := bytes.IndexByte(elem.Slice[byte](passes), 1)
		if skipped < 0 {
			continue
		}
		places := l.positions.room(n)
		places = places[:dispatch.CompactIndices(l.level, places, passes[skipped:], skipped)]
		addPassing(l.level, &l.scores, part, passes, places)
		if classes != nil {
			addPassing(l.level, &l.classes, classes[at:][:n], passes, places)
		}
		dispatch.AddScalar(l.level, places, places, int32(first+at))
		l.positions.extend(len(places))
		// Pruning only at twice the limit keeps the whole linear.
		if len(l.scores.data)/2 > l.most {
			l.prune()
		}
	}
}

// addPassing adds the elements of x that pass, which are at the given places. Mostly they are few.
func addPassing[T elem.Element](level dispatch.Level, g *growing[T], x []T, passes []bool, places []int32) {
	if room := g.room(len(x)); 8*len(places) < len(x) {
		gathered(room, x, places)
	} else {
		dispatch.Compact(level, room, x, passes)
	}
	g.extend(len(places))
}

// order returns the places in the list of its best entries, best first.
func (l *shortlist) order(a *arena) []int32 { return bestFirst(l.level, a, l.scores.data, l.most) }

// bestFirst returns the places of the best scores, at most so many unless that is 0.
func bestFirst(level dispatch.Level, a *arena, scores []float32, most int) []int32 {
	order := borrow[int32](a, capped(len(scores), most))
	if len(order) > 0 {
		flat.TopK(level, nil, order, scores, len(scores), len(order), true)
	}
	return order
}

// prune drops the entries beyond the limit.
func (l *shortlist) prune() {
	if l.most == 0 || len(l.scores.data) <= l.most {
		return
	}
	var a arena
	defer a.release()
	order := l.order(&a)
	keepOnly(&a, &l.scores, order)
	keepOnly(&a, &l.positions, order)
	if len(l.classes.data) > 0 {
		keepOnly(&a, &l.classes, order)
	}
	l.floor = l.scores.data[l.most-1] // a later tie loses
}

func keepOnly[T elem.Element](a *arena, g *growing[T], places []int32) {
	g.data = g.data[:copy(g.data, gathered(borrow[T](a, len(places)), g.data, places))]
}

// candidates returns the entries, with their positions as anchors, and with room for their boxes.
func (l *shortlist) candidates(a *arena) candidates {
	l.prune()
	n := len(l.scores.data)
	c := candidates{borrow[float32](a, 4*n), l.scores.data, l.classes.data, borrow[int](a, n)}
	if len(c.classes) == 0 {
		c.classes = borrow[int32](a, n)
	}
	for i, position := range l.positions.data {
		c.anchors[i] = int(position)
	}
	return c
}

// splitPositions takes the candidates' positions in a matrix of scores, and leaves their
// rows there. The rows become their anchors, and the columns their classes.
func (c candidates) splitPositions(positions []int32, cols int) {
	for i, position := range positions {
		positions[i], c.classes[i] = position/int32(cols), position%int32(cols)
		c.anchors[i] = int(positions[i])
	}
}
