// Shapes takes a picture to detections with nothing but this repository. It builds a
// small detector in Go and saves it as ONNX, paints a picture, and runs the file on it.
//
//	go run ./shapes
//
// It writes shapes.onnx, and shapes.png with the boxes. The function find is all that
// a trained model needs too.
package main

import (
	"context"
	"fmt"
	"image"
	"io"
	"os"

	"github.com/lanes/lanes/examples/internal/picture"
	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/graph/onnx"
	"github.com/lanes/lanes/kernels/detect"
	"github.com/lanes/lanes/kernels/tensor"
	"github.com/lanes/lanes/kernels/vision"
)

const modelFile, pictureFile = "shapes.onnx", "shapes.png"

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "shapes:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, stdout io.Writer) error {
	if err := onnx.WriteFile(modelFile, detector()); err != nil {
		return err
	}
	photo := paint(scene)
	found, err := find(ctx, modelFile, photo)
	if err != nil {
		return err
	}
	for _, d := range found {
		fmt.Fprintf(stdout, "%-5s %.2f  (%.0f, %.0f) to (%.0f, %.0f)\n", classes[d.Class], d.Score, d.Box.X0, d.Box.Y0, d.Box.X1, d.Box.Y1)
	}
	if err := picture.Write(pictureFile, photo, vision.Upright, found, classes); err != nil {
		return err
	}
	_, err = fmt.Fprintln(stdout, "wrote", modelFile, "and", pictureFile)
	return err
}

// find returns the objects in photo, in its own pixels.
func find(ctx context.Context, model string, photo image.Image) ([]detect.Detection, error) {
	network, err := onnx.ReadFile(model)
	if err != nil {
		return nil, err
	}
	program, err := network.Compile(graph.Options{})
	if err != nil {
		return nil, err
	}

	input := make([]float32, 3*height*width)
	mapping, err := vision.Letterbox(input, photo, vision.DefaultOptions(height, width))
	if err != nil {
		return nil, err
	}
	outputs, err := program.Run(ctx, nil, graph.Of(tensor.Of(input, 1, 3, height, width)))
	if err != nil {
		return nil, err
	}

	head := detect.DefaultYOLO(detect.YOLOX, len(classes))
	head.InputHeight, head.InputWidth, head.Strides = height, width, []int{1}
	found, err := head.Decode(nil, graph.As[float32](outputs[0]))
	mapping.Detections(found)
	return found, err
}
