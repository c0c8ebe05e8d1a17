package detect

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

// Truth is the ground truth of a batch, padded to M boxes for each image.
type Truth struct {
	Boxes tensor.View[float32] // (B,M,4)
	// Labels (B,M) counts the foreground classes from 0. A negative label marks padding.
	Labels tensor.View[int32]

	_ [0]func()
}

func (t Truth) check(fn string) error {
	return check.First(checkBoxes(fn, "truth.Boxes", t.Boxes, "(B,M,4)"),
		operand.Input(fn, "truth.Labels", t.Labels, operand.BatchOf(t.Boxes, 1).Of()...))
}

// Assignment is what a matcher and a sampler decided for each anchor.
type Assignment struct {
	// Samples (B,N) is above 0.5 for a positive and below −0.5 for a negative.
	Samples tensor.View[float32]
	// Matches (B,N) holds boxes from 0 to M−1, or −1. A positive with −1 reads box 0.
	Matches tensor.View[int32]

	_ [0]func()
}

func (a Assignment) check(fn string) error {
	return check.First(operand.Batched(fn, "Samples", a.Samples, "(B,N)", operand.Any),
		operand.Input(fn, "Matches", a.Matches, a.Samples.Shape()...), checkCount(fn, "Samples", a.Samples.Size(-1)))
}

// assigned is the elements of an Assignment of n anchors to m boxes.
type assigned struct {
	samples []float32
	matches []int32
	n, m    int
}

// check checks the matches and, if there are labels, that each positive's is in lo..hi.
func (x *assigned) check(fn string, level dispatch.Level, labels []int32, lo, hi int32) error {
	var a arena
	defer a.release()
	room := borrow[int32](&a, min(x.n, len(x.samples)))
	for image := 0; image*x.n < len(x.samples); image++ {
		matches := ofImage(x.matches, image, x.n)
		wrong := positionsWhere(level, room, matches, generic.GreaterEqual, int32(x.m))
		if len(wrong) == 0 {
			wrong = positionsWhere(level, room, matches, generic.Less, -1)
		}
		if len(wrong) > 0 {
			return check.Errorf(check.ErrIndex, fn, "Matches[%d][%d] is %d, want -1 to %d", image, wrong[0], matches[wrong[0]], x.m-1)
		}
		for _, anchor := range x.positives(level, room, image) {
			if x.m == 0 {
				return check.Errorf(check.ErrIndex, fn, "Samples[%d][%d] is positive, want none where there are no boxes", image, anchor)
			}
			if at := image*x.m + x.box(image, anchor); labels != nil && (labels[at] < lo || labels[at] > hi) {
				return labelError(fn, at, x.m, labels[at], hi)
			}
		}
	}
	return nil
}

func labelError(fn string, at, m int, label, highest int32) error {
	return check.Errorf(check.ErrIndex, fn, "Labels[%d][%d] is %d, want 0 to %d", at/m, at%m, label, highest)
}

func (x *assigned) positives(level dispatch.Level, room []int32, image int) []int32 {
	return positionsWhere(level, room, ofImage(x.samples, image, x.n), generic.Greater, 0.5)
}

// box returns the number of a positive's box.
func (x *assigned) box(image int, anchor int32) int {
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
	batch, n, m := operand.BatchOf(a.Samples, 1), a.Samples.Size(-1), truth.Boxes.Size(-2)
	classes, planes := 1, batch
	if !truth.Labels.IsAbsent() {
		classes = targets.Size(0)
	}
	if perClass {
		planes = operand.Batch{}.Then(classes).Then(batch.Of()...)
	}
	if err := check.First(
		a.check(fn),
		checkBoxes(fn, "Boxes", truth.Boxes, "(B,M,4)"),
		operand.Input(fn, "Boxes", truth.Boxes, batch.Of(m, 4)...),
		operand.OptionalInput(fn, "Labels", truth.Labels, batch.Of(m)...),
		checkBoxesFor(fn, "anchors", anchors, batch, n),
		operand.Output(fn, "targets", targets, planes.Of(n, 4)...),
		operand.OptionalOutput(fn, "masks", masks, planes.Of(n, 4)...),
		operand.Disjoint(fn, operand.Out("targets", targets), operand.Out("masks", masks), operand.In("anchors", anchors),
			operand.In("Boxes", truth.Boxes), operand.In("Labels", truth.Labels), operand.In("Samples", a.Samples), operand.In("Matches", a.Matches)),
		k.check(fn),
		checkCount(fn, "targets", classes),
	); err != nil {
		return err
	}
	level := dispatch.Active()
	samples, matches, labels := operand.Read(level, a.Samples), operand.Read(level, a.Matches), operand.Read(level, truth.Labels)
	defer samples.Release()
	defer matches.Release()
	defer labels.Release()
	x := assigned{samples.Data, matches.Data, n, m}
	if err := x.check(fn, level, labels.Data, math.MinInt32, int32(classes-1)); err != nil || targets.Len() == 0 {
		return err
	}

	priors, boxes := operand.Read(level, anchors), operand.Read(level, truth.Boxes)
	defer priors.Release()
	defer boxes.Release()
	outTargets, outMasks := operand.Write(targets), operand.Write(masks)
	job := encodeJob{x, level, k, outTargets.Data, outMasks.Data, priors.Data, boxes.Data, labels.Data}
	parallel.For(job, batch.Len(), parallel.Exponential.Of(targets.Len()))
	outTargets.Commit(level)
	outMasks.Commit(level)
	return nil
}

// encodeJob has an item for each image. Targets and masks have a plane for each class.
type encodeJob struct {
	assigned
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
	codes, chosen, coding := borrow[float32](&a, 4*len(positives)), borrow[float32](&a, 4*len(positives)), k.coding()
	for i, anchor := range positives {
		*boxAt(codes, i) = *boxAt(boxes, max(0, matches[anchor]))
	}
	gatherBoxes(chosen, anchors, positives)
	dispatch.EncodeBoxes(level, codes, codes, k.centered(level, chosen, chosen), coding[:])
	clear(targets)
	for i, anchor := range positives {
		*boxAt(targets, anchor) = *boxAt(codes, i)
	}
}

// EncodeClasses sets dst (B,N) to the class targets of a softmax head: for a positive
// the label of its box plus 1, for a negative 0, and ignore for the rest. Labels is (B,M).
func EncodeClasses(dst tensor.View[int32], a Assignment, labels tensor.View[int32], ignore int32) error {
	const fn = "detect.EncodeClasses"
	batch, n, m := operand.BatchOf(a.Samples, 1), a.Samples.Size(-1), labels.Size(-1)
	if err := check.First(
		a.check(fn),
		operand.Input(fn, "labels", labels, batch.Of(m)...),
		operand.OutputLike(fn, "dst", dst, a.Samples),
		operand.Disjoint(fn, operand.Out("dst", dst), operand.In("labels", labels), operand.In("Samples", a.Samples), operand.In("Matches", a.Matches)),
		checkCount(fn, "labels", m),
	); err != nil || dst.Len() == 0 {
		return err
	}
	level := dispatch.Active()
	samples, matches, ids := operand.Read(level, a.Samples), operand.Read(level, a.Matches), operand.Read(level, labels)
	defer samples.Release()
	defer matches.Release()
	defer ids.Release()
	x := assigned{samples.Data, matches.Data, n, m}
	if err := x.check(fn, level, ids.Data, 0, math.MaxInt32-1); err != nil {
		return err
	}
	out := operand.Write(dst)
	x.encodeClasses(level, out.Data, ids.Data, ignore)
	out.Commit(level)
	return nil
}

func (x *assigned) encodeClasses(level dispatch.Level, dst, labels []int32, ignore int32) {
	var a arena
	defer a.release()
	room, isNegative := borrow[int32](&a, x.n), borrow[bool](&a, x.n)
	for image := range len(dst) / x.n {
		targets := ofImage(dst, image, x.n)
		dispatch.Fill(level, targets, ignore)
		dispatch.CompareScalar(level, isNegative, ofImage(x.samples, image, x.n), -0.5, generic.Less)
		dispatch.WhereScalar(level, targets, isNegative, 0, targets)
		for _, anchor := range x.positives(level, room, image) {
			targets[anchor] = labels[image*x.m+x.box(image, anchor)] + 1
		}
	}
}

// EncodeSigmoid gives the targets of a sigmoid head, all of one shape: samples of +1,
// −1 and 0 give targets of 1, 0 and −1, and masks of 1, 1 and 0. In general the target
// is −1 where |s| < 1e-5, else (s + 1)/2, and the mask is 1 where |s| > 1e-5.
// Either output may be samples.
func EncodeSigmoid(targets, masks, samples tensor.View[float32]) error {
	const fn = "detect.EncodeSigmoid"
	if err := check.First(
		operand.Readable(fn, "samples", samples),
		operand.OutputLike(fn, "targets", targets, samples),
		operand.OutputLike(fn, "masks", masks, samples),
		operand.SameOrApart(fn, "targets", targets, "samples", samples),
		operand.SameOrApart(fn, "masks", masks, "samples", samples),
		operand.Apart(fn, "targets", targets, "masks", masks),
	); err != nil {
		return err
	}
	level := dispatch.Active()
	in, outTargets, outMasks := operand.Read(level, samples), operand.Write(targets), operand.Write(masks)
	defer in.Release()
	dispatch.SigmoidTargets(level, outTargets.Data, outMasks.Data, in.Data)
	outTargets.Commit(level)
	outMasks.Commit(level)
	return nil
}
