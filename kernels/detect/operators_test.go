package detect_test

import (
	"image"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/lanes/lanes/kernels/detect"
)

func pairwise(compare func(dst, a, b floats) error) func(*caller) func() error {
	return func(g *caller) func() error {
		dst, a, b := g.out(g.b, g.n, g.m), g.in(g.b, g.n, 4), g.in(g.b, g.m, 4)
		return func() error { return compare(dst, a, b) }
	}
}

func mapping(convert func(dst, boxes floats) error) func(*caller) func() error {
	return func(g *caller) func() error {
		dst, boxes := g.out(g.b, g.n, 4), g.in(g.b, g.n, 4)
		return func() error { return convert(dst, boxes) }
	}
}

// operators has every public function: each entry draws arguments, and returns the call.
var operators = map[string]func(g *caller) func() error{
	"ToCenter":  mapping(detect.ToCenter),
	"ToCorners": mapping(detect.ToCorners),
	"Clip": func(g *caller) func() error {
		width, height := g.option(1), g.option(0.5)
		return mapping(func(dst, boxes floats) error { return detect.Clip(dst, boxes, height, width) })(g)
	},
	"Area": func(g *caller) func() error {
		dst, boxes, extent := g.out(g.b, g.n), g.in(g.b, g.n, 4), detect.Extent(g.count(1))
		return func() error { return detect.Area(dst, boxes, extent) }
	},
	"IoU": func(g *caller) func() error {
		extent := detect.Extent(g.count(0))
		return pairwise(func(dst, a, b floats) error { return detect.IoU(dst, a, b, extent) })(g)
	},
	"GIoU": pairwise(detect.GIoU),
	"DIoU": pairwise(detect.DIoU),
	"CIoU": pairwise(detect.CIoU),
	"MaxIoU": func(g *caller) func() error {
		dst, a, b := g.out(g.b, g.n), g.in(g.n, 4), g.in(g.b, g.m, 4)
		return func() error { return detect.MaxIoU(dst, a, b, detect.Inclusive) }
	},
	"Anchors": func(g *caller) func() error {
		layer := detect.DefaultAnchorLayer(g.count(g.n), g.count(2), float64(g.option(8)), float64(g.option(30)), 60)
		layer.Ratios[1], layer.ClipWidth, layer.StepY = float64(g.option(2)), float64(g.option(0)), float64(g.option(5))
		var dst []float32
		return func() (err error) { dst, err = detect.Anchors(dst[:0], layer); return err }
	},
	"Decode": func(g *caller) func() error {
		dst, deltas, anchors, coder := g.out(g.b, g.n, 4), g.in(g.b, g.n, 4), g.in(g.n, 4), g.coder()
		return func() error { return coder.Decode(dst, deltas, anchors) }
	},
	"Refine": func(g *caller) func() error {
		dst, boxes, deltas, width, coder := g.out(g.n, 4, g.c), g.in(g.n, 4), g.in(g.n, 4*g.c), g.count(2), g.coder()
		return func() error { return coder.Refine(dst, boxes, deltas, 3, width) }
	},
	"DecodeClasses": func(g *caller) func() error {
		ids, best, scores, axis, threshold := out[int32](g, g.b, g.n), g.out(g.b, g.n), g.in(g.b, g.c+1, g.n), g.count(1), g.option(0.5)
		return func() error { return detect.DecodeClasses(ids, best, scores, axis, threshold) }
	},
	"DecodePerClass": func(g *caller) func() error {
		ids, kept, scores, threshold := out[int32](g, g.n, g.c), g.out(g.n, g.c), g.in(g.n, g.c+1), g.option(0.5)
		return func() error { return detect.DecodePerClass(ids, kept, scores, threshold) }
	},
	"NMS": func(g *caller) func() error {
		boxes, scores, classes := g.candidates()
		f, dst := g.filter(), []int{}
		return func() (err error) { dst, err = detect.NMS(dst[:0], boxes, scores, classes, f); return err }
	},
	"NMSDetections": func(g *caller) func() error {
		found, f := make([]detect.Detection, g.n+1), g.filter()
		found[0] = detect.Detection{Score: g.option(1), Class: g.count(1)}
		return g.detections(func(dst []detect.Detection) ([]detect.Detection, error) { return detect.NMSDetections(dst, found, f) })
	},
	"SoftNMS": func(g *caller) func() error {
		boxes, scores, classes := g.candidates()
		sigma, f := g.option(0.5), g.filter()
		return g.detections(func(dst []detect.Detection) ([]detect.Detection, error) {
			return detect.SoftNMS(dst, boxes, scores, classes, f, sigma)
		})
	},
	"YOLO": func(g *caller) func() error {
		head := g.in(1, 5*g.m, 6+g.c)
		y := detect.YOLO{
			Layout: detect.Layout(g.count(2)), Classes: g.count(g.c), Extra: g.count(1), Transposed: g.fault()%2 == 1,
			InputWidth: g.count(8 * g.m), InputHeight: g.count(8), Strides: []int{g.count(4), 8}, Filter: g.filter(),
		}
		return g.detections(func(dst []detect.Detection) ([]detect.Detection, error) { return y.Decode(dst, head) })
	},
	"SSD": func(g *caller) func() error {
		logits, deltas, anchors, s := g.in(1, g.n, g.c+1), g.in(g.n, 4), g.in(g.n, 4), detect.SSD{Filter: g.filter(), Coder: g.coder()}
		return g.detections(func(dst []detect.Detection) ([]detect.Detection, error) {
			return s.Decode(dst, logits, deltas, anchors)
		})
	},
	"Extras": func(g *caller) func() error {
		head, y := g.in(1, 6+g.c, g.n), detect.YOLO{Layout: detect.YOLOv8, Classes: g.count(g.c), Extra: g.count(2)}
		return func() error { _, err := y.Extras(head); return err }
	},
	"DETR": func(g *caller) func() error {
		logits, boxes := g.in(1, g.n, g.c+1), g.in(g.n, 4)
		d := detect.DETR{Scoring: detect.Scoring(g.count(g.b % 2)), Score: g.option(0.3), Limit: g.count(5), InputWidth: g.count(8)}
		return g.detections(func(dst []detect.Detection) ([]detect.Detection, error) { return d.Decode(dst, logits, boxes) })
	},
	"Masks": func(g *caller) func() error {
		coefficients, prototypes, frame := g.in(2, g.c), g.in(g.c, g.m, 3), g.frame()
		found, masks := []detect.Detection{{Box: detect.Box{X0: g.option(0), X1: g.option(9), Y1: 3}, Anchor: g.count(1)}}, []image.Alpha{}
		g.outputs = append(g.outputs, func() (levels []float32) {
			for _, mask := range masks {
				for _, level := range mask.Pix {
					levels = append(levels, float32(level))
				}
			}
			return levels
		})
		return func() (err error) {
			masks, err = detect.Masks(masks[:0], found, coefficients, prototypes, frame)
			return err
		}
	},
	"LabelMap": func(g *caller) func() error {
		dst, logits, frame := out[int32](g, g.m, g.n+1), g.in(g.c, 3, g.m), g.frame()
		return func() error { return detect.LabelMap(dst, logits, frame) }
	},
	"Match": func(g *caller) func() error {
		dst, iou, matchers := out[int32](g, g.b, g.n), g.in(g.b, g.n, g.m), g.matchers()
		return func() error { return detect.Match(dst, iou, matchers[0], matchers[1]) }
	},
	"SampleAll": func(g *caller) func() error {
		dst, matches := g.out(g.b, g.n), g.matches()
		return func() error { return detect.SampleAll(dst, matches) }
	},
	"OHEMSampler": func(g *caller) func() error {
		dst, matches, maxIoU, logits, s := g.out(g.b, g.n), g.matches(), g.in(g.b, g.n), g.in(g.b, g.n, g.c+1), g.ohem()
		return func() error { return s.Sample(dst, matches, maxIoU, logits) }
	},
	"QuotaSampler": func(g *caller) func() error {
		dst, matches, maxIoU, source := g.out(g.b, g.n), g.matches(), g.in(g.b, g.n), rand.NewPCG(1, 2)
		s := detect.DefaultQuotaSampler(g.count(6), g.option(0.7), g.option(0.3))
		s.PositiveShare = float64(g.option(0.25))
		return func() error { return s.Sample(dst, matches, maxIoU, source) }
	},
	"Encode": func(g *caller) func() error {
		targets, masks, a, anchors, boxes, coder := g.out(g.b, g.n, 4), g.out(g.b, g.n, 4), g.assignment(), g.in(g.n, 4), g.in(g.b, g.m, 4), g.coder()
		return func() error { return coder.Encode(targets, masks, a, anchors, boxes) }
	},
	"EncodePerClass": func(g *caller) func() error {
		targets, masks, a, anchors, truth := g.out(g.c, g.b, g.n, 4), g.out(g.c, g.b, g.n, 4), g.assignment(), g.in(g.b, g.n, 4), g.truth()
		return func() error { return detect.Coder{}.EncodePerClass(targets, masks, a, anchors, truth) }
	},
	"EncodeClasses": func(g *caller) func() error {
		dst, a, labels := out[int32](g, g.b, g.n), g.assignment(), g.indices(0, 9, g.b, g.m)
		return func() error { return detect.EncodeClasses(dst, a, labels, -1) }
	},
	"EncodeSigmoid": func(g *caller) func() error {
		targets, masks, samples := g.out(g.b, g.n), g.out(g.b, g.n), g.in(g.b, g.n)
		return func() error { return detect.EncodeSigmoid(targets, masks, samples) }
	},
	"SSDEncoder": func(g *caller) func() error {
		dst := detect.SSDTargets{Labels: out[int32](g, g.b, g.n), Matches: out[int32](g, g.b, g.n), Boxes: g.out(g.b, g.n, 4), Masks: g.out(g.b, g.n, 4)}
		anchors, truth, logits := g.in(g.n, 4), g.truth(), g.in(g.b, g.n, g.c+1)
		s := detect.SSDEncoder{Matchers: g.matchers(), Sampler: g.ohem(), Coder: g.coder()}
		return func() error { return s.Encode(dst, anchors, truth, logits) }
	},
	"DynamicTargets": func(g *caller) func() error {
		dst := detect.YOLOv3Targets{
			Objectness: g.out(g.b, g.n, 1), Classes: g.out(g.b, g.n, g.c), Centers: g.out(g.b, g.n, 2), Scales: g.out(g.b, g.n, 2), Weights: g.out(g.b, g.n, 2),
		}
		predictions, boxes, threshold := g.in(g.b, g.n, 4), g.in(g.b, g.m, 4), g.option(0.1)
		return func() error { return detect.DynamicTargets(dst, predictions, boxes, threshold) }
	},
	"Scene": func(g *caller) func() error {
		truth, features, scene, graph := g.truth(), g.in(g.b, g.m, g.c), detect.DefaultScene(g.option(2), g.option(3)), new(detect.Graph)
		g.outputs = append(g.outputs, func() []float32 { return slices.Concat(graph.Boxes, graph.Features, graph.EdgeBoxes) })
		return func() error { return scene.Build(graph, truth, features) }
	},
}

var operatorNames = slices.Sorted(maps.Keys(operators))
