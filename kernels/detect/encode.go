package detect

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/check"
	"github.com/lanes/lanes/internal/flat"
	"github.com/lanes/lanes/internal/parallel"
	"github.com/lanes/lanes/kernels/tensor"
)

// Truth is the ground truth of a batch, padded to M boxes for each image.
type Truth struct {
	Boxes tensor.View[float32] // (B,M,4)
	// Labels (B,M) counts the foreground classes from 0. A negative label marks padding.
	Labels tensor.View[int32]

	_ [0]func()
}

// Assignment is what a matcher and a sampler decided for each anchor.
type Assignment struct {
	// Samples (B,N) is above 0.5 for a positive and below −0.5 for a negative.
	Samples tensor.View[float32]
	// Matches (B,N) holds boxes from 0 to M−1, or −1. A positive with −1 reads box 0.
	Matches tensor.View[int32]

	_ [0]func()
}

// assigned is an Assignment as arguments, and then its elements.
type assigned struct {
	sampleArg argument[float32]
	matchArg  argument[int32]
	batch     shape
	assignedData
}

type assignedData struct {
	samples []float32
	matches []int32
	n, m    int
}

func (a Assignment) arguments(c *call) assigned {
	x := assigned{sampleArg: input(c, "Samples", a.Samples), matchArg: input(c, "Matches", a.Matches)}
	x.batch, x.n = x.sampleArg.endsIn(c, "(B,N)", anySize), x.sampleArg.last(0)
	x.matchArg.is(c, x.sampleArg.shape)
	c.note(checkCount(c.fn, "Samples", x.n))
	return x
}

func apartFromAssignment[T tensor.Element](c *call, out *argument[T], x *assigned) {
	apart(c, out, &x.sampleArg)
	apart(c, out, &x.matchArg)
}

// read checks the matches into m boxes and, if there are labels, that each positive's is in lo..hi.
func (x *assigned) read(c *call, m int, labels []int32, lo, hi int32) {
	x.samples, x.matches, x.m = x.sampleArg.read(c), x.matchArg.read(c), m
	room := borrow[int32](&c.arena, min(x.n, len(x.samples)))
	for image := 0; image*x.n < len(x.samples) && c.err == nil; image++ {
		matches := ofImage(x.matches, image, x.n)
		wrong := positionsWhere(c.level, room, matches, generic.GreaterEqual, int32(m))
		if len(wrong) == 0 {
			wrong = positionsWhere(c.level, room, matches, generic.Less, -1)
		}
		if len(wrong) > 0 {
			c.note(check.Errorf(check.ErrIndex, c.fn, "Matches[%d][%d] is %d, want -1 to %d", image, wrong[0], matches[wrong[0]], m-1))
			return
		}
		for _, anchor := range x.positives(c.level, room, image) {
			if m == 0 {
				c.note(check.Errorf(check.ErrIndex, c.fn, "Samples[%d][%d] is positive, want none where there are no boxes", image, anchor))
				return
			}
			if at := image*m + x.box(image, anchor); labels != nil && (labels[at] < lo || labels[at] > hi) {
				c.note(labelError(c.fn, at, m, labels[at], hi))
				return
			}
		}
	}
}

func labelError(fn string, at, m int, label, highest int32) error {
	return check.Errorf(check.ErrIndex, fn, "Labels[%d][%d] is %d, want 0 to %d", at/m, at%m, label, highest)
}

func (x *assignedData) positives(level dispatch.Level, room []int32, image int) []int32 {
	return positionsWhere(level, room, ofImage(x.samples, image, x.n), generic.Greater, 0.5)
}

// box returns the number of a positive's box.
func (x *assignedData) box(image int, anchor int32) int {
	return int(max(0, x.matches[image*x.n+int(anchor)]))
}

// Encode sets targets (B,N,4) to the deltas from each positive anchor to its box, and
// masks (B,N,4), which may be absent, to 1 there. All else is 0. Anchors are (B,N,4) or
// (N,4), and boxes (B,M,4). An empty box or anchor on a positive gives Inf or NaN.
func (k Coder) Encode(targets, masks tensor.View[float32], a Assignment, anchors, boxes tensor.View[float32]) error {
	return k.encode("detect.Coder.Encode", targets, masks, a, anchors, Truth{Boxes: boxes}, false)
}

// EncodePerClass is [Coder.Encode] for a head with a box for each class. Targets and
// masks are (C,B,N,4): every class gets the same targets, and only the class of a
// positive's label gets its mask; none does if the label is negative.
//
// Without truth.Labels it is class-agnostic: C is 1, and every positive has its mask.
func (k Coder) EncodePerClass(targets, masks tensor.View[float32], a Assignment, anchors tensor.View[float32], truth Truth) error {
	return k.encode("detect.Coder.EncodePerClass", targets, masks, a, anchors, truth, true)
}

func (k Coder) encode(fn string, targets, masks tensor.View[float32], a Assignment, anchors tensor.View[float32], truth Truth, perClass bool) error {
	c := begin(fn)
	defer c.release()
	outTargets, outMasks, x := output(&c, "targets", targets), optionalOutput(&c, "masks", masks), a.arguments(&c)
	priors, boxes, labels := input(&c, "anchors", anchors), input(&c, "Boxes", truth.Boxes), optionalInput(&c, "Labels", truth.Labels)
	_, m := boxes.boxList(&c, "(B,M,4)")
	boxes.is(&c, x.batch.with(m, 4))
	labels.is(&c, x.batch.with(m))
	priors.isPerImage(&c, x.batch, x.n, 4)
	classes, want := 1, shape{}
	if labels.present() {
		classes = targets.Size(0)
	}
	if perClass {
		want = shapeOf(classes)
	}
	outTargets.is(&c, want.with(x.batch.list()...).with(x.n, 4))
	outMasks.is(&c, outTargets.shape)
	apart(&c, &outTargets, &outMasks)
	for _, out := range [...]*argument[float32]{&outTargets, &outMasks} {
		apart(&c, out, &priors, &boxes)
		apart(&c, out, &labels)
		apartFromAssignment(&c, out, &x)
	}
	if c.note(k.check(fn), checkCount(fn, "targets", classes)); c.err != nil {
		return c.err
	}
	job := encodeJob{level: c.level, coder: k, labels: labels.read(&c)}
	if x.read(&c, m, job.labels, math.MinInt32, int32(classes-1)); c.err != nil || outTargets.size() == 0 {
		return c.err
	}
	job.assignedData, job.anchors, job.boxes = x.assignedData, priors.read(&c), boxes.read(&c)
	job.targets, job.masks = outTargets.open(&c), outMasks.open(&c)
	parallel.For(job, x.batch.size(), outTargets.size()/4)
	outTargets.commit(&c)
	outMasks.commit(&c)
	return c.err
}

// encodeJob has an item for each image. Targets and masks have a plane for each class.
type encodeJob struct {
	assignedData
	level                          dispatch.Level
	coder                          Coder
	targets, masks, anchors, boxes []float32
	labels                         []int32
}

func (j encodeJob) Run(from, to int) {
	var a arena
	defer a.release()
	room, images := borrow[int32](&a, j.n), len(j.samples)/j.n
	plane := func(x []float32, class, image int) []float32 { return ofImage(x, class*images+image, 4*j.n) }
	for image := from; image < to; image++ {
		positives, first := j.positives(j.level, room, image), plane(j.targets, 0, image)
		j.coder.encodeImage(j.level, first, positives, ofImage(j.matches, image, j.n), ofImage(j.anchors, image, 4*j.n), ofImage(j.boxes, image, 4*j.m))
		for class := range len(j.targets) / (4 * len(j.samples)) {
			if clear(plane(j.masks, class, image)); class > 0 {
				flat.Copy(j.level, plane(j.targets, class, image), first)
			}
		}
		for _, anchor := range positives {
			class := 0
			if j.labels != nil {
				class = int(j.labels[image*j.m+j.box(image, anchor)])
			}
			if j.masks != nil && class >= 0 {
				*boxAt(plane(j.masks, class, image), anchor) = fullMask
			}
		}
	}
}

var fullMask = [4]float32{1, 1, 1, 1}

// encodeImage packs the few positives together, encodes them and puts them in their places.
func (k Coder) encodeImage(level dispatch.Level, targets []float32, positives, matches []int32, anchors, boxes []float32) {
	var a arena
	defer a.release()
	codes := borrow[float32](&a, 4*len(positives))
	for i, anchor := range positives {
		*boxAt(codes, i) = *boxAt(boxes, max(0, matches[anchor]))
	}
	k.codeAt(level, encoding, codes, anchors, positives)
	clear(targets)
	for i, anchor := range positives {
		*boxAt(targets, anchor) = *boxAt(codes, i)
	}
}

// EncodeClasses sets dst (B,N) to the class targets of a softmax head: for a positive
// the label of its box plus 1, for a negative 0, and ignore for the rest. Labels is (B,M).
func EncodeClasses(dst tensor.View[int32], a Assignment, labels tensor.View[int32], ignore int32) error {
	c := begin("detect.EncodeClasses")
	defer c.release()
	out, x, in := output(&c, "dst", dst), a.arguments(&c), input(&c, "labels", labels)
	m := in.last(0)
	in.is(&c, x.batch.with(m))
	out.is(&c, x.sampleArg.shape)
	apart(&c, &out, &in)
	apartFromAssignment(&c, &out, &x)
	if c.note(checkCount(c.fn, "labels", m)); c.err != nil {
		return c.err
	}
	ids := in.read(&c)
	if x.read(&c, m, ids, 0, math.MaxInt32-1); c.err != nil || out.size() == 0 {
		return c.err
	}
	all, room, isNegative := out.open(&c), borrow[int32](&c.arena, x.n), borrow[bool](&c.arena, x.n)
	for image := range x.batch.size() {
		targets := ofImage(all, image, x.n)
		dispatch.Fill(c.level, targets, ignore)
		dispatch.CompareScalar(c.level, isNegative, ofImage(x.samples, image, x.n), -0.5, generic.Less)
		dispatch.WhereScalar(c.level, targets, isNegative, 0, targets)
		for _, anchor := range x.positives(c.level, room, image) {
			targets[anchor] = ids[image*m+x.box(image, anchor)] + 1
		}
	}
	out.commit(&c)
	return c.err
}

// EncodeSigmoid gives the targets of a sigmoid head, all of one shape: samples of +1,
// −1 and 0 give targets of 1, 0 and −1, and masks of 1, 1 and 0. In general the target
// is −1 where |s| < 1e-5, else (s + 1)/2, and the mask is 1 where |s| > 1e-5.
// Either output may be samples.
func EncodeSigmoid(targets, masks, samples tensor.View[float32]) error {
	c := begin("detect.EncodeSigmoid")
	defer c.release()
	outTargets, outMasks, in := output(&c, "targets", targets), output(&c, "masks", masks), input(&c, "samples", samples)
	outTargets.is(&c, in.shape)
	outMasks.is(&c, in.shape)
	outTargets.sameOrApart(&c, &in)
	outMasks.sameOrApart(&c, &in)
	if apart(&c, &outTargets, &outMasks); c.err != nil {
		return c.err
	}
	dispatch.SigmoidTargets(c.level, outTargets.open(&c), outMasks.open(&c), in.read(&c))
	outTargets.commit(&c)
	outMasks.commit(&c)
	return c.err
}
