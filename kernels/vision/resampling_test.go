package vision_test

import (
	"fmt"
	"image"
	"testing"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/vision"
)

// turnedError bounds what the order of the passes may change: two roundings for Area, and nothing where the order is Pillow's.
func turnedError(r vision.Resampling) float64 {
	return map[vision.Resampling]float64{vision.Linear: levelError, vision.Area: 1}[r]
}

func TestSameLevelsAsPillow(t *testing.T) {
	pattern, _ := testkit.Array[uint8](t, "testdata/pillow_source.npy")
	cases, shape := testkit.Array[int32](t, "testdata/pillow_cases.npy")
	levels, _ := testkit.Array[uint8](t, "testdata/pillow_levels.npy")
	for i := range shape[0] {
		c := cases[i*shape[1]:]
		o := vision.Options{
			Width: int(c[2]), Height: int(c[3]), Resampling: vision.Resampling(c[4]), Orientation: vision.Orientation(c[5]),
			Fit: vision.Stretch, Grey: c[7] == 1, Layout: vision.Interleaved,
		}
		if c[6] >= 0 {
			o.Fit, o.ShortSide = vision.CenterCrop, int(c[6])
		}
		want := levels[:elements(o)]
		if levels = levels[len(want):]; testing.Short() && c[0]*c[1] > 2000 {
			continue
		}
		src := &vision.Packed{Pix: make([]uint8, 3*c[0]*c[1]), Width: int(c[0]), Height: int(c[1])}
		for at := 0; at < len(src.Pix); {
			at += copy(src.Pix[at:], pattern)
		}
		for _, level := range testkit.Levels(t) {
			testkit.Use(t, level)
			got, _ := letterbox[uint8](t, src, o)
			testkit.Equal(t, fmt.Sprintf("%v, %v into %+v", level, src.Bounds(), o), got, want)
		}
	}
}

// TestEveryKindOfImageWithEveryOption compares with a copy that is upright already, in plain Go on one worker.
func TestEveryKindOfImageWithEveryOption(t *testing.T) {
	r := testkit.Rand(7)
	for i := range testkit.Trials(40) * imageKinds {
		size, side := image.Pt(1+r.IntN(4<<r.IntN(9)), 1+r.IntN(12)), image.Pt(1+r.IntN(4<<r.IntN(6)), 1+r.IntN(10))
		if r.IntN(2) == 0 {
			size.X, size.Y = size.Y, size.X
		}
		if r.IntN(2) == 0 {
			side.X, side.Y = side.Y, side.X
		}
		src, o := randomImage(r, i%imageKinds, size.X, size.Y), anyOptions(r, side.X, side.Y)
		name := fmt.Sprintf("%T %v into %+v", src, src.Bounds(), o)
		testkit.Use(t, dispatch.Generic)
		testkit.UseWorkers(t, 1)
		plain, plainOptions := plainCopy(src, o)
		want, wantMapping := letterbox[float32](t, plain, plainOptions)
		slow, m := letterbox[float32](t, unknown{src}, o)
		if m.Source != wantMapping.Source || m.Content != wantMapping.Content {
			t.Fatalf("%s: the mapping is %v, want %v", name, m, wantMapping)
		}
		if o.Resampling == vision.Linear {
			testkit.Near(t, name, slow, reference(plain, plainOptions, m.Content)[:len(slow)], levelError, 0)
		} else {
			testkit.Near(t, name, slow, want[:len(slow)], turnedError(o.Resampling), 0)
		}
		testkit.UseWorkers(t, 3)
		for _, level := range testkit.Levels(t) {
			testkit.Use(t, level)
			got, _ := letterbox[float32](t, src, o)
			testkit.Equal(t, name, got, slow)
			bytes, _ := letterbox[uint8](t, src, o)
			testkit.Near(t, "bytes of "+name, bytes, slow, 0.5, 0)
		}
	}
}

func TestAreaHalvesToTheMeanOfFourPixels(t *testing.T) {
	src := &image.Gray{Pix: []uint8{0, 10, 255, 255, 20, 50, 1, 1}, Stride: 4, Rect: image.Rect(0, 0, 4, 2)}
	got, _ := letterbox[float32](t, src, vision.Options{Width: 2, Height: 1, Grey: true, Resampling: vision.Area})
	testkit.Equal(t, "dst", got, []float32{20, 128})
}

// TestHalvingEveryKindOfImage needs no tolerance, since a mean of four levels is exact.
func TestHalvingEveryKindOfImage(t *testing.T) {
	r := testkit.Rand(10)
	testkit.UseWorkers(t, 3)
	for i := range testkit.Trials(10) * imageKinds {
		width, height := 1+r.IntN(4<<r.IntN(5)), 1+r.IntN(6)
		src := randomImage(r, i%imageKinds, 2*width, 2*height)
		o := vision.Options{
			Width: width, Height: height + r.IntN(3), Order: vision.ChannelOrder(r.IntN(2)), Mean: [3]float32{1, 20, 100}, Std: [3]float32{2, 4, 8},
			Orientation: vision.Orientation(r.IntN(5)), Resampling: []vision.Resampling{vision.Linear, vision.Area}[r.IntN(2)],
		}
		noise(r, o.Fill[:])
		plain, plainOptions := plainCopy(src, o)
		name := fmt.Sprintf("%T %v into %+v", src, src.Bounds(), o)
		for _, level := range testkit.Levels(t) {
			testkit.Use(t, level)
			got, m := letterbox[float32](t, src, o)
			testkit.Near(t, name, got, reference(plain, plainOptions, m.Content), 0, 0)
		}
	}
}

// TestAThinImageTakesLittleMemory would take megabytes between the passes if the short side were enlarged first.
func TestAThinImageTakesLittleMemory(t *testing.T) {
	dst := make([]uint8, 3*224*224)
	for _, size := range []image.Point{{20000, 1}, {1, 20000}} {
		src := &vision.Packed{Pix: make([]uint8, 3*size.X*size.Y), Width: size.X, Height: size.Y}
		for _, resampling := range []vision.Resampling{vision.SmoothCubic, vision.Area} {
			o := vision.Options{Width: 224, Height: 224, Fit: vision.Stretch, Resampling: resampling}
			testkit.ScratchWithin(t, fmt.Sprint(size, resampling), 1<<20, func() error {
				_, err := vision.Letterbox(dst, src, o)
				return err
			})
		}
	}
}

func TestCenterCropCoversTheTensorAndLeadsBack(t *testing.T) {
	stored := image.NewGray(image.Rect(0, 0, 90, 40))
	_, m := letterbox[uint8](t, stored, vision.Options{Width: 20, Height: 10, Fit: vision.CenterCrop, Orientation: vision.TurnClockwise})
	if want := image.Rect(0, -18, 20, 27); m.Content != want || m.Source != image.Rect(0, 0, 40, 90) {
		t.Errorf("the mapping is %v, want the upright 40×90 at %v", m, want)
	}
	if x, y := m.Point(5, 10); x != 10 || y != 56 {
		t.Errorf("(5, 10) leads to (%v, %v), want (10, 56)", x, y)
	}
}
