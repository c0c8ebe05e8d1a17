package examples_test

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/graph/onnx"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/detect"
	"github.com/lanes/lanes/kernels/tensor"
	"github.com/lanes/lanes/kernels/vision"
)

// find is the shortest way from a photo to the detections of YOLOX-Nano.
func find(ctx context.Context, modelFile, photoFile string) ([]detect.Detection, error) {
	network, err := onnx.ReadFile(modelFile)
	if err != nil {
		return nil, err
	}
	model, err := network.Compile(graph.Options{}) // once; any goroutine may run it
	if err != nil {
		return nil, err
	}
	photo, orientation, err := vision.ReadPhotoFile(photoFile, 0)
	if err != nil {
		return nil, err
	}
	input := make([]float32, 3*416*416)
	mapping, err := vision.Letterbox(input, photo, vision.Options{
		Height: 416, Width: 416, Orientation: orientation, Fit: vision.TopLeft, Order: vision.BGR, Fill: [3]uint8{114, 114, 114}})
	if err != nil {
		return nil, err
	}
	outputs, err := model.Run(ctx, nil, graph.Of(tensor.Of(input, 1, 3, 416, 416)))
	if err != nil {
		return nil, err
	}
	head := detect.DefaultYOLO(detect.YOLOX, 80)
	head.InputHeight, head.InputWidth = 416, 416
	found, err := head.Decode(nil, graph.As[float32](outputs[0]))
	mapping.Detections(found) // to the photo's own pixels
	return found, err
}

func TestFind(t *testing.T) {
	type object struct {
		Score float32
		Box   []float32
	}
	var want struct {
		Detections []object
		Tolerances struct {
			Pixels float64 `json:"box_pixels"`
		}
	}
	file, err := os.ReadFile(testkit.DataPath(t, "end_to_end/case.json"))
	testkit.Must(t, err)
	testkit.Must(t, json.Unmarshal(file, &want))
	sure := slices.DeleteFunc(want.Detections, func(o object) bool { return o.Score <= detect.DefaultFilter().Score })

	found, err := find(t.Context(), testkit.DataPath(t, "end_to_end/yolox_nano.onnx"), testkit.DataPath(t, "end_to_end/bathroom.jpg"))
	testkit.Must(t, err)
	if len(found) != len(sure) || len(sure) == 0 {
		t.Fatalf("found %v, want %v", found, sure)
	}
	for i, d := range found {
		testkit.Near(t, "box", []float32{d.Box.X0, d.Box.Y0, d.Box.X1, d.Box.Y1}, sure[i].Box, want.Tolerances.Pixels, 0)
	}
}
