package workloads_test

import (
	"cmp"
	"errors"
	"flag"
	"os"
	"testing"

	"github.com/gomlx/compute"
	_ "github.com/gomlx/compute/gobackend"

	_ "github.com/lanes/lanes/frameworks/gomlx"
	"github.com/lanes/lanes/frameworks/gomlx/examples/internal/workloads"
	"github.com/lanes/lanes/internal/test/testkit"
)

var variables = flag.Bool("variables", false, "benchmark inference with the weights as variables instead of constants")

// BenchmarkWorkloads times a step on the back end that GOMLX_BACKEND names, or else on lanes.
func BenchmarkWorkloads(b *testing.B) {
	for _, w := range workloads.All {
		b.Run(w.Name, func(b *testing.B) {
			run := setUp(b, w, cmp.Or(os.Getenv(compute.ConfigEnvVar), "lanes"), workloads.Options{Variables: *variables})
			step(b, run) // compiles
			b.ReportAllocs()
			for b.Loop() {
				step(b, run)
			}
		})
	}
}

func newBackend(t testing.TB, config string) compute.Backend {
	t.Helper()
	backend, err := compute.NewWithConfig(config)
	testkit.Must(t, err)
	t.Cleanup(backend.Finalize)
	return backend
}

func setUp(t testing.TB, w workloads.Workload, config string, o workloads.Options) *workloads.Run {
	t.Helper()
	run, err := w.SetUp(newBackend(t, config), o)
	if errors.Is(err, workloads.ErrNoModel) {
		t.Skip(err)
	}
	testkit.Must(t, err)
	t.Cleanup(run.Store.Finalize)
	return run
}

func step(t testing.TB, run *workloads.Run) []float32 {
	t.Helper()
	results, err := run.Step()
	testkit.Must(t, err)
	return results
}
