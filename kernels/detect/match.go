package detect

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

// MatchRule is a way to give anchors their ground-truth boxes.
type MatchRule int

// The rules. Among equal IoUs the lowest index is the best, and NaN counts as −Inf.
const (
	// Maximum gives each anchor its best box, if their IoU is at least the threshold.
	Maximum MatchRule = iota
	// Bipartite visits the pairs above the threshold by falling IoU, and joins those
	// whose anchor and box are both free. Then it calls a pair top if it is above the
	// threshold and within Eps of its box's best. An anchor still free takes its own
	// best box if that pair is top or, with ShareMax, if any of its pairs is.
	Bipartite
	// BestAnchor gives each box its best anchor, if their IoU is above the threshold.
	// Of several boxes that want one anchor the last wins. Followed by Maximum, it is
	// the SSDMatcher of torchvision.
	BestAnchor
)

// Matcher is a rule with its parameters.
type Matcher struct {
	Rule MatchRule
	// Threshold is an IoU. Zero is a threshold like any other.
	Threshold float32
	// Eps and ShareMax are for Bipartite. An Eps of 0 lets only equal IoUs tie.
	Eps      float32
	ShareMax bool

	_ [0]func()
}

// DefaultMatcher returns the rule with its usual parameters: for Maximum a threshold
// of 0.5; for Bipartite a threshold and an Eps of 1e-12, and ShareMax; for BestAnchor none.
func DefaultMatcher(rule MatchRule) Matcher {
	switch rule {
	case Maximum:
		return Matcher{Rule: rule, Threshold: 0.5}
	case Bipartite:
		return Matcher{Rule: rule, Threshold: 1e-12, Eps: 1e-12, ShareMax: true}
	}
	return Matcher{Rule: rule}
}

// Match sets matches (B,N) to the box that each anchor is to predict, or −1, from
// iou (B,N,M). It takes one to eight matchers: each works alone, and an anchor
// gets the result of the first that matches it. B may be absent.
func Match(matches tensor.View[int32], iou tensor.View[float32], matchers ...Matcher) error {
	const fn = "detect.Match"
	batch, n, m := operand.BatchOf(iou, 2), iou.Size(-2), iou.Size(-1)
	list, listErr := newMatcherList(fn, "matchers", matchers)
	if err := check.First(
		operand.Batched(fn, "iou", iou, "(B,N,M)", operand.Any, operand.Any),
		operand.Output(fn, "matches", matches, batch.Of(n)...),
		operand.Apart(fn, "matches", matches, "iou", iou),
		listErr,
		checkCount(fn, "iou", max(n, m)),
	); err != nil || matches.Len() == 0 {
		return err
	}
	level := dispatch.Active()
	out := operand.Write(matches)
	parallel.For(matchJob{level, out.Data, iou, n, m, list}, batch.Len(), parallel.Indexed.Of(iou.Len()))
	out.Commit(level)
	return nil
}

// matcherList is a copy that a job can hold without making the caller's slice escape.
type matcherList struct {
	room  [8]Matcher
	count int
}

func newMatcherList(fn, name string, matchers []Matcher) (list matcherList, err error) {
	if list.count = copy(list.room[:], matchers); list.count == 0 || list.count < len(matchers) {
		return list, check.Errorf(check.ErrArgument, fn, "len(%s) is %d, want 1 to %d", name, len(matchers), len(list.room))
	}
	for _, m := range matchers {
		err = check.First(err,
			check.Choice(fn, "Matcher.Rule", m.Rule, BestAnchor), check.Number(fn, "Matcher.Threshold", m.Threshold),
			check.Finite(fn, "Matcher.Eps", m.Eps), check.NotNegative(fn, "Matcher.Eps", m.Eps))
	}
	return list, err
}

func (l *matcherList) all() []Matcher { return l.room[:l.count] }

// matchJob has an item for each image.
type matchJob struct {
	level    dispatch.Level
	matches  []int32
	iou      tensor.View[float32]
	n, m     int
	matchers matcherList
}

func (j matchJob) Run(from, to int) {
	var a arena
	defer a.release()
	s := newMatching(j.level, &a, j.n, j.m)
	for image := from; image < to; image++ {
		matrix := operand.ReadRange(j.level, j.iou, image*j.n*j.m, j.n*j.m)
		s.match(ofImage(j.matches, image, j.n), overlaps{n: j.n, m: j.m, matrix: matrix.Data}, j.matchers.all())
		matrix.Release()
	}
}
