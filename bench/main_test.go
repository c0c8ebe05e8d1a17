package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/lanes/lanes/bench/internal/workload"
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/files/npy"
	"github.com/lanes/lanes/internal/test/testkit"
)

const numpyFiles = "../internal/files/npy/testdata/"

func commandOutput(t *testing.T, o options) string {
	t.Helper()
	var out strings.Builder
	o.turn = time.Microsecond
	testkit.Must(t, run(o, &out, io.Discard))
	return out.String()
}

func TestCommandPrintsATable(t *testing.T) {
	table := commandOutput(t, options{filter: "^clip "})
	for _, want := range []string{dispatch.Active().String(), "Clip 32 Ki", "GB/s", "speed-up"} {
		if !strings.Contains(table, want) {
			t.Errorf("%q is missing from:\n%s", want, table)
		}
	}
	if strings.Contains(table, "Where") {
		t.Errorf("the filter let Where through:\n%s", table)
	}
}

func TestCommandRunsOnFiles(t *testing.T) {
	for name, want := range map[string]row{ // Where moves a mask and three tensors
		"v3_big_F.npy": {Name: "Where 2×3×4", Bytes: 24 * 13},
		"float64.npy":  {Name: "Where 2×3×4", Bytes: 24 * 25},
		"special.npy":  {Name: "Where 5", Bytes: 5 * 13},
		"scalar.npy":   {Name: "Where scalar", Bytes: 13},
	} {
		var r report
		testkit.Must(t, json.Unmarshal([]byte(commandOutput(t, options{input: numpyFiles + name, json: true})), &r))
		if got := r.Rows[0]; got.Name != want.Name || got.Bytes != want.Bytes || got.Nanoseconds <= 0 {
			t.Errorf("%s: the first row is %+v, want %+v with a time", name, got, want)
		}
	}
}

func TestCommandNamesTheCause(t *testing.T) {
	for cause, o := range map[string]options{
		"is int32, want float32 or float64":   {input: numpyFiles + "int32.npy"},
		"is float16, want float32 or float64": {input: numpyFiles + "float16.npy"},
		"no elements":                         {input: numpyFiles + "empty.npy"},
		"zip archive":                         {input: numpyFiles + "archive.npz"},
		"cannot take -input":                  {input: numpyFiles + "scalar.npy", sweep: true},
		"matches none":                        {filter: "convolve"},
	} {
		var out strings.Builder
		if err := run(o, &out, &out); err == nil || !strings.Contains(err.Error(), cause) || out.Len() > 0 {
			t.Errorf("the error is %v after the output %q, want only one that says %q", err, &out, cause)
		}
	}
}

func TestInputIsBoundedByItsLargestResult(t *testing.T) {
	for _, shape := range [][]int{{}, {7}, {5, 3}, {9, 1, 1, 1}, {20, 20, 20}} {
		largest := 0
		for _, w := range workload.HotPathsOn(workload.Normal(0, shape...)) {
			for _, result := range w.Build().Results() {
				largest = max(largest, workload.Count(result.Shape))
			}
		}
		testkit.Equal(t, fmt.Sprint(shape), []int64{workload.LargestResult(shape)}, []int64{int64(largest)})
	}
	testkit.Must(t, checkInput(npy.Array{Type: "float32", Shape: []int{32, 1024, 1024}}))
	if err := checkInput(npy.Array{Type: "float32", Shape: []int{8 << 20, 1, 1, 1}}); err == nil || !strings.Contains(err.Error(), "too large") {
		t.Errorf("the error is %v, want one that says \"too large\"", err)
	}
}

func TestCommandCatchesAWrongResult(t *testing.T) {
	testkit.Use(t, dispatch.Active())
	var calls int64
	drifting := workload.Workload{Build: func() workload.Job {
		result := make([]int64, 1)
		return workload.Job{
			Call:    func() error { calls++; result[0] = calls; return nil },
			Results: workload.Fixed(workload.Of(result)),
		}
	}}
	if _, err := verified(drifting, dispatch.Active()); err == nil || !strings.Contains(err.Error(), "is 2, want 1") {
		t.Errorf("the error is %v, want the difference", err)
	}
}

func TestHotPathsAgreeWithoutAllocating(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		for _, w := range workload.HotPathsOn(workload.Normal(0, 2, 7, 21)) {
			job, err := verified(w, dispatch.Active())
			if err != nil {
				t.Fatalf("%s: %v", w.Name, err)
			}
			testkit.NoAllocations(t, w.Name, job.Call)
		}
	})
}
