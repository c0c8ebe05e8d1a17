package metric_test

import (
	"cmp"
	"math"
	"sync"
	"testing"

	"github.com/lanes/lanes/internal/test/storedtest"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/metric"
)

func newAUC(t *testing.T, bins int) *metric.AUC {
	t.Helper()
	a, err := metric.NewAUC(bins)
	testkit.Must(t, err)
	return a
}

func aucOf(t *testing.T, bins int, scores, labels []float32) metric.AUCCounts {
	t.Helper()
	a := newAUC(t, bins)
	testkit.Must(t, a.Update(scores, labels))
	return a.Counts()
}

func aucByPairs(scores, labels []float32) float64 {
	var wins, pairs float64
	for i := range scores {
		for j := range scores {
			if labels[i] > labels[j] {
				wins, pairs = wins+float64(cmp.Compare(scores[i], scores[j])+1)/2, pairs+1
			}
		}
	}
	return wins / pairs
}

func TestAUCIsExactWhileScoresFitAndBoundedAfter(t *testing.T) {
	special := []float32{0, float32(math.Copysign(0, -1)), float32(math.Inf(1)), float32(math.Inf(-1)), 1e-45, -1e-45, 1, 1.0000001}
	for seed := range testkit.Trials(200) {
		r := testkit.Rand(seed)
		scores, distinct := testkit.Normal[float32](r, r.IntN(80)), map[float32]bool{}
		labels := make([]float32, len(scores))
		for i := range scores {
			if labels[i] = float32(r.IntN(2)); r.IntN(3) == 0 {
				scores[i] = special[r.IntN(len(special))]
			}
			distinct[scores[i]] = true
		}
		want, exact := []float64{aucByPairs(scores, labels)}, aucOf(t, max(2, len(distinct)), scores, labels)
		testkit.Equal(t, "exact value", []float64{exact.Value(), exact.ErrorBound()}, append(want, 0))
		bins := 2 + r.IntN(30)
		coarse := aucOf(t, bins, scores, labels)
		testkit.Near(t, "coarse value", []float64{coarse.Value()}, want, coarse.ErrorBound(), 1e-15)
		if size := len(storedtest.Save(t, coarse)); size > 37+20*bins {
			t.Fatalf("%d bins take %d bytes", bins, size)
		}
	}
}

func TestAUCDoesNotDependOnBatchesOrMerges(t *testing.T) {
	scores, labels := clicks(1, 10*testkit.Trials(1500))
	for _, bins := range []int{2, 100, 1 << 20} {
		total, n := newAUC(t, bins), len(scores)/10
		var workers sync.WaitGroup
		for part := range 10 {
			worker := []*metric.AUC{total, newAUC(t, bins)}[part%2]
			workers.Go(func() {
				if err := cmp.Or(worker.Update(scores[part*n:][:n], labels[part*n:][:n]), total.Merge(worker.Reset())); err != nil {
					t.Error(err)
				}
			})
		}
		workers.Wait()
		storedtest.Holds(t, total.Counts(), storedtest.Save(t, aucOf(t, bins, scores, labels)))
	}
}

func TestAUCVersion1(t *testing.T) {
	record := storedtest.File(t, "auc_v1.bin")
	storedtest.Holds(t, aucOf(t, 3, []float32{0.25, 0, -1.5, 0, 0.25}, []float32{1, 0, 0, 1, 1}), record)
	var c metric.AUCCounts
	testkit.Must(t, c.UnmarshalBinary(record))
	positives, negatives := c.Instances()
	testkit.Equal(t, "value and instances", []float64{c.Value(), float64(positives), float64(negatives)}, []float64{5.5 / 6, 3, 2})

	const firstBin = storedtest.PayloadAt + 9
	storedtest.RefusesDamage(t, &c, record)
	storedtest.AllocatesLittle(t, new(metric.AUCCounts), record)
	storedtest.Refuses(t, &c, storedtest.Patched(record, storedtest.PayloadAt, 32), "32 bits")
	storedtest.Refuses(t, &c, storedtest.Patched(record, storedtest.PayloadAt, 30), "bin 0", "low 30 bits")
	storedtest.Refuses(t, &c, storedtest.Patched(record, firstBin+3, 0xff), "bin 1", "rising")
	storedtest.Refuses(t, &c, storedtest.Patched(record, firstBin+11, 0x80), "bin 0", "positives")
	storedtest.Refuses(t, &c, storedtest.File(t, "ctr_v1.bin"), "holds a metric.CTR, want a metric.AUCCounts")

	var a metric.AUC
	testkit.Must(t, c.UnmarshalBinary(storedtest.Patched(record, firstBin+11, 0x7f)))
	testkit.Must(t, a.Merge(c))
	testkit.Refused(t, a.Merge(c), kernels.ErrArgument, "AUC.Merge", "instances")
}

func TestAUCBadInput(t *testing.T) {
	var a metric.AUC
	nan := float32(math.NaN())
	testkit.Refused(t, a.Update([]float32{1}, nil), kernels.ErrShape, "AUC.Update", "labels")
	testkit.Refused(t, a.Update([]float32{1, nan}, []float32{0, 1}), kernels.ErrArgument, "scores[1] is NaN")
	for _, label := range []float32{-1, 0.5, 2, 1e-45, nan, float32(math.Inf(1))} {
		testkit.Refused(t, a.Update([]float32{1, 2}, []float32{0, label}), kernels.ErrArgument, "labels[1]", "want 0 or 1")
	}
	storedtest.Holds(t, a.Counts(), storedtest.Save(t, metric.AUCCounts{}))
	_, err := metric.NewAUC(1)
	testkit.Refused(t, err, kernels.ErrArgument, "maxBins")
}

func TestAUCAllocatesNothingOnceFull(t *testing.T) {
	a := newAUC(t, 100)
	scores, labels := clicks(2, 5000)
	testkit.NoAllocations(t, "Update", func() error { return a.Update(scores, labels) })
}
