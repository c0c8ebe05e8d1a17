package main

import (
	"flag"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/internal/ground/race"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/detect"
)

// quantiseReal runs the command on a trained model and the calibration photos, with no flags but those that say how it takes a photo.
// It returns the share of the size that is left, and for each validation photo the outputs of the float model and of the int8 one.
func quantiseReal(t *testing.T, name, photoArgs string) (size float64, outputs [][2]graph.Tensor) {
	t.Helper()
	if testing.Short() || race.Enabled {
		t.Skip("it runs a whole model hundreds of times")
	}
	model, out := testkit.DataPath(t, name), filepath.Join(t.TempDir(), "int8.onnx")
	var stderr strings.Builder
	args := append([]string{"quantize", "-data", testkit.DataPath(t, "photos/calibration"), "-o", out, model}, strings.Fields(photoArgs)...)
	if lanes(t.Context(), args, io.Discard, &stderr) != succeeded {
		t.Fatal(&stderr)
	}

	var photos photoFlags
	flags := flag.NewFlagSet("", flag.PanicOnError)
	photos.declare(flags)
	testkit.Must(t, flags.Parse(strings.Fields(photoArgs)))
	paths, err := filepath.Glob(testkit.DataPath(t, "photos/validation/*.jpg"))
	testkit.Must(t, err)
	outputs = make([][2]graph.Tensor, len(paths))
	for side, file := range []string{model, out} {
		program, err := new(loader).load(file)
		testkit.Must(t, err)
		for i, path := range paths {
			inputs, err := readInputs(program.Inputs(), []string{path}, &photos)
			testkit.Must(t, err)
			results, err := program.Run(t.Context(), nil, inputs...)
			testkit.Must(t, err)
			outputs[i][side] = results[0]
		}
	}
	return float64(sizeOf(out)) / float64(sizeOf(model)), outputs
}

func overlap(a, b detect.Box) float32 {
	area := func(b detect.Box) float32 { return max(0, b.X1-b.X0) * max(0, b.Y1-b.Y0) }
	both := area(detect.Box{X0: max(a.X0, b.X0), Y0: max(a.Y0, b.Y0), X1: min(a.X1, b.X1), Y1: min(a.Y1, b.Y1)})
	return both / (area(a) + area(b) - both)
}

func TestQuantisedDetectorFindsTheSameObjects(t *testing.T) {
	size, outputs := quantiseReal(t, "end_to_end/yolox_nano.onnx", "-fit top-left -order bgr -scale 1")
	head := detect.DefaultYOLO(detect.YOLOX, 80)
	head.InputWidth, head.InputHeight, head.Filter.Score = 416, 416, 0.2
	confident, agreed := 0, 0
	for _, pair := range outputs {
		var found [2][]detect.Detection
		for side, output := range pair {
			var err error
			found[side], err = head.Decode(nil, graph.As[float32](output))
			testkit.Must(t, err)
		}
		for side := range found {
			for _, d := range slices.DeleteFunc(slices.Clone(found[side]), func(d detect.Detection) bool { return d.Score <= 0.4 }) {
				confident++
				if slices.ContainsFunc(found[1-side], func(e detect.Detection) bool { return e.Class == d.Class && overlap(d.Box, e.Box) > 0.5 }) {
					agreed++
				}
			}
		}
	}
	t.Logf("the file has %.3f of its size, and %d of %d detections agree", size, agreed, confident)
	if size > 0.34 || confident < 50 || 100*agreed < 93*confident {
		t.Error("want at most 0.34, and at least 93%")
	}
}

func TestQuantisedClassifierKeepsItsClasses(t *testing.T) {
	size, outputs := quantiseReal(t, "models/mobilenet_v1/mobilenet_v1_0.25_224.onnx", "-fit stretch -scale 1/127.5 -mean 1")
	best := func(output graph.Tensor) int {
		scores := graph.As[float32](output).Data()
		return slices.Index(scores, slices.Max(scores))
	}
	kept := 0
	for _, pair := range outputs {
		if best(pair[0]) == best(pair[1]) {
			kept++
		}
	}
	t.Logf("the file has %.3f of its size, and %d of %d photos keep their class", size, kept, len(outputs))
	if size > 0.34 || len(outputs) < 10 || 10*kept < 9*len(outputs) {
		t.Error("want at most 0.34, and nine in ten")
	}
}
