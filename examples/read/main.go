// Read prints the line of text in a picture, or in a part of it, according to PaddleOCR's reader.
//
//	go run ./read -crop 12,26,330,76 en_number_mobile_v2.0_rec_infer.onnx en_dict.txt text.png
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"image"
	"os"
	"strings"

	"github.com/lanes/lanes/examples/internal/text"
	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/graph/onnx"
	"github.com/lanes/lanes/kernels/sequence"
	"github.com/lanes/lanes/kernels/tensor"
	"github.com/lanes/lanes/kernels/vision"
)

func main() {
	crop := image.Rect(0, 0, 1<<30, 1<<30)
	flag.Func("crop", "the corners of the line, `x0,y0,x1,y1` (default: the whole picture)", func(text string) error {
		_, err := fmt.Sscanf(text, "%d,%d,%d,%d", &crop.Min.X, &crop.Min.Y, &crop.Max.X, &crop.Max.Y)
		return err
	})
	if flag.Parse(); flag.NArg() != 3 {
		fmt.Fprintln(os.Stderr, "usage: read [-crop x0,y0,x1,y1] MODEL DICTIONARY PICTURE")
		os.Exit(2)
	}
	line, err := run(context.Background(), flag.Arg(0), flag.Arg(1), flag.Arg(2), crop)
	if err != nil {
		fmt.Fprintln(os.Stderr, "read:", err)
		os.Exit(1)
	}
	fmt.Println(line)
}

func run(ctx context.Context, modelFile, dictionaryFile, pictureFile string, crop image.Rectangle) (string, error) {
	network, err := onnx.ReadFile(modelFile)
	if err != nil {
		return "", err
	}
	program, err := network.Compile(graph.Options{})
	if err != nil {
		return "", err
	}
	dictionary, err := text.Lines(dictionaryFile)
	if err != nil {
		return "", err
	}
	img, orientation, err := vision.ReadPhotoFile(pictureFile, 0)
	if err != nil {
		return "", err
	}
	whole := orientation.Bounds(img.Bounds())
	line := crop.Canon().Intersect(whole)
	if line.Empty() {
		return "", fmt.Errorf("the crop %v has nothing of the picture %v", crop, whole)
	}

	scores, err := scan(ctx, program, img, orientation, line)
	if err != nil {
		return "", err
	}
	// Class 0 is no character. The dictionary has one on each line, and a space comes last.
	alphabet := []string{""}
	for _, entry := range dictionary {
		alphabet = append(alphabet, cmp.Or(strings.Trim(entry, " \t"), " "))
	}
	return spell(scores, append(alphabet, " "))
}

// corners returns the outer corners of a rectangle of pixels, whose centres are at whole coordinates.
func corners(r image.Rectangle) [4]vision.Point {
	left, top, right, bottom := float32(r.Min.X)-0.5, float32(r.Min.Y)-0.5, float32(r.Max.X)-0.5, float32(r.Max.Y)-0.5
	return [4]vision.Point{{X: left, Y: top}, {X: right, Y: top}, {X: right, Y: bottom}, {X: left, Y: bottom}}
}

// scan returns the score of each class at each step along the line, as (1, steps, classes).
func scan(ctx context.Context, program *graph.Program, img image.Image, orientation vision.Orientation, line image.Rectangle) (scores tensor.View[float32], err error) {
	const height, half = 32, 127.5 // the model wants BGR from −1 to 1, of any width
	width := max(height, height*line.Dx()/line.Dy())
	// A detector of text gives the four corners of a slanted line, which go here just as well.
	toInput, err := vision.Perspective(corners(line), corners(image.Rect(0, 0, width, height)))
	if err != nil {
		return scores, err
	}
	input := graph.As[float32](graph.Zeros(tensor.TypeFloat32, 1, 3, height, width))
	options := vision.Options{
		Height: height, Width: width, Order: vision.BGR, Orientation: orientation, Fill: [3]uint8{255, 255, 255},
		Mean: [3]float32{half, half, half}, Std: [3]float32{half, half, half},
	}
	if err := vision.Warp(input.Data(), img, toInput, options); err != nil {
		return scores, err
	}
	outputs, err := program.Run(ctx, nil, graph.Of(input))
	if err != nil {
		return scores, err
	}
	scores = graph.As[float32](outputs[0])
	return scores, scores.Err()
}

// spell returns the characters of the transcript.
func spell(scores tensor.View[float32], alphabet []string) (string, error) {
	if scores.Rank() != 3 || scores.Size(2) != len(alphabet) {
		return "", fmt.Errorf("the model gives %v, but the dictionary makes %d classes", scores.Shape(), len(alphabet))
	}
	transcripts := make([]sequence.Transcript, 1)
	if err := sequence.DecodeCTC(transcripts, scores, nil, sequence.DefaultCTC()); err != nil {
		return "", err
	}
	var line strings.Builder
	for _, symbol := range transcripts[0].Symbols {
		line.WriteString(alphabet[symbol.Class])
	}
	return line.String(), nil
}
