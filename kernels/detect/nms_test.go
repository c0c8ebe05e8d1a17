package detect_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/detect"
	"github.com/lanes/lanes/kernels/tensor"
)

// suppressionIoU is the IoU of boxes with their corners in any order.
func suppressionIoU(a, b []float32) float32 {
	shared, areaA, areaB := float32(1), float32(1), float32(1)
	for axis := range 2 {
		lowA, highA, lowB, highB := min(a[axis], a[axis+2]), max(a[axis], a[axis+2]), min(b[axis], b[axis+2]), max(b[axis], b[axis+2])
		shared = float32(shared * max(0, min(highA, highB)-max(lowA, lowB)))
		areaA, areaB = float32(areaA*(highA-lowA)), float32(areaB*(highB-lowB))
	}
	if !(shared > 0) {
		return 0
	}
	return shared / (areaA + areaB - shared)
}

func (c table) rivals(i, j int, f detect.Filter) bool {
	return c.classes == nil || f.ClassAgnostic || c.classes[i] == c.classes[j]
}

func (c table) iou(i, j int) float32 { return suppressionIoU(c.boxes[4*i:], c.boxes[4*j:]) }

func (c table) entrants(f detect.Filter) (order []int) {
	for i, score := range c.scores {
		if score > f.Score {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(c.scores[j], c.scores[i]) })
	return order[:min(len(order), cmp.Or(f.Candidates, math.MaxInt))]
}

func (c table) plainNMS(f detect.Filter) (kept []int) {
	for _, i := range c.entrants(f) {
		if !slices.ContainsFunc(kept, func(j int) bool { return c.rivals(i, j, f) && c.iou(i, j) > f.IoU }) {
			kept = append(kept, i)
		}
	}
	return kept[:min(len(kept), cmp.Or(f.Limit, math.MaxInt))]
}

func (c table) detections(rows []int) (found []detect.Detection) {
	for _, i := range rows {
		d := detect.Detection{Box: detect.Box{X0: c.boxes[4*i], Y0: c.boxes[4*i+1], X1: c.boxes[4*i+2], Y1: c.boxes[4*i+3]}, Score: c.scores[i], Anchor: i}
		if c.classes != nil {
			d.Class = int(c.classes[i])
		}
		if c.anchors != nil {
			d.Anchor = int(c.anchors[i])
		}
		found = append(found, d)
	}
	return found
}

func randomCandidates(r *rand.Rand, n, field int) table {
	c := table{boxes: spoil(r, randomBoxes(r, n, field)), scores: spoil(r, randomOf(n, func() float32 { return float32(r.IntN(32)) / 32 }))}
	if r.IntN(4) > 0 {
		c.classes = randomOf(n, func() int32 { return []int32{0, 1, -1, math.MaxInt32}[r.IntN(4)] })
	}
	return c
}

func randomFilter(r *rand.Rand) detect.Filter {
	return detect.Filter{
		Score: float32(r.IntN(5)-1) / 8, IoU: float32(r.IntN(5)) / 8,
		Limit: r.IntN(2) * r.IntN(40), Candidates: r.IntN(2) * r.IntN(80), ClassAgnostic: r.IntN(4) == 0,
	}
}

func checkNMS(t *testing.T, c table, f detect.Filter) {
	t.Helper()
	want := c.plainNMS(f)
	got, err := detect.NMS([]int{garbage}, c.boxes, c.scores, c.classes, f)
	testkit.Must(t, err)
	testkit.Equal(t, "kept", got, append([]int{garbage}, want...))

	all := make([]int, len(c.scores))
	for i := range all {
		all[i] = i
	}
	found := c.detections(all)
	found, err = detect.NMSDetections(found[:0], found, f)
	testkit.Must(t, err)
	tabulate(c.detections(want)).check(t, found, 0, 0)
}

func TestNMSAgreesWithPlainLoops(t *testing.T) {
	eachTrial(t, 200, func(t *testing.T, r *rand.Rand) { checkNMS(t, randomCandidates(r, r.IntN(150), 20), randomFilter(r)) })
}

func TestNMSThatKeepsMany(t *testing.T) {
	eachTrial(t, 10, func(t *testing.T, r *rand.Rand) {
		checkNMS(t, randomCandidates(r, 640+testkit.Trials(800), 60), detect.Filter{IoU: 0.25, Limit: 600 * r.IntN(2)})
	})
}

func TestNMSThatReachesALargeLimit(t *testing.T) {
	if testing.Short() {
		t.Skip("slow under an emulator")
	}
	for _, field := range []int{200, 6} { // with the first of the candidates, and only with more
		r := testkit.Rand(field)
		c := table{boxes: randomBoxes(r, 3500, field), scores: randomOf(3500, r.Float32), classes: randomOf(3500, func() int32 { return r.Int32N(40) })}
		checkNMS(t, c, detect.Filter{IoU: 0.1, Limit: 520})
	}
}

func TestCandidatesAmongManyBlocks(t *testing.T) {
	eachTrial(t, 10, func(t *testing.T, r *rand.Rand) {
		c := randomCandidates(r, 5000, 20)
		if r.IntN(2) == 0 {
			slices.Sort(c.scores) // each block then displaces the one before
		}
		checkNMS(t, c, detect.Filter{IoU: 0.5, Candidates: 1 + r.IntN(300)})
	})
}

func TestNMSEdges(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		for name, c := range map[string]struct {
			boxes, scores []float32
			want          []int
		}{
			"an IoU equal to the threshold": {[]float32{0, 0, 2, 1, 0, 0, 1, 1}, []float32{0.9, 0.8}, []int{0, 1}},
			"the better box wins":           {[]float32{0, 0, 2, 2, 0, 0, 2, 2}, []float32{0.1, 0.8}, []int{1}},
			"a tie":                         {[]float32{0, 0, 2, 2, 0, 0, 2, 2}, []float32{0.8, 0.8}, []int{0}},
			"flipped and negative":          {[]float32{-3, -3, -1, -1, -1, -1, -3, -3}, []float32{0.9, 0.8}, []int{0}},
			"empty boxes":                   {[]float32{1, 1, 1, 1, 1, 1, 1, 1}, []float32{0.9, 0.8}, []int{0, 1}},
			"a NaN box":                     {[]float32{0, 0, nan, 2, 0, 0, 2, 2}, []float32{0.9, 0.8}, []int{0, 1}},
			"a NaN score":                   {[]float32{0, 0, 2, 2, 0, 0, 2, 2}, []float32{nan, 0.8}, []int{1}},
			"a score equal to its bound":    {[]float32{0, 0, 2, 2}, []float32{0}, nil},
			"nothing":                       {},
		} {
			got, err := detect.NMS(nil, c.boxes, c.scores, nil, detect.Filter{IoU: 0.5})
			testkit.Must(t, err)
			testkit.Equal(t, name, got, c.want)
		}
	})
}

func TestNMSTakesLinearMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("slow under an emulator")
	}
	const n = 100_000
	r := testkit.Rand(1)
	boxes, scores := randomBoxes(r, n, 30), randomOf(n, r.Float32)
	classes := randomOf(n, func() int32 { return r.Int32N(80) })
	var kept []int
	testkit.ScratchWithin(t, "NMS", 300*n, func() (err error) {
		kept, err = detect.NMS(nil, boxes, scores, classes, detect.Filter{IoU: 0.3})
		return err
	})
	if len(kept) < 1000 {
		t.Errorf("only %d boxes were kept", len(kept))
	}
}

func (c table) plainSoftNMS(f detect.Filter, sigma float32) []detect.Detection {
	left, kept := slices.Sorted(slices.Values(c.entrants(f))), []int{}
	c.scores = slices.Clone(c.scores)
	for len(kept) < cmp.Or(f.Limit, math.MaxInt) {
		if left = slices.DeleteFunc(left, func(i int) bool { return !(c.scores[i] > f.Score) || slices.Contains(kept, i) }); len(left) == 0 {
			break
		}
		best := slices.MaxFunc(left, func(i, j int) int { return cmp.Compare(c.scores[i], c.scores[j]) })
		kept = append(kept, best)
		for _, i := range left {
			switch iou := c.iou(i, best); {
			case i == best || !c.rivals(i, best, f):
			case sigma > 0 && iou > 0:
				c.scores[i] *= float32(math.Exp(-float64(iou) * float64(iou) / float64(sigma)))
			case sigma == 0 && iou > f.IoU && c.scores[i] < 0:
				c.scores[i] = max(c.scores[i]/(1-iou), -math.MaxFloat32)
			case sigma == 0 && iou > f.IoU:
				c.scores[i] *= 1 - iou
			}
		}
	}
	return c.detections(kept)
}

func TestSoftNMSAgreesWithPlainLoops(t *testing.T) {
	eachTrial(t, 100, func(t *testing.T, r *rand.Rand) {
		c, f, sigma := randomCandidates(r, r.IntN(60), 16), randomFilter(r), float32(r.IntN(2))/2
		if f.Score = max(f.Score, 0); sigma > 0 {
			c.scores = randomOf(len(c.scores), r.Float32) // or rounding would decide ties
		}
		got, err := detect.SoftNMS(nil, c.boxes, c.scores, c.classes, f, sigma)
		testkit.Must(t, err)
		tabulate(c.plainSoftNMS(f, sigma)).check(t, got, 0, 2e-6*float64(sigma))
	})
}

func TestLinearSoftNMSOfManyClassesAndEitherSign(t *testing.T) {
	eachTrial(t, 100, func(t *testing.T, r *rand.Rand) {
		c, f, classes := randomCandidates(r, r.IntN(90), 6), randomFilter(r), 1+r.Int32N(20)
		c.classes, f.Score = randomOf(len(c.scores), func() int32 { return r.Int32N(classes) }), []float32{-inf, -1, 0}[r.IntN(3)]
		for i := range c.scores {
			c.scores[i] -= 0.5
		}
		got, err := detect.SoftNMS(nil, c.boxes, c.scores, c.classes, f, 0)
		testkit.Must(t, err)
		tabulate(c.plainSoftNMS(f, 0)).check(t, got, 0, 0)
	})
}

func TestSoftNMSLowersNegativeScores(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		for name, c := range map[string]struct{ height, sigma, score, want float32 }{
			"linear":              {8, 0, -1.5, -7.5},
			"Gaussian":            {8, 0.5, -1.5, -1.5 * float32(math.Exp(0.64/0.5))},
			"a factor of 0":       {10, 0, -1.5, -math.MaxFloat32},
			"a vanishing factor":  {8, 1e-9, -1.5, -math.MaxFloat32},
			"a factor of 1":       {8, inf, -1.5, -1.5},
			"zero, a factor of 0": {10, 0, float32(math.Copysign(0, -1)), 0},
		} {
			got, err := detect.SoftNMS(nil, []float32{0, 0, 10, 10, 0, 0, 10, c.height}, []float32{0, c.score}, nil, detect.Filter{Score: -inf}, c.sigma)
			testkit.Must(t, err)
			testkit.Near(t, name, tabulate(got).scores, []float32{0, c.want}, 0, 1e-6)
		}
	})
}

func TestSoftNMSReachesEveryBlock(t *testing.T) {
	const n = 1100
	c := randomCandidates(testkit.Rand(3), n, 10)
	f := detect.Filter{IoU: 0.1, Limit: 12}
	c.scores[n-1] = 2
	testkit.EachLevel(t, func(t *testing.T) {
		got, err := detect.SoftNMS(nil, c.boxes, c.scores, c.classes, f, 0)
		testkit.Must(t, err)
		tabulate(c.plainSoftNMS(f, 0)).check(t, got, 0, 0)
	})
}

// plainYOLO takes a head with a row for each anchor.
func plainYOLO(y detect.YOLO, head []float32, values int) []detect.Detection {
	var c table
	for anchor := range len(head) / values {
		row := head[anchor*values:]
		objectness, probabilities := float32(1), row[4:]
		if y.Layout != detect.YOLOv8 {
			objectness, probabilities = row[4], row[5:]
		}
		best, class := -inf, -1
		for i, p := range probabilities[:y.Classes] {
			if p > best {
				best, class = p, i
			}
		}
		if class >= 0 && objectness > y.Filter.Score {
			c.boxes = append(c.boxes, row[0]-row[2]/2, row[1]-row[3]/2, row[0]+row[2]/2, row[1]+row[3]/2)
			c.scores, c.classes, c.anchors = append(c.scores, objectness*best), append(c.classes, int32(class)), append(c.anchors, int32(anchor))
		}
	}
	return c.detections(c.plainNMS(y.Filter))
}

func checkYOLO(t *testing.T, r *rand.Rand, n, classes int) {
	t.Helper()
	y := detect.YOLO{Layout: detect.Layout(r.IntN(2)), Classes: classes, Extra: r.IntN(3), Transposed: r.IntN(2) == 0, Filter: randomFilter(r)}
	values := 4 + int(y.Layout) + y.Classes + y.Extra
	rows := spoil(r, randomOf(n*values, func() float32 { return float32(r.IntN(20)) / 16 }))
	head := tensor.Of(rows, n, values)
	if (y.Layout == detect.YOLOv8) != y.Transposed {
		head = head.Transpose(1, 0)
	}
	if r.IntN(2) == 0 {
		head = tensor.Of(elements(t, head), head.Shape()...)
	}
	if n > 1000 {
		y.Filter.Candidates = 50 // or the plain loops take long
	}
	got, err := y.Decode(nil, head)
	testkit.Must(t, err)
	tabulate(plainYOLO(y, rows, values)).check(t, got, 0, 0)
}

func TestYOLOAgreesWithPlainLoops(t *testing.T) {
	eachTrial(t, 200, func(t *testing.T, r *rand.Rand) { checkYOLO(t, r, r.IntN(70), 1+r.IntN(20)) })
	eachTrial(t, 8, func(t *testing.T, r *rand.Rand) { checkYOLO(t, r, 2, 2100) })
	if !testing.Short() {
		eachTrial(t, 8, func(t *testing.T, r *rand.Rand) { checkYOLO(t, r, 4200, 1+r.IntN(14)) })
	}
}

func TestYOLOXOnAnOblongInput(t *testing.T) {
	y := detect.YOLO{Layout: detect.YOLOX, Classes: 1, InputWidth: 12, InputHeight: 8, Strides: []int{2, 4}}
	head := make([]float32, (24+6)*6)
	copy(head[(24+5)*6:], []float32{0.5, 0.25, 0, math.Ln2, 0.5, 0.5}) // row 1, column 2 of the second map
	got, err := y.Decode(nil, tensor.Of(head, 1, 30, 6))
	testkit.Must(t, err)
	table{[]float32{8, 1, 12, 9}, []float32{0.25}, []int32{0}, []int32{29}}.check(t, got, 1e-6, 0)
}

func TestSSDGivesACandidateForEachClass(t *testing.T) {
	logits := tensor.Of([]float32{9, 0, 0, nan, 5, 5, 0, math.Ln2, 2 * math.Ln2}, 3, 3)
	deltas := boxList(0, 0, 0, 0, 0, 0, 0, 0, 3, 1, 0.911608, -1.115718)
	testkit.EachLevel(t, func(t *testing.T) {
		got, err := detect.DefaultSSD().Decode(nil, logits, deltas, boxList(5, 10, 10, 20).Expand(3, 4))
		testkit.Must(t, err)
		table{[]float32{2, 4, 14, 20, 2, 4, 14, 20}, []float32{4. / 7, 2. / 7}, []int32{2, 1}, []int32{2, 2}}.check(t, got, 1e-5, 1e-6)
	})
}

func TestEndToEndRowsAreDetections(t *testing.T) {
	rows := []float32{
		0, 0, 10, 10, 0.5, 79, garbage,
		0, 0, 10, 9, 0.9, 79, garbage,
		1, 2, 3, 4, 0.5, 0, garbage,
		0, 0, 0, 0, 0, -1, garbage,
		5, 5, 6, 6, nan, nan, garbage,
	}
	head, y := tensor.Of(rows, 1, 5, 7), detect.DefaultYOLO(detect.EndToEnd, 80)
	y.Extra = 1
	testkit.EachLevel(t, func(t *testing.T) {
		got, err := y.Decode(nil, head)
		testkit.Must(t, err)
		table{[]float32{0, 0, 10, 9, 0, 0, 10, 10, 1, 2, 3, 4}, []float32{0.9, 0.5, 0.5}, []int32{79, 79, 0}, []int32{1, 0, 2}}.check(t, got, 0, 0)

		two := y
		two.Transposed, two.Filter.Limit = true, 2
		first, err := two.Decode(nil, head.Transpose(0, 2, 1))
		testkit.Must(t, err)
		tabulate(got[:2]).check(t, first, 0, 0)
	})
	for _, rows[2*7+5] = range []float32{80, -1, 0.5, nan, inf, 3e9} {
		testkit.Refused(t, errorOf(y.Decode(nil, head)), kernels.ErrIndex, "detection 2 of head", "from 0 to 79")
	}
}

func TestSSDKeepsItsBestCandidates(t *testing.T) {
	const n, cols = 900, 11
	eachTrial(t, 10, func(t *testing.T, r *rand.Rand) {
		logits := tensor.Of(randomOf(n*cols, func() float32 { return float32(r.IntN(2)) }), cols, n).Transpose()
		deltas, anchors := boxList(testkit.Normal[float32](r, 4*n)...), boxList(randomBoxes(r, n, 20)...).Reverse(0)
		s := detect.SSD{Filter: detect.Filter{Score: 0.1, IoU: 1, Limit: 1 + r.IntN(300)}} // nothing is suppressed
		want, err := s.Decode(nil, tensor.Of(elements(t, logits), n, cols), deltas, boxList(elements(t, anchors)...))
		testkit.Must(t, err)
		s.Filter.Limit, s.Filter.Candidates = 0, s.Filter.Limit
		got, err := s.Decode(nil, logits, deltas, anchors)
		testkit.Must(t, err)
		tabulate(want).check(t, got, 0, 0)
	})
}

func TestMemoryGoesWithCandidates(t *testing.T) {
	if testing.Short() {
		t.Skip("slow under an emulator")
	}
	const n = 200_000
	f, ones := detect.Filter{IoU: 0.5, Limit: math.MaxInt, Candidates: 100}, slices.Repeat([]float32{1}, 8*n)
	found := slices.Repeat([]detect.Detection{{Score: 1}}, n)
	mostlyOnes := slices.Concat(ones[:n-1], []float32{0})
	head, boxes := tensor.Of(ones, n, 8), tensor.Of(ones, n, 8).Step(1, 2)
	for name, call := range map[string]func() error{
		"SSD":           func() error { return errorOf(detect.SSD{Filter: f}.Decode(nil, head, boxes, boxes)) },
		"strided SSD":   func() error { return errorOf(detect.SSD{Filter: f}.Decode(nil, boxes, boxes, boxes)) },
		"YOLO":          func() error { return errorOf(detect.YOLO{Classes: 4, Filter: f}.Decode(nil, head.Transpose())) },
		"NMS":           func() error { return errorOf(detect.NMS(nil, ones[:4*n], ones[:n], nil, f)) },
		"filtered NMS":  func() error { return errorOf(detect.NMS(nil, ones[:4*n], mostlyOnes, nil, f)) },
		"SoftNMS":       func() error { return errorOf(detect.SoftNMS(nil, ones[:4*n], ones[:n], nil, f, 0)) },
		"NMSDetections": func() error { return errorOf(detect.NMSDetections(nil, found, f)) },
	} {
		testkit.ScratchWithin(t, name, 512<<10, call)
	}
}
