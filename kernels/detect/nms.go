package detect

import (
	"math"
	"slices"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/ground/tuning"
)

// NMS is greedy non-maximum suppression. It visits the boxes whose score is above
// f.Score, by falling score and then by rising index, and keeps each unless its IoU
// with a kept box of the same class is above f.IoU. It appends the indices of the
// kept boxes to dst, in that order.
//
// Boxes holds four numbers for each score; their corners may be in either order.
// With nil classes there is one class. A NaN score is dropped. An empty box, or one
// with a NaN, neither suppresses nor is suppressed.
func NMS(dst []int, boxes, scores []float32, classes []int32, f Filter) ([]int, error) {
	c := candidates{boxes: boxes, scores: scores, classes: classes}
	if err := c.check("detect.NMS", f); err != nil {
		return dst, err
	}
	var a arena
	defer a.release()
	level := dispatch.Active()
	kept := c.suppress(level, &a, c.ranked(level, &a, f), f)
	dst = slices.Grow(dst, len(kept))
	for _, i := range kept {
		dst = append(dst, int(i))
	}
	return dst, nil
}

// NMSDetections is [NMS] over detections, such as those of several tiles or models.
// It appends the kept ones to dst, which may be found[:0]. Classes must fit an int32.
func NMSDetections(dst, found []Detection, f Filter) ([]Detection, error) {
	const fn = "detect.NMSDetections"
	if err := check.First(f.check(fn), checkCount(fn, "found", len(found))); err != nil {
		return dst, err
	}
	level := dispatch.Active()
	var a arena
	defer a.release()
	list, room := newShortlist(level, f), borrow[float32](&a, block)
	defer list.release()
	for at := 0; at < len(found); at += block {
		scores := room[:min(block, len(found)-at)]
		for i := range scores {
			d := &found[at+i]
			if d.Class != int(int32(d.Class)) {
				return dst, check.Errorf(check.ErrIndex, fn, "found[%d].Class is %d, want one that fits an int32", at+i, d.Class)
			}
			scores[i] = d.Score
		}
		list.offer(at, scores, nil)
	}
	c := list.candidates(&a)
	for i, position := range list.positions.data {
		d := &found[position]
		*boxAt(c.boxes, i) = [4]float32{d.Box.X0, d.Box.Y0, d.Box.X1, d.Box.Y1}
		c.classes[i], c.anchors[i] = int32(d.Class), d.Anchor
	}
	return c.appendTo(dst, c.suppress(level, &a, list.order(&a), f)), nil
}

func (f Filter) check(fn string) error {
	return check.First(
		check.Number(fn, "Filter.Score", f.Score),
		check.NotNegative(fn, "Filter.IoU", f.IoU),
		check.Between(fn, "Filter.Limit", f.Limit, 0, math.MaxInt),
		check.Between(fn, "Filter.Candidates", f.Candidates, 0, math.MaxInt),
	)
}

// room returns how many of n candidates can be kept.
func (f Filter) room(n int) int { return capped(n, f.Limit) }

// capped returns n, or limit if that is lower and not 0.
func capped(n, limit int) int {
	if limit == 0 {
		return n
	}
	return min(n, limit)
}

// candidates is the input of suppression. Without classes there is one class,
// and without anchors each candidate is its own.
type candidates struct {
	boxes, scores []float32
	classes       []int32
	anchors       []int
}

func (c candidates) check(fn string, f Filter) error {
	n := len(c.scores)
	err := check.First(checkCount(fn, "scores", n), check.Length(fn, "boxes", len(c.boxes), "4 for each score", 4*n), f.check(fn))
	if err == nil && c.classes != nil {
		return check.Length(fn, "classes", len(c.classes), "the length of scores", n)
	}
	return err
}

func (c candidates) byClass(f Filter) bool { return len(c.classes) > 0 && !f.ClassAgnostic }

func (c candidates) detection(i int32) Detection {
	box := boxAt(c.boxes, i)
	d := Detection{Box: Box{box[0], box[1], box[2], box[3]}, Score: c.scores[i], Anchor: int(i)}
	if len(c.classes) > 0 {
		d.Class = int(c.classes[i])
	}
	if len(c.anchors) > 0 {
		d.Anchor = c.anchors[i]
	}
	return d
}

func (c candidates) appendTo(dst []Detection, chosen []int32) []Detection {
	dst = slices.Grow(dst, len(chosen))
	for _, i := range chosen {
		dst = append(dst, c.detection(i))
	}
	return dst
}

// ranked returns the candidates that take part, best first.
func (c candidates) ranked(level dispatch.Level, a *arena, f Filter) []int32 {
	// Scores that were filtered already need no list. Of others, the first usually fails.
	if n := len(c.scores); n > 0 && c.scores[0] > f.Score && flat.Reduce(level, flat.Min, c.scores) > f.Score {
		return bestFirst(level, a, c.scores, f.Candidates)
	}
	list := newShortlist(level, f)
	defer list.release()
	list.offer(0, c.scores, nil)
	order := list.order(a)
	return gathered(order, list.positions.data, order)
}

// classRuns is a list of candidates, put in the order of their classes and otherwise as it was.
type classRuns struct {
	members []int32 // the candidates
	places  []int32 // where each was in the list
	classes []int32 // of all candidates
}

func groupByClass(level dispatch.Level, a *arena, list, classes []int32) classRuns {
	n := len(list)
	room, places := borrow[int32](a, n), borrow[int32](a, n)
	flat.ArgSort(level, places, gathered(room, classes, list), n, false)
	return classRuns{gathered(room, list, places), places, classes}
}

// end returns where the class that starts at from ends.
func (r classRuns) end(from int) int {
	if r.classes == nil {
		return len(r.members)
	}
	to, class := from+1, r.classes[r.members[from]]
	for to < len(r.members) && r.classes[r.members[to]] == class {
		to++
	}
	return to
}

// manyKept is the number of kept boxes from which it pays to sort by class, so that
// a candidate meets only its own. Below it, the kernel compares classes.
const manyKept = 512

// suppress visits the candidates in the given order, and returns those that are kept.
func (c candidates) suppress(level dispatch.Level, a *arena, order []int32, f Filter) []int32 {
	kept := borrow[int32](a, f.room(len(order)))
	s := sweeper{level, borrow[float32](a, generic.SuppressTiles(len(kept))), c.boxes, borrow[int32](a, generic.SuppressHints), f.IoU}
	clear(s.hints) // so that the time does not depend on earlier calls
	switch {
	case !c.byClass(f):
		return s.sweep(kept, order, nil)
	case len(kept) < manyKept:
		return s.sweep(kept, order, c.classes)
	}
	// What is kept of the best candidates does not depend on the others, so those are tried first.
	for n := 2 * len(kept); 3*n < len(order); n *= 4 {
		if found := s.sweepEachClass(kept, order[:n], c.classes); len(found) == len(kept) {
			return found
		}
	}
	return s.sweepEachClass(kept, order, c.classes)
}

type sweeper struct {
	level        dispatch.Level
	tiles, boxes []float32
	hints        []int32
	threshold    float32
}

// sweep visits boxes in the given order, and returns those kept. They are put in room, until it is full.
func (s sweeper) sweep(room, order, classes []int32) []int32 {
	count := 0
	for len(order) > 0 && count < len(room) {
		// A candidate costs about a nanosecond for four kept boxes, to which the run itself may add.
		const longest = 256
		run := min(max(1, 4*tuning.RunCost/(count+longest)), longest, len(order))
		count = dispatch.Suppress(s.level, room, s.tiles, s.boxes, classes, order[:run], s.hints, count, s.threshold)
		order = order[run:]
	}
	return room[:count]
}

// sweepEachClass gives what sweep does, a class at a time.
func (s sweeper) sweepEachClass(room, order, classes []int32) []int32 {
	var a arena
	defer a.release()
	runs, isKept := groupByClass(s.level, &a, order, classes), borrow[bool](&a, len(order))
	clear(isKept)
	for from, to := 0, 0; from < len(order); from = to {
		to = runs.end(from)
		at := from
		for _, i := range s.sweep(room, runs.members[from:to], nil) {
			for runs.members[at] != i {
				at++
			}
			isKept[runs.places[at]] = true
		}
	}
	all := borrow[int32](&a, len(order))
	return room[:copy(room, all[:dispatch.Compact(s.level, all, order, isKept)])]
}
