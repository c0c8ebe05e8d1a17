package vision_test

import (
	"fmt"
	"image"
	"log"

	"github.com/lanes/lanes/kernels/detect"
	"github.com/lanes/lanes/kernels/tensor"
	"github.com/lanes/lanes/kernels/vision"
)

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
