package detect_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/detect"
)

// The expected values come from testdata/make.py.
func TestAgainstTorchvision(t *testing.T) {
	var g struct {
		Anchors, Truth, Scores []float32
		IoU, Codes             []float64
		Classes, Matches       []int32
		Kept, KeptAgnostic     []int
	}
	text, err := os.ReadFile("testdata/golden.json")
	testkit.Must(t, err)
	testkit.Must(t, json.Unmarshal(text, &g))
	anchors, boxes, n, m := boxList(g.Anchors...), boxList(g.Truth...), len(g.Anchors)/4, len(g.Truth)/4
	ssd := detect.SSDEncoder{Matchers: []detect.Matcher{{Rule: detect.BestAnchor}, {Rule: detect.Maximum, Threshold: 0.4}}, Coder: detect.DefaultCoder()}
	ssd.Coder.CornerAnchors = true

	testkit.EachLevel(t, func(t *testing.T) {
		iou := room[float32](m, n)
		testkit.Must(t, detect.IoU(iou, boxes, anchors, detect.Continuous))
		testkit.Near(t, "iou", iou.Data(), g.IoU, 1e-7, 0)

		got := detect.SSDTargets{Labels: room[int32](n), Matches: room[int32](n), Boxes: room[float32](n, 4)}
		testkit.Must(t, ssd.Encode(got, anchors, detect.Truth{Boxes: boxes, Labels: room[int32](m)}, absent))
		testkit.Equal(t, "matches", got.Matches.Data(), g.Matches)
		testkit.Near(t, "codes", got.Boxes.Data(), g.Codes, 1e-6, 0)

		for agnostic, want := range map[bool][]int{false: g.Kept, true: g.KeptAgnostic} {
			kept, err := detect.NMS(nil, g.Anchors, g.Scores, g.Classes, detect.Filter{IoU: 0.3, ClassAgnostic: agnostic})
			testkit.Must(t, err)
			testkit.Equal(t, "kept", kept, want)
		}
	})
}
