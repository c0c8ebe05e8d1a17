package vision_test

import (
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/internal/test/trial"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/pose"
	"github.com/lanes/lanes/kernels/tensor"
	"github.com/lanes/lanes/kernels/vision"
)

// warpError is the bound that docs/vision.md gives.
const warpError = 0.1

func warp(t *testing.T, src image.Image, m vision.Transform, o vision.Options) []float32 {
	t.Helper()
	dst := slices.Repeat([]float32{-1}, elements(o))
	testkit.Must(t, vision.Warp(dst, src, m, o))
	return dst
}

// referenceWarp gives planar RGB in float64, for the transform back from the tensor.
func referenceWarp(src *image.RGBA, back vision.Transform, o vision.Options) []float64 {
	dst := make([]float64, 3*o.Width*o.Height)
	for i := range dst {
		c, row, column := i/(o.Width*o.Height), float64(i/o.Width%o.Height), float64(i%o.Width)
		along := func(axis int) float64 { return back[axis][0]*column + back[axis][1]*row + back[axis][2] }
		x, y := min(max(along(0)/along(2), -1e6), 1e6), min(max(along(1)/along(2), -1e6), 1e6)
		for corner := range 4 {
			p, level := image.Pt(int(math.Floor(x))+corner%2, int(math.Floor(y))+corner/2), o.Fill[c]
			if p.In(src.Rect) {
				level = src.Pix[src.PixOffset(p.X, p.Y)+c]
			}
			dst[i] += float64(level) * (1 - math.Abs(x-float64(p.X))) * (1 - math.Abs(y-float64(p.Y)))
		}
	}
	return dst
}

// randomWayBack may shrink a lot, and may have its horizon in the tensor.
func randomWayBack(r *rand.Rand, around image.Point) vision.Transform {
	scale, tilt := math.Exp(1.5*r.NormFloat64()-1), []float64{0, 0.003, 0.05}[r.IntN(3)]
	return vision.Transform{
		{scale * r.NormFloat64(), scale * r.NormFloat64(), float64(around.X) + 20*r.Float64()},
		{scale * r.NormFloat64(), scale * r.NormFloat64(), float64(around.Y) + 20*r.Float64()},
		{tilt * r.NormFloat64(), tilt * r.NormFloat64(), 1},
	}
}

func TestWarpEveryKindOfImage(t *testing.T) {
	r := testkit.Rand(8)
	for i := range testkit.Trials(20) * imageKinds {
		src := randomImage(r, i%imageKinds, r.IntN(60), r.IntN(60))
		o := vision.Options{Width: 1 + r.IntN(5<<r.IntN(6)), Height: 1 + r.IntN(20), Orientation: vision.Orientation(r.IntN(9)), Grey: r.IntN(4) == 0}
		noise(r, o.Fill[:])
		back := randomWayBack(r, src.Bounds().Min)
		name := fmt.Sprintf("%T %v from %v into %+v", src, src.Bounds(), back, o)
		testkit.Use(t, dispatch.Generic)
		testkit.UseWorkers(t, 1)
		slow := warp(t, unknown{src}, back.Inverse(), o)
		plain, _ := plainCopy(src, o)
		testkit.Near(t, name, slow, referenceWarp(plain, back, o)[:len(slow)], warpError, 0)
		testkit.UseWorkers(t, 3)
		for _, level := range testkit.Levels(t) {
			testkit.Use(t, level)
			testkit.Equal(t, name, warp(t, src, back.Inverse(), o), slow)
		}
		if m := back.Inverse(); i < imageKinds {
			testkit.UseWorkers(t, 1)
			testkit.NoAllocations(t, name, func() error { return vision.Warp(slow, src, m, o) })
		}
	}
}

func TestWarpKeepsItsBoundFarFromTheOrigin(t *testing.T) {
	src := image.NewRGBA(image.Rect(0, 0, testkit.Trials(20000), 8))
	noise(testkit.Rand(9), src.Pix)
	o := vision.Options{Width: 200, Height: 3}
	for _, back := range []vision.Transform{
		{{97.31, 0.4, 3.3}, {0.013, 1.1, 0.7}, {0, 0, 1}},
		{{0.011, 0.02, 3.3}, {0.0001, 0.001, 0.01}, {-1 / 127.1, 0, 1}},
	} {
		testkit.Near(t, fmt.Sprint(back), warp(t, src, back.Inverse(), o), referenceWarp(src, back, o), warpError, 0)
	}
}

func TestWarpAgainstOpenCV(t *testing.T) {
	pix, shape := testkit.Array[uint8](t, "testdata/bgr.npy")
	src := &vision.Packed{Pix: pix, Width: shape[1], Height: shape[0], Order: vision.BGR}
	matrices, _ := testkit.Array[float64](t, "testdata/matrices.npy")
	warps, _ := testkit.Array[float32](t, "testdata/warps.npy")

	turned := vision.Transform{[3]float64(matrices), [3]float64(matrices[3:]), {0, 0, 1}}
	straightened, err := vision.Perspective(
		[4]vision.Point{{X: 3, Y: -2}, {X: 31, Y: 4}, {X: 25, Y: 15}, {X: -1, Y: 18}}, [4]vision.Point{{}, {X: 16}, {X: 16, Y: 9}, {Y: 9}})
	testkit.Must(t, err)
	testkit.Near(t, "Perspective", slices.Concat(straightened[0][:], straightened[1][:], straightened[2][:]), matrices[9:], 1e-12, 0)

	testkit.EachLevel(t, func(t *testing.T) {
		for i, m := range []vision.Transform{turned, straightened} {
			o := vision.Options{Width: 16, Height: 9, Order: vision.BGR, Layout: vision.Interleaved, Fill: [3]uint8{10, 120, 250}}
			// OpenCV moves a place by up to a 64th of a pixel on each axis, and the image is noise.
			testkit.Near(t, "linear", warp(t, src, m, o), warps[i*elements(o):][:elements(o)], 2*255.0/64, 0)
			o.Resampling = vision.Nearest
			testkit.Equal(t, "nearest", warp(t, src, m, o), warps[(2+i)*elements(o):][:elements(o)])
		}
	})
}

func TestWarpGuardPages(t *testing.T) {
	tester := func(c *trial.Case) {
		side, o := c.Len(), vision.Options{Width: 19, Height: 3}
		src := []image.Image{
			&vision.Packed{Pix: trial.In[uint8](c, 3*side*side), Width: side, Height: side},
			&image.Gray{Pix: trial.In[uint8](c, side*side), Stride: side, Rect: image.Rect(0, 0, side, side)},
		}[c.Int(0, 0, 1)]
		corner := func() float64 { return float64(c.Int(0, 0, 1)*side) - 4*c.Rand.Float64() }
		back, dst := vision.Transform{{0.05, 0, corner()}, {0, 0.3, corner()}, {0, 0, 1}}, trial.Out[float32](c, elements(o))
		testkit.Use(t, c.Level)
		c.Run(func() { testkit.Must(t, vision.Warp(dst, src, back.Inverse(), o)) })
	}
	for seed := range testkit.Trials(300) {
		setup := trial.Setup{Len: 1 + seed%9, Seed: uint64(seed), Placement: trial.Placement(1 + seed%2)}
		testkit.Must(t, trial.Check(tester, testkit.Levels(t), setup))
	}
}

// checkWildWarp wants an error that leaves dst alone, or levels between those of the image and the fill.
func checkWildWarp(t *testing.T, m vision.Transform, o vision.Options) {
	src := &vision.Packed{Pix: slices.Repeat([]uint8{200}, 3*40*30), Width: 40, Height: 30}
	o.Fill = [3]uint8{100, 100, 100}
	dst := make([]float32, elements(o))
	if vision.Warp(dst, src, m, o) != nil {
		testkit.Equal(t, fmt.Sprint(m), dst, make([]float32, len(dst)))
	} else {
		testkit.Near(t, fmt.Sprint(m), dst, slices.Repeat([]float32{150}, len(dst)), 50, 0)
	}
}

func TestWarpWhoseDivisorOverflows(t *testing.T) {
	checkWildWarp(t, vision.Transform{{1}, {0, 1}, {0, -1e308, 1}}, vision.Options{Width: 3, Height: 3})
}

func FuzzWarp(f *testing.F) {
	for seed := range testkit.Trials(200) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed int) {
		r, m := testkit.Rand(seed), vision.Transform{}
		for i := range 9 {
			m[i/3][i%3] = []float64{0, 1, r.NormFloat64(), math.Exp(20 * r.NormFloat64()), math.Float64frombits(r.Uint64())}[r.IntN(5)]
		}
		if r.IntN(2) == 0 {
			m = m.Inverse()
		}
		checkWildWarp(t, m, vision.Options{Width: 1 + r.IntN(20), Height: 1 + r.IntN(20), Orientation: vision.Orientation(r.IntN(9))})
	})
}

// TestSimilarityIsTheLeastSquaresFit checks the normal equations: the residuals are orthogonal to each parameter's effect.
func TestSimilarityIsTheLeastSquaresFit(t *testing.T) {
	from := []vision.Point{{X: 210, Y: 98}, {X: 262, Y: 110}, {X: 231, Y: 137}, {X: 203, Y: 158}, {X: 249, Y: 171}}
	to := []vision.Point{{X: 38.3, Y: 51.7}, {X: 73.5, Y: 51.5}, {X: 56, Y: 71.7}, {X: 41.5, Y: 92.4}, {X: 70.7, Y: 92.2}}
	m, err := vision.Similarity(from, to)
	testkit.Must(t, err)
	sums := []float64{0, 0, 0, 0, m[0][0] - m[1][1], m[0][1] + m[1][0]}
	for i, p := range from {
		x, y := float64(p.X), float64(p.Y)
		dx, dy := m[0][0]*x+m[0][1]*y+m[0][2]-float64(to[i].X), m[1][0]*x+m[1][1]*y+m[1][2]-float64(to[i].Y)
		for k, term := range []float64{dx, dy, dx*x + dy*y, dy*x - dx*y} {
			sums[k] += term
		}
	}
	testkit.Near(t, "gradient", sums, make([]float64, len(sums)), 1e-8, 0)
}

// TestCropAndPoseAreInverses takes the crop itself for a heatmap.
func TestCropAndPoseAreInverses(t *testing.T) {
	photo := image.NewGray(image.Rect(0, 0, 200, 400))
	photo.Pix[photo.PixOffset(115, 305)] = 255
	m, err := vision.Crop(vision.Point{X: 100, Y: 200}, vision.Point{X: 60, Y: 240}, 64, 48)
	testkit.Must(t, err)
	heatmap, point := warp(t, photo, m, vision.Options{Height: 64, Width: 48, Grey: true, Resampling: vision.Nearest}), make([]float32, 2)
	testkit.Must(t, pose.PeaksInWarpedCrops(tensor.Of(point, 1, 1, 2), tensor.View[float32]{}, tensor.Of(heatmap, 1, 1, 64, 48),
		tensor.Of([]float32{100, 200}, 1, 2), tensor.Of([]float32{60, 240}, 1, 2)))
	testkit.Equal(t, "point", point, []float32{115, 305})
}

func TestBadWarpsAndPhotos(t *testing.T) {
	dst, src, same := []uint8{1, 2, 3}, image.NewGray(image.Rect(0, 0, 2, 2)), vision.Transform{{1}, {0, 1}, {0, 0, 1}}
	one, square := vision.Options{Width: 1, Height: 1}, [4]vision.Point{{}, {X: 1}, {X: 1, Y: 1}, {Y: 1}}
	second := func(_ vision.Transform, err error) error { return err }
	third := func(_ image.Image, _ vision.Orientation, err error) error { return err }
	for word, err := range map[string]error{
		"Resampling is":  vision.Warp(dst, src, same, vision.Options{Width: 1, Height: 1, Resampling: vision.Area}),
		"Fit is":         vision.Warp(dst, src, same, vision.Options{Width: 1, Height: 1, Fit: vision.Stretch}),
		"src is":         vision.Warp(dst, nil, same, one),
		"has an inverse": vision.Warp(dst, src, vision.Transform{{1}, {0, 1}}, one),
		"NaN":            vision.Warp(dst, src, vision.Transform{{1, 0, math.NaN()}, {0, 1}, {0, 0, 1}}, one),
		"center is":      second(vision.Crop(vision.Point{}, vision.Point{X: 1}, 4, 4)),
		"from and to":    second(vision.Similarity(make([]vision.Point, 4), square[:])),
		"on a line":      second(vision.Perspective([4]vision.Point{{}, {X: 1}, {X: 5, Y: 5}, {X: 2}}, square)),
		"maxPixels is":   third(vision.ReadPhoto(strings.NewReader(""), -1)),
		"but GIF":        third(vision.ReadPhoto(strings.NewReader("GIF89a"), 0)),
	} {
		testkit.Refused(t, err, kernels.ErrArgument, word)
	}
	testkit.Refused(t, second(vision.Similarity(square[:3], square[:])), kernels.ErrShape, "len(to)")
	testkit.Equal(t, "dst", dst, []uint8{1, 2, 3})
}
