package main

import (
	"math/rand/v2"
	"testing"

	"github.com/lanes/lanes/internal/testkit"
	"github.com/lanes/lanes/kernels/detect"
	"github.com/lanes/lanes/kernels/tensor"
)

// boxesAroundObjects returns n boxes in a 640×640 image, each a jittered copy of one of the objects.
func boxesAroundObjects(r *rand.Rand, n, objects int) []float32 {
	boxes := make([]float32, 0, 4*n)
	for range n {
		object := testkit.Rand(r.IntN(objects))
		x, y, w, h := 560*object.Float32(), 560*object.Float32(), 20+60*object.Float32(), 20+60*object.Float32()
		for _, v := range [4]float32{x, y, x + w, y + h} {
			boxes = append(boxes, v+2*float32(r.NormFloat64()))
		}
	}
	return boxes
}

func uniformScores(r *rand.Rand, n int, limit float32) []float32 {
	scores := make([]float32, n)
	for i := range scores {
		scores[i] = limit * r.Float32()
	}
	return scores
}

func BenchmarkNMS(b *testing.B) {
	r := testkit.Rand(1)
	var kept []int
	suppress := func(name string, n, objects, classCount int) {
		boxes, scores, classes := boxesAroundObjects(r, n, objects), uniformScores(r, n, 1), []int32(nil)
		for i := 0; i < n && classCount > 1; i++ {
			classes = append(classes, int32(r.IntN(classCount)))
		}
		timePrimitive(b, name, 5*n, func() (err error) {
			kept, err = detect.NMS(kept[:0], boxes, scores, classes, detect.Filter{IoU: 0.5})
			return err
		})
	}
	suppress("4000_around_200", 4000, 200, 1)
	suppress("100000_of_80_classes", 100_000, 200, 80)

	boxes, scores, found := boxesAroundObjects(r, 1000, 50), uniformScores(r, 1000, 1), []detect.Detection(nil)
	timePrimitive(b, "soft_1000", 5*1000, func() (err error) {
		found, err = detect.SoftNMS(found[:0], boxes, scores, nil, detect.DefaultFilter(), 0.5)
		return err
	})
}

func BenchmarkDetectorHead(b *testing.B) {
	r := testkit.Rand(1)
	var found []detect.Detection
	yolo := func(name string, layout detect.Layout, transposed bool, n, values int) {
		rows := uniformScores(r, n*values, 0.01)
		for range 100 {
			copy(rows[r.IntN(n)*values:], append(boxesAroundObjects(r, 1, 12), 0.9, 0.5+r.Float32()/2))
		}
		head, y := tensor.Of(rows, n, values), detect.DefaultYOLO(layout, 80)
		if y.Transposed = transposed; (layout == detect.YOLOv8) != transposed {
			columns := tensor.Of(make([]float32, len(rows)), values, n)
			testkit.Must(b, tensor.Copy(columns, head.Transpose(1, 0)))
			head = columns
		}
		timePrimitive(b, name, len(rows), func() (err error) { found, err = y.Decode(found[:0], head); return err })
	}
	yolo("YOLOv8", detect.YOLOv8, false, 8400, 84)
	yolo("YOLOv8_transposed", detect.YOLOv8, true, 8400, 84)
	yolo("YOLOv5", detect.YOLOv5, false, 25200, 85)

	const n, cols = 8732, 21
	logits, deltas, anchors := testkit.Normal[float32](r, n*cols), testkit.Normal[float32](r, 4*n), boxesAroundObjects(r, n, n)
	for row := range n {
		if r.IntN(30) > 0 {
			logits[row*cols] += 8
		}
	}
	timePrimitive(b, "SSD", n*cols, func() (err error) {
		found, err = detect.DefaultSSD().Decode(found[:0], tensor.Of(logits, n, cols), tensor.Of(deltas, n, 4), tensor.Of(anchors, n, 4))
		return err
	})
}

func BenchmarkBoxes(b *testing.B) {
	const n, m = 8732, 50
	r := testkit.Rand(1)
	anchors, boxes := tensor.Of(boxesAroundObjects(r, n, n), n, 4), tensor.Of(boxesAroundObjects(r, m, n), m, 4)
	iou, best, decoded := tensor.Of(make([]float32, n*m), n, m), tensor.Of(make([]float32, n), n), tensor.Of(make([]float32, 4*n), n, 4)
	deltas, matches := tensor.Of(testkit.Normal[float32](r, 4*n), n, 4), tensor.Of(make([]int32, n), n)
	testkit.Must(b, detect.IoU(iou, anchors, boxes, detect.Continuous))

	timePrimitive(b, "IoU", n*m, func() error { return detect.IoU(iou, anchors, boxes, detect.Continuous) })
	timePrimitive(b, "MaxIoU", 5*n, func() error { return detect.MaxIoU(best, anchors, boxes, detect.Continuous) })
	timePrimitive(b, "Decode", 12*n, func() error { return detect.DefaultCoder().Decode(decoded, deltas, anchors) })
	timePrimitive(b, "Match", n*m, func() error {
		return detect.Match(matches, iou, detect.DefaultMatcher(detect.Bipartite), detect.DefaultMatcher(detect.Maximum))
	})
}

func BenchmarkSSDTargets(b *testing.B) {
	const images, n, m = 32, 8732, 16
	r, ssd := testkit.Rand(1), detect.DefaultSSDEncoder()
	anchors := tensor.Of(boxesAroundObjects(r, n, n), n, 4)
	testkit.Must(b, detect.ToCenter(anchors, anchors))
	truth := detect.Truth{Boxes: tensor.Of(boxesAroundObjects(r, images*m, n), images, m, 4), Labels: tensor.Of(make([]int32, images*m), images, m)}
	dst := detect.SSDTargets{Labels: tensor.Of(make([]int32, images*n), images, n), Boxes: tensor.Of(make([]float32, images*n*4), images, n, 4)}
	timePrimitive(b, "32x8732x16", images*n*5, func() error { return ssd.Encode(dst, anchors, truth, tensor.View[float32]{}) })
}
