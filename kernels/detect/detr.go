package detect

import (
	"cmp"
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

// Scoring is how the logits of a head of the DETR family become scores.
type Scoring int

// The scorings, for Q queries and C classes.
const (
	// Softmax, as in DETR, takes logits (Q, C+1) whose last column is "no object".
	// A query is a candidate for the first best of its other classes.
	Softmax Scoring = iota
	// Sigmoid, as in Deformable DETR and RT-DETR, takes logits (Q, C). A query is
	// a candidate for every class, so its box may be found more than once.
	Sigmoid
)

// DETR decodes the head of a model of the DETR family, in which no box suppresses another.
type DETR struct {
	Scoring Scoring
	// A detection needs a score above Score. Zero is a threshold like any other.
	Score float32
	// Limit is the most detections to return. 0: no limit. Hugging Face has none
	// for DETR, 100 for Deformable DETR, and the number of queries for RT-DETR.
	Limit int
	// InputWidth and InputHeight multiply the boxes, which the model gives as
	// fractions of its input. 0: they stay fractions.
	InputWidth, InputHeight int

	_ [0]func()
}

// DefaultDETR returns a decoder with a score threshold of 0.5 and no limit, for an input of the given size.
func DefaultDETR(scoring Scoring, height, width int) DETR {
	return DETR{Scoring: scoring, Score: 0.5, InputWidth: width, InputHeight: height}
}

// Decode appends one image's detections to dst, best first, and equal scores by query
// and then by class. It takes logits as Scoring says and boxes (Q,4) in centre form; each
// may have a leading 1. Classes count from 0, a NaN score is dropped, and boxes are not clipped.
func (d DETR) Decode(dst []Detection, logits, boxes tensor.View[float32]) ([]Detection, error) {
	const fn = "detect.DETR.Decode"
	queries, cols := logits.Size(-2), logits.Size(-1)
	if err := check.First(
		d.check(fn),
		checkOneImage(fn, "logits", logits),
		operand.Want(fn, "logits", logits, cols >= 1, "at least one class along the last axis"),
		operand.Want(fn, "logits", logits, cols >= 2 || d.Scoring == Sigmoid, `at least one class and "no object" along the last axis`),
		checkCount(fn, "logits", logits.Len()),
		checkBoxesFor(fn, "boxes", boxes, operand.Batch{}, queries),
	); err != nil || queries == 0 {
		return dst, err
	}
	level := dispatch.Active()
	list := newShortlist(level, Filter{Score: d.Score, Candidates: d.Limit})
	defer list.release()
	if d.Scoring == Softmax {
		offerBestObjects(&list, logits)
	} else {
		offerSigmoids(&list, logits)
	}

	var a arena
	defer a.release()
	found := list.candidates(&a)
	if d.Scoring == Sigmoid {
		found.splitPositions(list.positions.data, cols)
	}
	operand.ReadRows(found.boxes, boxes, list.positions.data, 4)
	dispatch.BoxCorners(level, found.boxes, found.boxes)
	size := [2]float32{float32(cmp.Or(d.InputWidth, 1)), float32(cmp.Or(d.InputHeight, 1))}
	for i := range found.boxes {
		found.boxes[i] *= size[i%2]
	}
	return found.appendTo(dst, list.order(&a)), nil
}

func (d DETR) check(fn string) error {
	return check.First(
		check.Choice(fn, "Scoring", d.Scoring, Sigmoid),
		check.Number(fn, "Score", d.Score),
		check.Between(fn, "Limit", d.Limit, 0, math.MaxInt),
		check.Between(fn, "InputWidth", d.InputWidth, 0, math.MaxInt),
		check.Between(fn, "InputHeight", d.InputHeight, 0, math.MaxInt),
	)
}

// offerBestObjects offers each query's best class but the last, with its probability.
func offerBestObjects(list *shortlist, logits tensor.View[float32]) {
	var a arena
	defer a.release()
	queries, cols := logits.Size(-2), logits.Size(-1)
	scores, classes := borrow[float32](&a, queries), borrow[int32](&a, queries)
	softmaxInBlocks(list.level, logits, 0, queries, false, func(row int, part []float32) {
		end := row + len(part)/cols
		bestInRows(list.level, scores[row:end], classes[row:end], part, cols-1, cols, skipNaN)
	})
	list.offer(0, scores, classes)
}

// offerSigmoids offers the sigmoid of each logit, with its position.
func offerSigmoids(list *shortlist, logits tensor.View[float32]) {
	var a arena
	defer a.release()
	room := borrow[float32](&a, block)
	for at := 0; at < logits.Len(); at += block {
		scores := room[:min(block, logits.Len()-at)]
		in := operand.ReadRange(list.level, logits, at, len(scores))
		dispatch.Sigmoid(list.level, scores, in.Data)
		in.Release()
		list.offer(at, scores, nil)
	}
}
