package pose_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/pose"
	"github.com/lanes/lanes/kernels/tensor"
)

type view = tensor.View[float32]

func zeros(shape ...int) view {
	n := 1
	for _, size := range shape {
		n *= size
	}
	return tensor.Of(make([]float32, n), shape...)
}

func elements(t *testing.T, v view) []float32 {
	t.Helper()
	dense := zeros(v.Shape()...)
	testkit.Must(t, tensor.Copy(dense, v))
	return dense.Data()
}

func TestRealHeatmaps(t *testing.T) {
	data := func(name string) view {
		values, shape := testkit.Data[float32](t, "pose_heatmaps/"+name)
		return tensor.Of(values, shape...)
	}
	heatmaps, boxes := data("heatmaps"), data("crop_boxes").Data()
	peaks, _ := testkit.Data[int32](t, "pose_heatmaps/peak_xy")
	wantScores, refined, inImage := data("peak_scores").Data(), data("refined_xy").Data(), data("image_xy")
	// The boxes are whole pixels, so not quite 3:4, and the data scales each axis by itself.
	// So PeaksInCrops is checked in x with crops of the boxes' width, and in y with crops of their height.
	var centers, trueSizes []float32
	var sizes [2][]float32
	for box := range slices.Chunk(boxes, 4) {
		width, height := box[2]-box[0], box[3]-box[1]
		centers, trueSizes = append(centers, box[0]+width/2, box[1]+height/2), append(trueSizes, width, height)
		sizes[0], sizes[1] = append(sizes[0], width, width*4/3), append(sizes[1], height*3/4, height)
	}
	testkit.EachLevel(t, func(t *testing.T) {
		points, scores := zeros(4, 17, 2), zeros(4, 17)
		testkit.Must(t, pose.Peaks(points, scores, heatmaps))
		testkit.Near(t, "peaks", points.Data(), peaks, 0, 0)
		testkit.Equal(t, "scores", scores.Data(), wantScores)
		testkit.Must(t, pose.RefinedPeaks(points, view{}, heatmaps))
		testkit.Equal(t, "refined peaks", points.Data(), refined)
		testkit.Must(t, pose.PeaksInWarpedCrops(points, scores, heatmaps, tensor.Of(centers, 4, 2), tensor.Of(trueSizes, 4, 2)))
		testkit.Near(t, "points in the image", points.Data(), inImage.Data(), 1e-4, 0)
		for axis, size := range sizes {
			testkit.Must(t, pose.PeaksInCrops(points, scores, heatmaps, tensor.Of(centers, 4, 2), tensor.Of(size, 4, 2)))
			testkit.Near(t, "points in the image", elements(t, points.Select(2, axis)), elements(t, inImage.Select(2, axis)), 1e-4, 0)
		}
	})
}

// referencePeak is a plain reading of what Peaks and RefinedPeaks document.
func referencePeak(heatmap []float32, width int) (peak, refined [2]float64, score float32) {
	best := slices.IndexFunc(heatmap, func(v float32) bool { return v != v })
	if best < 0 {
		best = slices.Index(heatmap, slices.Max(heatmap))
	}
	if score = heatmap[best]; !(score > 0) {
		return peak, refined, score
	}
	x, y := best%width, best/width
	peak = [2]float64{float64(x), float64(y)}
	if refined = peak; x >= 2 && y >= 2 && x <= width-2 && y <= len(heatmap)/width-2 {
		for axis, step := range []int{1, width} {
			if slope := float64(heatmap[best+step] - heatmap[best-step]); math.Abs(slope) > 0 {
				refined[axis] += math.Copysign(0.25, slope)
			}
		}
	}
	return peak, refined, score
}

// randomHeatmaps has ties, maps with nothing above 0, and the odd NaN or infinity.
func randomHeatmaps(r *rand.Rand, maps, cells int) []float32 {
	x := testkit.Normal[float32](r, maps*cells)
	for heatmap := range slices.Chunk(x, max(cells, 1)) {
		switch r.IntN(6) {
		case 0:
			for i, v := range heatmap {
				heatmap[i] = float32(int(v))
			}
		case 1:
			for i, v := range heatmap {
				heatmap[i] = min(v, -float32(len(heatmap)%2))
			}
		case 2:
			heatmap[r.IntN(cells)] = float32([]float64{math.NaN(), math.Inf(1), math.Inf(-1)}[r.IntN(3)])
		}
	}
	return x
}

// checkAll compares every function with the reference. If strided, the heatmaps
// are channels-last and then cropped, and the points lie in columns.
func checkAll(t *testing.T, r *rand.Rand, people, joints, height, width int, strided bool) {
	t.Helper()
	x := randomHeatmaps(r, people*joints, height*width)
	heatmaps, points, scores := tensor.Of(x, people, joints, height, width), zeros(people, joints, 2), zeros(people, joints)
	if strided {
		last := zeros(people, height, width, joints).Transpose(0, 3, 1, 2)
		testkit.Must(t, tensor.Copy(last, heatmaps))
		heatmaps, points, scores = last, zeros(2, people, joints).Transpose(1, 2, 0), zeros(people, joints, 3).Slice(2, 1, 2)
	}
	corners := testkit.Normal[float32](r, 4*people)
	boxes := tensor.Of(corners, people, 4)
	centers, sizes := boxes.Slice(1, 0, 2), boxes.Slice(1, 2, 4)

	var peaks, refined, inBoxes, inCrops []float64
	var wantScores []float32
	for i := range people * joints {
		p, q, score := referencePeak(x[i*height*width:][:height*width], width)
		peaks, refined, wantScores = append(peaks, p[:]...), append(refined, q[:]...), append(wantScores, score)
		b := corners[i/joints*4:]
		for axis, cells := range []float64{float64(width), float64(height)} {
			share := p[axis] / cells
			inBoxes = append(inBoxes, (1-share)*float64(b[axis])+share*float64(b[2+axis]))
			inCrops = append(inCrops, float64(b[axis])+(2*q[axis]-cells)*float64(b[2])/float64(2*width))
		}
	}
	expect := func(name string, err error, want []float64) {
		t.Helper()
		testkit.Must(t, err)
		testkit.Near(t, name, elements(t, points), want, 1e-12, 1e-7)
		testkit.Equal(t, "scores of "+name, elements(t, scores), wantScores)
	}
	expect("Peaks", pose.Peaks(points, scores, heatmaps), peaks)
	expect("PeaksInBoxes", pose.PeaksInBoxes(points, scores, heatmaps, boxes), inBoxes)
	expect("PeaksInCrops", pose.PeaksInCrops(points, scores, heatmaps, centers, sizes), inCrops)
	expect("RefinedPeaks", pose.RefinedPeaks(points, scores, heatmaps), refined)
	if strided {
		cropped := zeros(people, joints, height, width+1).Slice(3, 0, width)
		testkit.Must(t, tensor.Copy(cropped, heatmaps))
		expect("RefinedPeaks, cropped", pose.RefinedPeaks(points, scores, cropped), refined)
	}
	expect("Uncrop", pose.Uncrop(points, points, centers, sizes, height, width), inCrops)
}

func TestAgainstReference(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		r := testkit.Rand(1)
		for trial := range testkit.Trials(60) {
			testkit.UseWorkers(t, 1+trial%3)
			checkAll(t, r, r.IntN(4), r.IntN(12), 1+r.IntN(16), 1+r.IntN(16), trial%2 == 1)
		}
		// These are read in two parts: of people, and of rows or joints.
		checkAll(t, r, 3, 3, 64, 60, true)
		checkAll(t, r, testkit.Trials(3), 12, 70, 41, true)
	})
}

func TestBadInput(t *testing.T) {
	memory := slices.Repeat([]float32{7}, 18)
	points, scores := tensor.Of(memory[:12], 2, 3, 2), tensor.Of(memory[12:], 2, 3)
	heatmaps, pairs := zeros(2, 3, 4, 4), zeros(2, 2)
	for _, c := range []struct {
		err, kind error
		word      string
	}{
		{pose.Peaks(points, scores, zeros(3, 4, 4)), kernels.ErrShape, "heatmaps has the shape [3 4 4]"},
		{pose.Peaks(points, scores, zeros(2, 3, 0, 4)), kernels.ErrShape, "at least one cell"},
		{pose.Peaks(points, scores, zeros(2, 4, 4, 3)), kernels.ErrShape, "points"},
		{pose.Peaks(points, scores, view{}), kernels.ErrArgument, "absent"},
		{pose.Peaks(points, tensor.Of(memory, 2, 3), heatmaps), kernels.ErrShape, "scores"},
		{pose.RefinedPeaks(points, tensor.Of(memory[:6], 2, 3), heatmaps), kernels.ErrOverlap, "scores"},
		{pose.RefinedPeaks(points, scores, scores.Reshape(2, 3, 1, 1)), kernels.ErrOverlap, "heatmaps"},
		{pose.PeaksInBoxes(points, scores, heatmaps, zeros(1, 4)), kernels.ErrShape, "boxes has the shape [1 4], want [2 4]"},
		{pose.PeaksInCrops(points, scores, heatmaps, pairs, zeros(2)), kernels.ErrShape, "sizes"},
		{pose.PeaksInCrops(points, scores, heatmaps, points.Select(1, 0), pairs), kernels.ErrOverlap, "centers"},
		{pose.PeaksInWarpedCrops(points, scores, heatmaps, pairs, zeros(2)), kernels.ErrShape, "PeaksInWarpedCrops"},
		{pose.Unwarp(points, points, pairs, pairs, 0, 4), kernels.ErrArgument, "height"},
		{pose.Uncrop(points, points, pairs, pairs, 4, 0), kernels.ErrArgument, "width"},
		{pose.Uncrop(points, tensor.Of(memory[2:14], 2, 3, 2), pairs, pairs, 4, 4), kernels.ErrOverlap, "points"},
	} {
		testkit.Refused(t, c.err, c.kind, "pose.", c.word)
	}
	testkit.Equal(t, "the outputs", memory, slices.Repeat([]float32{7}, 18))
}

func TestNoAllocations(t *testing.T) {
	points, scores, pairs, boxes := zeros(2, 3, 2), zeros(2, 3), zeros(2, 2), zeros(2, 4)
	for _, heatmaps := range []view{zeros(2, 3, 5, 4), zeros(2, 5, 4, 3).Transpose(0, 3, 1, 2), zeros(1, 3, 120, 100).Reverse(3).Expand(2, 3, 120, 100)} {
		testkit.NoAllocations(t, "Peaks", func() error { return pose.Peaks(points, scores, heatmaps) })
		testkit.NoAllocations(t, "PeaksInBoxes", func() error { return pose.PeaksInBoxes(points, scores, heatmaps, boxes) })
		testkit.NoAllocations(t, "PeaksInCrops", func() error { return pose.PeaksInCrops(points, scores, heatmaps, pairs, pairs) })
	}
	testkit.NoAllocations(t, "Uncrop", func() error { return pose.Uncrop(points, points, pairs, pairs, 5, 4) })
}

func TestStridedHeatmapsAreNotCopiedWhole(t *testing.T) {
	if testing.Short() {
		t.Skip("slow under an emulator")
	}
	testkit.UseWorkers(t, 1)
	x := zeros(1 << 20)
	for name, heatmaps := range map[string]view{
		"channels-last": x.Reshape(1, 256, 256, 16).Transpose(0, 3, 1, 2),
		"cropped":       x.Reshape(1, 1, 1024, 1024).Slice(3, 1, 1024),
		"some joints":   x.Reshape(256, 4, 32, 32).Slice(1, 0, 3),
	} {
		points := zeros(heatmaps.Size(0), heatmaps.Size(1), 2)
		testkit.ScratchWithin(t, name, 256<<10, func() error { return pose.RefinedPeaks(points, view{}, heatmaps) })
	}
}

// FuzzAPI checks valid calls against the reference, and then gives heatmaps an arbitrary size and stride.
func FuzzAPI(f *testing.F) {
	f.Add(uint8(2), uint8(3), uint8(6), uint8(5), false, 4, 1)
	f.Add(uint8(1), uint8(2), uint8(1), uint8(9), true, math.MaxInt, 0)
	f.Add(uint8(0), uint8(2), uint8(3), uint8(3), true, 3, -1)
	f.Fuzz(func(t *testing.T, people, joints, height, width uint8, strided bool, size, stride int) {
		r := testkit.Rand(size)
		checkAll(t, r, int(people%5), int(joints%20), 1+int(height%32), 1+int(width%32), strided)

		if stride == 0 && size > 1<<10 && size < 1<<30 {
			return // valid, and too slow
		}
		heatmaps := tensor.Strided(testkit.Normal[float32](r, 256), 128, []int{1, 1, 2, size}, []int{0, 0, int(height), stride})
		got, want := []float32{-1, -1}, [2]float64{-1, -1}
		if pose.RefinedPeaks(tensor.Of(got, 1, 1, 2), view{}, heatmaps) == nil {
			_, want, _ = referencePeak(elements(t, heatmaps), size)
		}
		testkit.Near(t, "the point", got, want[:], 0, 0)
	})
}
