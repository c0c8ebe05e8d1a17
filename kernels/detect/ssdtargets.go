package detect

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/operand"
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
	const fn = "detect.SSDEncoder.Encode"
	batch, n, m, cols := operand.BatchOf(truth.Boxes, 2), anchors.Size(-2), truth.Boxes.Size(-2), logits.Size(-1)
	matchers, matchersErr := newMatcherList(fn, "Matchers", e.Matchers)
	err := check.First(
		truth.check(fn),
		checkOneImage(fn, "anchors", anchors),
		checkBoxes(fn, "anchors", anchors, "(N,4)"),
		dst.check(fn, anchors, truth, logits),
		matchersErr,
		e.Coder.check(fn),
	)
	highest := int32(math.MaxInt32 - 1)
	if !logits.IsAbsent() {
		err = check.First(err, checkLogits(fn, "logits", logits, batch.Then(n)), e.Sampler.check(fn))
		highest = int32(min(cols-2, int(highest)))
	}
	if err != nil {
		return err
	}
	level := dispatch.Active()
	labels := operand.Read(level, truth.Labels)
	defer labels.Release()
	for at, label := range labels.Data {
		if label > highest {
			return labelError(fn, at, m, label, highest)
		}
	}
	if dst.Labels.Len() == 0 {
		return nil
	}

	priors, boxes := operand.Read(level, anchors), operand.Read(level, truth.Boxes)
	defer priors.Release()
	defer boxes.Release()
	var a arena
	defer a.release()
	corners := priors.Data
	if !e.Coder.CornerAnchors {
		corners = borrow[float32](&a, 4*n)
		dispatch.BoxCorners(level, corners, priors.Data)
	}
	outLabels, outMatches, outBoxes, outMasks := operand.Write(dst.Labels), operand.Write(dst.Matches), operand.Write(dst.Boxes), operand.Write(dst.Masks)
	parallel.For(ssdTargetsJob{
		level: level, matchers: matchers, coder: e.Coder, sampler: e.Sampler, n: n, m: m,
		corners: corners, columns: newBoxColumns(level, borrow[float32](&a, 5*n), corners, Continuous),
		anchors: priors.Data, boxes: boxes.Data, logits: logits, labels: labels.Data,
		outLabels: outLabels.Data, outMatches: outMatches.Data, outBoxes: outBoxes.Data, outMasks: outMasks.Data,
	}, batch.Len(), parallel.Indexed.Times(4+m+2*cols).Of(dst.Labels.Len()))
	outLabels.Commit(level)
	outMatches.Commit(level)
	outBoxes.Commit(level)
	outMasks.Commit(level)
	return nil
}

func (dst *SSDTargets) check(fn string, anchors tensor.View[float32], truth Truth, logits tensor.View[float32]) error {
	each := operand.BatchOf(truth.Boxes, 2).Then(anchors.Size(-2))
	return check.First(
		operand.Output(fn, "dst.Labels", dst.Labels, each.Of()...),
		operand.OptionalOutput(fn, "dst.Matches", dst.Matches, each.Of()...),
		operand.Output(fn, "dst.Boxes", dst.Boxes, each.Of(4)...),
		operand.OptionalOutput(fn, "dst.Masks", dst.Masks, each.Of(4)...),
		operand.Disjoint(fn,
			operand.Out("dst.Labels", dst.Labels), operand.Out("dst.Matches", dst.Matches),
			operand.Out("dst.Boxes", dst.Boxes), operand.Out("dst.Masks", dst.Masks),
			operand.In("anchors", anchors), operand.In("logits", logits),
			operand.In("truth.Boxes", truth.Boxes), operand.In("truth.Labels", truth.Labels)),
	)
}

// ssdTargetsJob has an item for each image.
type ssdTargetsJob struct {
	level    dispatch.Level
	matchers matcherList
	coder    Coder
	sampler  OHEMSampler

	n, m           int
	corners        []float32  // of the anchors
	columns        boxColumns // the same
	anchors, boxes []float32
	logits         tensor.View[float32] // may be absent
	labels         []int32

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
		s.match(matches, overlaps{n: j.n, m: len(objects), anchors: j.corners, boxes: unpadded[:4*len(objects)], anchorColumns: j.columns}, j.matchers.all())

		positives := positionsWhere(j.level, room, matches, generic.GreaterEqual, 0)
		if j.logits.IsAbsent() {
			clear(targets)
		} else {
			dispatch.Fill(j.level, targets, -1)
			setAt(targets, j.sampler.hardest(j.level, s.found, positives, s.best, j.logits, image), 0)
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
