package nn_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

func resizeWith[T nn.Float](options nn.ResizeOptions) spatialOperator[T] {
	return func(dst, x tensor.View[T]) error { return nn.Resize(dst, x, options) }
}

func TestResizeMatchesPeers(t *testing.T) {
	eachGolden(t, "resize", func(t *testing.T, options nn.ResizeOptions, all arrays) {
		want, tolerance := all["y"], 5e-6 // ONNX Runtime has its positions in float32
		if options.Interpolation == nn.Nearest {
			tolerance = 0
		}
		testkit.Near(t, "float32", resizeWith[float32](options).apply(t, want.Shape, golden[float32](all, "x")), want.Data, tolerance, 0)
		testkit.Near(t, "float64", resizeWith[float64](options).apply(t, want.Shape, golden[float64](all, "x")), want.Data, tolerance, 0)
	})
}

// plainPosition is ONNX's formula for output o of m along spatial axis i, which has n inputs.
func plainPosition(options nn.ResizeOptions, i int, o, m, n float64) float64 {
	switch rule := options.Coordinates; {
	case rule == nn.CropAndResize && m == 1:
		return (options.CropStart[i] + options.CropEnd[i]) * (n - 1) / 2
	case rule == nn.CropAndResize:
		return (options.CropStart[i]*(m-1) + o*(options.CropEnd[i]-options.CropStart[i])) * (n - 1) / (m - 1)
	case m == 1 && (rule == nn.AlignCorners || rule == nn.PyTorchHalfPixel):
		return 0
	case rule == nn.AlignCorners:
		return o * (n - 1) / (m - 1)
	case rule == nn.Asymmetric:
		return o * n / m
	case rule == nn.TFHalfPixel && m != n:
		return (2*o + 1) * n / (2 * m)
	}
	return ((2*o+1)*n - m) / (2 * m)
}

type plainTap struct {
	input  int
	weight float64
}

// plainTaps returns none for an output that is extrapolated.
func plainTaps(options nn.ResizeOptions, i, o, m, n int) (taps []plainTap) {
	at := plainPosition(options, i, float64(o), float64(m), float64(n))
	if options.Coordinates == nn.CropAndResize && (at < 0 || at > float64(n-1)) {
		return nil
	}
	if options.Interpolation == nn.Nearest {
		whole := []float64{math.Ceil(at - 0.5), math.Floor(at + 0.5), math.Floor(at), math.Ceil(at)}[options.Rounding]
		return []plainTap{{min(max(int(whole), 0), n-1), 1}}
	}
	stretch, a, total := 1.0, cmp.Or(options.CubicA, -0.75), 0.0
	if options.Antialias {
		stretch = max(1, float64(n)/float64(m))
	}
	for input := int(at - 2*stretch - 1); input <= int(at+2*stretch+1); input++ {
		d, weight := math.Abs(float64(input)-at)/stretch, 0.0
		switch {
		case options.ExcludeOutside && (input < 0 || input >= n):
		case options.Interpolation == nn.Linear:
			weight = max(0, 1-d)
		case d <= 1:
			weight = (a+2)*d*d*d - (a+3)*d*d + 1
		case d < 2:
			weight = a*d*d*d - 5*a*d*d + 8*a*d - 4*a
		}
		if total += weight; weight != 0 {
			taps = append(taps, plainTap{min(max(input, 0), n-1), weight})
		}
	}
	for i := range taps {
		taps[i].weight /= total
	}
	return taps
}

// plainResize sums over the whole neighbourhood of each output. It takes no Scales.
func plainResize[T nn.Float](shape []int, x tensor.View[T], options nn.ResizeOptions) (results []float64) {
	data, sizes := x.Data(), x.Shape()
	tables := make([][][]plainTap, len(shape)-2)
	for i := range tables {
		for o := range shape[2+i] {
			tables[i] = append(tables[i], plainTaps(options, i, o, shape[2+i], sizes[2+i]))
		}
	}
	counts := make([]int, len(tables))
	eachIndexOf(shape, func(out []int) {
		for i, table := range tables {
			counts[i] = len(table[out[2+i]])
		}
		sum := 0.0
		if product(counts) == 0 {
			sum = options.Extrapolation
		}
		eachIndexOf(counts, func(index []int) {
			at, weight := out[0]*sizes[1]+out[1], 1.0
			for i, table := range tables {
				tap := table[out[2+i]][index[i]]
				at, weight = at*sizes[2+i]+tap.input, weight*tap.weight
			}
			sum += weight * float64(data[at])
		})
		results = append(results, sum)
	})
	return results
}

func drawResizeOptions(r *rand.Rand, axes int) nn.ResizeOptions {
	o := nn.ResizeOptions{
		Interpolation: nn.Interpolation(r.IntN(3)), Coordinates: nn.Coordinates(r.IntN(7)), Rounding: nn.NearestRounding(r.IntN(4)),
		CubicA: -0.5 * float64(r.IntN(3)), ExcludeOutside: r.IntN(2) == 0, Antialias: r.IntN(3) == 0, Extrapolation: 7,
	}
	for range axes {
		o.CropStart, o.CropEnd = append(o.CropStart, float64(r.IntN(12)-2)/8), append(o.CropEnd, float64(r.IntN(12)-2)/8)
	}
	return o
}

// resizeIsPlain returns the result, which it has checked against plainResize.
func resizeIsPlain[T nn.Float](t *testing.T, shape []int, x tensor.View[T], o nn.ResizeOptions) []T {
	t.Helper()
	tolerance := max(16*roundoff[T](), 1e-12) // the reference's cubic cancels
	if o.Interpolation == nn.Nearest {
		tolerance = 0
	}
	got := resizeWith[T](o).apply(t, shape, x)
	testkit.Near(t, fmt.Sprintf("%v to %v with %+v", x.Shape(), shape, o), got, plainResize(shape, x, o), tolerance, 0)
	return got
}

var randomResizes = randomChecks{resizeAtRandom[float32], resizeAtRandom[float64]}

func TestResizeWithRandomOptions(t *testing.T) { randomResizes.repeat(t, 200) }

func FuzzResize(f *testing.F) { randomResizes.fuzz(f) }

func resizeAtRandom[T nn.Float](t *testing.T, r *rand.Rand) {
	x := normal[T](r, drawImageShape(r)...)
	shape, o := x.Shape(), drawResizeOptions(r, x.Rank()-2)
	for axis := 2; axis < len(shape); axis++ {
		shape[axis] = []int{shape[axis], 2 * shape[axis], 1 + r.IntN(shape[axis]), 1 + r.IntN(2*shape[axis]+3)}[r.IntN(4)]
	}
	resizeWith[T](o).sameInAnyLayout(t, r, shape, x, resizeIsPlain(t, shape, x, o))
}

// FuzzResizeOptions wants, of any options at all, an error or a flat image that stays flat.
func FuzzResizeOptions(f *testing.F) {
	f.Add(uint8(7), uint8(nn.Cubic), uint8(nn.CropAndResize), 0.7, -0.5, 0.1, 1.2, true, true)
	f.Add(uint8(3), uint8(nn.Linear), uint8(nn.AlignCorners), 0.5, -3.0, 0.0, 1.0, true, false)
	f.Fuzz(func(t *testing.T, length, interpolation, coordinates uint8, scale, a, start, end float64, exclude, antialias bool) {
		o := nn.ResizeOptions{
			Interpolation: nn.Interpolation(interpolation % 3), Coordinates: nn.Coordinates(coordinates % 7), Scales: []float64{scale}, CubicA: a,
			CropStart: []float64{start}, CropEnd: []float64{end}, ExcludeOutside: exclude, Antialias: antialias, Extrapolation: 1,
		}
		ones := func(n int) []float64 { return slices.Repeat([]float64{1}, n) }
		dst := blank[float64](1, 1, min(max(int(float64(length)*scale+0.5), 0), 1000))
		if nn.Resize(dst, tensor.Of(ones(int(length)), 1, 1, int(length)), o) != nil {
			untouched(t, dst)
			return
		}
		testkit.Near(t, "dst", dst.Data(), ones(dst.Len()), 1e-12, 0)
	})
}

func TestResizeOfSeveralTiles(t *testing.T) {
	r, shapes := testkit.Rand(5), [][2][]int{
		{{1, 3, 40, 50}, {1, 3, 90, 100}}, {{1, 3, 200, 150}, {1, 3, 70, 61}}, {{1, 140, 9, 8}, {1, 140, 18, 16}}, {{1, 2, 3, 9000}, {1, 2, 7, 4000}},
		{{1, 4, 9000}, {1, 4, 11000}}, {{1, 2, 70, 300}, {1, 2, 90, 3}}, {{1, 3, 20, 9, 30}, {1, 3, 11, 20, 50}},
	}
	for _, sizes := range shapes[:max(1, testkit.Trials(len(shapes)))] {
		x := normal[float32](r, sizes[0]...)
		for _, o := range []nn.ResizeOptions{{}, {Interpolation: nn.Linear, Antialias: true}} {
			resizeWith[float32](o).sameHoweverCut(t, r, sizes[1], x, resizeIsPlain(t, sizes[1], x, o))
		}
	}
}

func TestNearestCopiesBits(t *testing.T) {
	patterns := []uint32{0x7f800001, 0xffc12345, 0x80000000, 0x00000001, 0xff800000}
	testkit.EachLevel(t, func(t *testing.T) {
		x := blank[float32](1, 9, 5, 5)
		for i := range x.Data() {
			x.Data()[i] = math.Float32frombits(patterns[i%5])
		}
		for i, got := range resizeWith[float32](nn.ResizeOptions{}).apply(t, []int{1, 9, 8, 10}, x) {
			if got, want := math.Float32bits(got), patterns[i%10/2]; got != want {
				t.Fatalf("element %d has the bits %#x, want %#x", i, got, want)
			}
		}
	})
}

func TestResizeOfAScalar(t *testing.T) {
	got := resizeWith[float32](nn.ResizeOptions{}).apply(t, []int{1, 1, 3}, tensor.Scalar[float32](7).Expand(1, 1, 1))
	testkit.Equal(t, "dst", got, []float32{7, 7, 7})
}

func TestResizeSkipsInputsWithoutWeight(t *testing.T) {
	infinity := float32(math.Inf(1))
	x := tensor.Of([]float32{1, infinity, 3}, 1, 1, 3)
	for _, interpolation := range []nn.Interpolation{nn.Linear, nn.Cubic} {
		got := resizeWith[float32](nn.ResizeOptions{Interpolation: interpolation, Coordinates: nn.AlignCorners}).apply(t, []int{1, 1, 5}, x)
		testkit.Equal(t, "dst", got, []float32{1, infinity, infinity, infinity, 3})
	}
}

func TestResizeFarOutsideTheImage(t *testing.T) {
	x := tensor.Of([]float64{1, 2, 3}, 1, 1, 3)
	for _, interpolation := range []nn.Interpolation{nn.Nearest, nn.Linear, nn.Cubic} {
		crop := nn.ResizeOptions{
			Interpolation: interpolation, Coordinates: nn.CropAndResize, CropStart: []float64{-1e300}, CropEnd: []float64{1e300}, Extrapolation: 9,
		}
		testkit.Equal(t, "a huge crop", resizeWith[float64](crop).apply(t, []int{1, 1, 3}, x), []float64{9, 1, 9})
		stretched := nn.ResizeOptions{Interpolation: interpolation, Coordinates: nn.AlignCorners, Scales: []float64{0.5}, ExcludeOutside: true}
		testkit.Equal(t, "no tap inside", resizeWith[float64](stretched).apply(t, []int{1, 1, 2}, x), []float64{1, 3})
	}
}

func TestResizeShrinksBeforeItEnlarges(t *testing.T) {
	const n = 1000
	ones := slices.Repeat([]float32{1}, n)
	for _, shapes := range [][2][]int{{{1, 1, n, 1}, {1, 1, 1, n}}, {{1, 1, 1, n}, {1, 1, n, 1}}} {
		dst := blank[float32](shapes[0]...)
		testkit.ScratchWithin(t, "Resize", 256<<10, func() error {
			return nn.Resize(dst, tensor.Of(ones, shapes[1]...), nn.ResizeOptions{Interpolation: nn.Cubic, Antialias: true})
		})
		testkit.Near(t, "dst", dst.Data(), ones, n*0x1p-24, 0)
	}
}

func TestResizeKeepsTheContract(t *testing.T) {
	x := normal[float32](testkit.Rand(6), 2, 3, 6, 8)
	for _, o := range []nn.ResizeOptions{{}, {Interpolation: nn.Cubic, Coordinates: nn.CropAndResize, CropEnd: []float64{1.5, 1}}} {
		resizeWith[float32](o).keepsTheContract(t, "nn.Resize", []int{2, 3, 9, 4}, x)
	}
	dst := blank[float32](2, 3, 9, 4)
	testkit.NoAllocations(t, "options on the stack", func() error { return nn.Resize(dst, x, nn.ResizeOptions{Scales: []float64{1.5, 0.5}}) })
	testkit.Must(t, nn.Resize(blank[float32](2, 3, 0, 4), x, nn.ResizeOptions{Scales: []float64{0.1, 0.5}}))
}

func TestResizeRefusesBadOptions(t *testing.T) {
	dst, x := blank[float32](1, 1, 1, 8), tensor.Of(make([]float32, 16), 1, 1, 4, 4)
	for _, c := range []struct {
		options nn.ResizeOptions
		kind    error
		words   string
	}{
		{nn.ResizeOptions{Interpolation: 3}, kernels.ErrArgument, "Interpolation"},
		{nn.ResizeOptions{Coordinates: -1}, kernels.ErrArgument, "Coordinates"},
		{nn.ResizeOptions{Rounding: 4}, kernels.ErrArgument, "Rounding"},
		{nn.ResizeOptions{CubicA: math.NaN()}, kernels.ErrArgument, "CubicA"},
		{nn.ResizeOptions{Scales: []float64{2}}, kernels.ErrShape, "Scales"},
		{nn.ResizeOptions{Scales: []float64{0.25, math.NaN()}}, kernels.ErrArgument, "Scales"},
		{nn.ResizeOptions{Scales: []float64{0.25, 2.3}}, kernels.ErrArgument, "Scales[1] is 2.3"},
		{nn.ResizeOptions{Scales: []float64{1e-30, 2}}, kernels.ErrArgument, "Scales[0]"},
		{nn.ResizeOptions{Scales: []float64{1e308, 2}}, kernels.ErrArgument, "Scales[0]"},
		{nn.ResizeOptions{CropStart: []float64{0, 0, 0}}, kernels.ErrShape, "CropStart"},
		{nn.ResizeOptions{CropEnd: []float64{1, math.Inf(1)}}, kernels.ErrArgument, "CropEnd"},
	} {
		testkit.Refused(t, nn.Resize(dst, x, c.options), c.kind, "nn.Resize", c.words)
	}
	long := tensor.Scalar[float32](1).Expand(1, 1, 1, 1<<27)
	testkit.Refused(t, nn.Resize(dst, long, nn.ResizeOptions{Interpolation: nn.Linear, Antialias: true}), kernels.ErrShape, "axis 3", "at most 16777216")
	testkit.Refused(t, nn.Resize(dst, x.Slice(2, 0, 0), nn.ResizeOptions{}), kernels.ErrShape, "nn.Resize", "[1 1 0 4]")
	untouched(t, dst)
}

// The picks in float32 are those of ONNX Runtime 1.26.
func TestNearestWithFloat32Positions(t *testing.T) {
	x := tensor.Of([]float32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13}, 1, 1, 14)
	for _, c := range []struct {
		options                 nn.ResizeOptions
		outputs, output         int
		exactPick, float32sPick float32
	}{
		{nn.DefaultResizeOptions(nn.Nearest), 4, 2, 7, 6},
		{nn.ResizeOptions{}, 19, 9, 6, 7},
	} {
		for inFloat32, want := range map[bool]float32{false: c.exactPick, true: c.float32sPick} {
			dst := blank[float32](1, 1, c.outputs)
			c.options.Float32Positions = inFloat32
			testkit.Must(t, nn.Resize(dst, x, c.options))
			testkit.Equal(t, "the pick", dst.Data()[c.output:][:1], []float32{want})
		}
	}
}
