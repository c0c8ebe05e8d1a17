package main

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/detect"
	"github.com/lanes/lanes/kernels/pose"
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

// BenchmarkManyClasses has pairs of calls that should take about as long as each other.
func BenchmarkManyClasses(b *testing.B) {
	const n = 20_000
	r := testkit.Rand(1)
	boxes, scores, classes := boxesAroundObjects(r, n, 2000), uniformScores(r, n, 1), make([]int32, n)
	var kept []int
	var found []detect.Detection
	for _, count := range []int32{3, 800} {
		for i := range classes {
			classes[i] = r.Int32N(count)
		}
		for _, limit := range []int{500, 1000, 0} {
			name, f := fmt.Sprintf("%d_classes_limit_%d", count, limit), detect.Filter{IoU: 0.5, Limit: limit}
			timePrimitive(b, "NMS_"+name, 5*n, func() (err error) { kept, err = detect.NMS(kept[:0], boxes, scores, classes, f); return err })
			timePrimitive(b, "SoftNMS_"+name, 5*n, func() (err error) {
				found, err = detect.SoftNMS(found[:0], boxes, scores, classes, f, 0.5)
				return err
			})
		}
	}
}

// BenchmarkContestedAnchors has boxes that all want the same anchors, beside boxes that do not.
func BenchmarkContestedAnchors(b *testing.B) {
	const n, m = 2000, 300
	r := testkit.Rand(1)
	byAnchor, byBox, matches := uniformScores(r, n, 1), uniformScores(r, m, 1), tensor.Of(make([]int32, n), n)
	match := func(name string, pair func(anchor, box int) float32) {
		iou := make([]float32, n*m)
		for i := range iou {
			iou[i] = pair(i/m, i%m)
		}
		timePrimitive(b, name, n*m, func() error {
			return detect.Match(matches, tensor.Of(iou, n, m), detect.DefaultMatcher(detect.Bipartite))
		})
	}
	match("uncontested", func(int, int) float32 { return r.Float32() })
	match("constant", func(int, int) float32 { return 0.5 })
	match("equal_columns", func(anchor, _ int) float32 { return byAnchor[anchor] })
	match("equal_rows", func(_, box int) float32 { return byBox[box] })
	match("scaled_columns", func(anchor, box int) float32 { return byAnchor[anchor] * byBox[box] })

	ssd, anchors := detect.DefaultSSDEncoder(), tensor.Of(boxesAroundObjects(r, n, 1), n, 4)
	ssd.Coder.CornerAnchors = true
	dst := detect.SSDTargets{Labels: matches, Boxes: tensor.Of(make([]float32, 4*n), n, 4)}
	truth := detect.Truth{Boxes: anchors.Slice(0, 0, 1).Expand(m, 4), Labels: tensor.Of(make([]int32, m), m)}
	timePrimitive(b, "SSD_equal_boxes", n*m, func() error { return ssd.Encode(dst, anchors, truth, tensor.View[float32]{}) })
}

// BenchmarkNarrowDetection does the same amount of work with one axis of each width.
func BenchmarkNarrowDetection(b *testing.B) {
	const size = 1 << 17
	r := testkit.Rand(1)
	x, boxes, out, ids := uniformScores(r, 4*size, 1), boxesAroundObjects(r, size, 50), make([]float32, 4*size), make([]int32, size)
	floats := func(data []float32, shape ...int) tensor.View[float32] {
		n := 1
		for _, size := range shape {
			n *= size
		}
		return tensor.Of(data[:n], shape...)
	}
	for _, w := range []int{2, 4, 8, 16, 64} {
		n := size / w
		time := func(name string, call func() error) { timePrimitive(b, fmt.Sprintf("%s_%d", name, w), size, call) }
		for _, cols := range []int{4, 128, 2048} {
			outer := n / cols
			time(fmt.Sprintf("DecodeClasses_%d_inner", cols), func() error {
				return detect.DecodeClasses(tensor.Of(ids[:outer*w], outer, w), floats(out, outer, w), floats(x, outer, cols, w), 1, 0.5)
			})
		}
		time("DecodeClasses_last", func() error {
			return detect.DecodeClasses(tensor.Of(ids[:n], n), floats(out, n), floats(x, n, w), 1, 0.5)
		})
		time("DecodePerClass", func() error {
			return detect.DecodePerClass(tensor.Of(ids, n, w), floats(out, n, w), floats(x, n, w+1), 0.5)
		})
		time("IoU", func() error {
			return detect.IoU(floats(out, n, w), floats(boxes, n, 4), floats(boxes, w, 4), detect.Continuous)
		})
		time("MaxIoU", func() error {
			return detect.MaxIoU(floats(out, w), floats(boxes, w, 4), floats(boxes, n, 4), detect.Continuous)
		})
		time("Match", func() error {
			return detect.Match(tensor.Of(ids[:n], n), floats(x, n, w), detect.DefaultMatcher(detect.Bipartite))
		})
		time("Decode", func() error {
			return detect.Coder{}.Decode(floats(out, n/4, w, 4), floats(x, n/4, w, 4), floats(boxes, w, 4))
		})
		time("Refine", func() error {
			return detect.Coder{}.Refine(floats(out, n/4, 4, w), floats(boxes, n/4, 4), floats(x, n/4, 4*w), 0, 0)
		})
		time("Peaks", func() error { return pose.Peaks(floats(out, n, 1, 2), tensor.View[float32]{}, floats(x, n, 1, w/2, 2)) })
	}
}
