package hosted

import (
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
)

func stoppingTimes() *metrics.Float64Histogram {
	sample := []metrics.Sample{{Name: "/sched/pauses/stopping/gc:seconds"}}
	metrics.Read(sample)
	return sample[0].Value.Float64Histogram()
}

// BenchmarkCollectorPause reports how long the collector waits to stop the
// world while a call on 1 GiB is under way.
func BenchmarkCollectorPause(b *testing.B) {
	x := make([]float32, 1<<28)
	kernels.Fill(x, 1)
	for _, c := range []struct {
		name string
		call func() error
	}{
		{"clip", func() error { return kernels.Clip(x, x, 0, 1) }},
		{"log-softmax/one-row", func() error { return kernels.LogSoftmax(x, x, len(x)) }},
		{"log-softmax/rows-of-2", func() error { return kernels.LogSoftmax(x, x, 2) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			var done atomic.Bool
			var collector sync.WaitGroup
			before := stoppingTimes()
			collector.Go(func() {
				for !done.Load() {
					runtime.GC()
				}
			})
			for b.Loop() {
				testkit.Must(b, c.call())
			}
			done.Store(true)
			collector.Wait()
			after := stoppingTimes()
			b.ReportMetric(1e6*quantile(before, after, 0.5), "median-pause-µs")
			b.ReportMetric(1e6*quantile(before, after, 0.99), "p99-pause-µs")
		})
	}
}

// quantile returns an upper bound on that quantile of what a histogram has gained.
func quantile(before, after *metrics.Float64Histogram, q float64) float64 {
	var total, seen uint64
	for i := range after.Counts {
		total += after.Counts[i] - before.Counts[i]
	}
	for i := range after.Counts {
		if seen += after.Counts[i] - before.Counts[i]; float64(seen) >= q*float64(total) {
			return after.Buckets[i+1]
		}
	}
	return 0
}

// BenchmarkScratchIsGivenBack reports the heap that a sort of 16 Mi elements
// leaves in the pools, and what remains after two collections while small sorts go on.
func BenchmarkScratchIsGivenBack(b *testing.B) {
	x := testkit.Normal[float32](testkit.Rand(3), 1<<24)
	order := make([]int32, len(x))
	heapMiB := func(collections int) float64 {
		for range collections {
			testkit.Must(b, kernels.ArgSort(order[:1000], x[:1000], 1000, kernels.Ascending))
			runtime.GC()
		}
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / (1 << 20)
	}
	for b.Loop() {
		base := heapMiB(2)
		testkit.Must(b, kernels.ArgSort(order, x, len(x), kernels.Ascending))
		b.ReportMetric(heapMiB(0)-base, "MiB-borrowed")
		b.ReportMetric(max(0, heapMiB(2)-base), "MiB-kept")
	}
}
