package detect_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/detect"
	"github.com/lanes/lanes/kernels/tensor"
)

func errorOf[T any](_ T, err error) error { return err }

func TestAWrongHeadNamesEachPlausibleReading(t *testing.T) {
	const (
		finished = "it looks like an end-to-end head, if each detection starts with x0, y0, x1, y1, score, class"
		likeV5   = "it looks like a YOLOv5 head (YOLOX, if its boxes are relative to their cells)"
	)
	v8, v5, endToEnd := detect.DefaultYOLO(detect.YOLOv8, 80), detect.DefaultYOLO(detect.YOLOv5, 80), detect.DefaultYOLO(detect.EndToEnd, 80)
	three, masks := detect.DefaultYOLO(detect.YOLOv8, 3), detect.YOLO{Classes: 80, Extra: 32}
	yolox := func(classes int) detect.YOLO {
		return detect.YOLO{Layout: detect.YOLOX, Classes: classes, InputWidth: 640, InputHeight: 640}
	}
	for _, c := range []struct {
		yolo       detect.YOLO
		rows, cols int
		advice     string // all of it
	}{
		{v8, 8400, 84, "it looks transposed (set Transposed to true)"},
		{v5, 85, 25200, "it looks transposed (set Transposed to true)"},
		{v8, 300, 84, "it looks transposed (set Transposed to true)"},
		{three, 84, 8400, "it fits 80 classes, or 77 extra values"},
		{detect.DefaultYOLO(detect.YOLOv8, 90), 84, 8400, "it fits 80 classes"},
		{masks, 84, 8400, "it fits 48 classes, or 0 extra values"},
		{v8, 116, 8400, "it fits 112 classes, or 32 extra values"},
		{v8, 56, 8400, "it fits 52 classes, or 1 class with 51 extra values"},
		{v8, 25200, 85, likeV5 + "; or it looks transposed, and then fits 81 classes, or 1 extra value (set Transposed to true)"},
		{v5, 84, 8400, "it looks like a YOLOv8 head; or it looks transposed, and then fits 79 classes (set Transposed to true)"},
		{v8, 8400, 6, "it looks transposed, and then fits 2 classes (set Transposed to true); or " + likeV5 + ", and then fits 1 class"},
		{v8, 6, 8400, "it fits 2 classes"},
		{v8, 3, 8400, ""},

		{v8, 300, 6, finished + " (set Layout to EndToEnd)"},
		{v5, 100, 6, finished + " (set Layout to EndToEnd)"},
		{v8, 5, 6, finished + " (set Layout to EndToEnd)"},
		{v8, 6, 300, finished + " (set Layout to EndToEnd and Transposed to true)"},
		{v8, 300, 38, finished + " (set Layout to EndToEnd and Extra to 32)"},
		{masks, 300, 38, finished + " (set Layout to EndToEnd)"},
		{yolox(1), 300, 6, finished + " (set Layout to EndToEnd)"},
		{v5, 252, 6, finished + " (set Layout to EndToEnd); or it fits 1 class"},
		{endToEnd, 300, 57, finished + " (set Extra to 51)"},
		{endToEnd, 84, 8400, "it looks like a YOLOv8 head"},
		{endToEnd, 25200, 85, likeV5},

		{yolox(80), 25200, 85, "with three to a cell, it looks like a YOLOv5 head"},
		{yolox(80), 3549, 85, ""},
	} {
		found, err := c.yolo.Decode(make([]detect.Detection, 1), tensor.Scalar[float32](0).Expand(1, c.rows, c.cols))
		if testkit.Refused(t, err, kernels.ErrShape, "detect.YOLO.Decode"); len(found) != 1 {
			t.Errorf("dst has %d detections after an error, want the 1 that it had", len(found))
		}
		_, wanted, _ := strings.Cut(strings.TrimSuffix(err.Error(), ": "+kernels.ErrShape.Error()), ", want ")
		if _, advice, _ := strings.Cut(wanted, ": "); advice != c.advice {
			t.Errorf("(%d,%d) as %v: the advice is %q, want %q", c.rows, c.cols, c.yolo.Layout, advice, c.advice)
		}
	}
	testkit.Refused(t, errorOf(v8.Decode(nil, room[float32](2, 84, 21))), kernels.ErrShape, "one image")
	testkit.Refused(t, errorOf(yolox(1).Decode(nil, room[float32](3549, 6))), kernels.ErrShape, "want 8400 for an input of 640×640")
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
	layer := detect.DefaultAnchorLayer(1000, 1000, 8, 30, 60)
	for _, layers := range [][]detect.AnchorLayer{{detect.DefaultAnchorLayer(20000, 20000, 8, 30, 60)}, slices.Repeat([]detect.AnchorLayer{layer}, 5)} {
		testkit.Refused(t, errorOf(detect.Anchors(nil, layers...)), kernels.ErrShape, "want at most 16777216 anchors")
	}
	if math.MaxInt > math.MaxInt32 {
		_, err := detect.NMSDetections(nil, []detect.Detection{{}, {Class: math.MaxInt}}, detect.DefaultFilter())
		testkit.Refused(t, err, kernels.ErrIndex, "found[1].Class")
	}
}
