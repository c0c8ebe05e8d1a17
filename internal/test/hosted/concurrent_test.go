package hosted

import (
	"errors"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/ground/race"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/detect"
	"github.com/lanes/lanes/kernels/tensor"
)

// exactResults runs operators that use the pools and the workers, and whose
// results do not depend on the level.
func exactResults(x []float32) ([]int, error) {
	const rows, cols, k = 4, 600, 20
	order, top, values, padded := make([]int, rows*cols), make([]int, rows*k), make([]float32, rows*k), make([]float32, rows*(cols+2))
	best := make([]int, cols+2)
	kept, err := detect.NMS(nil, x[:4*cols], x[:cols], nil, detect.DefaultFilter())
	err = errors.Join(err,
		kernels.ArgSort(order, x, cols, kernels.Descending),
		tensor.TopK(tensor.Of(values, rows, k), tensor.Of(top, rows, k), tensor.Of(x, rows, cols), 1, k, kernels.Ascending),
		tensor.Pad(tensor.Of(padded, rows, cols+2), tensor.Of(x, rows, cols), []int{0, 1}, []int{0, 1}, kernels.PadReflect, 0),
		tensor.ArgMax(tensor.Of(best, cols+2), tensor.Of(padded, rows, cols+2), 0),
	)
	return slices.Concat(kept, order, top, best), err
}

func TestManyGoroutinesWhileTheLevelChanges(t *testing.T) {
	testkit.Use(t, dispatch.Generic)
	testkit.UseWorkers(t, 3)
	x, levels := testkit.Normal[float32](testkit.Rand(2), 2400), testkit.Levels(t)
	want, err := exactResults(x)
	testkit.Must(t, err)
	var callers sync.WaitGroup
	for caller := range 32 {
		callers.Go(func() {
			for round := range testkit.Trials(20) {
				got, err := exactResults(x)
				if err = errors.Join(err, dispatch.Use(levels[(caller+round)%len(levels)])); err != nil || !slices.Equal(got, want) {
					t.Errorf("caller %d got another result (error: %v)", caller, err)
				}
			}
		})
	}
	callers.Wait()
}

func TestTheRaceDetectorSeesAssembly(t *testing.T) {
	if !race.Enabled || dispatch.Active() == dispatch.Generic {
		t.Skip("needs -race and assembly")
	}
	if access := os.Getenv("LANES_TEST_RACE_ON"); access != "" {
		dst, x := make([]float32, 100), make([]float32, 100)
		var other sync.WaitGroup
		other.Go(func() { map[string][]float32{"Read": x, "Write": dst}[access][50] = 1 })
		testkit.Must(t, kernels.Clip(dst, x, 0, 1))
		other.Wait()
		return
	}
	for _, access := range []string{"Read", "Write"} {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "LANES_TEST_RACE_ON="+access)
		report, err := child.CombinedOutput()
		// A range comes only from the note about assembly: generic code would race on one element.
		annotated := regexp.MustCompile(`runtime\.race` + strings.ToLower(access) + `range\(\)\n.*\n.*dispatch\.Clip\[`)
		if err == nil || !strings.Contains(string(report), "DATA RACE") || !annotated.Match(report) {
			t.Errorf("a race on assembly's %s went unreported: %v\n%s", access, err, report)
		}
	}
}
