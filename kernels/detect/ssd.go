package detect

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/operand"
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
	const fn = "detect.SSD.Decode"
	n, cols := anchors.Size(-2), logits.Size(-1)
	if err := check.First(
		checkOneImage(fn, "logits", logits),
		checkOneImage(fn, "deltas", deltas),
		checkOneImage(fn, "anchors", anchors),
		checkBoxes(fn, "anchors", anchors, "(N,4)"),
		checkBoxesFor(fn, "deltas", deltas, operand.Batch{}, n),
		checkLogits(fn, "logits", logits, operand.BatchOf(logits, 2).Then(n)),
		checkCount(fn, "logits", logits.Len()),
		s.Coder.check(fn),
		s.Filter.check(fn),
	); err != nil || n == 0 {
		return dst, err
	}
	level := dispatch.Active()
	list := newShortlist(level, s.Filter)
	defer list.release()
	offerProbabilities(&list, logits)

	var a arena
	defer a.release()
	found := list.candidates(&a)
	rows := list.positions.data
	found.splitPositions(rows, cols)
	priors, coding := borrow[float32](&a, len(found.boxes)), s.Coder.coding()
	operand.ReadRows(found.boxes, deltas, rows, 4)
	operand.ReadRows(priors, anchors, rows, 4)
	dispatch.DecodeBoxes(level, found.boxes, found.boxes, s.Coder.centered(level, priors, priors), coding[:])
	return found.appendTo(dst, found.suppress(level, &a, list.order(&a), s.Filter)), nil
}

// offerProbabilities offers those of the foreground classes, each with its position in logits.
func offerProbabilities(list *shortlist, logits tensor.View[float32]) {
	cols := logits.Size(-1)
	softmaxInBlocks(list.level, logits, 0, logits.Len()/cols, false, func(row int, part []float32) {
		for background := 0; background < len(part); background += cols {
			part[background] = -infinity
		}
		list.offer(row*cols, part, nil)
	})
}

// softmaxInBlocks hands visit the softmax, or its logarithm, of n rows of logits from the first on. They
// come a few at a time, with the number of rows that came before. So the result never leaves the cache.
func softmaxInBlocks(level dispatch.Level, logits tensor.View[float32], first, n int, log bool, visit func(row int, part []float32)) {
	cols := logits.Size(-1)
	step := max(1, 2*block/cols)
	if step > 16 {
		step &^= 15 // whole groups for the softmax of short rows
	}
	var a arena
	defer a.release()
	room := borrow[float32](&a, step*cols)
	for row := 0; row < n; row += step {
		part := room[:min(step, n-row)*cols]
		in := operand.ReadRange(level, logits, (first+row)*cols, len(part))
		if log {
			flat.LogSoftmax(level, part, in.Data, cols)
		} else {
			flat.Softmax(level, part, in.Data, cols)
		}
		in.Release()
		visit(row, part)
	}
}
