package onnx

import (
	"flag"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/internal/test/testkit"
)

var written = flag.String("written", "", "a folder for the models as Write gives them, for testdata/runtime.py to check")

const smallModel = "models/mobilenet_v1/mobilenet_v1_0.25_224.onnx"

// realModels returns the names of those in the data folder. Emulators, which use -short, get a small one.
func realModels(t testing.TB) (names []string) {
	if testing.Short() {
		return []string{smallModel}
	}
	testkit.Must(t, fs.WalkDir(os.DirFS(testkit.DataPath(t, ".")), ".", func(name string, _ fs.DirEntry, err error) error {
		if filepath.Ext(name) == ".onnx" {
			names = append(names, name)
		}
		return err
	}))
	return names
}

func largestMagnitude(x graph.Tensor) (largest float64) {
	for _, v := range numbers(x) {
		largest = max(largest, math.Abs(v))
	}
	return largest
}

func ofLargestMagnitude(want graph.Tensor) (absolute, relative float64) {
	return 1e-3 * largestMagnitude(want), 0
}

// worstError is a share of each output's largest magnitude. The shapes must agree.
func worstError(got, want []graph.Tensor) (worst float64) {
	for i, w := range want {
		gots, scale := numbers(got[i]), largestMagnitude(w)
		for j, y := range numbers(w) {
			if gots[j] != y {
				worst = max(worst, math.Abs(gots[j]-y)/scale)
			}
		}
	}
	return worst
}

func TestModelsAgreeWithONNXRuntime(t *testing.T) {
	expected := folderNamedBy(t, "LANES_EXPECTED")
	for _, name := range realModels(t) {
		t.Run(filepath.Base(name), func(t *testing.T) {
			g, err := ReadFile(testkit.DataPath(t, name))
			testkit.Must(t, err)
			samples := readSamples(t, filepath.Join(expected, name))
			testkit.EachLevel(t, func(t *testing.T) {
				program, err := g.Compile(graph.Options{})
				testkit.Must(t, err)
				for _, s := range samples {
					got, err := program.Run(t.Context(), nil, s.inputs...)
					testkit.Must(t, err)
					if err := compare(got, s.outputs, ofLargestMagnitude); err != nil {
						t.Errorf("for an input of %v, %v", s.inputs[0].Shape(), err)
						continue
					}
					t.Logf("for an input of %v, the worst error is %.1e", s.inputs[0].Shape(), worstError(got, s.outputs))
				}
			})
		})
	}
}

// distance is Euclidean.
func distance(a, b graph.Tensor) (d float64) {
	others := numbers(b)
	for i, x := range numbers(a) {
		d = math.Hypot(d, x-others[i])
	}
	return d
}

// One value that rounds the other way changes many in the next layer. So no bound holds for each element, and
// the measure is the noise of quantisation: how far the float model is from ONNX Runtime's run of the int8 one.
func TestQuantizedModelsAgreeWithONNXRuntime(t *testing.T) {
	root := folderNamedBy(t, "LANES_QUANTIZED")
	models, err := os.ReadDir(root)
	if len(models) == 0 {
		t.Fatal("there are no models:", err)
	}
	for _, model := range models {
		t.Run(model.Name(), func(t *testing.T) {
			folder := filepath.Join(root, model.Name())
			g, err := ReadFile(filepath.Join(folder, "model.onnx"))
			testkit.Must(t, err)
			copied, err := rewritten(g)
			testkit.Must(t, err)
			inputs, floats := readTensors(t, folder, "input"), readTensors(t, folder, "float")
			got, err := run(t, g, graph.Options{}, inputs...)
			testkit.Must(t, err)
			again, err := run(t, copied, graph.Options{}, inputs...)
			testkit.Must(t, err)
			testkit.Must(t, compare(again, got, exactly))
			for i, want := range readTensors(t, folder, "output") {
				testkit.Equal(t, "the shape", got[i].Shape(), want.Shape())
				share := distance(got[i], want) / distance(floats[i], want)
				if t.Logf("%s is off by %.2f of the noise", g.Outputs[i].Name, share); !(share <= 0.5) {
					t.Error("want at most half")
				}
			}
		})
	}
}

func TestModelsSurviveWriting(t *testing.T) {
	expected := folderNamedBy(t, "LANES_EXPECTED")
	if testing.Short() {
		t.Skip("writing is the same on every back end")
	}
	folder := *written
	if folder == "" {
		folder = t.TempDir()
	}
	for _, name := range realModels(t) {
		t.Run(filepath.Base(name), func(t *testing.T) {
			g, err := ReadFile(testkit.DataPath(t, name))
			testkit.Must(t, err)
			path := filepath.Join(folder, name)
			saveModel(t, path, g)
			copied, err := ReadFile(path)
			testkit.Must(t, err)

			inputs := readSamples(t, filepath.Join(expected, name))[0].inputs
			want, err := run(t, g, graph.Options{}, inputs...)
			testkit.Must(t, err)
			got, err := run(t, copied, graph.Options{}, inputs...)
			testkit.Must(t, err)
			testkit.Must(t, compare(got, want, exactly))
		})
	}
}

func BenchmarkReadFile(b *testing.B) {
	for _, name := range realModels(b) {
		b.Run(filepath.Base(name), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, err := ReadFile(testkit.DataPath(b, name))
				testkit.Must(b, err)
			}
		})
	}
}
