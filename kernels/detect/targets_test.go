package detect_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/detect"
	"github.com/lanes/lanes/kernels/tensor"
)

func TestSampleAll(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		got := room[float32](3)
		testkit.Must(t, detect.SampleAll(got, list[int32](2, -1, 0)))
		testkit.Equal(t, "samples", got.Data(), []float32{1, -1, 1})
	})
}

func TestOHEMSampler(t *testing.T) {
	matches, maxIoU := list[int32](0, -1, -1, -1, -1), list[float32](.8, .6, .1, .1, .1)
	usual := []float32{0, 0, 0, 3, 0, 1, 0, 2, 0, -1}
	testkit.EachLevel(t, func(t *testing.T) {
		for name, c := range map[string]struct {
			ratio        float32
			atLeast      int
			logits, want []float32
		}{
			"two for each":         {2, 0, usual, []float32{1, 0, -1, -1, 0}},
			"rounds down":          {1.9, 0, usual, []float32{1, 0, 0, -1, 0}},
			"none":                 {0.5, 0, usual, []float32{1, 0, 0, 0, 0}},
			"a minimum":            {0.5, 2, usual, []float32{1, 0, -1, -1, 0}},
			"more than candidates": {1e30, 0, usual, []float32{1, 0, -1, -1, -1}},
			"NaN, then a tie":      {2, 0, []float32{0, 0, 0, 3, 0, 1, 0, 1, 0, nan}, []float32{1, 0, -1, 0, -1}},
		} {
			got, sampler := room[float32](5), detect.OHEMSampler{NegativeRatio: c.ratio, MinNegatives: c.atLeast, Below: 0.5}
			testkit.Must(t, sampler.Sample(got, matches, maxIoU, tensor.Of(c.logits, 5, 2)))
			testkit.Equal(t, name, got.Data(), c.want)
		}
	})
}

func countOf(x []float32, value float32) int {
	return len(slices.DeleteFunc(slices.Clone(x), func(v float32) bool { return v != value }))
}

func TestQuotaSampler(t *testing.T) {
	// The first image has 1 positive and 9 negatives. The second has 4 positives, one
	// by its match alone; 2 anchors between the thresholds; and 4 negatives.
	matches := tensor.Of(slices.Repeat([]int32{-1}, 20), 2, 10)
	matches.Data()[10] = 0
	maxIoU := tensor.Of([]float32{.9, 0, 0, 0, 0, 0, .1, .1, .1, .1, 0, .7, .8, .9, .3, nan, 0, .1, .2, .2}, 2, 10)
	kinds := []float32{1, -1, -1, -1, -1, -1, -1, -1, -1, -1, 1, 1, 1, 1, 0, 0, -1, -1, -1, -1}
	usual := detect.DefaultQuotaSampler(4, 0.7, 0.3)
	unfilled, odd, bounded := usual, usual, usual
	unfilled.Fill, odd.Count, bounded.NegativeLow = false, 5, 0.2
	testkit.EachLevel(t, func(t *testing.T) {
		for name, c := range map[string]struct {
			sampler detect.QuotaSampler
			want    []int
		}{
			"usual": {usual, []int{1, 3, 2, 2}}, "unfilled": {unfilled, []int{1, 2, 2, 2}},
			"half to even": {odd, []int{1, 4, 2, 3}}, "bounded below": {bounded, []int{1, 0, 2, 2}},
		} {
			samples := room[float32](2, 10)
			testkit.Must(t, c.sampler.Sample(samples, matches, maxIoU, rand.NewPCG(1, 2)))
			got := samples.Data()
			testkit.Equal(t, name, []int{countOf(got[:10], 1), countOf(got[:10], -1), countOf(got[10:], 1), countOf(got[10:], -1)}, c.want)
			for i, sample := range got {
				if sample != 0 && sample != kinds[i] {
					t.Errorf("%s: anchor %d is %v, want 0 or %v", name, i, sample, kinds[i])
				}
			}
		}
	})
}

func TestQuotaSamplerIsUniform(t *testing.T) {
	images := testkit.Trials(3000)
	samples := room[float32](images, 6)
	matches, maxIoU := tensor.Scalar[int32](-1).Expand(images, 6), tensor.Scalar[float32](0).Expand(images, 6)
	testkit.Must(t, detect.DefaultQuotaSampler(2, 0.7, 0.3).Sample(samples, matches, maxIoU, rand.NewPCG(3, 4)))
	for anchor := range 6 {
		// A binomial count, within four deviations.
		if excess := countOf(elements(t, samples.Select(1, anchor)), -1) - images/3; excess*excess > 16*images*2/9 {
			t.Errorf("anchor %d was drawn %d times more than a third of %d", anchor, excess, images)
		}
	}
}

func TestBoxEncoderExamples(t *testing.T) {
	coder := detect.DefaultCoder()
	coder.CornerAnchors = true
	code, zeros, ones := []float32{3, 1, 0.911608, -1.115718}, make([]float32, 4), []float32{1, 1, 1, 1}
	anchors, boxes := boxList(nan, 0, 0, 0, 0, 0, 10, 20), boxList(nan, nan, nan, nan, 2, 4, 14, 20)
	assignment := detect.Assignment{Samples: list[float32](-1, 1), Matches: list[int32](0, 1)}
	testkit.EachLevel(t, func(t *testing.T) {
		targets, masks := room[float32](2, 4), room[float32](2, 4)
		testkit.Must(t, coder.Encode(targets, masks, assignment, anchors, boxes))
		testkit.Near(t, "targets", targets.Data(), slices.Concat(zeros, code), 1e-6, 0)
		testkit.Equal(t, "masks", masks.Data(), slices.Concat(zeros, ones))

		for name, c := range map[string]struct {
			labels ints
			masks  []float32
		}{
			"class 1":  {list[int32](0, 1), slices.Concat(zeros, zeros, zeros, ones)},
			"padding":  {list[int32](0, -1), slices.Concat(zeros, zeros, zeros, zeros)},
			"agnostic": {ints{}, slices.Concat(zeros, ones)},
		} {
			classes := len(c.masks) / 8
			targets, masks = room[float32](classes, 2, 4), room[float32](classes, 2, 4)
			testkit.Must(t, coder.EncodePerClass(targets, masks, assignment, anchors, detect.Truth{Boxes: boxes, Labels: c.labels}))
			testkit.Near(t, name+" targets", targets.Data(), slices.Repeat(slices.Concat(zeros, code), classes), 1e-6, 0)
			testkit.Equal(t, name+" masks", masks.Data(), c.masks)
		}
	})
}

func TestPerClassEncoderOnABatch(t *testing.T) {
	testkit.UseWorkers(t, 4)
	eachTrial(t, 30, func(t *testing.T, r *rand.Rand) {
		images, n, m, classes := 1+r.IntN(3), r.IntN(20), int32(1+r.IntN(4)), int32(1+r.IntN(3))
		matches, labels := randomOf(images*n, func() int32 { return r.Int32N(m) }), randomOf(images*int(m), func() int32 { return r.Int32N(classes) })
		a := detect.Assignment{
			Samples: tensor.Of(randomOf(images*n, func() float32 { return float32(r.IntN(3) - 1) }), images, n), Matches: tensor.Of(matches, images, n),
		}
		truth := detect.Truth{Boxes: tensor.Of(randomBoxes(r, len(labels), 9), images, int(m), 4), Labels: tensor.Of(labels, images, int(m))}
		anchors, codes, all := boxList(randomBoxes(r, n, 9)...), room[float32](images, n, 4), room[float32](images, n, 4)
		testkit.Must(t, detect.DefaultCoder().Encode(codes, all, a, anchors, truth.Boxes))
		want := make([]float32, int(classes)*all.Len())
		for i, mask := range all.Data() {
			want[int(labels[i/4/n*int(m)+int(matches[i/4])])*all.Len()+i] = mask
		}
		targets, masks := room[float32](int(classes), images, n, 4), room[float32](int(classes), images, n, 4)
		testkit.Must(t, detect.DefaultCoder().EncodePerClass(targets, masks, a, anchors, truth))
		testkit.Equal(t, "targets", targets.Data(), slices.Repeat(codes.Data(), int(classes)))
		testkit.Equal(t, "masks", masks.Data(), want)
	})
}

func TestClassEncoderExamples(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		classes := room[int32](5)
		assignment := detect.Assignment{Samples: list(1, -1, 0, 1, nan), Matches: list[int32](1, -1, 0, -1, 0)}
		testkit.Must(t, detect.EncodeClasses(classes, assignment, list[int32](4, 7), -1))
		testkit.Equal(t, "classes", classes.Data(), []int32{8, 0, -1, 5, -1})

		targets, masks := room[float32](5), room[float32](5)
		testkit.Must(t, detect.EncodeSigmoid(targets, masks, list(1, 0, -1, nan, 1e-5)))
		testkit.Near(t, "targets", targets.Data(), []float32{1, -1, 0, nan, 0.500005}, 1e-7, 0)
		testkit.Equal(t, "masks", masks.Data(), []float32{1, 0, 1, 0, 0})
	})
}

func TestDynamicTargets(t *testing.T) {
	predictions := boxList(0, 0, 10, 10, 0, 0, 10, 5, nan, 0, 10, 8).Unsqueeze(0)
	testkit.EachLevel(t, func(t *testing.T) {
		got := detect.YOLOv3Targets{
			Objectness: room[float32](1, 3, 1), Classes: room[float32](1, 3, 2),
			Centers: room[float32](1, 3, 2), Scales: room[float32](1, 3, 2), Weights: room[float32](1, 3, 2),
		}
		testkit.Must(t, detect.DynamicTargets(got, predictions, boxList(0, 0, 10, 8, -1, -1, -1, -1).Unsqueeze(0), 0.7))
		testkit.Equal(t, "objectness", got.Objectness.Data(), []float32{-1, 0, 0})
		testkit.Equal(t, "classes", got.Classes.Data(), slices.Repeat([]float32{-1}, 6))
		testkit.Equal(t, "the rest", slices.Concat(got.Centers.Data(), got.Scales.Data(), got.Weights.Data()), make([]float32, 18))

		got = detect.YOLOv3Targets{Objectness: room[float32](1, 3)}
		testkit.Must(t, detect.DynamicTargets(got, predictions, room[float32](1, 0, 4), -1))
		testkit.Equal(t, "without boxes", got.Objectness.Data(), []float32{0, 0, 0})
	})
}

func TestSceneGraph(t *testing.T) {
	padding := []float32{-1, -1, -1, -1}
	truth := detect.Truth{
		Boxes: tensor.Of(slices.Concat(
			padding, []float32{0, 0, 200, 100}, []float32{0, 0, 0, 0}, []float32{nan, 0, 9, 9},
			padding, padding, padding, padding,
			[]float32{0, 0, 100, 50}, padding, []float32{50, 25, 200, 100}, []float32{20, 10, 40, 30},
		), 3, 4, 4),
		Labels: tensor.Of([]int32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, 3, 4),
	}
	enclosing := []float32{0, 0, 1, 1, 0, 0, .5, .5, .1, .1, 1, 1}
	testkit.EachLevel(t, func(t *testing.T) {
		var g detect.Graph
		testkit.Must(t, detect.DefaultScene(100, 200).Build(&g, truth, truth.Boxes.Slice(2, 2, 4)))
		testkit.Near(t, "boxes", g.Boxes, []float32{0, 0, 1, 1, 1, 0, 0, .5, .5, .25, .25, .25, 1, 1, .5625, .1, .1, .2, .3, .02}, 1e-8, 0)
		testkit.Equal(t, "features", g.Features, []float32{200, 100, 100, 50, 200, 100, 40, 30})
		testkit.Equal(t, "labels", g.Labels, []int32{1, 8, 10, 11})
		testkit.Equal(t, "logits", g.Logits, make([]float32, 4))
		testkit.Equal(t, "sources", g.Sources, []int32{1, 1, 2, 2, 3, 3})
		testkit.Equal(t, "destinations", g.Destinations, []int32{2, 3, 3, 1, 1, 2})
		testkit.Equal(t, "images", g.Images, []int32{2, 2, 2, 2, 2, 2})
		testkit.Equal(t, "edge boxes", g.EdgeBoxes, slices.Repeat(enclosing, 2))
		testkit.Equal(t, "counts", slices.Concat(g.Nodes, g.Edges), []int{1, 0, 3, 0, 0, 6})

		one := detect.Truth{Boxes: truth.Boxes.Select(0, 0), Labels: truth.Labels.Select(0, 0)}
		testkit.Must(t, detect.Scene{Width: 200, Height: 100}.Build(&g, one, absent))
		testkit.Equal(t, "one node", slices.Concat(g.Boxes, g.Features, g.EdgeBoxes), []float32{0, 0, 1, 1})
	})
}
