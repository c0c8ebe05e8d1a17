package vision_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"log"

	"github.com/lanes/lanes/kernels/detect"
	"github.com/lanes/lanes/kernels/tensor"
	"github.com/lanes/lanes/kernels/vision"
)

func ExampleLetterbox() {
	photo := image.NewYCbCr(image.Rect(0, 0, 192, 108), image.YCbCrSubsampleRatio420) // as from jpeg.Decode
	input := make([]float32, 3*64*64)
	mapping, err := vision.Letterbox(input, photo, vision.DefaultOptions(64, 64))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("the photo lies at", mapping.Content)
	fmt.Println("a box of the model's, in the photo:", mapping.Box(detect.Box{X0: 10, Y0: 20, X1: 30.5, Y1: 60}))
	// Output:
	// the photo lies at (0,14)-(64,50)
	// a box of the model's, in the photo: {30 18 91.5 108}
}

func ExamplePacked() {
	frame := &vision.Packed{Pix: []uint8{0, 0, 200, 100, 0, 0}, Width: 2, Height: 1, Order: vision.BGR} // red, blue
	input := make([]uint8, 4*1*3)
	options := vision.Options{Width: 4, Height: 1, Fit: vision.Stretch, Layout: vision.Interleaved}
	if _, err := vision.Letterbox(input, frame, options); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d\n", input)
	// Output: [200 0 0 150 0 25 50 0 75 0 0 100]
}

func ExampleReadPhoto() {
	var file bytes.Buffer
	if err := png.Encode(&file, image.NewGray(image.Rect(0, 0, 64, 48))); err != nil {
		log.Fatal(err)
	}
	photo, orientation, err := vision.ReadPhoto(&file, 50_000_000)
	if err != nil {
		log.Fatal(err)
	}
	// torchvision's Resize(32) and CenterCrop(28)
	options := vision.Options{Height: 28, Width: 28, Fit: vision.CenterCrop, ShortSide: 32, Resampling: vision.SmoothLinear, Orientation: orientation}
	mapping, err := vision.Letterbox(make([]float32, 3*28*28), photo, options)
	fmt.Println(mapping.Content, err)
	// Output: (-7,-2)-(35,30) <nil>
}

func ExampleReadPhotoFile() {
	_, _, err := vision.ReadPhotoFile("testdata/bgr.npy", 0)
	fmt.Println(err)
	// Output: vision.ReadPhotoFile: "testdata/bgr.npy": not a JPEG or PNG file
}

func ExampleOrientation_Bounds() {
	fmt.Println(vision.TurnClockwise.Bounds(image.Rect(0, 0, 4032, 3024)))
	// Output: (0,0)-(3024,4032)
}

func ExampleWarp() {
	picture := &image.Gray{Pix: []uint8{10, 20, 40}, Stride: 3, Rect: image.Rect(0, 0, 3, 1)}
	halfRight, input := vision.Transform{{1, 0, 0.5}, {0, 1, 0}, {0, 0, 1}}, make([]float32, 5)
	err := vision.Warp(input, picture, halfRight, vision.Options{Height: 1, Width: 5, Grey: true})
	fmt.Println(input, err)
	// Output: [5 15 30 20 0] <nil>
}

func ExampleCrop() {
	toInput, err := vision.Crop(vision.Point{X: 100, Y: 200}, vision.Point{X: 60, Y: 240}, 256, 192)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(toInput.Point(130, 305))
	// Output: 192 240
}

func ExampleSimilarity() {
	eyesAndMouth := []vision.Point{{X: 300, Y: 100}, {X: 300, Y: 170}, {X: 220, Y: 135}} // of someone lying down
	places := []vision.Point{{X: 38, Y: 52}, {X: 73, Y: 52}, {X: 55.5, Y: 92}}
	toInput, err := vision.Similarity(eyesAndMouth, places)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(toInput.Point(260, 135)) // the nose
	// Output: 55.5 72
}

func ExamplePerspective() {
	line := [4]vision.Point{{X: 10, Y: 50}, {X: 200, Y: 20}, {X: 205, Y: 60}, {X: 12, Y: 80}}
	toInput, err := vision.Perspective(line, [4]vision.Point{{X: 0, Y: 0}, {X: 160, Y: 0}, {X: 160, Y: 32}, {X: 0, Y: 32}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(toInput.Point(205, 60))
	// Output: 160 32
}

func ExampleTransform_Point() {
	fmt.Println(vision.Transform{{2, 0, 1}, {0, 2, 0}, {0, 0, 1}}.Point(3, 4))
	// Output: 7 8
}

func ExampleTransform_Inverse() {
	fmt.Println(vision.Transform{{2, 0, 1}, {0, 2, 0}, {0, 0, 1}}.Inverse().Point(7, 8))
	// Output: 3 4
}

func ExampleMapping_Frame() {
	photo := image.NewGray(image.Rect(0, 0, 6, 3))
	mapping, err := vision.Letterbox(make([]float32, 3*8*8), photo, vision.DefaultOptions(8, 8))
	if err != nil {
		log.Fatal(err)
	}
	logits := tensor.Of([]float32{ // as from a model with two classes, and rows of padding above and below
		9, 9, 1, 0, 1, 1, 9, 9,
		0, 0, 0, 1, 0, 0, 0, 0,
	}, 2, 4, 2)
	labels := make([]int32, 3*6)
	if err := detect.LabelMap(tensor.Of(labels, 3, 6), logits, mapping.Frame(8, 8)); err != nil {
		log.Fatal(err)
	}
	fmt.Println(labels[:6], labels[12:])
	// Output: [0 0 0 1 1 1] [0 0 0 0 0 0]
}
