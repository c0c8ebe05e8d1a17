package detect_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/detect"
	"github.com/lanes/lanes/kernels/tensor"
)

func TestMatcherExamples(t *testing.T) {
	iou := tensor.Of([]float32{.6, .7, .3, .4, .3, .1, .2, .7, .1, .55}, 5, 2)
	bipartite, maximum := detect.DefaultMatcher(detect.Bipartite), detect.DefaultMatcher(detect.Maximum)
	testkit.EachLevel(t, func(t *testing.T) {
		for name, c := range map[string]struct {
			iou      floats
			matchers []detect.Matcher
			want     []int32
		}{
			"bipartite":     {iou, []detect.Matcher{bipartite}, []int32{1, 0, -1, 1, -1}},
			"maximum":       {iou, []detect.Matcher{maximum}, []int32{1, -1, -1, 1, 1}},
			"composite":     {iou, []detect.Matcher{bipartite, maximum}, []int32{1, 0, -1, 1, 1}},
			"best anchor":   {iou, []detect.Matcher{detect.DefaultMatcher(detect.BestAnchor)}, []int32{1, -1, -1, -1, -1}},
			"no boxes":      {room[float32](2, 0), []detect.Matcher{bipartite, {Threshold: -inf}}, []int32{-1, -1}},
			"a padding box": {tensor.Of([]float32{.6, 0, .3, 0}, 2, 2), []detect.Matcher{bipartite}, []int32{0, -1}},
			"NaN":           {tensor.Of([]float32{nan, .5, nan, nan}, 2, 2), []detect.Matcher{maximum}, []int32{1, -1}},
		} {
			got := room[int32](len(c.want))
			testkit.Must(t, detect.Match(got, c.iou, c.matchers...))
			testkit.Equal(t, name, got.Data(), c.want)
		}
	})
}

// plainMatcher follows the definitions word for word, on a matrix without NaN.
func plainMatcher(iou []float32, n, m int, rule detect.Matcher) []int32 {
	matches := slices.Repeat([]int32{-1}, n)
	if len(iou) == 0 {
		return matches
	}
	columns := make([][]float32, m)
	for i, v := range iou {
		columns[i%m] = append(columns[i%m], v)
	}
	argMax := func(x []float32) int { return slices.Index(x, slices.Max(x)) }
	switch rule.Rule {
	case detect.Maximum:
		for anchor := range n {
			if box := argMax(iou[anchor*m:][:m]); iou[anchor*m+box] >= rule.Threshold {
				matches[anchor] = int32(box)
			}
		}
	case detect.BestAnchor:
		for box, column := range columns {
			if slices.Max(column) > rule.Threshold {
				matches[argMax(column)] = int32(box)
			}
		}
	case detect.Bipartite:
		pairs := make([]int, len(iou))
		for i := range pairs {
			pairs[i] = i
		}
		slices.SortStableFunc(pairs, func(i, j int) int { return cmp.Compare(iou[j], iou[i]) })
		for _, pair := range pairs {
			if iou[pair] > rule.Threshold && matches[pair/m] < 0 && !slices.Contains(matches, int32(pair%m)) {
				matches[pair/m] = int32(pair % m)
			}
		}
		for pair, v := range iou {
			anchor, box := pair/m, pair%m
			own := argMax(iou[anchor*m:][:m])
			if matches[anchor] < 0 && (rule.ShareMax || box == own) && v > rule.Threshold && v+rule.Eps >= slices.Max(columns[box]) {
				matches[anchor] = int32(own)
			}
		}
	}
	return matches
}

func plainMatch(iou []float32, n, m int, matchers []detect.Matcher) []int32 {
	iou = slices.Clone(iou)
	for i, v := range iou {
		if v != v {
			iou[i] = -inf
		}
	}
	matches := slices.Repeat([]int32{-1}, n)
	for _, matcher := range matchers {
		for anchor, box := range plainMatcher(iou, n, m, matcher) {
			if matches[anchor] < 0 {
				matches[anchor] = box
			}
		}
	}
	return matches
}

func randomMatchers(r *rand.Rand) []detect.Matcher {
	return randomOf(1+r.IntN(3), func() detect.Matcher {
		return detect.Matcher{
			Rule: detect.MatchRule(r.IntN(3)), Threshold: []float32{-inf, -1, 0, 1e-12, 0.25, 0.5, inf}[r.IntN(7)],
			Eps: []float32{0, 1e-12, 0.1, 0.125}[r.IntN(4)], ShareMax: r.IntN(2) == 0,
		}
	})
}

func checkMatch(t *testing.T, r *rand.Rand, images, n, m int) {
	t.Helper()
	steps := 2 + r.IntN(40)
	iou, matchers := spoil(r, randomOf(images*n*m, func() float32 { return float32(r.IntN(steps)) / float32(steps) })), randomMatchers(r)
	got := room[int32](images, n)
	testkit.Must(t, detect.Match(got, tensor.Of(iou, images, n, m), matchers...))
	for image := range images {
		testkit.Equal(t, "matches", got.Data()[image*n:][:n], plainMatch(iou[image*n*m:][:n*m], n, m, matchers))
	}
}

func TestMatchAgreesWithPlainLoops(t *testing.T) {
	for _, workers := range []int{1, 4} {
		testkit.UseWorkers(t, workers)
		eachTrial(t, 150, func(t *testing.T, r *rand.Rand) { checkMatch(t, r, r.IntN(4), r.IntN(20), r.IntN(10)) })
	}
}

func TestMatchOfContestedAnchors(t *testing.T) {
	eachTrial(t, 30, func(t *testing.T, r *rand.Rand) {
		n, m, anchorSteps, boxSteps := 1+r.IntN(70), 1+r.IntN(70), 1+r.IntN(2)*r.IntN(50), 1+r.IntN(2)*r.IntN(50)
		byAnchor, byBox := randomOf(n, func() int { return 1 + r.IntN(anchorSteps) }), randomOf(m, func() int { return 1 + r.IntN(boxSteps) })
		iou, matchers := make([]float32, n*m), []detect.Matcher{{Rule: detect.Bipartite}}
		for i := range iou {
			iou[i] = float32(byAnchor[i/m]*byBox[i%m]) / 4096
		}
		got := room[int32](n)
		testkit.Must(t, detect.Match(got, tensor.Of(iou, n, m), matchers...))
		testkit.Equal(t, "matches", got.Data(), plainMatch(iou, n, m, matchers))
	})
	eachTrial(t, 20, func(t *testing.T, r *rand.Rand) { checkSSDTargets(t, r, 1, r.IntN(40), 20+r.IntN(40)) })
}

// checkSSDTargets compares the one call with the chain of its steps.
func checkSSDTargets(t *testing.T, r *rand.Rand, images, n, m int) {
	t.Helper()
	const classes = 3
	ssd := detect.DefaultSSDEncoder()
	ssd.Matchers, ssd.Coder.CornerAnchors, ssd.Sampler.MinNegatives = randomMatchers(r), r.IntN(2) == 0, r.IntN(3)
	corners, anchors := boxList(randomBoxes(r, n, 12)...), room[float32](n, 4)
	if testkit.Must(t, detect.ToCenter(anchors, corners)); ssd.Coder.CornerAnchors {
		anchors = corners
	}
	truth := detect.Truth{
		Boxes:  tensor.Of(randomBoxes(r, images*m, 12), images, m, 4),
		Labels: tensor.Of(randomOf(images*m, func() int32 { return r.Int32N(classes+1) - 1 }), images, m),
	}
	matches, maxIoU := room[int32](images, n), room[float32](images, n)
	for image := range images {
		var objects []int32
		var boxes []float32
		for box := range m {
			if at := image*m + box; truth.Labels.Data()[at] < 0 {
				truth.Boxes.Data()[4*at] = nan
			} else {
				objects, boxes = append(objects, int32(box)), append(boxes, truth.Boxes.Data()[4*at:][:4]...)
			}
		}
		for anchor, match := range plainMatch(plainIoU(corners.Data(), boxes, 0), n, len(objects), ssd.Matchers) {
			matches.Data()[image*n+anchor] = append([]int32{-1}, objects...)[match+1]
		}
		testkit.Must(t, detect.MaxIoU(maxIoU.Select(0, image), corners, boxList(boxes...), detect.Continuous))
	}
	steps, logits := detect.Assignment{Samples: room[float32](images, n), Matches: matches}, absent
	if testkit.Must(t, detect.SampleAll(steps.Samples, matches)); r.IntN(2) == 0 {
		logits = tensor.Of(testkit.Normal[float32](r, images*n*(classes+1)), images, n, classes+1)
		testkit.Must(t, ssd.Sampler.Sample(steps.Samples, matches, maxIoU, logits))
	}
	newTargets := func() detect.SSDTargets {
		return detect.SSDTargets{Labels: room[int32](images, n), Boxes: room[float32](images, n, 4), Masks: room[float32](images, n, 4)}
	}
	want, got := newTargets(), newTargets()
	testkit.Must(t, detect.EncodeClasses(want.Labels, steps, truth.Labels, -1))
	testkit.Must(t, ssd.Coder.Encode(want.Boxes, want.Masks, steps, anchors, truth.Boxes))
	if r.IntN(2) == 0 {
		got.Matches = room[int32](images, n)
	}

	testkit.Must(t, ssd.Encode(got, anchors, truth, logits))
	testkit.Equal(t, "labels", got.Labels.Data(), want.Labels.Data())
	testkit.Equal(t, "boxes", got.Boxes.Data(), want.Boxes.Data())
	testkit.Equal(t, "masks", got.Masks.Data(), want.Masks.Data())
	if !got.Matches.IsAbsent() {
		testkit.Equal(t, "matches", got.Matches.Data(), matches.Data())
	}
}

func TestSSDTargetsAgreeWithTheirSteps(t *testing.T) {
	for _, workers := range []int{1, 4} {
		testkit.UseWorkers(t, workers)
		eachTrial(t, 100, func(t *testing.T, r *rand.Rand) { checkSSDTargets(t, r, r.IntN(4), r.IntN(30), r.IntN(7)) })
	}
	if !testing.Short() {
		eachTrial(t, 4, func(t *testing.T, r *rand.Rand) { checkSSDTargets(t, r, 2, 2100, 3) })
	}
}
