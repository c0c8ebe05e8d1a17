package detect_test

import (
	"fmt"
	"image"
	"log"

	"github.com/lanes/lanes/kernels/detect"
	"github.com/lanes/lanes/kernels/tensor"
)

func ExampleYOLO_Decode() {
	head := tensor.Of([]float32{ // a column for each of three anchors
		100, 104, 300, // cx
		100, 100, 200, // cy
		40, 40, 80, // w
		60, 60, 20, // h
		0.9, 0.8, 0.1, // class 0
		0.1, 0.1, 0.7, // class 1
	}, 1, 6, 3)
	found, err := detect.DefaultYOLO(detect.YOLOv8, 2).Decode(nil, head)
	if err != nil {
		log.Fatal(err)
	}
	for _, d := range found {
		fmt.Printf("%+v\n", d)
	}
	// Output:
	// {Box:{X0:80 Y0:70 X1:120 Y1:130} Score:0.9 Class:0 Anchor:0}
	// {Box:{X0:260 Y0:190 X1:340 Y1:210} Score:0.7 Class:1 Anchor:2}
}

func ExampleNMS() {
	boxes := []float32{0, 0, 10, 10, 1, 1, 11, 11, 1, 1, 11, 11}
	fmt.Println(detect.NMS(nil, boxes, []float32{0.6, 0.9, 0.5}, []int32{0, 0, 1}, detect.DefaultFilter()))
	// Output: [1 2] <nil>
}

func ExampleIoU() {
	a, b := tensor.Of([]float32{0, 0, 10, 10}, 1, 4), tensor.Of([]float32{0, 0, 10, 5, 20, 20, 30, 30}, 2, 4)
	iou := make([]float32, 2)
	if err := detect.IoU(tensor.Of(iou, 1, 2), a, b, detect.Continuous); err != nil {
		log.Fatal(err)
	}
	fmt.Println(iou)
	// Output: [0.5 0]
}

func ExampleSSDEncoder_Encode() {
	anchors, err := detect.Anchors(nil, detect.DefaultAnchorLayer(1, 2, 32, 20, 80))
	if err != nil {
		log.Fatal(err)
	}
	n := len(anchors) / 4
	truth := detect.Truth{ // one object of class 2, and padding
		Boxes:  tensor.Of([]float32{32, 8, 62, 22, 0, 0, 0, 0}, 1, 2, 4),
		Labels: tensor.Of([]int32{2, -1}, 1, 2),
	}
	labels, deltas := make([]int32, n), make([]float32, 4*n)
	dst := detect.SSDTargets{Labels: tensor.Of(labels, 1, n), Boxes: tensor.Of(deltas, 1, n, 4)}
	var noLogits tensor.View[float32] // leaves the mining of negatives to the loss
	if err := detect.DefaultSSDEncoder().Encode(dst, tensor.Of(anchors, n, 4), truth, noLogits); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v %.2f\n", labels, deltas[4*6:4*7])
	// Output: [0 0 0 0 3 0 3 0] [-0.35 -0.71 0.29 -0.05]
}

func ExampleDETR_Decode() {
	logits := tensor.Of([]float32{ // two classes, and "no object"
		0, 0, 5,
		0, 3, 0,
	}, 1, 2, 3)
	boxes := tensor.Of([]float32{0.1, 0.1, 0.1, 0.1, 0.5, 0.5, 0.25, 0.5}, 1, 2, 4)
	found, err := detect.DefaultDETR(detect.Softmax, 480, 640).Decode(nil, logits, boxes)
	if err != nil {
		log.Fatal(err)
	}
	for _, d := range found {
		fmt.Printf("query %d: class %d, %.2f, %v\n", d.Anchor, d.Class, d.Score, d.Box)
	}
	// Output: query 1: class 1, 0.91, {240 120 400 360}
}

func ExampleDefaultDETR() {
	rtDETR := detect.DefaultDETR(detect.Sigmoid, 640, 640)
	rtDETR.Limit = 300
	found, err := rtDETR.Decode(nil, tensor.Of([]float32{1, -4, 2}, 1, 3), tensor.Of([]float32{0.5, 0.5, 1, 1}, 1, 4))
	if err != nil {
		log.Fatal(err)
	}
	for _, d := range found {
		fmt.Printf("query %d: class %d, %.2f\n", d.Anchor, d.Class, d.Score)
	}
	// Output:
	// query 0: class 2, 0.88
	// query 0: class 0, 0.73
}

func ExampleYOLO_Extras() {
	head := tensor.Of([]float32{100, 100, 40, 60, 0.9, 7, 8}, 1, 7, 1) // a box, a class and two more values
	extras, err := detect.YOLO{Layout: detect.YOLOv8, Classes: 1, Extra: 2}.Extras(head)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(extras.Shape(), extras.Data())
	// Output: [1 2] [7 8]
}

func ExampleMasks() {
	frame := detect.Frame{InputWidth: 8, InputHeight: 8, Source: image.Rect(0, 0, 4, 4), Content: image.Rect(0, 0, 8, 8)}
	prototypes := tensor.Of([]float32{1, 0, 1, 0 /* left */, 0, 1, 0, 1 /* right */}, 2, 2, 2)
	coefficients := tensor.Of([]float32{1, -1}, 1, 2)
	found := []detect.Detection{{Box: detect.Box{X0: 0, Y0: 1, X1: 3, Y1: 3}, Anchor: 0}}
	masks, err := detect.Masks(nil, found, coefficients, prototypes, frame)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v %d\n", masks[0].Rect, masks[0].Pix)
	// Output: (0,1)-(3,3) [255 255 0 255 255 0]
}

func ExampleLabelMap() {
	frame := detect.Frame{InputWidth: 2, InputHeight: 1, Source: image.Rect(0, 0, 6, 1), Content: image.Rect(0, 0, 2, 1)}
	logits := tensor.Of([]float32{4, 0 /* class 0 */, 0, 4 /* class 1 */, 3, 3 /* class 2 */}, 3, 1, 2)
	labels := make([]int32, 6)
	if err := detect.LabelMap(tensor.Of(labels, 1, 6), logits, frame); err != nil {
		log.Fatal(err)
	}
	fmt.Println(labels)
	// Output: [0 0 2 2 1 1]
}

func ExampleGIoU() {
	a, b := tensor.Of([]float32{0, 0, 1, 1}, 1, 4), tensor.Of([]float32{1, 0, 2, 1, 3, 0, 4, 1}, 2, 4)
	giou := make([]float32, 2)
	fmt.Println(detect.GIoU(tensor.Of(giou, 1, 2), a, b), giou)
	// Output: <nil> [0 -0.5]
}

func ExampleDIoU() {
	a, b := tensor.Of([]float32{0, 0, 2, 3}, 1, 4), tensor.Of([]float32{2, 0, 4, 3}, 1, 4)
	diou := make([]float32, 1)
	fmt.Println(detect.DIoU(tensor.Of(diou, 1, 1), a, b), diou)
	// Output: <nil> [-0.16]
}

func ExampleCIoU() {
	a, b := tensor.Of([]float32{-4, -4, 4, 4}, 1, 4), tensor.Of([]float32{-2, -2, 2, 2, -4, -1, 4, 1}, 2, 4)
	ciou := make([]float32, 2)
	if err := detect.CIoU(tensor.Of(ciou, 1, 2), a, b); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", ciou) // both cover a quarter, but one has another shape
	// Output: [0.250 0.234]
}
