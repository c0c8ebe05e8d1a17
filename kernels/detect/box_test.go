package detect_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/detect"
	"github.com/lanes/lanes/kernels/tensor"
)

func TestBoxForms(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		box, areas := boxList(2, 4, 14, 20), room[float32](2)
		testkit.Must(t, detect.ToCenter(box, box))
		testkit.Equal(t, "centre form", box.Data(), []float32{8, 12, 12, 16})
		testkit.Must(t, detect.ToCorners(box, box))
		testkit.Equal(t, "corner form", box.Data(), []float32{2, 4, 14, 20})

		boxes := boxList(2, 4, 14, 20, 3, 0, 0, 2)
		testkit.Must(t, detect.Area(areas, boxes, detect.Continuous))
		testkit.Equal(t, "areas", areas.Data(), []float32{192, -6})
		testkit.Must(t, detect.Area(areas, boxes, detect.Inclusive))
		testkit.Equal(t, "inclusive areas", areas.Data(), []float32{221, -6})

		boxes = boxList(-1, 4, 14, 20, nan, -inf, 9, 13)
		testkit.Must(t, detect.Clip(boxes, boxes, 15, 10))
		testkit.Equal(t, "clipped", boxes.Data(), []float32{0, 4, 10, 15, nan, 0, 9, 13})
	})
}

func TestIoUExamples(t *testing.T) {
	a, b := boxList(0, 0, 10, 10, 3, 3, 3, 3), boxList(5, 5, 15, 15, -1, -1, -1, -1, 9, 9, 1, 1, 0, nan, 1, 1)
	testkit.EachLevel(t, func(t *testing.T) {
		got := room[float32](2, 4)
		testkit.Must(t, detect.IoU(got, a, b, detect.Continuous))
		testkit.Near(t, "iou", got.Data(), []float32{0.142857, 0, 0, nan, 0, 0, 0, nan}, 1e-6, 0)
		testkit.Must(t, detect.IoU(got, a, b, detect.Inclusive))
		testkit.Near(t, "inclusive iou", got.Data()[:1], []float32{0.174757}, 1e-6, 0)
	})
}

func plainIoU(a, b []float32, offset float32) (matrix []float32) {
	for p := range slices.Chunk(a, 4) {
		for q := range slices.Chunk(b, 4) {
			w, h := max(0, min(p[2], q[2])-max(p[0], q[0])+offset), max(0, min(p[3], q[3])-max(p[1], q[1])+offset)
			areas := float32((p[2]-p[0]+offset)*(p[3]-p[1]+offset)) + float32((q[2]-q[0]+offset)*(q[3]-q[1]+offset))
			matrix = append(matrix, float32(w*h)/(areas-float32(w*h)+1e-15))
		}
	}
	return matrix
}

func checkIoU(t *testing.T, r *rand.Rand, images, n, m int) {
	t.Helper()
	extent := detect.Extent(r.IntN(2))
	a, b := tensor.Of(spoil(r, randomBoxes(r, images*n, 9)), images, n, 4), tensor.Of(spoil(r, randomBoxes(r, images*m, 9)), images, m, 4)
	givenA, givenB := a, b
	switch shared := r.IntN(3); {
	case shared == 1 && images > 0:
		givenA = a.Select(0, 0)
		a = givenA.Expand(images, n, 4)
	case shared == 2 && images > 0:
		givenB = b.Slice(0, 0, 1)
		b = givenB.Expand(images, m, 4)
	}
	var want, wantMax []float32
	for image := range images {
		want = append(want, plainIoU(elements(t, a.Select(0, image)), elements(t, b.Select(0, image)), float32(extent))...)
	}
	for row := range images * n {
		wantMax = append(wantMax, slices.Max(append([]float32{0}, want[row*m:][:m]...)))
	}
	got, gotMax := room[float32](images, m, n).Transpose(0, 2, 1), room[float32](images, n)
	testkit.Must(t, detect.IoU(got, givenA, givenB, extent))
	testkit.Must(t, detect.MaxIoU(gotMax, givenA, givenB, extent))
	testkit.Equal(t, "iou", elements(t, got), want)
	testkit.Equal(t, "row maxima", gotMax.Data(), wantMax)
}

func TestIoUAgreesWithPlainLoops(t *testing.T) {
	for _, workers := range []int{1, 4} {
		testkit.UseWorkers(t, workers)
		eachTrial(t, 60, func(t *testing.T, r *rand.Rand) { checkIoU(t, r, r.IntN(4), r.IntN(25), r.IntN(25)) })
		eachTrial(t, 3, func(t *testing.T, r *rand.Rand) { checkIoU(t, r, 1, 2, 1030) })
	}
}

func TestAnchors(t *testing.T) {
	first, second := detect.DefaultAnchorLayer(2, 3, 8, 30, 60), detect.DefaultAnchorLayer(1, 1, 100, 60, 240)
	second.Ratios, second.OffsetX, second.ClipWidth, second.ClipHeight = nil, 0.75, 70, 100
	got, err := detect.Anchors([]float32{garbage}, first, second)
	testkit.Must(t, err)
	testkit.Equal(t, "first cell", got[:17], []float32{
		garbage, 4, 4, 30, 30, 4, 4, 42.426407, 42.426407, 4, 4, 42.426407, 21.213203, 4, 4, 21.213203, 42.426407,
	})
	testkit.Equal(t, "centre in row 1, column 2", got[1+16*5:][:2], []float32{20, 12})
	testkit.Equal(t, "clipped layer", got[1+16*6:], []float32{70, 50, 60, 60, 70, 50, 70, 100})
}

func TestDecodeExample(t *testing.T) {
	codes := boxList(3, 1, 0.911608, -1.115718)
	testkit.EachLevel(t, func(t *testing.T) {
		got, coder := room[float32](1, 4), detect.DefaultCoder()
		testkit.Must(t, coder.Decode(got, codes, boxList(5, 10, 10, 20)))
		testkit.Near(t, "box", got.Data(), []float32{2, 4, 14, 20}, 1e-5, 0)
		coder.CornerAnchors, coder.MaxLogSize = true, math.Ln2
		testkit.Must(t, coder.Decode(got, boxList(3, 1, 50, nan), boxList(0, 0, 10, 20)))
		testkit.Near(t, "capped box", got.Data(), []float32{-2, nan, 18, nan}, 1e-5, 0)
	})
}

func TestDecodeUndoesEncode(t *testing.T) {
	testkit.UseWorkers(t, 4)
	eachTrial(t, 40, func(t *testing.T, r *rand.Rand) {
		images, n := 1+r.IntN(3), r.IntN(40)
		coder := detect.Coder{Mean: [4]float32{0.1, -0.2, 0.3, 0}, Std: [4]float32{0.1, 0, 0.2, 0.5}, CornerAnchors: r.IntN(2) == 0}
		boxes, anchors, matches := tensor.Of(randomBoxes(r, images*n, 9), images, n, 4), boxList(randomBoxes(r, n, 9)...), room[int32](n)
		if r.IntN(2) == 0 {
			anchors = tensor.Of(randomBoxes(r, images*n, 9), images, n, 4)
		}
		for i := range n {
			matches.Data()[i] = int32(i)
		}
		got, all := room[float32](images, n, 4), detect.Assignment{Samples: tensor.Scalar[float32](1).Expand(images, n), Matches: matches.Expand(images, n)}
		testkit.Must(t, coder.Encode(got, absent, all, anchors, boxes))
		testkit.Must(t, coder.Decode(got, got, anchors))
		testkit.Near(t, "boxes", got.Data(), boxes.Data(), 1e-5, 0)
	})
}

func TestRefineExample(t *testing.T) {
	box, deltas := boxList(0, 0, 9, 19), tensor.Of([]float32{0, 0, 0, 0, 0.1, -0.2, math.Ln2, 0}, 1, 8)
	testkit.EachLevel(t, func(t *testing.T) {
		got := room[float32](1, 4, 2)
		testkit.Must(t, detect.Coder{}.Refine(got, box, deltas, 0, 0))
		testkit.Near(t, "refined", got.Data(), []float32{0, -4, 0, -4, 9, 15, 19, 15}, 1e-5, 0)
		testkit.Must(t, detect.Coder{}.Refine(got, box, deltas, 18, 12))
		testkit.Near(t, "clipped", got.Data(), []float32{0, 0, 0, 0, 9, 11, 17, 15}, 1e-5, 0)

		got = room[float32](1, 4, 1)
		testkit.Must(t, detect.Coder{Mean: [4]float32{0.1, 0, math.Ln2, 0}}.Refine(got, box, boxList(0, nan, 0, 0), 18, 12))
		testkit.Near(t, "with means alone", got.Data(), []float32{0, nan, 11, nan}, 1e-5, 0)
	})
}

func TestClassDecoderExamples(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		ids, best := room[int32](4), room[float32](4)
		scores := tensor.Of([]float32{.5, .2, .2, .1, .99, .005, .005, 0, 0, .9, nan, 0, nan, 0, 0, .3}, 4, 4)
		testkit.Must(t, detect.DecodeClasses(ids, best, scores, -1, 0.01))
		testkit.Equal(t, "ids", ids.Data(), []int32{0, -1, -1, 2})
		testkit.Equal(t, "best", best.Data(), []float32{.2, 0, 0, .3})

		ids, best = room[int32](2, 2), room[float32](2, 2)
		testkit.Must(t, detect.DecodePerClass(ids, best, tensor.Of([]float32{.7, .295, .005, 0, nan, .5}, 2, 3), 0.01))
		testkit.Equal(t, "per-class ids", ids.Data(), []int32{0, -1, -1, 1})
		testkit.Equal(t, "per-class scores", best.Data(), []float32{.295, 0, 0, .5})
	})
}

func checkDecodeClasses(t *testing.T, r *rand.Rand, outer, cols, inner int) {
	t.Helper()
	scores := spoil(r, randomOf(outer*cols*inner, func() float32 { return float32(r.IntN(9)) }))
	wantIDs, wantBest := slices.Repeat([]int32{-1}, outer*inner), make([]float32, outer*inner)
	for i := range wantIDs {
		var foreground []float32
		for c := 1; c < cols; c++ {
			foreground = append(foreground, scores[(i/inner*cols+c)*inner+i%inner])
		}
		if best := slices.Max(foreground); best > 6 {
			wantIDs[i], wantBest[i] = int32(slices.Index(foreground, best)), best
		}
	}
	ids, best := room[int32](outer, inner), room[float32](outer, inner)
	testkit.Must(t, detect.DecodeClasses(ids, best, tensor.Of(scores, outer, cols, inner), 1, 6))
	testkit.Equal(t, "ids", ids.Data(), wantIDs)
	testkit.Equal(t, "best", best.Data(), wantBest)
}

func TestDecodeClassesAlongAnyAxis(t *testing.T) {
	eachTrial(t, 6, func(t *testing.T, r *rand.Rand) {
		checkDecodeClasses(t, r, 2100, 2, 1)
		if !testing.Short() {
			checkDecodeClasses(t, r, 2, 3, 2100)
			checkDecodeClasses(t, r, 1, 70_000, 1)
		}
	})
	testkit.UseWorkers(t, 4)
	eachTrial(t, 80, func(t *testing.T, r *rand.Rand) {
		checkDecodeClasses(t, r, r.IntN(9), 2+r.IntN(20), 1+r.IntN(2)*r.IntN(20))
	})
}
