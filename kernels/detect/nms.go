package detect

import (
	"math"
	"slices"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/check"
	"github.com/lanes/lanes/internal/flat"
	"github.com/lanes/lanes/internal/tuning"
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
	kept := c.suppress(dispatch.Active(), &a, f)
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
	var a arena
	defer a.release()
	c := newCandidates(&a, len(found))
	for i, d := range found {
		if d.Class != int(int32(d.Class)) {
			return dst, check.Errorf(check.ErrIndex, fn, "found[%d].Class is %d, want one that fits an int32", i, d.Class)
		}
		*boxAt(c.boxes, i) = [4]float32{d.Box.X0, d.Box.Y0, d.Box.X1, d.Box.Y1}
		c.scores[i], c.classes[i], c.anchors[i] = d.Score, int32(d.Class), d.Anchor
	}
	return c.appendKept(dispatch.Active(), dst, f), nil
}

// SoftNMS lowers the scores of overlapping boxes where [NMS] drops them. It takes
// the best box left, multiplies the score of each other box of its class by
// exp(−IoU²/sigma), and repeats while the best score is above f.Score. A sigma of 0
// selects the linear rule: the factor is 1 − IoU, where the IoU is above f.IoU.
//
// It appends the boxes taken to dst, with their lowered scores and with their
// indices as Anchor. The other arguments are those of NMS.
func SoftNMS(dst []Detection, boxes, scores []float32, classes []int32, f Filter, sigma float32) ([]Detection, error) {
	const fn = "detect.SoftNMS"
	c := candidates{boxes: boxes, scores: scores, classes: classes}
	if err := check.First(c.check(fn, f), check.NotNegative(fn, "sigma", sigma)); err != nil {
		return dst, err
	}
	level := dispatch.Active()
	var a arena
	defer a.release()
	entrants := c.ranked(level, &a, f)
	slices.Sort(entrants) // so that ties between lowered scores go to the lower index too
	n := len(entrants)
	left, groups, ordered := gathered(borrow[float32](&a, n), scores, entrants), borrow[int32](&a, n), borrow[float32](&a, 4*n)
	if clear(groups); c.byClass(f) {
		gathered(groups, classes, entrants)
	}
	for i, entrant := range entrants {
		*boxAt(ordered, i) = generic.OrderedBox(*boxAt(boxes, entrant))
	}
	columns := newBoxColumns(level, borrow[float32](&a, 5*n), ordered, Continuous)

	for range f.room(n) {
		score, best := bestOf(level, left, skipNaN)
		if !(score > f.Score) {
			break
		}
		d := c.detection(entrants[best])
		d.Score, left[best] = score, float32(math.NaN())
		dst = append(dst, d)
		for at, part := range columns.blocks {
			end := at + len(part)/5
			dispatch.DecayScores(level, left[at:end], part, boxAt(ordered, best)[:], groups[at:end], groups[best], f.IoU, sigma)
		}
	}
	return dst, nil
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

func newCandidates(a *arena, n int) candidates {
	return candidates{borrow[float32](a, 4*n), borrow[float32](a, n), borrow[int32](a, n), borrow[int](a, n)}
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

func (c candidates) appendKept(level dispatch.Level, dst []Detection, f Filter) []Detection {
	var a arena
	defer a.release()
	kept := c.suppress(level, &a, f)
	dst = slices.Grow(dst, len(kept))
	for _, i := range kept {
		dst = append(dst, c.detection(i))
	}
	return dst
}

// ranked returns the candidates that take part, best first.
func (c candidates) ranked(level dispatch.Level, a *arena, f Filter) []int32 {
	passed := positionsWhere(level, borrow[int32](a, len(c.scores)), c.scores, generic.Greater, f.Score)
	n := len(passed)
	if n == 0 {
		return nil
	}
	order := borrow[int32](a, capped(n, f.Candidates))
	if n == len(c.scores) {
		flat.TopK(level, nil, order, c.scores, n, len(order), true)
		return order
	}
	flat.TopK(level, nil, order, gathered(borrow[float32](a, n), c.scores, passed), n, len(order), true)
	return gathered(order, passed, order)
}

// manyKept is the number of kept boxes from which it pays to sort by class, so that
// a candidate meets only its own. Below it, the kernel compares classes.
const manyKept = 512

// suppress returns the candidates that are kept, best first.
func (c candidates) suppress(level dispatch.Level, a *arena, f Filter) []int32 {
	order := c.ranked(level, a, f)
	kept := borrow[int32](a, f.room(len(order)))
	s := sweeper{level, borrow[float32](a, generic.SuppressTiles(len(kept))), c.boxes, borrow[int32](a, generic.SuppressHints), f.IoU}
	clear(s.hints) // so that the time does not depend on earlier calls
	switch {
	case !c.byClass(f):
		return s.sweep(kept, order, nil)
	case len(kept) < manyKept:
		return s.sweep(kept, order, c.classes)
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
	n := len(order)
	keys, grouped, isKept := gathered(borrow[int32](&a, n), classes, order), borrow[int32](&a, n), borrow[bool](&a, len(classes))
	flat.ArgSort(s.level, grouped, keys, n, false)
	gathered(grouped, order, grouped)
	clear(isKept)
	for len(grouped) > 0 {
		size := 1
		for size < len(grouped) && classes[grouped[size]] == classes[grouped[0]] {
			size++
		}
		for _, i := range s.sweep(room, grouped[:size], nil) {
			isKept[i] = true
		}
		grouped = grouped[size:]
	}
	count := dispatch.Compact(s.level, keys, order, gathered(borrow[bool](&a, n), isKept, order))
	return room[:copy(room, keys[:count])]
}
