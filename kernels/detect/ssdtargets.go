package detect

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/parallel"
	"github.com/lanes/lanes/kernels/tensor"
)

// SSDEncoder takes anchors and ground truth to the targets of an SSD: it matches,
// samples and encodes in one call, and never makes the matrix of IoUs.
type SSDEncoder struct {
	// Matchers are those of [Match]. There must be at least one.
	Matchers []Matcher
	Coder    Coder
	// Sampler is used only if Encode gets logits.
	Sampler OHEMSampler

	_ [0]func()
}

// DefaultSSDEncoder returns GluonCV's rule, with the default coder and sampler:
// [Bipartite] without ShareMax, and then [Maximum] at 0.5.
func DefaultSSDEncoder() SSDEncoder {
	bipartite := DefaultMatcher(Bipartite)
	bipartite.ShareMax = false
	return SSDEncoder{Matchers: []Matcher{bipartite, DefaultMatcher(Maximum)}, Coder: DefaultCoder(), Sampler: DefaultOHEMSampler()}
}

// SSDTargets is the result of [SSDEncoder.Encode]. Labels and Boxes are what the multibox loss takes.
type SSDTargets struct {
	// Labels (B,N) is the label of an anchor's box plus 1, 0 for background, or −1 for an ignored anchor.
	Labels tensor.View[int32]
	// Boxes (B,N,4) is the deltas of the positives, and 0 elsewhere.
	Boxes tensor.View[float32]
	// Masks (B,N,4), which may be absent, is 1 for the positives and 0 elsewhere.
	Masks tensor.View[float32]
	// Matches (B,N), which may be absent, is each anchor's box, or −1.
	Matches tensor.View[int32]

	_ [0]func()
}

// Encode fills dst for anchors (N,4) and padded ground truth. B may be absent throughout.
//
// Without logits every unmatched anchor is background, which leaves the mining of
// negatives to the loss. With logits (B,N,C+1) the Sampler mines them, and the other
// unmatched anchors are ignored.
func (e SSDEncoder) Encode(dst SSDTargets, anchors tensor.View[float32], truth Truth, logits tensor.View[float32]) error {
	c := begin("detect.SSDEncoder.Encode")
	defer c.release()
	outLabels, outMatches := output(&c, "dst.Labels", dst.Labels), optionalOutput(&c, "dst.Matches", dst.Matches)
	outBoxes, outMasks := output(&c, "dst.Boxes", dst.Boxes), optionalOutput(&c, "dst.Masks", dst.Masks)
	priors, scores := input(&c, "anchors", anchors), optionalInput(&c, "logits", logits)
	boxes, labels, batch, m := truth.arguments(&c)
	priors.isOneImage(&c)
	_, n := priors.boxList(&c, "(N,4)")
	outLabels.is(&c, batch.with(n))
	outMatches.is(&c, batch.with(n))
	outBoxes.is(&c, batch.with(n, 4))
	outMasks.is(&c, batch.with(n, 4))
	cols := scores.logitsFor(&c, batch.with(n))
	apart(&c, &outLabels, &outMatches)
	apart(&c, &outBoxes, &outMasks)
	for _, out := range [...]*argument[int32]{&outLabels, &outMatches} {
		apart(&c, out, &labels)
		apart(&c, out, &outBoxes, &outMasks, &priors, &scores, &boxes)
	}
	for _, out := range [...]*argument[float32]{&outBoxes, &outMasks} {
		apart(&c, out, &labels)
		apart(&c, out, &priors, &scores, &boxes)
	}
	matchers, err := newMatcherList(c.fn, "Matchers", e.Matchers)
	c.note(err, e.Coder.check(c.fn))
	highest := int32(math.MaxInt32 - 1)
	if scores.present() {
		c.note(e.Sampler.check(c.fn))
		highest = int32(min(cols-2, int(highest)))
	}
	if c.err != nil {
		return c.err
	}
	job := ssdTargetsJob{level: c.level, matchers: matchers, coder: e.Coder, sampler: e.Sampler, n: n, m: m, cols: cols, labels: labels.read(&c)}
	for at, label := range job.labels {
		if label > highest {
			return labelError(c.fn, at, m, label, highest)
		}
	}
	if outLabels.size() == 0 {
		return nil
	}

	job.anchors, job.boxes, job.logits = priors.read(&c), boxes.read(&c), scores.read(&c)
	corners := job.anchors
	if !e.Coder.CornerAnchors {
		corners = borrow[float32](&c.arena, 4*n)
		dispatch.BoxCorners(c.level, corners, job.anchors)
	}
	job.columns = newBoxColumns(c.level, borrow[float32](&c.arena, 5*n), corners, Continuous)
	job.outLabels, job.outMatches, job.outBoxes, job.outMasks = outLabels.open(&c), outMatches.open(&c), outBoxes.open(&c), outMasks.open(&c)
	parallel.For(job, batch.size(), nanoseconds(outLabels.size(), 2+m/2+cols))
	outLabels.commit(&c)
	outMatches.commit(&c)
	outBoxes.commit(&c)
	outMasks.commit(&c)
	return c.err
}

func (t Truth) arguments(c *call) (boxes argument[float32], labels argument[int32], batch shape, m int) {
	boxes, labels = input(c, "truth.Boxes", t.Boxes), input(c, "truth.Labels", t.Labels)
	batch, m = boxes.boxList(c, "(B,M,4)")
	labels.is(c, batch.with(m))
	return boxes, labels, batch, m
}

// ssdTargetsJob has an item for each image.
type ssdTargetsJob struct {
	level    dispatch.Level
	matchers matcherList
	coder    Coder
	sampler  OHEMSampler

	n, m, cols             int
	columns                boxColumns
	anchors, boxes, logits []float32
	labels                 []int32

	outLabels, outMatches []int32
	outBoxes, outMasks    []float32
}

func (j ssdTargetsJob) Run(from, to int) {
	var a arena
	defer a.release()
	s := newMatching(j.level, &a, j.n, j.m)
	matches, room := borrow[int32](&a, j.n), borrow[int32](&a, j.n)
	numbers, unpadded := borrow[int32](&a, j.m), borrow[float32](&a, 4*j.m)
	for image := from; image < to; image++ {
		boxes, labels, targets := ofImage(j.boxes, image, 4*j.m), ofImage(j.labels, image, j.m), ofImage(j.outLabels, image, j.n)
		if j.outMatches != nil {
			matches = ofImage(j.outMatches, image, j.n)
		}
		objects := positionsWhere(j.level, numbers, labels, generic.GreaterEqual, 0)
		gatherBoxes(unpadded, boxes, objects)
		s.match(matches, overlaps{n: j.n, m: len(objects), anchors: j.columns, boxes: unpadded}, j.matchers.all())

		positives := positionsWhere(j.level, room, matches, generic.GreaterEqual, 0)
		if j.logits == nil {
			clear(targets)
		} else {
			dispatch.Fill(j.level, targets, -1)
			setAt(targets, j.sampler.hardest(j.level, s.found, positives, s.best, ofImage(j.logits, image, j.n*j.cols)), 0)
		}
		masks := ofImage(j.outMasks, image, 4*j.n)
		clear(masks)
		for _, anchor := range positives {
			matches[anchor] = objects[matches[anchor]]
			if targets[anchor] = labels[matches[anchor]] + 1; masks != nil {
				*boxAt(masks, anchor) = fullMask
			}
		}
		j.coder.encodeImage(j.level, ofImage(j.outBoxes, image, 4*j.n), positives, matches, j.anchors, boxes)
	}
}
