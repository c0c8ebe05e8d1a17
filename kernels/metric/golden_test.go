package metric_test

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/metric"
)

// golden is what testdata/make.py writes.
type golden struct {
	Scores, Clicks        []float32
	Predictions, Labels   []int32
	AUC, FaceAUC, RoadAUC float64
	Confusion             map[int32]goldenConfusion // by the ignored label
	Road                  goldenConfusion
}

type goldenConfusion struct {
	Matrix            [][]int64
	IoU               []float64
	MeanIoU, Accuracy float64
}

func readGolden(t *testing.T) (g golden) {
	t.Helper()
	text, err := os.ReadFile("testdata/golden.json")
	testkit.Must(t, err)
	testkit.Must(t, json.Unmarshal(text, &g))
	return g
}

func checkAUC(t *testing.T, scores, labels []float32, want float64) {
	t.Helper()
	exact, coarse := aucOf(t, 1<<20, scores, labels), aucOf(t, 1024, scores, labels)
	testkit.Near(t, "value and bound", []float64{exact.Value(), exact.ErrorBound()}, []float64{want, 0}, 0, 1e-14)
	testkit.Near(t, "value from 1024 bins", []float64{coarse.Value()}, []float64{want}, coarse.ErrorBound(), 1e-14)
	t.Logf("1024 bins are off by %.2g, with a bound of %.2g", coarse.Value()-want, coarse.ErrorBound())
}

func checkConfusion(t *testing.T, predictions, labels []int32, ignore int32, want goldenConfusion) {
	t.Helper()
	total, worker, half := newConfusion(t, len(want.Matrix), ignore), newConfusion(t, len(want.Matrix), ignore), len(labels)/2
	testkit.Must(t, total.Update(predictions[:half], labels[:half]))
	testkit.Must(t, worker.Update(predictions[half:], labels[half:]))
	testkit.Must(t, total.Merge(worker.Reset()))
	testkit.Must(t, total.Merge(worker.Counts()))
	got := total.Counts()
	testkit.Equal(t, "Matrix", slices.Concat(got.Matrix()...), slices.Concat(want.Matrix...))
	testkit.Near(t, "IoU", slices.DeleteFunc(got.IoU(), math.IsNaN), want.IoU, 0, 1e-15)
	testkit.Near(t, "MeanIoU and Accuracy", []float64{got.MeanIoU(), got.Accuracy()}, []float64{want.MeanIoU, want.Accuracy}, 0, 1e-15)
}

func newConfusion(t *testing.T, classes int, ignore int32) *metric.Confusion[int32] {
	t.Helper()
	c, err := metric.NewConfusion(classes, ignore)
	testkit.Must(t, err)
	return c
}

func TestAgreesWithScikitLearn(t *testing.T) {
	g := readGolden(t)
	testkit.EachLevel(t, func(t *testing.T) {
		checkAUC(t, g.Scores, g.Clicks, g.AUC)
		for _, ignore := range []int32{255, -1, 0} {
			labels := slices.Clone(g.Labels)
			for i := range labels {
				if labels[i] == 255 {
					labels[i] = ignore
				}
			}
			checkConfusion(t, g.Predictions, labels, ignore, g.Confusion[ignore])
		}
	})
}

func TestOnRealOutputs(t *testing.T) {
	g := readGolden(t)
	logits, _ := testkit.Data[float32](t, "ssd_loss/logits")
	matches, _ := testkit.Data[int32](t, "ssd_loss/matches")
	var scores, faces []float32
	for i, match := range matches {
		scores, faces = append(scores, logits[2*i+1]), append(faces, float32(min(1, match+1)))
	}
	checkAUC(t, scores, faces, g.FaceAUC)

	probabilities, _ := testkit.Data[float32](t, "seg_road/probs")
	road, _ := testkit.Data[int32](t, "seg_road/labels")
	moved, isRoad := slices.Concat(road[7*320:], road[:7*320]), make([]float32, len(road))
	for i, label := range moved {
		if isRoad[i] = float32(label); i%11 == 0 {
			moved[i] = 255
		}
	}
	checkAUC(t, probabilities[len(road):], isRoad, g.RoadAUC)
	checkConfusion(t, road, moved, 255, g.Road)
}
