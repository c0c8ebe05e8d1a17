package vision_test

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"
	"testing"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/internal/test/trial"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/detect"
	"github.com/lanes/lanes/kernels/vision"
)

// levelError is the bound that Letterbox documents.
const levelError = 0.01

func letterbox[T float32 | uint8](t *testing.T, src image.Image, o vision.Options) ([]T, vision.Mapping) {
	t.Helper()
	dst := slices.Repeat([]T{77}, elements(o))
	m, err := vision.Letterbox(dst, src, o)
	testkit.Must(t, err)
	return dst, m
}

func TestEveryKindOfImage(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		r := testkit.Rand(1)
		for i := range testkit.Trials(10) * imageKinds {
			src := randomImage(r, i%imageKinds, 1+r.IntN(4<<r.IntN(6)), 1+r.IntN(12))
			o := randomOptions(r, 1+r.IntN(50), 1+r.IntN(10))
			name := fmt.Sprintf("%T %v into %+v", src, src.Bounds(), o)

			levels, m := letterbox[float32](t, src, o)
			want := reference(src, o, m.Content)
			testkit.Near(t, name, levels, want, levelError, 0)

			slow, _ := letterbox[float32](t, unknown{src}, o)
			testkit.Equal(t, "pixel by pixel, "+name, slow, levels)

			bytes, _ := letterbox[uint8](t, src, o)
			testkit.Near(t, "bytes of "+name, bytes, want, 0.5+levelError, 0)
		}
	})
}

// TestShrinkingALot is where only some columns are converted.
func TestShrinkingALot(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		testkit.UseWorkers(t, 2)
		r := testkit.Rand(4)
		for i := range testkit.Trials(10) * imageKinds {
			width := 1 + r.IntN(20)
			src := randomImage(r, i%imageKinds, width*(2+r.IntN(20))+r.IntN(2)*r.IntN(width), 3)
			o := vision.Options{Width: width, Height: 2, Fit: vision.Stretch}
			got, _ := letterbox[float32](t, src, o)
			want, m := letterbox[float32](t, unknown{src}, o)
			name := fmt.Sprintf("%T %v to a width of %d", src, src.Bounds(), width)
			testkit.Equal(t, name, got, want)
			testkit.Near(t, name, got, reference(src, o, m.Content), levelError, 0)
		}
	})
}

func TestNormalising(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		r := testkit.Rand(2)
		for range testkit.Trials(20) {
			src, o := randomImage(r, 0, 31, 5), randomOptions(r, 20, 9)
			o.Mean, o.Std = [3]float32{123.675, 116.28, 103.53}, [3]float32{58.395, 57.12, -60}
			got, m := letterbox[float32](t, src, o)
			testkit.Near(t, "dst", got, reference(src, o, m.Content), levelError/57, 0)
		}
	})
}

func TestSameBitsOnEveryLevelAndWithAnyWorkers(t *testing.T) {
	r := testkit.Rand(3)
	for _, size := range []image.Point{{97, 41}, {13, 7}} {
		src, o := randomImage(r, 14, size.X, size.Y), vision.DefaultOptions(30, 40)
		testkit.Use(t, dispatch.Generic)
		testkit.UseWorkers(t, 1)
		want, _ := letterbox[float32](t, src, o)
		testkit.UseWorkers(t, 3)
		testkit.EachLevel(t, func(t *testing.T) {
			got, _ := letterbox[float32](t, src, o)
			testkit.Equal(t, "dst", got, want)
		})
	}
}

// TestGuardPages checks the tables that steer the resampler: no window may leave the image.
func TestGuardPages(t *testing.T) {
	tester := func(c *trial.Case) {
		width, height, o := c.Len(), 1, anyOptions(c.Rand, c.Int(0, 1, 20), 2)
		if c.Rand.IntN(4) == 0 {
			width, height, o = 2*width, 2, vision.Options{Width: width, Height: 1, Orientation: o.Orientation}
		}
		n, bounds := width*height, image.Rect(0, 0, width, height)
		src := []image.Image{
			&vision.Packed{Pix: trial.In[uint8](c, 3*n), Width: width, Height: height},
			&image.Gray{Pix: trial.In[uint8](c, n), Stride: width, Rect: bounds},
			&image.RGBA{Pix: trial.In[uint8](c, 4*n), Stride: 4 * width, Rect: bounds},
			&image.Gray16{Pix: trial.In[uint8](c, 2*n), Stride: 2 * width, Rect: bounds},
			&image.NRGBA64{Pix: trial.In[uint8](c, 8*n), Stride: 8 * width, Rect: bounds},
		}[c.Int(0, 0, 4)]
		dst := trial.Out[float32](c, elements(o))
		testkit.Use(t, c.Level)
		c.Run(func() {
			_, err := vision.Letterbox(dst, src, o)
			testkit.Must(t, err)
		})
	}
	for seed := range testkit.Trials(300) {
		setup := trial.Setup{Len: 1 + seed%59, Seed: uint64(seed), Placement: trial.Placement(1 + seed%2)}
		testkit.Must(t, trial.Check(tester, testkit.Levels(t), setup))
	}
}

func TestEveryAlphaAndLevel(t *testing.T) {
	rect := image.Rect(0, 0, 256, testkit.Trials(256))
	straight, inks, wide := image.NewNRGBA(rect), image.NewCMYK(rect), image.NewNRGBA64(rect)
	video := image.NewNYCbCrA(rect, image.YCbCrSubsampleRatio444)
	noise(testkit.Rand(6), video.Cb, video.Cr)
	for i := range video.Y {
		x, y := i%256, i/256
		v, alpha := uint8(x), uint8(255-y)
		straight.SetNRGBA(x, y, color.NRGBA{R: v, G: v + 1, B: v + 2, A: alpha})
		inks.SetCMYK(x, y, color.CMYK{C: v, M: v + 1, Y: v + 2, K: alpha})
		wide.SetNRGBA64(x, y, color.NRGBA64{R: uint16(x << 8), G: uint16(x * 0x101), B: uint16(i), A: uint16(alpha) * 0x101})
		video.Y[i], video.A[i] = v, alpha
	}
	for _, src := range []image.Image{straight, inks, wide, video} {
		var want []uint8
		for i := range video.Y {
			r, g, b, _ := src.At(i%256, i/256).RGBA()
			want = append(want, uint8(r>>8), uint8(g>>8), uint8(b>>8))
		}
		testkit.EachLevel(t, func(t *testing.T) {
			got, _ := letterbox[uint8](t, src, vision.Options{Width: 256, Height: rect.Dy(), Layout: vision.Interleaved})
			if !slices.Equal(got, want) {
				testkit.Equal(t, fmt.Sprintf("%T", src), got, want)
			}
		})
	}
}

func TestAgainstOpenCV(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		pix, shape := testkit.Array[uint8](t, "testdata/bgr.npy")
		src := &vision.Packed{Pix: pix, Width: shape[1], Height: shape[0], Order: vision.BGR}
		for name, resampling := range map[string]vision.Resampling{"smaller": vision.Linear, "larger": vision.Linear, "area_smaller": vision.Area, "area_larger": vision.Area} {
			want, shape := testkit.Array[float32](t, "testdata/"+name+".npy")
			o := vision.Options{Width: shape[1], Height: shape[0], Fit: vision.Stretch, Order: vision.BGR, Layout: vision.Interleaved, Resampling: resampling}
			got, _ := letterbox[float32](t, src, o)
			testkit.Near(t, name, got, want, turnedError(resampling), 0)
		}

		pix, _ = testkit.Array[uint8](t, "testdata/nv12.npy")
		want, shape := testkit.Array[uint8](t, "testdata/nv12_rgb.npy")
		frame := &vision.NV12{Y: pix, CbCr: pix[shape[0]*shape[1]:], Width: shape[1], Height: shape[0]}
		got, _ := letterbox[uint8](t, frame, vision.Options{Width: shape[1], Height: shape[0], Layout: vision.Interleaved})
		testkit.Near(t, "NV12", got, want, 1, 0)
	})
}

// TestColorSpaces derives each conversion from the standard's weights of red and blue.
func TestColorSpaces(t *testing.T) {
	for space, s := range []struct{ red, blue, black, lumaRange, chromaRange float64 }{
		vision.BT601: {0.299, 0.114, 16, 219, 224}, vision.BT601Full: {0.299, 0.114, 0, 255, 255},
		vision.BT709: {0.2126, 0.0722, 16, 219, 224}, vision.BT709Full: {0.2126, 0.0722, 0, 255, 255},
	} {
		r := testkit.Rand(space)
		for range testkit.Trials(200) {
			frame := &vision.NV12{Y: []uint8{uint8(16 + r.IntN(240))}, CbCr: []uint8{0, 0}, Width: 1, Height: 1, ColorSpace: vision.ColorSpace(space)}
			noise(r, frame.CbCr)
			y := (float64(frame.Y[0]) - s.black) / s.lumaRange
			blue := y + 2*(1-s.blue)*(float64(frame.CbCr[0])-128)/s.chromaRange
			red := y + 2*(1-s.red)*(float64(frame.CbCr[1])-128)/s.chromaRange
			want := []float64{red, (y - s.red*red - s.blue*blue) / (1 - s.red - s.blue), blue}
			for c, v := range want {
				want[c] = 255 * min(max(v, 0), 1)
			}
			allowed := 0.505
			if frame.ColorSpace == vision.BT601Full {
				allowed = 1.005 // package image/color does not round to nearest
			}
			got, _ := letterbox[uint8](t, frame, vision.Options{Width: 1, Height: 1})
			testkit.Near(t, fmt.Sprint("space ", space), got, want, allowed, 0)
		}
	}
}

func TestPlacement(t *testing.T) {
	for _, c := range []struct {
		source, tensor image.Point
		fit            vision.Fit
		want           image.Rectangle
	}{
		{image.Pt(1920, 1080), image.Pt(64, 64), vision.Center, image.Rect(0, 14, 64, 50)},
		{image.Pt(500, 334), image.Pt(52, 52), vision.TopLeft, image.Rect(0, 0, 52, 35)},
		{image.Pt(500, 334), image.Pt(30, 20), vision.Stretch, image.Rect(0, 0, 30, 20)},
		{image.Pt(5, 8), image.Pt(8, 8), vision.Center, image.Rect(1, 0, 6, 8)},    // the odd pixel goes right
		{image.Pt(16, 5), image.Pt(8, 8), vision.TopLeft, image.Rect(0, 0, 8, 2)},  // 2.5 goes down
		{image.Pt(16, 7), image.Pt(8, 8), vision.TopLeft, image.Rect(0, 0, 8, 4)},  // 3.5 goes up
		{image.Pt(1000, 1), image.Pt(8, 8), vision.Center, image.Rect(0, 3, 8, 4)}, // at least 1
		{image.Pt(1, 2), image.Pt(8, 8), vision.Center, image.Rect(2, 0, 6, 8)},
		{image.Pt(0, 2), image.Pt(8, 8), vision.Center, image.Rectangle{}},
		{image.Pt(3, 2), image.Pt(0, 8), vision.Center, image.Rectangle{}},
	} {
		src := image.Rectangle{Max: c.source} // an opaque white image
		o := vision.Options{Width: c.tensor.X, Height: c.tensor.Y, Fit: c.fit, Fill: [3]uint8{1, 2, 3}}
		got, m := letterbox[uint8](t, src, o)
		if m.Content != c.want || m.Source != src {
			t.Errorf("%v into %v: %v lies at %v, want %v", c.source, c.tensor, m.Source, m.Content, c.want)
		}
		if !testing.Short() {
			testkit.Near(t, "dst", got, reference(src, o, c.want), 1e-9, 0)
		}
	}
}

func TestMapping(t *testing.T) {
	m := vision.Mapping{Source: image.Rect(100, 10, 600, 344), Content: image.Rect(0, 69, 416, 347)}
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	found := []detect.Detection{
		{Box: detect.Box{X0: 104, Y0: 208, X1: 416, Y1: 347}, Score: 0.5, Class: 3},
		{Box: detect.Box{X0: -5, Y0: 20, X1: inf, Y1: nan}},
	}
	m.Detections(found)
	for i, want := range [][]float32{{225, 177, 600, 344}, {100, 10, 600, nan}} {
		b := found[i].Box
		testkit.Equal(t, "box", []float32{b.X0, b.Y0, b.X1, b.Y1}, want)
	}
	if x, y := (vision.Mapping{}).Point(3, inf); x != 0 || y != 0 {
		t.Errorf("the zero Mapping gives (%v, %v), want the origin", x, y)
	}
}

func TestIndexBeyondThePaletteIsBlack(t *testing.T) {
	src := image.NewPaletted(image.Rect(0, 0, 2, 1), color.Palette{color.White})
	src.Pix[1] = 9
	got, _ := letterbox[uint8](t, src, vision.Options{Width: 2, Height: 1, Layout: vision.Interleaved})
	testkit.Equal(t, "dst", got, []uint8{255, 255, 255, 0, 0, 0})
}

func TestBadInput(t *testing.T) {
	rect, dst := image.Rect(0, 0, 4, 4), make([]uint8, 48)
	good, fine := image.NewRGBA(rect), vision.Options{Width: 4, Height: 4}
	shortChroma := image.NewYCbCr(rect, image.YCbCrSubsampleRatio420)
	shortChroma.Cr = shortChroma.Cr[:3]
	for _, c := range []struct {
		src     image.Image
		options vision.Options
		kind    error
		word    string
	}{
		{good, vision.Options{Width: 4, Height: 5}, kernels.ErrShape, "len(dst) is 48, want 60"},
		{good, vision.Options{Width: -4, Height: -4}, kernels.ErrShape, "-4"},
		{good, vision.Options{Width: math.MaxInt, Height: 4}, kernels.ErrShape, "overflows"},
		{good, vision.Options{Width: 4, Height: 4, Fit: 4}, kernels.ErrArgument, "Fit"},
		{good, vision.Options{Width: 4, Height: 4, Order: 2}, kernels.ErrArgument, "Order"},
		{good, vision.Options{Width: 4, Height: 4, Layout: -1}, kernels.ErrArgument, "Layout"},
		{good, vision.Options{Width: 4, Height: 4, Std: [3]float32{1, 1e-42, 1}}, kernels.ErrArgument, "finite"},
		{good, vision.Options{Width: 4, Height: 4, Resampling: 5}, kernels.ErrArgument, "Resampling"},
		{good, vision.Options{Width: 4, Height: 4, Orientation: 9}, kernels.ErrArgument, "Orientation"},
		{good, vision.Options{Width: 4, Height: 4, ShortSide: 4}, kernels.ErrArgument, "ShortSide is 4"},
		{good, vision.Options{Width: 4, Height: 4, Fit: vision.CenterCrop, ShortSide: -1}, kernels.ErrArgument, "ShortSide"},
		{good.SubImage(image.Rect(0, 0, 4, 1)), vision.Options{Width: 4, Height: 4, Fit: vision.CenterCrop, ShortSide: 1 << 23}, kernels.ErrShape, "ShortSide"},
		{good, vision.Options{Width: 4, Height: 4, Grey: true}, kernels.ErrShape, "want 16"},
		{good, vision.DefaultOptions(4, 4), kernels.ErrArgument, "plain levels"},
		{nil, fine, kernels.ErrArgument, "nil"},
		{(*image.YCbCr)(nil), fine, kernels.ErrArgument, "nil"},
		{image.White, fine, kernels.ErrShape, "bounds"},
		{shortChroma, fine, kernels.ErrShape, "len(src.Cr) is 3"},
		{&image.YCbCr{Rect: rect, SubsampleRatio: 9}, fine, kernels.ErrArgument, "SubsampleRatio"},
		{&image.CMYK{Rect: rect, Stride: 16}, fine, kernels.ErrShape, "len(src.Pix) is 0"},
		{image.NewPaletted(rect, color.Palette{nil}), fine, kernels.ErrArgument, "Palette[0]"},
		{&vision.Packed{Pix: good.Pix, Width: 4, Height: 4, Stride: 4}, fine, kernels.ErrShape, "stride"},
		{&vision.Packed{Pix: good.Pix, Width: 4, Height: 4, Stride: math.MaxInt}, fine, kernels.ErrShape, "len(src.Pix)"},
		{&vision.Packed{Width: -1, Height: 4}, fine, kernels.ErrShape, "bounds"},
		{&vision.Packed{Pix: dst, Width: 4, Height: 4}, fine, kernels.ErrOverlap, "src"},
		{&vision.NV12{Y: good.Pix, CbCr: good.Pix[:7], Width: 3, Height: 3}, fine, kernels.ErrShape, "len(src.CbCr) is 7"},
		{&vision.NV12{Width: 4, Height: 4, ColorSpace: 4}, fine, kernels.ErrArgument, "ColorSpace"},
	} {
		noise(testkit.Rand(0), dst)
		before := slices.Clone(dst)
		_, err := vision.Letterbox(dst, c.src, c.options)
		testkit.Refused(t, err, c.kind, "vision.Letterbox", c.word)
		testkit.Equal(t, "dst", dst, before)
	}
}

func TestNoAllocations(t *testing.T) {
	r := testkit.Rand(5)
	for i := range 4 * imageKinds {
		src, o := randomImage(r, i/4, 12+i%2*100, 6), anyOptions(r, 8, 8)
		dst := make([]float32, elements(o))
		testkit.NoAllocations(t, fmt.Sprintf("%T", src), func() error {
			_, err := vision.Letterbox(dst, src, o)
			return err
		})
	}
}

// FuzzAPI damages the strides and lengths of an image, and the options.
func FuzzAPI(f *testing.F) {
	for kind := range uint8(imageKinds) {
		f.Add(kind, 37-kind, kind/2, 2*kind, uint8(5), 0, uint8(0), int8(0))
	}
	f.Add(uint8(8), uint8(9), uint8(9), uint8(4), uint8(4), math.MaxInt, uint8(1), int8(0))
	f.Add(uint8(14), uint8(9), uint8(9), uint8(4), uint8(4), -1, uint8(0), int8(3))
	f.Fuzz(func(t *testing.T, kind, width, height, dstWidth, dstHeight uint8, stride int, cut uint8, fit int8) {
		r := testkit.Rand(int(kind))
		src := randomImage(r, int(kind)%imageKinds, int(width), int(height%32))
		damage := func(pix *[]uint8, rowStride *int) {
			*pix, *rowStride = (*pix)[:max(0, len(*pix)-int(cut))], *rowStride+stride
		}
		switch src := src.(type) {
		case *image.RGBA:
			damage(&src.Pix, &src.Stride)
		case *image.CMYK:
			damage(&src.Pix, &src.Stride)
		case *image.YCbCr:
			damage(&src.Cb, &src.CStride)
		case *vision.Packed:
			damage(&src.Pix, &src.Stride)
		case *vision.NV12:
			damage(&src.CbCr, &src.CbCrStride)
		}
		o := randomOptions(r, int(dstWidth), int(dstHeight%32))
		o.Fit += vision.Fit(fit)
		before := slices.Repeat([]float32{-1}, 3*o.Width*o.Height)
		for _, level := range testkit.Levels(t) {
			testkit.Use(t, level)
			dst := slices.Clone(before)
			m, err := vision.Letterbox(dst, src, o)
			switch {
			case err == nil:
				testkit.Near(t, "dst", dst, reference(src, o, m.Content), levelError, 0)
			case stride == 0 && cut == 0 && fit == 0:
				t.Fatal(err)
			default:
				testkit.Equal(t, "dst", dst, before)
			}
		}
	})
}
