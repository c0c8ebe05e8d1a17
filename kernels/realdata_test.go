package kernels_test

import (
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
)

func TestSoftmaxOfDetectors(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		for _, name := range []string{"ssd_320_group", "ssd_320_slim", "ssd_640_crowd"} {
			logits, shape := testkit.Data[float32](t, name+"/logits")
			want, _ := testkit.Data[float32](t, name+"/probs")
			testkit.Must(t, kernels.Softmax(logits, logits, shape[2]))
			testkit.Near(t, name, logits, want, 0, 2e-6)
		}
	})
}

func TestHardNegativesOfADetector(t *testing.T) {
	logits, shape := testkit.Data[float32](t, "ssd_loss/logits")
	matches, _ := testkit.Data[int32](t, "ssd_loss/matches")
	want, _ := testkit.Data[int32](t, "ssd_loss/hard_negatives")
	labels := tabulate(len(matches), func(i int) int32 { return min(matches[i]+1, 1) }) // every target is a face
	testkit.EachLevel(t, func(t *testing.T) {
		logProbs, loss, marked := make([]float32, len(logits)), make([]float32, len(labels)), make([]bool, len(labels))
		testkit.Must(t, kernels.LogSoftmax(logProbs, logits, shape[2]))
		testkit.Must(t, kernels.Pick(loss, logProbs, shape[2], labels, kernels.Strict))
		for i := range loss {
			loss[i] = -loss[i]
		}
		testkit.Must(t, kernels.HardNegatives(marked, loss, labels, shape[1], 3, 0))
		testkit.Equal(t, "hard negatives", marked, tabulate(len(want), func(i int) bool { return want[i] != 0 }))
	})
}
