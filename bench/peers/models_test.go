package main

import (
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/lanes/lanes/bench/internal/workload"
	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/graph/onnx"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/tensor"
)

func TestMain(m *testing.M) {
	if os.Getenv(startVariable) != "" {
		main()
	}
	m.Run()
}

func TestModelsMustAgreeAtTheScaleOfEachOutput(t *testing.T) {
	outputs := func(large, small float32) []workload.Array {
		return []workload.Array{workload.Of([]float32{-100, large}), workload.Of([]float32{0.01, small})}
	}
	want := outputs(0, 0)
	testkit.Must(t, agreeAtScale(outputs(0.09, 9e-6), want))
	for name, got := range map[string][]workload.Array{
		"too far":                  outputs(0.11, 0),
		"too far for a small one":  outputs(0, 1.1e-5),
		"NaN":                      outputs(float32(math.NaN()), 0),
		"an output less":           want[:1],
		"the same in another form": {workload.Of([]float32{-100, 0}, 2, 1), want[1]},
	} {
		if agreeAtScale(got, want) == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}

func TestQuantizedModelsMustBeNearerThanTheFloatModel(t *testing.T) {
	outputs := func(x ...float32) []workload.Array { return []workload.Array{workload.Of(x)} }
	want, floats := outputs(10, 20), outputs(13, 24)
	testkit.Must(t, agreeWithinNoise(outputs(10, 15.1), want, floats))
	for _, got := range [][]workload.Array{outputs(10, 14.9), outputs(10, float32(math.NaN())), outputs(10)} {
		if agreeWithinNoise(got, want, floats) == nil {
			t.Errorf("%v was accepted", workload.Values[float32](got[0]))
		}
	}
}

func TestStartCountsTheMemoryOfAFreshProcess(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux gives the peak, and lets a variable move the cache")
	}
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	folder := filepath.Join(os.Getenv("XDG_CACHE_HOME"), "lanes", "models")
	testkit.Must(t, os.MkdirAll(folder, 0o700))
	const copies = 64
	var g graph.Graph
	image := g.Input("image", tensor.TypeFloat32, 1, 3, 224, 224)
	g.Output("output", g.Add("Add", nil, image, graph.Constant(graph.Zeros(tensor.TypeFloat32, copies, 1, 1, 1))))
	testkit.Must(t, onnx.WriteFile(filepath.Join(folder, "resnet18.onnx"), &g))

	got, err := startOfLanes("ResNet-18, 224", 1)
	testkit.Must(t, err)
	if output := int64(copies * 3 * 224 * 224 * 4); got.PeakBytes < output*9/10 || got.Took == 0 {
		t.Errorf("the start is %+v, want some time and about the output's %d bytes or more", got, output)
	}
}

func TestModelTablesHaveTheirOwnMeans(t *testing.T) {
	raced := func(target, ratio float64) row {
		return row{
			Name: "model", Target: target, Ratio: ratio, Start: start{7 * time.Millisecond, 5 << 20}, PeerStart: start{9 * time.Millisecond, 6 << 20},
			Timings: []timing{{identity{"lanes", "form"}, ours, 1e6}, {identity{onnxRuntime, "form"}, pythonPeer, 1e6 * ratio}},
		}
	}
	run := results{Threads: 2, Rows: []row{raced(tunedModel, 8), raced(tunedModel, 0.5), raced(otherModel, 3)}}
	text := strings.Join(strings.Fields(report{Runs: []results{run}}.text(options{models: true})), " ")
	for _, want := range []string{"### 2 threads", "| 1.00 ms | 8.00 ms | 8.00× | 7.00 ms | 9.00 ms | 5 MiB | 6 MiB |", "**2.00×**", "**3.00×**"} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from %s", want, text)
		}
	}
}
