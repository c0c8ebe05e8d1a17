package nn_test

import (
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

func maxPoolWith[T nn.Float](options nn.PoolOptions) spatialOperator[T] {
	return func(dst, x tensor.View[T]) error { return nn.MaxPool(dst, x, options) }
}

func averagePoolWith[T nn.Float](options nn.PoolOptions, countPadding bool) spatialOperator[T] {
	options.CountPadding = countPadding
	return func(dst, x tensor.View[T]) error { return nn.AveragePool(dst, x, options) }
}

func pooledShape(t testing.TB, x []int, options nn.PoolOptions) []int {
	t.Helper()
	shape, err := nn.PoolShape(nil, x, options)
	testkit.Must(t, err)
	return shape
}

func TestPoolsMatchPeers(t *testing.T) {
	eachGolden(t, "pool", func(t *testing.T, options nn.PoolOptions, all arrays) {
		testkit.Equal(t, "shape", pooledShape(t, all["x"].Shape, options), all["max"].Shape)
		poolsMatch[float32](t, options, all)
		poolsMatch[float64](t, options, all)
	})
}

func poolsMatch[T nn.Float](t *testing.T, options nn.PoolOptions, all arrays) {
	const ofFloat32 = 3e-7 // in which ONNX Runtime computes
	x := golden[T](all, "x")
	for _, c := range []struct {
		name      string
		op        spatialOperator[T]
		tolerance float64
	}{
		{"max", maxPoolWith[T](options), 0},
		{"mean", averagePoolWith[T](options, false), ofFloat32},
		{"paddedMean", averagePoolWith[T](options, true), ofFloat32},
		{"globalMax", nn.GlobalMaxPool[T], 0},
		{"globalMean", nn.GlobalAveragePool[T], ofFloat32},
	} {
		want := all[c.name]
		testkit.Near(t, c.name, c.op.apply(t, want.Shape, x), want.Data, c.tolerance, 0)
		testkit.Near(t, c.name+" of channels last", c.op.apply(t, want.Shape, channelsLast(t, x)), want.Data, c.tolerance, 0)
	}
}

// plainPools visits every tap of every window. The options have all their lists.
func plainPools[T nn.Float](shape []int, x tensor.View[T], o nn.PoolOptions) (greatest, mean, paddedMean, sums []float64) {
	data, sizes := x.Data(), x.Shape()
	eachIndexOf(shape, func(out []int) {
		best, sum, inImage, inPadding := math.Inf(-1), 0.0, 0, 0
		eachIndexOf(o.Size, func(tap []int) {
			at, inside := out[0]*sizes[1]+out[1], true
			for i, n := range sizes[2:] {
				position := out[2+i]*o.Stride[i] + tap[i]*o.Dilation[i] - o.Before[i]
				if position >= n+o.After[i] {
					return
				}
				at, inside = at*n+position, inside && position >= 0 && position < n
			}
			if inPadding++; inside {
				best, sum, inImage = max(best, float64(data[at])), sum+float64(data[at]), inImage+1
			}
		})
		greatest, mean, paddedMean = append(greatest, best), append(mean, sum/float64(max(inImage, 1))), append(paddedMean, sum/float64(max(inPadding, 1)))
		sums = append(sums, sum)
	})
	return greatest, mean, paddedMean, sums
}

func drawPoolOptions(r *rand.Rand, x []int) nn.PoolOptions {
	o := nn.PoolOptions{Ceil: r.IntN(2) == 0}
	for _, n := range x[2:] {
		size, dilation, before := 1+r.IntN(4), 1+r.IntN(4)/2*r.IntN(4), r.IntN(2)*r.IntN(4)
		after := max(r.IntN(2)*r.IntN(4), (size-1)*dilation+1-n-before)
		o.Size, o.Stride, o.Dilation = append(o.Size, size), append(o.Stride, 1+r.IntN(3)), append(o.Dilation, dilation)
		o.Before, o.After = append(o.Before, before), append(o.After, after)
	}
	return o
}

// poolsArePlain checks each pool against plainPools, and then calls more for it.
func poolsArePlain[T nn.Float](t *testing.T, x tensor.View[T], o nn.PoolOptions, more func(spatialOperator[T], []int, []T)) {
	t.Helper()
	shape, largest, roundings := pooledShape(t, x.Shape(), o), 0.0, 0
	for _, value := range x.Data() {
		if value == value {
			largest = max(largest, math.Abs(float64(value)))
		}
	}
	taps := 1.0
	for _, size := range o.Size {
		roundings, taps = roundings+size, taps*float64(size)
	}
	epsilon := max(roundoff[T]()/2, 0x1p-52) // in float64, half of it is the reference's
	greatest, mean, paddedMean, sums := plainPools(shape, x, o)
	check := func(name string, op spatialOperator[T], want []float64, tolerance float64) {
		got := op.apply(t, shape, x)
		testkit.Near(t, fmt.Sprintf("%s of %v with %+v", name, x.Shape(), o), got, want, tolerance, 0)
		more(op, shape, got)
	}
	check("max", maxPoolWith[T](o), greatest, 0)
	check("mean", averagePoolWith[T](o, false), mean, float64(roundings)*epsilon*largest)
	check("padded mean", averagePoolWith[T](o, true), paddedMean, float64(roundings)*epsilon*largest)
	check("sum", func(dst, x tensor.View[T]) error { return nn.SumPool(dst, x, o) }, sums, float64(roundings)*epsilon*largest*taps)
}

var randomPools = randomChecks{poolAtRandom[float32], poolAtRandom[float64]}

func TestPoolsOfRandomWindows(t *testing.T) { randomPools.repeat(t, 100) }

func FuzzPools(f *testing.F) { randomPools.fuzz(f) }

func poolAtRandom[T nn.Float](t *testing.T, r *rand.Rand) {
	x := normal[T](r, drawImageShape(r)...)
	x.Data()[r.IntN(x.Len())] = T(math.NaN())
	poolsArePlain(t, x, drawPoolOptions(r, x.Shape()), func(op spatialOperator[T], shape []int, want []T) {
		op.sameInAnyLayout(t, r, shape, x, want)
	})
}

// FuzzPoolOptions wants, of any options at all, the right result or an error.
func FuzzPoolOptions(f *testing.F) {
	f.Add(uint16(3000), uint8(3), 2, 5, 700, 900, true)
	f.Add(uint16(2), uint8(4), 1<<20, 1<<20, 1<<21, 1<<21, false)
	f.Fuzz(func(t *testing.T, length uint16, size uint8, stride, dilation, before, after int, ceil bool) {
		o := nn.PoolOptions{
			Size: []int{int(size % 16)}, Ceil: ceil,
			Window: nn.Window{Stride: []int{stride}, Dilation: []int{dilation}, Before: []int{before}, After: []int{after}},
		}
		x := normal[float32](testkit.Rand(0), 1, 3, int(length%8192))
		if shape, err := nn.PoolShape(nil, x.Shape(), o); err == nil && shape[2] < 10000 {
			poolsArePlain(t, x, o, func(spatialOperator[float32], []int, []float32) {})
		}
	})
}

func TestPoolsOfSeveralTiles(t *testing.T) {
	r, shapes := testkit.Rand(2), [][]int{{1, 3, 70, 90}, {2, 130, 9, 11}, {1, 2, 3, 6000}, {1, 5, 9000}, {1, 1, 40000}, {1, 9, 12, 14, 20}}
	for _, sizes := range shapes[:max(1, testkit.Trials(len(shapes)))] {
		x := normal[float32](r, sizes...)
		each := func(n int) []int { return slices.Repeat([]int{n}, len(sizes)-2) }
		o := nn.PoolOptions{Size: each(3), Window: nn.Window{Stride: each(1 + r.IntN(2)), Dilation: each(1), Before: each(1), After: each(2)}}
		poolsArePlain(t, x, o, func(op spatialOperator[float32], shape []int, want []float32) {
			op.sameHoweverCut(t, r, shape, x, want)
		})
	}
}

func TestPoolsOfLongSignals(t *testing.T) {
	randomChecks{poolSignalAtRandom}.repeat(t, 20)
	x, o := blank[float32](1, 1, 1<<18), nn.DefaultPoolOptions(2)
	dst := blank[float32](1, 1, 1<<17)
	testkit.UseWorkers(t, 1)
	testkit.ScratchWithin(t, "AveragePool", 512<<10, func() error { return nn.AveragePool(dst, x, o) })
	testkit.NoAllocations(t, "AveragePool", func() error { return nn.AveragePool(dst, x, o) })
}

func FuzzPoolsOfLongSignals(f *testing.F) { randomChecks{poolSignalAtRandom}.fuzz(f) }

// poolSignalAtRandom draws a length near a multiple of 250, where the middle is folded into rows with little left over.
func poolSignalAtRandom(t *testing.T, r *rand.Rand) {
	x := normal[float32](r, 1+r.IntN(2), 1+r.IntN(3), 250*(4+r.IntN(12))+r.IntN(1+r.IntN(200)))
	poolsArePlain(t, x, drawPoolOptions(r, x.Shape()), func(op spatialOperator[float32], shape []int, want []float32) {
		op.sameInAnyLayout(t, r, shape, x, want)
	})
}

func TestGlobalPoolsInAnyLayout(t *testing.T) {
	r := testkit.Rand(3)
	for range testkit.Trials(60) {
		x := normal[float32](r, drawImageShape(r)...)
		x.Data()[r.IntN(x.Len())] = float32(math.NaN())
		each := func(n int) []int { return slices.Repeat([]int{n}, x.Rank()-2) }
		whole := nn.PoolOptions{Size: x.Shape()[2:], Window: nn.Window{Stride: each(1), Dilation: each(1), Before: each(0), After: each(0)}}
		shape := pooledShape(t, x.Shape(), whole)
		greatest, mean, _, _ := plainPools(shape, x, whole)
		dst := inAnyLayout(t, r, blank[float32](shape...))
		testkit.Must(t, nn.GlobalMaxPool(dst, inAnyLayout(t, r, x)))
		testkit.Near(t, "max", elements(t, dst), greatest, 0, 0)
		testkit.Must(t, nn.GlobalAveragePool(dst, inAnyLayout(t, r, x)))
		testkit.Near(t, "mean", elements(t, dst), mean, 0x1p-21, 0)
	}
}

func TestPoolsOfEmptyImages(t *testing.T) {
	x, shape := blank[float32](1, 1, 0), []int{1, 1, 1}
	padded := nn.PoolOptions{Size: []int{2}, Window: nn.Window{Before: []int{2}}}
	testkit.Equal(t, "max", maxPoolWith[float32](padded).apply(t, shape, x), []float32{float32(math.Inf(-1))})
	testkit.Equal(t, "mean", averagePoolWith[float32](padded, false).apply(t, shape, x), []float32{0})
	dst := tensor.Of([]float32{1}, shape...)
	testkit.Refused(t, nn.GlobalMaxPool(dst, x), kernels.ErrShape, "nn.GlobalMaxPool", "[1 1 0]")
	testkit.Equal(t, "dst after an error", dst.Data(), []float32{1})
	testkit.Must(t, nn.GlobalAveragePool(dst, x))
	testkit.Equal(t, "global mean", dst.Data(), []float32{float32(math.NaN())})
}

func TestPoolsOfHugeWindowsAreCheap(t *testing.T) {
	const huge = 1 << 27
	x := tensor.Of([]float32{1, 2, 3, 6}, 1, 1, 2, 2)
	o := nn.PoolOptions{Size: []int{huge, 2}, Window: nn.Window{
		Stride: []int{huge, huge}, Dilation: []int{1, huge}, Before: []int{huge, huge}, After: []int{huge, huge},
	}}
	dst, lowest := blank[float32](pooledShape(t, x.Shape(), o)...), float32(math.Inf(-1))
	testkit.ScratchWithin(t, "MaxPool", 64<<10, func() error { return nn.MaxPool(dst, x, o) })
	testkit.Equal(t, "max", dst.Data(), []float32{lowest, lowest, 3, 3})
	testkit.Equal(t, "mean", averagePoolWith[float32](o, false).apply(t, dst.Shape(), x), []float32{0, 0, 2, 2})
}

func TestPoolsKeepTheContract(t *testing.T) {
	x, o := normal[float32](testkit.Rand(4), 2, 3, 6, 8), nn.DefaultPoolOptions(2, 2)
	maxPoolWith[float32](o).keepsTheContract(t, "nn.MaxPool", []int{2, 3, 3, 4}, x)
	averagePoolWith[float32](o, true).keepsTheContract(t, "nn.AveragePool", []int{2, 3, 3, 4}, x)
	spatialOperator[float32](nn.GlobalMaxPool[float32]).keepsTheContract(t, "nn.GlobalMaxPool", []int{2, 3, 1, 1}, x)
	spatialOperator[float32](nn.GlobalAveragePool[float32]).keepsTheContract(t, "nn.GlobalAveragePool", []int{2, 3, 1, 1}, x)

	dst := blank[float32](2, 3, 3, 4)
	testkit.NoAllocations(t, "options on the stack", func() error { return nn.MaxPool(dst, x, nn.DefaultPoolOptions(2, 2)) })
}

func TestPoolsRefuseBadOptions(t *testing.T) {
	dst, x, two := blank[float32](1, 1, 2, 2), blank[float32](1, 1, 4, 4), []int{2, 2}
	for _, c := range []struct {
		options nn.PoolOptions
		kind    error
		words   string
	}{
		{nn.PoolOptions{}, kernels.ErrShape, "Size"},
		{nn.PoolOptions{Size: []int{2, 0}}, kernels.ErrShape, "[2 0]"},
		{nn.PoolOptions{Size: []int{2, math.MaxInt}}, kernels.ErrShape, "at most"},
		{nn.PoolOptions{Size: []int{2, 5}}, kernels.ErrShape, "the window's 5"},
		{nn.PoolOptions{Size: []int{2, 6}, Ceil: true, Window: nn.Window{Stride: two}}, kernels.ErrShape, "the window's 6"},
		{nn.PoolOptions{Size: two, Window: nn.Window{Stride: []int{2}}}, kernels.ErrShape, "Stride"},
		{nn.PoolOptions{Size: two, Window: nn.Window{Dilation: []int{1, 0}}}, kernels.ErrArgument, "Dilation"},
		{nn.PoolOptions{Size: two, Window: nn.Window{After: []int{-1, 0}}}, kernels.ErrArgument, "After"},
	} {
		testkit.Refused(t, nn.MaxPool(dst, x, c.options), c.kind, "nn.MaxPool", c.words)
		shape, err := nn.PoolShape([]int{9}, x.Shape(), c.options)
		testkit.Refused(t, err, c.kind, "nn.PoolShape", c.words)
		testkit.Equal(t, "shape after an error", shape, []int{9})
	}
	untouched(t, dst)
	_, err := nn.PoolShape(nil, []int{1, -1, 4, 4}, nn.DefaultPoolOptions(2, 2))
	testkit.Refused(t, err, kernels.ErrShape, "nn.PoolShape")
}

func maxPoolIndices(t *testing.T, x tensor.View[float32], options nn.PoolOptions) []int {
	t.Helper()
	shape := pooledShape(t, x.Shape(), options)
	dst := make([]int, product(shape))
	testkit.Must(t, nn.MaxPoolIndices(tensor.Of(dst, shape...), x, options))
	return dst
}

func TestMaxPoolIndicesPointAtTheMaxima(t *testing.T) {
	testkit.UseWorkers(t, 3)
	r := testkit.Rand(1)
	for range testkit.Trials(50) {
		x := normal[float32](r, drawImageShape(r)...)
		options := drawPoolOptions(r, x.Shape())
		options.ColumnMajor = r.IntN(2) == 0
		numbered := x
		if options.ColumnMajor {
			order := []int{0, 1, 2, 3, 4}[:x.Rank()]
			slices.Reverse(order[2:])
			numbered = x.Transpose(order...)
		}
		values := append([]float32{float32(math.Inf(-1))}, elements(t, numbered)...)
		var got []float32
		for _, position := range maxPoolIndices(t, inAnyLayout(t, r, x), options) {
			got = append(got, values[1+position])
		}
		testkit.Equal(t, "the maxima", got, maxPoolWith[float32](options).apply(t, pooledShape(t, x.Shape(), options), x))
	}
}

func TestMaxPoolIndicesTakeTheFirst(t *testing.T) {
	low, nan, pairs := float32(math.Inf(-1)), float32(math.NaN()), nn.PoolOptions{Size: []int{2}}
	testkit.Equal(t, "dst", maxPoolIndices(t, tensor.Of([]float32{low, low, 1, 1, nan, nan, 2}, 1, 1, 7), pairs), []int{0, 2, 2, 4, 4, 5})
	testkit.Equal(t, "dst of a scalar", maxPoolIndices(t, tensor.Scalar[float32](1).Expand(1, 2, 3), pairs), []int{0, 1, 3, 4})
}

func TestMaxPoolIndicesKeepTheContract(t *testing.T) {
	const fn = "nn.MaxPoolIndices"
	dst, x, options := tensor.Of(make([]int32, 4), 1, 2, 2), blank[float32](1, 2, 4), nn.DefaultPoolOptions(2)
	testkit.Refused(t, nn.MaxPoolIndices(dst.Slice(1, 0, 1), x, options), kernels.ErrShape, fn, "dst has the shape")
	testkit.Refused(t, nn.MaxPoolIndices(dst, x, nn.PoolOptions{}), kernels.ErrShape, fn, "Size")
	testkit.NoAllocations(t, fn, func() error { return nn.MaxPoolIndices(dst, x, options) })
}
