package detect_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/detect"
	"github.com/lanes/lanes/kernels/tensor"
)

// plainDETR sorts every candidate. It takes the scores, so that they tie just where the decoder's do.
func plainDETR(d detect.DETR, scores, boxes []float32, cols int) (found []detect.Detection) {
	for query := range len(boxes) / 4 {
		b, row := boxes[4*query:], scores[query*cols:][:cols]
		box := detect.Box{X0: b[0] - b[2]/2, Y0: b[1] - b[3]/2, X1: b[0] + b[2]/2, Y1: b[1] + b[3]/2}
		best := slices.Index(row, slices.Max(row[:cols-1]))
		for class, score := range row {
			if score > d.Score && (d.Scoring == detect.Sigmoid || class == best) {
				found = append(found, detect.Detection{Box: box, Score: score, Class: class, Anchor: query})
			}
		}
	}
	slices.SortStableFunc(found, func(a, b detect.Detection) int { return cmp.Compare(b.Score, a.Score) })
	return found[:min(len(found), cmp.Or(d.Limit, len(found)))]
}

func TestDETRIsASortOfItsCandidates(t *testing.T) {
	eachTrial(t, 40, func(t *testing.T, r *rand.Rand) {
		queries, cols := r.IntN(120), 2+r.IntN(90)
		logits, boxes := spoil(r, randomOf(queries*cols, func() float32 { return float32(r.IntN(60)-50) / 4 })), randomBoxes(r, queries, 50)
		d := detect.DETR{Scoring: detect.Scoring(r.IntN(2)), Score: r.Float32() / 2, Limit: r.IntN(2) * r.IntN(100)}
		scores := make([]float32, len(logits))
		if d.Scoring == detect.Softmax {
			testkit.Must(t, kernels.Softmax(scores, logits, cols))
		} else {
			testkit.Must(t, kernels.Sigmoid(scores, logits))
		}
		head := room[float32](cols, queries).Transpose()
		testkit.Must(t, tensor.Copy(head, tensor.Of(logits, queries, cols)))
		found, err := d.Decode(nil, head, boxList(boxes...))
		testkit.Must(t, err)
		tabulate(plainDETR(d, scores, boxes, cols)).check(t, found, 0, 0)
	})
}

func TestDETRRefuses(t *testing.T) {
	logits, boxes := room[float32](3, 2), room[float32](3, 4)
	for name, d := range map[string]detect.DETR{
		"Scoring": {Scoring: 2}, "Score": {Score: nan}, "Limit": {Limit: -1}, "InputWidth": {InputWidth: -1}, "InputHeight": {InputHeight: -1},
	} {
		testkit.Refused(t, errorOf(d.Decode(nil, logits, boxes)), kernels.ErrArgument, name)
	}
	var d detect.DETR
	testkit.Refused(t, errorOf(d.Decode(nil, room[float32](3, 1), boxes)), kernels.ErrShape, "no object")
	testkit.Refused(t, errorOf(d.Decode(nil, room[float32](2, 3, 2), boxes)), kernels.ErrShape, "logits", "one image")
	testkit.Refused(t, errorOf(d.Decode(nil, logits, room[float32](4, 4))), kernels.ErrShape, "boxes")
}

func TestDETRAllocatesNothing(t *testing.T) {
	logits, boxes := room[float32](30, 5), room[float32](30, 4)
	var found []detect.Detection
	for _, d := range []detect.DETR{{Scoring: detect.Softmax}, {Scoring: detect.Sigmoid, Limit: 9}} {
		testkit.NoAllocations(t, "Decode", func() (err error) {
			found, err = d.Decode(found[:0], logits, boxes)
			return err
		})
	}
}
