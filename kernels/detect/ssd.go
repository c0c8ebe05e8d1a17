package detect

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/flat"
	"github.com/lanes/lanes/kernels/tensor"
)

// SSD decodes the head of an SSD model.
type SSD struct {
	Coder  Coder
	Filter Filter

	_ [0]func()
}

// DefaultSSD returns the decoder with [DefaultCoder] and [DefaultFilter].
func DefaultSSD() SSD { return SSD{Coder: DefaultCoder(), Filter: DefaultFilter()} }

// Decode appends one image's detections to dst, best first. It takes logits (N,C+1)
// with the background first, deltas (N,4) and anchors (N,4); each may have a leading 1.
// Boxes are in the units of the anchors, and are not clipped.
//
// After a softmax, each anchor is a candidate for every foreground class. The class
// reported is the column of the logits, so the first is 1.
func (s SSD) Decode(dst []Detection, logits, deltas, anchors tensor.View[float32]) ([]Detection, error) {
	c := begin("detect.SSD.Decode")
	defer c.release()
	scores, codes, priors := input(&c, "logits", logits), input(&c, "deltas", deltas), input(&c, "anchors", anchors)
	scores.isOneImage(&c)
	codes.isOneImage(&c)
	priors.isOneImage(&c)
	_, n := priors.boxList(&c, "(N,4)")
	codes.isPerImage(&c, shape{}, n, 4)
	cols := scores.logitsFor(&c, scores.endsIn(&c, "(N,C+1)", anySize, anySize).with(n))
	if c.note(checkCount(c.fn, "logits", scores.size()), s.Coder.check(c.fn), s.Filter.check(c.fn)); c.err != nil || n == 0 {
		return dst, c.err
	}

	positions, probabilities := s.passing(c.level, &c.arena, scores.read(&c), cols)
	found := newCandidates(&c.arena, len(positions))
	found.scores = probabilities
	for i, position := range positions {
		positions[i], found.classes[i] = position/int32(cols), position%int32(cols)
		found.anchors[i] = int(positions[i])
	}
	gatherBoxes(found.boxes, codes.read(&c), positions)
	s.Coder.codeAt(c.level, decoding, found.boxes, priors.read(&c), positions)
	return found.appendKept(c.level, dst, s.Filter), nil
}

// passing returns the foreground probabilities that are above the threshold, and where they are in logits.
func (s SSD) passing(level dispatch.Level, a *arena, logits []float32, cols int) (positions []int32, probabilities []float32) {
	positions, probabilities = borrow[int32](a, len(logits)), borrow[float32](a, len(logits))
	count := 0
	softmaxInBlocks(level, logits, cols, false, func(at int, part []float32) {
		for background := 0; background < len(part); background += cols {
			part[background] = -infinity
		}
		for _, i := range positionsWhere(level, positions[count:][:len(part)], part, generic.Greater, s.Filter.Score) {
			positions[count], probabilities[count] = int32(at)+i, part[i]
			count++
		}
	})
	return positions[:count], probabilities[:count]
}

// softmaxInBlocks hands visit the softmax, or its logarithm, of a few rows at a time,
// and the position of their first element. So the result never leaves the cache.
func softmaxInBlocks(level dispatch.Level, logits []float32, cols int, log bool, visit func(at int, part []float32)) {
	var a arena
	defer a.release()
	rows := 2 * block / cols
	if rows > 16 {
		rows &^= 15 // whole groups for the softmax of short rows
	}
	room := borrow[float32](&a, max(1, rows)*cols)
	for at := 0; at < len(logits); at += len(room) {
		part := room[:min(len(room), len(logits)-at)]
		if log {
			flat.LogSoftmax(level, part, logits[at:][:len(part)], cols)
		} else {
			flat.Softmax(level, part, logits[at:][:len(part)], cols)
		}
		visit(at, part)
	}
}
