package detect_test

import (
	"fmt"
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
