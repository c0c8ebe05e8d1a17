package detect_test

import (
	"math"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/detect"
	"github.com/lanes/lanes/kernels/tensor"
)

func errorOf[T any](_ T, err error) error { return err }

func TestAWrongHeadNamesItsLikelyCause(t *testing.T) {
	v8, v5 := detect.DefaultYOLO(detect.YOLOv8, 80), detect.DefaultYOLO(detect.YOLOv5, 80)
	for _, c := range []struct {
		yolo  detect.YOLO
		shape []int
		cause string
	}{
		{v8, []int{1, 8400, 84}, "looks transposed (set Transposed to true)"},
		{v5, []int{1, 85, 25200}, "looks transposed"},
		{detect.DefaultYOLO(detect.YOLOv8, 3), []int{1, 84, 8400}, "fits 80 classes"},
		{detect.DefaultYOLO(detect.YOLOv8, 90), []int{84, 8400}, "fits 80 classes"},
		{detect.DefaultYOLO(detect.YOLOv8, 3), []int{8400, 84}, "looks transposed, and then fits 80 classes"},
		{v8, []int{1, 116, 8400}, "32 extra values"},
		{v8, []int{1, 25200, 85}, "looks like a YOLOv5 head"},
		{v5, []int{1, 84, 8400}, "looks like a YOLOv8 head"},
		{v8, []int{2, 84, 8400}, "one image"},
		{detect.YOLO{Layout: detect.YOLOX, Classes: 80, InputWidth: 640, InputHeight: 640}, []int{3549, 85}, "want 8400 for an input of 640×640"},
	} {
		found, err := c.yolo.Decode(make([]detect.Detection, 1), tensor.Scalar[float32](0).Expand(c.shape...))
		if testkit.Refused(t, err, kernels.ErrShape, "detect.YOLO.Decode", c.cause); len(found) != 1 {
			t.Errorf("dst has %d detections after an error, want the 1 that it had", len(found))
		}
	}
}

func TestRefusals(t *testing.T) {
	coder, ssd := detect.DefaultCoder(), detect.DefaultSSDEncoder()
	dst, labels, anchors := room[float32](2, 3, 4), room[int32](2, 3), room[float32](3, 4)
	truth := detect.Truth{Boxes: room[float32](2, 2, 4), Labels: tensor.Of([]int32{0, 0, 5, -1}, 2, 2)}
	assign := func(matches ...int32) detect.Assignment {
		return detect.Assignment{Samples: room[float32](2, 3), Matches: tensor.Of(matches, 2, 3)}
	}
	valid, targets := assign(0, 0, 0, 0, 0, 1), detect.SSDTargets{Labels: labels, Boxes: dst}
	shape, index, overlap, argument := kernels.ErrShape, kernels.ErrIndex, kernels.ErrOverlap, kernels.ErrArgument
	for words, c := range map[string]struct{ kind, err error }{
		"len(boxes) is 3, want 4":                  {shape, errorOf(detect.NMS(nil, make([]float32, 3), []float32{1}, nil, detect.Filter{}))},
		"len(classes) is 0, want 1":                {shape, errorOf(detect.NMS(nil, make([]float32, 4), []float32{1}, []int32{}, detect.Filter{}))},
		"Filter.IoU is -1":                         {argument, errorOf(detect.NMS(nil, nil, nil, nil, detect.Filter{IoU: -1}))},
		"Filter.Limit is -1":                       {argument, errorOf(detect.NMSDetections(nil, nil, detect.Filter{Limit: -1}))},
		"sigma is NaN":                             {argument, errorOf(detect.SoftNMS(nil, nil, nil, nil, detect.Filter{}, nan))},
		"InputWidth is 0":                          {argument, errorOf(detect.DefaultYOLO(detect.YOLOX, 1).Decode(nil, room[float32](1, 6)))},
		"logits has the shape [2 4], want [3 4]":   {shape, errorOf(detect.DefaultSSD().Decode(nil, room[float32](2, 4), anchors, anchors))},
		"overflows":                                {shape, errorOf(detect.Anchors(nil, detect.DefaultAnchorLayer(math.MaxInt, 2, 1, 1, 1)))},
		"layers[0].Step is 0":                      {argument, errorOf(detect.Anchors(nil, detect.DefaultAnchorLayer(1, 1, 0, 1, 1)))},
		"dst has the shape [2 3 4], want [2 3 2]":  {shape, detect.IoU(dst, anchors, truth.Boxes, detect.Continuous)},
		"dst and a share memory":                   {overlap, detect.MaxIoU(dst.Select(2, 0), dst, anchors, detect.Continuous)},
		"dst and boxes overlap in part":            {overlap, detect.ToCenter(dst.Slice(1, 0, 2), dst.Slice(1, 1, 3))},
		"at least one class":                       {shape, detect.DecodeClasses(labels, dst.Select(2, 0), room[float32](2, 3, 1), -1, 0)},
		"len(matchers) is 0":                       {argument, detect.Match(labels, room[float32](2, 3, 1))},
		"source is nil":                            {argument, detect.QuotaSampler{}.Sample(dst.Select(2, 0), valid.Matches, valid.Samples, nil)},
		"Matches[1][2] is 2, want -1 to 1":         {index, coder.Encode(dst, absent, assign(0, 0, 0, 0, 0, 2), anchors, truth.Boxes)},
		"Matches[0][1] is -2":                      {index, detect.EncodeClasses(labels, assign(0, -2, 0, 0, 0, 0), truth.Labels, -1)},
		"Samples[0][0] is positive":                {index, coder.Encode(dst, absent, assign(-1, -1, -1, -1, -1, -1), anchors, room[float32](2, 0, 4))},
		"Labels[1][1] is -1":                       {index, detect.EncodeClasses(labels, valid, truth.Labels, -1)},
		"Labels[1][0] is 5, want 0 to 0":           {index, coder.EncodePerClass(dst.Unsqueeze(0), absent, valid, anchors, truth)},
		"Labels[1][0] is 5, want 0 to 4":           {index, ssd.Encode(targets, anchors, truth, room[float32](2, 3, 6))},
		"dst.Labels has the shape [2 3], want [2 ": {shape, ssd.Encode(targets, room[float32](4, 4), truth, absent)},
		"targets and masks share memory":           {overlap, coder.Encode(dst, dst, valid, anchors, truth.Boxes)},
		"dst and truth.Boxes share memory":         {overlap, detect.DefaultScene(1, 1).Build(&detect.Graph{Boxes: truth.Boxes.Data()}, truth, absent)},
		"dst is nil":                               {argument, detect.DefaultScene(1, 1).Build(nil, truth, absent)},
	} {
		testkit.Refused(t, c.err, c.kind, "detect.", words)
	}
	testkit.Equal(t, "dst", dst.Data(), slices.Repeat([]float32{garbage}, 24))
	testkit.Equal(t, "labels", labels.Data(), slices.Repeat([]int32{garbage}, 6))
}

func TestSizesBeyondTheLimits(t *testing.T) {
	const m = 9000
	crowd := detect.Truth{Boxes: tensor.Scalar[float32](1).Expand(m, 4), Labels: tensor.Scalar[int32](0).Expand(m)}
	testkit.Refused(t, detect.DefaultScene(1, 1).Build(new(detect.Graph), crowd, absent), kernels.ErrShape, "81000000 nodes and edges")
	if math.MaxInt > math.MaxInt32 {
		_, err := detect.NMSDetections(nil, []detect.Detection{{}, {Class: math.MaxInt}}, detect.DefaultFilter())
		testkit.Refused(t, err, kernels.ErrIndex, "found[1].Class")
	}
}
