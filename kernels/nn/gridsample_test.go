package nn_test

import (
	"math"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

func gridSampleWith[T nn.Float](grid tensor.View[T], options nn.GridSampleOptions) spatialOperator[T] {
	return func(dst, x tensor.View[T]) error {
		return nn.GridSample(dst, x, grid.Slice(0, 0, min(dst.Size(0), grid.Size(0))), options)
	}
}

func TestGridSampleMatchesPyTorch(t *testing.T) {
	eachGolden(t, "gridsample", func(t *testing.T, options nn.GridSampleOptions, all arrays) {
		gridSampleMatches[float32](t, options, all, 2e-6)
		gridSampleMatches[float64](t, options, all, 1e-9)
	})
}

func gridSampleMatches[T nn.Float](t *testing.T, options nn.GridSampleOptions, all arrays, tolerance float64) {
	r, x, want := testkit.Rand(1), golden[T](all, "x"), all["y"]
	op := gridSampleWith(scattered(t, r, golden[T](all, "grid")), options)
	got := op.apply(t, want.Shape, x)
	testkit.Near(t, "dst", got, want.Data, tolerance, 0)
	op.sameHoweverCut(t, r, want.Shape, x, got)
}

// PyTorch has neither signals nor a cubic in three dimensions, but a regular grid makes them a Resize.
func TestGridSampleOfARegularGridResizes(t *testing.T) {
	r := testkit.Rand(1)
	for range 20 {
		x := normal[float64](r, drawImageShape(r)...)
		shape, axes := x.Shape(), x.Rank()-2
		for i := range axes {
			shape[2+i] = 1 + r.IntN(7)
		}
		var points []float64
		eachIndexOf(shape[2:], func(index []int) {
			for i := axes - 1; i >= 0; i-- {
				points = append(points, float64(2*index[i]+1)/float64(shape[2+i])-1)
			}
		})
		gridShape := append(append([]int{shape[0]}, shape[2:]...), axes)
		grid, want := tensor.Of(points, gridShape[1:]...).Expand(gridShape...), blank[float64](shape...)
		testkit.Must(t, nn.Resize(want, x, nn.ResizeOptions{Interpolation: nn.Cubic}))
		got := gridSampleWith(grid, nn.GridSampleOptions{Interpolation: nn.Cubic, Outside: nn.OutsideBorder}).apply(t, shape, x)
		testkit.Near(t, "dst", got, want.Data(), 1e-12, 0)
	}
}

func TestGridSampleAtSpecialPoints(t *testing.T) {
	inf, nan := math.Inf(1), math.NaN()
	x, grid := tensor.Of([]float64{1, 2, nan, 4, 5}, 1, 1, 5), tensor.Of([]float64{-inf, 1e300, nan, -0.5}, 1, 4, 1)
	for outside, want := range map[nn.Outside][]float64{nn.OutsideZeros: {0, 0, nan, 2}, nn.OutsideBorder: {1, 5, nan, 2}, nn.OutsideReflection: {1, 1, nan, 2}} {
		for _, interpolation := range []nn.Interpolation{nn.Nearest, nn.Linear, nn.Cubic} {
			op := gridSampleWith(grid, nn.GridSampleOptions{Interpolation: interpolation, Outside: outside, AlignCorners: true})
			testkit.Near(t, "dst", op.apply(t, []int{1, 1, 4}, x), want, 0, 0)
		}
	}
}

func TestGridSampleKeepsTheContract(t *testing.T) {
	const fn = "nn.GridSample"
	r, options := testkit.Rand(1), nn.DefaultGridSampleOptions()
	dst, x, grid := blank[float32](2, 3, 4, 2), normal[float32](r, 2, 3, 5, 6), normal[float32](r, 2, 4, 2, 2)
	gridSampleWith(grid, options).keepsTheContract(t, fn, dst.Shape(), x)
	testkit.Refused(t, nn.GridSample(dst, x, grid.Slice(3, 0, 1), options), kernels.ErrShape, fn, "grid has the shape")
	testkit.Refused(t, nn.GridSample(dst, x, dst.Slice(1, 0, 2).Transpose(0, 2, 3, 1), options), kernels.ErrOverlap, fn, "dst and grid")
	testkit.Refused(t, nn.GridSample(dst, x.Slice(2, 0, 0), grid, options), kernels.ErrShape, fn, "no empty axis")
	testkit.Refused(t, nn.GridSample(dst, x, grid, nn.GridSampleOptions{Outside: 3}), kernels.ErrArgument, fn, "Outside")
	testkit.Refused(t, nn.GridSample(dst, x, grid, nn.GridSampleOptions{Interpolation: -1}), kernels.ErrArgument, fn, "Interpolation")
	untouched(t, dst)
}
