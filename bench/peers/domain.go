package main

import (
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/lanes/lanes/bench/internal/workload"
	"github.com/lanes/lanes/internal/files/npy"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/detect"
	"github.com/lanes/lanes/kernels/loss"
	"github.com/lanes/lanes/kernels/pose"
	"github.com/lanes/lanes/kernels/quant"
	"github.com/lanes/lanes/kernels/tensor"
	"github.com/lanes/lanes/kernels/vision"
)

func logSoftmaxOverChannels(x floats32) workload.Job {
	out := blank[float32](x.Shape...)
	dst, logits := view[float32](out), view[float32](x.Array())
	return workload.Job{
		Operator: "log_softmax", Inputs: []workload.Array{x.Array()}, Options: workload.Options{"axis": 1},
		Call:    func() error { return tensor.LogSoftmax(dst, logits, 1) },
		Results: workload.Fixed(out), Tolerance: workload.SoftmaxTolerance(x.Shape[1]),
	}
}

func multiBoxLoss(logits floats32) workload.Job {
	images, anchors, classes := logits.Shape[0], logits.Shape[1], logits.Shape[2]
	boxes, targets := workload.Normal(1, images, anchors, 4).Array(), workload.Normal(2, images, anchors, 4).Array()
	labels := workload.Of(workload.Labels[int32](images*anchors, classes), images, anchors)
	batch := loss.MultiBoxBatch{
		Logits: view[float32](logits.Array()), Labels: view[int32](labels),
		Boxes: view[float32](boxes), BoxTargets: view[float32](targets),
	}
	multiBox := loss.DefaultMultiBox()
	dst := loss.MultiBoxResult{Total: make([]float32, images), Class: make([]float32, images), Box: make([]float32, images)}
	return workload.Job{
		Operator: "multibox_loss", Inputs: []workload.Array{logits.Array(), boxes, targets, labels},
		Options: workload.Options{"ratio": 3},
		Call:    func() error { return multiBox.Compute(dst, batch) },
		Results: workload.Fixed(workload.Of(dst.Total), workload.Of(dst.Class), workload.Of(dst.Box)), Tolerance: peerTolerance,
		Unread: (len(boxes.Data) + len(targets.Data)) / 100 * 99, // those of the negatives
	}
}

// scatteredBoxes returns the corners of boxes with sides of 20 to 120, in a square of 1000.
func scatteredBoxes(seed, n int) []float32 {
	r, corners := testkit.Rand(seed), make([]float32, 0, 4*n)
	for range n {
		x, y := 880*r.Float32(), 880*r.Float32()
		corners = append(corners, x, y, x+20+100*r.Float32(), y+20+100*r.Float32())
	}
	return corners
}

func suppression() workload.Job {
	const candidates, objects, jitter = 4000, 200, 0.05
	r, truth := testkit.Rand(1), scatteredBoxes(0, objects)
	boxes, scores := make([]float32, 4*candidates), make([]float32, candidates)
	for i, rank := range r.Perm(candidates) { // no two scores tie
		object := truth[4*(i%objects):][:4]
		for c, corner := range object {
			side := object[2+c%2] - object[c%2]
			boxes[4*i+c] = corner + jitter*side*float32(r.NormFloat64())
		}
		scores[i] = float32(rank+1) / candidates
	}
	var kept []int
	filter := detect.Filter{IoU: 0.45}
	return workload.Job{
		Operator: "nms", Inputs: []workload.Array{workload.Of(boxes, candidates, 4), workload.Of(scores)},
		Options: workload.Options{"iou": float64(filter.IoU)},
		Call: func() (err error) {
			kept, err = detect.NMS(kept[:0], boxes, scores, nil, filter)
			return err
		},
		Results: func() []workload.Array { return []workload.Array{workload.Of(converted[int64](kept))} },
	}
}

func letterbox() workload.Job {
	const width, height, side = 1920, 1080, 640
	r, frame := testkit.Rand(0), &vision.Packed{Pix: make([]uint8, 3*width*height), Width: width, Height: height, Order: vision.BGR}
	for i := range frame.Pix {
		frame.Pix[i] = uint8(r.Uint32())
	}
	dst, options := make([]float32, 3*side*side), vision.DefaultOptions(side, side)
	return workload.Job{
		Operator: "letterbox", Inputs: []workload.Array{workload.Of(frame.Pix, height, width, 3)},
		Options: workload.Options{"side": side, "fill": float64(options.Fill[0])},
		Call: func() error {
			_, err := vision.Letterbox(dst, frame, options)
			return err
		},
		Results:   workload.Fixed(workload.Of(dst)),
		Tolerance: 1.0 / 255,              // the peers round to bytes
		Unread:    len(frame.Pix) / 3 * 2, // at a third of the size, every sample lies on a row
	}
}

// yoloRow runs on the output of a real model, since the time depends on how many anchors pass.
func yoloRow(target float64) workload.Workload {
	w := workload.Workload{Name: "YOLOv8 head to detections", Target: target}
	folder := os.Getenv("LANES_DATA")
	if folder == "" {
		w.Skip = "LANES_DATA does not name the folder of real model outputs"
		return w
	}
	var head []float32
	array, err := npy.ReadFile(filepath.Join(folder, "yolov8_street", "head.npy"))
	if err == nil {
		head, err = npy.Values[float32](array)
	}
	switch {
	case err != nil:
		w.Skip = err.Error()
	case !slices.Equal(array.Shape, []int{1, 84, 8400}):
		w.Skip = "yolov8_street/head.npy is not 1×84×8400"
	default:
		w.Build = func() workload.Job { return yoloHead(workload.Of(head, array.Shape[1:]...)) }
	}
	return w
}

func yoloHead(head workload.Array) workload.Job {
	var found []detect.Detection
	yolo, input := detect.YOLO{Layout: detect.YOLOv8, Classes: head.Shape[0] - 4, Filter: detect.DefaultFilter()}, view[float32](head)
	return workload.Job{
		Operator: "yolov8", Inputs: []workload.Array{head},
		Options: workload.Options{"score": float64(yolo.Filter.Score), "iou": float64(yolo.Filter.IoU)},
		Call: func() (err error) {
			found, err = yolo.Decode(found[:0], input)
			return err
		},
		Results: func() []workload.Array { return detectionArrays(found) }, Tolerance: peerTolerance,
	}
}

func detectionArrays(found []detect.Detection) []workload.Array {
	var anchors, classes []int64
	var scores, corners []float32
	for _, d := range found {
		anchors, classes = append(anchors, int64(d.Anchor)), append(classes, int64(d.Class))
		scores, corners = append(scores, d.Score), append(corners, d.Box.X0, d.Box.Y0, d.Box.X1, d.Box.Y1)
	}
	return []workload.Array{workload.Of(anchors), workload.Of(classes), workload.Of(scores), workload.Of(corners)}
}

func overlap() workload.Job {
	return pairsOfBoxes("iou", 8732, 50, func(dst, a, b tensor.View[float32]) error { return detect.IoU(dst, a, b, detect.Continuous) })
}

func pairsOfBoxes(operator string, anchors, objects int, compare func(dst, a, b tensor.View[float32]) error) workload.Job {
	first, second := workload.Of(scatteredBoxes(0, anchors), anchors, 4), workload.Of(scatteredBoxes(1, objects), objects, 4)
	out := blank[float32](anchors, objects)
	dst, a, b := view[float32](out), view[float32](first), view[float32](second)
	return workload.Job{
		Operator: operator, Inputs: []workload.Array{first, second},
		Call:    func() error { return compare(dst, a, b) },
		Results: workload.Fixed(out), Tolerance: peerTolerance,
	}
}

// fakeQuantisation finds the largest magnitude, quantises to 8 bits, and dequantises.
func fakeQuantisation(x floats32) workload.Job {
	const levels = 127
	// The peers round ties to even, so values next to a tie are moved off it.
	step := kernels.AbsMax(x.Data) / levels
	for i, value := range x.Data {
		if _, fraction := math.Modf(math.Abs(float64(value / step))); math.Abs(fraction-0.5) < 0.001 {
			x.Data[i] += step / 100
		}
	}
	dst := make([]float32, len(x.Data))
	quantizer, configErr := quant.NewQuantizer(quant.DefaultConfig())
	return workload.Job{
		Operator: "fake_quantise", Inputs: []workload.Array{x.Array()}, Options: workload.Options{"levels": levels},
		Call: func() error {
			if configErr != nil {
				return configErr
			}
			_, err := quantizer.QuantizeDequantize(dst, x.Data)
			return err
		},
		Results: workload.Fixed(workload.Of(dst)), Tolerance: peerTolerance,
	}
}

func heatmapPeaks(x floats32) workload.Job {
	coords, values := blank[float32](x.Shape[0], x.Shape[1], 2), blank[float32](x.Shape[:2]...)
	points, scores, heatmaps := view[float32](coords), view[float32](values), view[float32](x.Array())
	return workload.Job{
		Operator: "heatmap_peaks", Inputs: []workload.Array{x.Array()},
		Call:    func() error { return pose.Peaks(points, scores, heatmaps) },
		Results: workload.Fixed(coords, values),
	}
}

func crossEntropy(x floats32) workload.Job {
	images, classes, height, width := x.Shape[0], x.Shape[1], x.Shape[2], x.Shape[3]
	targets := workload.Of(workload.Indices(images*height*width, classes), images, height, width)
	gradient, options := blank[float32](x.Shape...), loss.DefaultCrossEntropy()
	dst := loss.Result[float32]{Grad: view[float32](gradient)}
	logits, labels, value := view[float32](x.Array()), view[int64](targets), make([]float64, 1)
	return workload.Job{
		Operator: "cross_entropy", Inputs: []workload.Array{x.Array(), targets},
		Call: func() error {
			total, err := loss.CrossEntropy(dst, logits, labels, nil, options)
			value[0] = total.Value
			return err
		},
		Results: workload.Fixed(workload.Of(value), gradient), Tolerance: peerTolerance,
	}
}
