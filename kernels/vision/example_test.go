package vision_test

import (
	"fmt"
	"image"
	"log"

	"github.com/lanes/lanes/kernels/detect"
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
