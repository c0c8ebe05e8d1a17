package metric_test

import (
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/lanes/lanes/internal/test/storedtest"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/metric"
)

func list(s metric.CTRSums) []float64 {
	return []float64{s.SquaredError, s.AbsoluteError, s.Predicted, s.Q, s.Positives, float64(s.Instances)}
}

func metrics(s metric.CTRSums) []float64 {
	return []float64{s.MAE(), s.RMSE(), s.PredictedCTR(), s.QValue()}
}

func sumsOf(t *testing.T, predictions, labels []float32) metric.CTRSums {
	t.Helper()
	var c metric.CTR
	testkit.Must(t, c.Update(predictions, labels))
	return c.Sums()
}

func clicks(seed, n int) (predictions, labels []float32) {
	r := testkit.Rand(seed)
	predictions, labels = make([]float32, n), make([]float32, n)
	for i := range n {
		if predictions[i] = r.Float32(); r.Float32() < predictions[i] {
			labels[i] = 1
		}
	}
	return predictions, labels
}

// checkSums compares with the definitions, within the documented bounds.
func checkSums(t *testing.T, got metric.CTRSums, predictions, labels []float32) {
	t.Helper()
	var want, magnitude [6]float64
	for i := range labels {
		p, y := float64(predictions[i]), float64(labels[i])
		for k, term := range [...]float64{(p - y) * (p - y), math.Abs(p - y), p, (1 + math.Tanh(p/2)) / 2, y, 1} {
			want[k] += term
			magnitude[k] += math.Abs(term)
		}
	}
	n := float64(len(labels))
	for k, name := range []string{"SquaredError", "AbsoluteError", "Predicted", "Q", "Positives", "Instances"} {
		allowed := (n + 2) * 0x1p-52 * magnitude[k]
		if name == "Q" {
			allowed = 2e-7 * n
		}
		testkit.Near(t, name, list(got)[k:k+1], want[k:k+1], allowed, 0)
	}
}

func TestWorkedExample(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		sums := sumsOf(t, []float32{.9, .2, .6}, []float32{1, 0, 0})
		testkit.Near(t, "sums", list(sums), []float64{0.41, 0.9, 1.7, 1.906440, 1, 3}, 1e-6, 0)
		testkit.Near(t, "metrics", metrics(sums), []float64{0.3, 0.369685, 0.566667, 0.635480}, 1e-6, 0)
	})
}

func TestNoInstancesAndNaN(t *testing.T) {
	nan := math.NaN()
	testkit.EachLevel(t, func(t *testing.T) {
		testkit.Equal(t, "metrics", metrics(sumsOf(t, nil, nil)), []float64{nan, nan, nan, nan})
		testkit.Equal(t, "sums", list(sumsOf(t, []float32{.5, float32(nan)}, []float32{1, 1})), []float64{nan, nan, nan, nan, 2, 2})
		testkit.Equal(t, "sums", list(sumsOf(t, []float32{0}, []float32{float32(nan)})), []float64{nan, nan, 0, .5, nan, 1})
	})
}

func TestWorkersChangeNothing(t *testing.T) {
	predictions, labels := clicks(1, 17_000+testkit.Trials(3000)*testkit.Trials(20))
	testkit.EachLevel(t, func(t *testing.T) {
		testkit.UseWorkers(t, 1)
		alone := sumsOf(t, predictions, labels)
		checkSums(t, alone, predictions, labels)
		testkit.UseWorkers(t, 3)
		testkit.Equal(t, "sums", list(sumsOf(t, predictions, labels)), list(alone))
	})
}

func TestCountsStayExactPast24Bits(t *testing.T) {
	const target = 1<<24 + 1<<16 + 1
	ones := slices.Repeat([]float32{1}, target/257) // an odd number
	testkit.EachLevel(t, func(t *testing.T) {
		var c metric.CTR
		if testing.Short() {
			testkit.Must(t, c.Merge(metric.CTRSums{Predicted: target - 100, Positives: target - 100, Instances: target - 100}))
		}
		for left := target - c.Sums().Instances; left > 0; left = target - c.Sums().Instances {
			batch := ones[:min(len(ones), int(left))]
			testkit.Must(t, c.Update(batch, batch))
		}
		s := c.Sums()
		testkit.Equal(t, "counts", []float64{s.Predicted, s.Positives, float64(s.Instances)}, []float64{target, target, target})
	})
}

func TestMergeAcrossMachinesAndReset(t *testing.T) {
	predictions, labels := clicks(2, 1000)
	testkit.EachLevel(t, func(t *testing.T) {
		var total metric.CTR
		var wg sync.WaitGroup
		for _, part := range [][2]int{{0, 1}, {1, 700}, {700, 700}, {700, 1000}} {
			var received metric.CTRSums
			sent := storedtest.Save(t, sumsOf(t, predictions[part[0]:part[1]], labels[part[0]:part[1]]))
			testkit.Must(t, received.UnmarshalBinary(sent))
			wg.Go(func() {
				if err := total.Merge(received); err != nil {
					t.Error(err)
				}
			})
		}
		wg.Wait()
		checkSums(t, total.Reset(), predictions, labels)
		testkit.Equal(t, "sums after Reset", list(total.Sums()), make([]float64, 6))
	})
}

func TestResumedRunHasTheSameBits(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		straight, resumed := new(metric.CTR), new(metric.CTR)
		for step := range 5 {
			predictions, labels := clicks(step, 100+step)
			testkit.Must(t, straight.Update(predictions, labels))
			testkit.Must(t, resumed.Update(predictions, labels))
			saved := storedtest.Save(t, resumed)
			resumed = new(metric.CTR)
			testkit.Must(t, resumed.UnmarshalBinary(saved))
		}
		testkit.Equal(t, "sums", list(resumed.Sums()), list(straight.Sums()))
	})
}

func TestVersion1(t *testing.T) {
	var c metric.CTR
	record := storedtest.File(t, "ctr_v1.bin")
	testkit.Must(t, c.UnmarshalBinary(record))
	testkit.Equal(t, "sums", list(c.Sums()), []float64{0.41, 0.9, 1.7, 1.90644, 1, 1<<40 + 3})
	storedtest.Holds(t, &c, record)
}

func TestBadInput(t *testing.T) {
	var c metric.CTR
	testkit.Must(t, c.Update([]float32{.5}, []float32{1}))
	before, record := storedtest.Save(t, &c), storedtest.File(t, "ctr_v1.bin")
	testkit.Refused(t, c.Update(make([]float32, 2), make([]float32, 3)), kernels.ErrShape, "CTR.Update", "len(labels) is 3, want 2")
	testkit.Refused(t, c.Merge(metric.CTRSums{Q: 1, Instances: -1}), kernels.ErrArgument, "Instances is -1")
	testkit.Refused(t, c.Merge(metric.CTRSums{Q: 1, Instances: math.MaxInt64}), kernels.ErrArgument, "Instances")
	storedtest.RefusesDamage(t, &c, record)
	storedtest.RefusesDamage(t, &metric.CTRSums{Q: 1}, record)
	storedtest.Refuses(t, &c, storedtest.Patched(record, len(record)-5, 0x80), "Instances")
	storedtest.Refuses(t, &c, storedtest.Patched(record, 8, []byte("QMDL")...), "holds a quant.Model, want a metric.CTR")
	storedtest.Holds(t, &c, before)
}

func TestNoAllocations(t *testing.T) {
	var c metric.CTR
	predictions, labels := clicks(3, 100)
	testkit.NoAllocations(t, "Update", func() error { return c.Update(predictions, labels) })
	testkit.NoAllocations(t, "Merge", func() error { return c.Merge(c.Reset()) })
}

func FuzzAPI(f *testing.F) {
	f.Add(uint16(37), uint16(37), 1, float32(.25), float32(1))
	f.Add(uint16(20), uint16(20), 2, float32(-3e38), float32(math.Inf(1)))
	f.Add(uint16(3), uint16(4), 3, float32(0), float32(0))
	f.Fuzz(func(t *testing.T, n, m uint16, seed int, p, y float32) {
		predictions, _ := clicks(seed, int(n))
		_, labels := clicks(seed, int(m))
		predictions, labels = append(predictions, p), append(labels, y)
		var c metric.CTR
		if err := c.Update(predictions, labels); n != m {
			testkit.Refused(t, err, kernels.ErrShape)
			predictions, labels = nil, nil
		}
		checkSums(t, c.Sums(), predictions, labels)
	})
}

func FuzzUnmarshal(f *testing.F) {
	for _, name := range []string{"ctr_v1.bin", "auc_v1.bin", "confusion_v1.bin"} {
		f.Add(storedtest.File(f, name))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		storedtest.Decode(t, new(metric.CTR), data)
		storedtest.Decode(t, new(metric.AUCCounts), data)
		storedtest.Decode(t, new(metric.ConfusionCounts), data)
	})
}
