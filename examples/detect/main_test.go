package main

import (
	"bytes"
	"encoding/json"
	"image"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lanes/lanes/examples/internal/picture"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/detect"
)

// realArguments returns the arguments for YOLOX-Nano on a photograph, or skips the test.
func realArguments(t *testing.T, more ...string) []string {
	t.Helper()
	model, photo := testkit.DataPath(t, "end_to_end/yolox_nano.onnx"), testkit.DataPath(t, "end_to_end/bathroom.jpg")
	return append([]string{"-model", model, "-score", "0.2", "-out", "", photo}, more...)
}

func TestEndToEnd(t *testing.T) {
	out := filepath.Join(t.TempDir(), "boxes.png")
	args := realArguments(t, "-json", "-out", out)
	var want struct {
		Detections []object
		Tolerances struct {
			Score  float64
			Pixels float64 `json:"box_pixels"`
		}
	}
	file, err := os.ReadFile(testkit.DataPath(t, "end_to_end/case.json"))
	testkit.Must(t, err)
	testkit.Must(t, json.Unmarshal(file, &want))

	testkit.EachLevel(t, func(t *testing.T) {
		var printed bytes.Buffer
		var got report
		testkit.Must(t, run(t.Context(), args, &printed, io.Discard))
		testkit.Must(t, json.Unmarshal(printed.Bytes(), &got))
		if len(got.Detections) != len(want.Detections) || len(want.Detections) == 0 || len(got.Stages) != 6 {
			t.Fatalf("got %+v, want six stages and %+v", got, want.Detections)
		}
		file, err := os.ReadFile(out)
		testkit.Must(t, err)
		drawn, err := png.Decode(bytes.NewReader(file))
		testkit.Must(t, err)
		if drawn.Bounds() != image.Rect(0, 0, 500, 334) {
			t.Errorf("the picture has the bounds %v, want the photograph's", drawn.Bounds())
		}
		for i, w := range want.Detections {
			g := got.Detections[i]
			if g.Class != w.Class || g.Name != w.Name || g.Anchor != w.Anchor {
				t.Errorf("detection %d is %+v, want %+v", i, g, w)
			}
			testkit.Near(t, "score of "+w.Name, []float32{g.Score}, []float32{w.Score}, want.Tolerances.Score, 0)
			testkit.Near(t, "box of "+w.Name, g.Box[:], w.Box[:], want.Tolerances.Pixels, 0)
			if edge := drawn.At(int(w.Box[0]+w.Box[2])/2, int(w.Box[3]-1)); edge != picture.Color(w.Class) {
				t.Errorf("the lower edge of the %s is %v in the picture, want its class's colour", w.Name, edge)
			}
		}
	})
}

func TestTable(t *testing.T) {
	var printed strings.Builder
	testkit.Must(t, run(t.Context(), realArguments(t), &printed, io.Discard))
	for _, word := range []string{"500×334 pixels, yolox, 4 found", "toilet", "letterbox", "network"} {
		if !strings.Contains(printed.String(), word) {
			t.Errorf("%q is missing from\n%s", word, &printed)
		}
	}
}

func refused(t *testing.T, err error, word string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), word) {
		t.Errorf("the error is %v, want one that mentions %q", err, word)
	}
}

func TestWrongModel(t *testing.T) {
	for word, more := range map[string][]string{
		"fits 80 classes": {"-classes", "3"},
		"main.go":         {"-model", "main.go"},
		"-family":         {"-family", "ssd"},
	} {
		refused(t, run(t.Context(), realArguments(t, more...), io.Discard, io.Discard), word)
	}
}

func TestWrongFlags(t *testing.T) {
	for word, more := range map[string][]string{
		"0 photos":  {},
		"2 photos":  {"a.jpg", "b.jpg"},
		"0 to 1":    {"a.jpg", "-score", "25"},
		"overwrite": {"main.go", "-out", "./main.go"},
	} {
		_, err := parseFlags(append([]string{"-model", "model"}, more...), io.Discard)
		refused(t, err, word)
	}
}

func TestGuessFamily(t *testing.T) {
	head := detect.YOLO{Classes: 80, InputWidth: 640, InputHeight: 640}
	for shape, want := range map[[2]int]string{{84, 8400}: "yolov8", {8400, 84}: "yolov8", {8400, 85}: "yolox", {25200, 85}: "yolov5", {300, 6}: "end-to-end"} {
		if got := guessFamily(head, shape[0], shape[1]); got != want {
			t.Errorf("a head of %v is taken for %s, want %s", shape, got, want)
		}
	}
}
