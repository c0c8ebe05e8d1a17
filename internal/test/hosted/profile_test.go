package hosted

import (
	"bytes"
	"compress/gzip"
	"io"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"testing"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/test/testers"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/internal/test/trial"
	"github.com/lanes/lanes/kernels"
)

// TestUnderTheProfilerAndTracer has signals arrive inside assembly. Both tools
// then walk the stack, the tracer by frame pointers, and crash if it is wrong.
func TestUnderTheProfilerAndTracer(t *testing.T) {
	if testing.Short() || dispatch.Active() == dispatch.Generic {
		t.Skip("needs assembly, and time for signals")
	}
	var profile bytes.Buffer
	if trace.Start(io.Discard) != nil || pprof.StartCPUProfile(&profile) != nil {
		t.Skip("the test binary is already being traced or profiled")
	}
	defer trace.Stop()
	defer pprof.StopCPUProfile()

	x := testkit.Normal[float32](testkit.Rand(1), 21*20_000)
	for i, kernel := range testers.All {
		testkit.Must(t, trial.Check(kernel.Tester, testkit.Levels(t), trial.Setup{Len: 700, Seed: 1}))
		testkit.Must(t, kernels.LogSoftmax(x, x, 21)) // it has a frame of its own
		if i%50 == 0 {
			runtime.GC()
		}
	}
	for range 2000 {
		testkit.Must(t, kernels.LogSoftmax(x, x, 21))
	}
	pprof.StopCPUProfile()

	unpacked, err := gzip.NewReader(&profile)
	testkit.Must(t, err)
	names, err := io.ReadAll(unpacked)
	testkit.Must(t, err)
	for _, frame := range []string{"asm.LogSoftmaxF32", "flat.softmaxRows", t.Name()} {
		if !bytes.Contains(names, []byte(frame)) {
			t.Errorf("no sample has the frame %s", frame)
		}
	}
}
