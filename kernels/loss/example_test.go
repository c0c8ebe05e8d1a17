package loss_test

import (
	"fmt"
	"log"

	"github.com/lanes/lanes/kernels/loss"
	"github.com/lanes/lanes/kernels/tensor"
)

func ExampleMultiBox() {
	// One image, with a positive, two negatives and an ignored anchor.
	boxes, targets := make([]float32, 16), make([]float32, 16)
	copy(targets, []float32{0.5, -2, 0, 1})
	batch := loss.MultiBoxBatch{
		Logits:     tensor.Of([]float32{0, 1, 0, 0, 0, 2, 0, 3}, 1, 4, 2),
		Boxes:      tensor.Of(boxes, 1, 4, 4),
		BoxTargets: tensor.Of(targets, 1, 4, 4),
		Labels:     tensor.Of([]int32{1, 0, 0, -1}, 1, 4),
	}
	dst := loss.MultiBoxResult{
		Total: make([]float32, 1), Class: make([]float32, 1), Box: make([]float32, 1),
		GradLogits: tensor.Of(make([]float32, 8), 1, 4, 2),
	}
	multiBox := loss.DefaultMultiBox()
	multiBox.NegativeRatio = 1
	if err := multiBox.Compute(dst, batch); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f = %.3f + %.3f\n%.2f\n", dst.Total[0], dst.Class[0], dst.Box[0], dst.GradLogits.Data())
	// Output:
	// 4.565 = 2.440 + 2.125
	// [0.27 -0.27 0.00 0.00 -0.88 0.88 0.00 0.00]
}

func ExampleCrossEntropy() {
	// One image with two classes and four pixels, the last of them unlabelled.
	logits := tensor.Of([]float32{0, 0, 0, 0, 1, -1, 2, 5}, 1, 2, 4)
	labels := tensor.Of([]int64{1, 0, 0, 255}, 1, 4)
	opt := loss.DefaultCrossEntropy()
	opt.Ignore = 255

	// The gradient may take the place of the logits.
	total, err := loss.CrossEntropy(loss.Result[float32]{Grad: logits}, logits, labels, nil, opt)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f over %d pixels\n%.2f\n", total.Value, total.Count, logits.Data())
	// Output:
	// 0.918 over 3 pixels
	// [0.09 -0.09 -0.29 0.00 -0.09 0.09 0.29 0.00]
}

func ExampleSigmoidFocal() {
	// Three anchors by two classes. The mask broadcasts, and leaves out the last anchor.
	logits := tensor.Of([]float32{0, -3, -3, 1, 9, 9}, 3, 2)
	targets := tensor.Of([]float32{1, 0, 0, 0, 0, 0}, 3, 2)
	mask := tensor.Of([]bool{true, true, false}, 3, 1)

	terms := tensor.Of(make([]float32, 6), 3, 2)
	if _, err := loss.SigmoidFocal(loss.Result[float32]{Terms: terms}, logits, targets, mask, loss.DefaultFocal()); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", terms.Data())
	// Output: [0.043 0.000 0.000 0.526 0.000 0.000]
}
