package main

import (
	"image"
	"slices"
	"strings"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/detect"
	"github.com/lanes/lanes/kernels/vision"
)

func TestFindsWhatWasPainted(t *testing.T) {
	t.Chdir(t.TempDir())
	var printed strings.Builder
	testkit.Must(t, run(t.Context(), &printed))
	if lines := strings.Count(printed.String(), "\n"); lines != len(scene)+1 {
		t.Errorf("it printed\n%swant a line for each of %d shapes, and one for the files", &printed, len(scene))
	}
	_, _, err := vision.ReadPhotoFile(pictureFile, 0)
	testkit.Must(t, err)

	for _, shapes := range [][]shape{scene, {{2, image.Rect(5, 401, 56, 470), 3}}, nil} {
		found, err := find(t.Context(), modelFile, paint(shapes))
		testkit.Must(t, err)
		if len(found) != len(shapes) {
			t.Fatalf("found %v, want %v", found, shapes)
		}
		for _, s := range shapes {
			at := slices.IndexFunc(found, func(d detect.Detection) bool {
				return d.Class == s.class && image.Pt(int(d.Box.X0+d.Box.X1)/2, int(d.Box.Y0+d.Box.Y1)/2).In(s.box)
			})
			if at < 0 {
				t.Fatalf("found %v, want %v among them", found, s)
			}
			b := found[at].Box // to a pixel of the network's input
			testkit.Near(t, "box", []float32{b.X0, b.Y0, b.X1, b.Y1}, []int64{int64(s.box.Min.X), int64(s.box.Min.Y), int64(s.box.Max.X), int64(s.box.Max.Y)}, 2, 0)
		}
	}
}
