package main

import (
	"encoding/json"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/graph/onnx"
	"github.com/lanes/lanes/internal/test/testkit"
)

// TestAgreesWithTorchvision starts from the files, which Go decodes a little differently from Pillow.
func TestAgreesWithTorchvision(t *testing.T) {
	const nearTie = 0.02 // between the two greatest probabilities
	network, err := onnx.ReadFile(testkit.DataPath(t, "models/mobilenet_v1/mobilenet_v1_0.25_224.onnx"))
	testkit.Must(t, err)
	program, err := network.Compile(graph.Options{})
	testkit.Must(t, err)
	var answers []struct {
		Photo   string
		Classes [2]int
		Chances [2]float32
	}
	file, err := os.ReadFile("testdata/classes.json")
	testkit.Must(t, err)
	testkit.Must(t, json.Unmarshal(file, &answers))
	if len(answers) != 15 {
		t.Fatalf("there are %d answers, want one for each of the 15 validation photos", len(answers))
	}
	for _, want := range answers {
		chances, err := classify(t.Context(), program, testkit.DataPath(t, "photos/validation/"+want.Photo))
		testkit.Must(t, err)
		top := slices.Index(chances, slices.Max(chances))
		if top != want.Classes[0] && (top != want.Classes[1] || want.Chances[0]-want.Chances[1] > nearTie) {
			t.Errorf("the top class is %d at %.3f, want %+v", top, chances[top], want)
		}
	}
}

func TestClassifies(t *testing.T) {
	model, labels := testkit.DataPath(t, "models/mobilenet_v1/mobilenet_v1_0.25_224.onnx"), testkit.DataPath(t, "models/mobilenet_v1/labels.txt")
	// The classes are ONNX Runtime's, on the photos as Pillow decodes them.
	for name, want := range map[string]string{"226111": "street sign", "500663": "viaduct", "565778": "electric locomotive"} {
		var printed strings.Builder
		testkit.Must(t, run(t.Context(), model, labels, testkit.DataPath(t, "photos/validation/"+name+".jpg"), &printed))
		if lines := strings.Split(strings.TrimSpace(printed.String()), "\n"); len(lines) != 5 || !strings.HasSuffix(lines[0], "%  "+want) {
			t.Errorf("%s.jpg gives\n%swant five classes, with %s first", name, &printed, want)
		}
	}
	err := run(t.Context(), model, "main.go", testkit.DataPath(t, "photos/text.png"), io.Discard)
	if err == nil || !strings.Contains(err.Error(), "1001 classes") {
		t.Errorf("the wrong labels give the error %v, want one with the number of classes", err)
	}
}
