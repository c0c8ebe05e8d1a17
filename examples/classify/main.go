// Classify prints the five likeliest classes of a photo, according to MobileNet v1.
//
//	go run ./classify mobilenet_v1_0.25_224.onnx labels.txt photo.jpg
package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/lanes/lanes/examples/internal/text"
	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/graph/onnx"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
	"github.com/lanes/lanes/kernels/vision"
)

func main() {
	if len(os.Args) != 4 {
		fmt.Fprintln(os.Stderr, "usage: classify MODEL LABELS PHOTO")
		os.Exit(2)
	}
	if err := run(context.Background(), os.Args[1], os.Args[2], os.Args[3], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "classify:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, modelFile, labelFile, photoFile string, stdout io.Writer) error {
	network, err := onnx.ReadFile(modelFile)
	if err != nil {
		return err
	}
	program, err := network.Compile(graph.Options{})
	if err != nil {
		return err
	}
	chances, err := classify(ctx, program, photoFile)
	if err != nil {
		return err
	}

	labels, err := text.Names(labelFile)
	if err != nil {
		return err
	}
	if len(labels) != len(chances) {
		return fmt.Errorf("%s has %d names, want one for each of the model's %d classes", labelFile, len(labels), len(chances))
	}
	top := min(5, len(chances))
	best, classes := make([]float32, top), make([]int32, top)
	if err := kernels.TopK(best, classes, chances, len(chances), top, kernels.Descending); err != nil {
		return err
	}
	for i, class := range classes {
		fmt.Fprintf(stdout, "%5.1f%%  %s\n", 100*best[i], labels[class])
	}
	return nil
}

// classify returns the probability of each class.
func classify(ctx context.Context, program *graph.Program, photoFile string) ([]float32, error) {
	img, orientation, err := vision.ReadPhotoFile(photoFile, 0)
	if err != nil {
		return nil, err
	}
	const side, half = 224, 127.5 // the model wants RGB from −1 to 1
	input := make([]float32, 3*side*side)
	options := vision.Options{
		Height: side, Width: side, Orientation: orientation,
		Fit: vision.CenterCrop, ShortSide: 256, Resampling: vision.SmoothLinear, // torchvision's Resize(256) and CenterCrop(224)
		Mean: [3]float32{half, half, half}, Std: [3]float32{half, half, half},
	}
	if _, err := vision.Letterbox(input, img, options); err != nil {
		return nil, err
	}
	outputs, err := program.Run(ctx, nil, graph.Of(tensor.Of(input, 1, 3, side, side)))
	if err != nil {
		return nil, err
	}
	logits := graph.As[float32](outputs[0])
	return logits.Data(), tensor.Softmax(logits, logits, -1)
}
