package detect_test

import (
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/detect"
	"github.com/lanes/lanes/kernels/tensor"
)

func load[T float32 | int32](t *testing.T, name string) tensor.View[T] {
	t.Helper()
	data, shape := testkit.Data[T](t, name)
	return tensor.Of(data, shape...)
}

// atBothSettings compares decode with the detections that torchvision found in a case.
func atBothSettings(t *testing.T, name string, boxError float64, decode func(detect.Filter) ([]detect.Detection, error)) {
	t.Helper()
	var description struct {
		Settings map[string]struct {
			Score float32 `json:"score_threshold"`
			IoU   float32 `json:"iou_threshold"`
		}
	}
	text, err := os.ReadFile(testkit.DataPath(t, name+"/case.json"))
	testkit.Must(t, err)
	testkit.Must(t, json.Unmarshal(text, &description))
	testkit.EachLevel(t, func(t *testing.T) {
		for _, setting := range []string{"default", "low"} {
			found, err := decode(detect.Filter{Score: description.Settings[setting].Score, IoU: description.Settings[setting].IoU})
			testkit.Must(t, err)
			prefix := name + "/" + setting
			table{
				load[float32](t, prefix+"_boxes").Data(), load[float32](t, prefix+"_scores").Data(),
				load[int32](t, prefix+"_classes").Data(), load[int32](t, prefix+"_index").Data(),
			}.check(t, found, boxError, 1e-6)
		}
	})
}

func TestRealSSDHeads(t *testing.T) {
	for _, name := range []string{"ssd_320_group", "ssd_320_slim", "ssd_640_crowd"} {
		t.Run(name, func(t *testing.T) {
			logits, deltas, anchors := load[float32](t, name+"/logits"), load[float32](t, name+"/deltas"), load[float32](t, name+"/priors")
			atBothSettings(t, name, 5e-7, func(f detect.Filter) ([]detect.Detection, error) {
				ssd := detect.DefaultSSD()
				ssd.Filter = f
				return ssd.Decode(nil, logits, deltas, anchors)
			})
			want := load[float32](t, name+"/decoded").Data()
			testkit.EachLevel(t, func(t *testing.T) {
				boxes := room[float32](deltas.Shape()...)
				testkit.Must(t, detect.DefaultCoder().Decode(boxes, deltas, anchors))
				testkit.Near(t, "decoded", boxes.Data(), want, 5e-7, 0)
			})
		})
	}
}

func TestRealYOLOHeads(t *testing.T) {
	street, kitchen := load[float32](t, "yolov8_street/head"), load[float32](t, "yolox_kitchen/head")
	raw := tensor.Of(slices.Clone(kitchen.Data()), kitchen.Shape()...)
	testkit.Must(t, tensor.Copy(raw.Slice(2, 0, 4), load[float32](t, "yolox_kitchen/raw_box")))
	for _, c := range []struct {
		name   string
		layout detect.Layout
		head   floats
	}{{"yolov8_street", detect.YOLOv8, street}, {"yolox_kitchen", detect.YOLOv5, kitchen}, {"yolox_kitchen", detect.YOLOX, raw}} {
		t.Run(c.layout.String(), func(t *testing.T) {
			yolo := detect.YOLO{Layout: c.layout, Classes: 80, InputWidth: 416, InputHeight: 416}
			for _, head := range []floats{c.head, c.head.Transpose(0, 2, 1)} {
				atBothSettings(t, c.name, 1e-4, func(f detect.Filter) ([]detect.Detection, error) {
					yolo.Filter = f
					return yolo.Decode(nil, head)
				})
				yolo.Transposed = true
			}
		})
	}
}

func TestRealIoU(t *testing.T) {
	boxes, want := load[float32](t, "coco_boxes/boxes"), load[float32](t, "coco_boxes/iou")
	testkit.EachLevel(t, func(t *testing.T) {
		got := room[float32](want.Shape()...)
		testkit.Must(t, detect.IoU(got, boxes, boxes, detect.Continuous))
		testkit.Near(t, "iou", got.Data(), want.Data(), 5e-7, 0)
	})
}

func TestRealSSDTargets(t *testing.T) {
	truth := detect.Truth{Boxes: load[float32](t, "ssd_loss/target_boxes"), Labels: load[int32](t, "ssd_loss/target_labels")}
	for i := range truth.Labels.Data() {
		truth.Labels.Data()[i]-- // there, padding is 0 and a face is 1
	}
	anchors, matches, codes := load[float32](t, "ssd_loss/priors"), load[int32](t, "ssd_loss/matches"), load[float32](t, "ssd_loss/encoded")
	logits, hard := load[float32](t, "ssd_loss/logits"), load[int32](t, "ssd_loss/hard_negatives").Data()
	mined := make([]int32, len(hard))
	for i, match := range matches.Data() {
		if mined[i] = hard[i] - 1; match >= 0 {
			mined[i] = 1
		}
	}
	ssd := detect.DefaultSSDEncoder()
	ssd.Matchers = []detect.Matcher{{Rule: detect.BestAnchor}, {Rule: detect.Maximum, Threshold: 0.35}}
	testkit.EachLevel(t, func(t *testing.T) {
		got := detect.SSDTargets{Labels: room[int32](matches.Shape()...), Matches: room[int32](matches.Shape()...), Boxes: room[float32](codes.Shape()...)}
		testkit.Must(t, ssd.Encode(got, anchors, truth, logits))
		testkit.Equal(t, "matches", got.Matches.Data(), matches.Data())
		testkit.Equal(t, "labels", got.Labels.Data(), mined)
		// A centre near 1 is rounded by 3e-8, and then divided by 0.1 × an anchor of 1/32.
		testkit.Near(t, "codes", got.Boxes.Data(), codes.Data(), 2e-5, 0)
	})
}

func TestRealMeasures(t *testing.T) {
	var boxes []float32
	all := load[float32](t, "coco_boxes/boxes")
	for i, count := range load[int32](t, "coco_boxes/counts").Data() {
		boxes = append(boxes, all.Data()[4*all.Size(1)*i:][:4*count]...)
	}
	testkit.EachLevel(t, func(t *testing.T) { checkAgainstLosses(t, boxes[:4*40], boxes) })
}

func TestRealLabelMap(t *testing.T) {
	logits, want := load[float32](t, "seg_road/logits"), load[int32](t, "seg_road/labels")
	testkit.EachLevel(t, func(t *testing.T) {
		labels := room[int32](180, 320)
		testkit.Must(t, detect.LabelMap(labels, logits, stretched(640, 360, 320, 180)))
		testkit.Equal(t, "labels", labels.Data(), want.Data())
	})
}

// The faces' anchors are 10 columns of 32 pixels by 8 rows of 30 on the third map, with two in a cell.
func TestRealOblongCells(t *testing.T) {
	const first = 3*40*30 + 2*20*15
	want := elements(t, load[float32](t, "ssd_320_group/priors").Slice(0, first, first+2*10*8).Slice(1, 0, 2))
	anchors, err := detect.Anchors(nil, detect.AnchorLayer{
		Height: 8, Width: 10, StepX: 32.0 / 320, StepY: 30.0 / 240, Size: 1, NextSize: 1, OffsetX: 0.5, OffsetY: 0.5,
	})
	testkit.Must(t, err)
	testkit.Near(t, "centres", elements(t, boxList(anchors...).Slice(1, 0, 2)), want, 1e-7, 0)
}
