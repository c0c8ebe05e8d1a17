package tensor_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

// reducing is a shape with some axes to reduce.
type reducing struct{ shape, axes []int }

func (d draw) reducing() reducing {
	shape := d.shapeWithin(1, d.oneOf(60, 400, testkit.Trials(6000)))
	return reducing{shape, d.r.Perm(len(shape))[:1+d.r.IntN(len(shape))]}
}

func (c reducing) kept() []int {
	kept := slices.Clone(c.shape)
	for _, axis := range c.axes {
		kept[axis] = 1
	}
	return kept
}

// perResult applies value to the elements behind each result, in row-major order.
func perResult[T, R tensor.Element](c reducing, x dense[T], value func([]T) R) []R {
	results := dense[R]{c.kept(), make([]R, count(c.kept()))}
	sets := make([][]T, len(results.data))
	for i, index := range indices(x.shape) {
		at := results.position(index)
		sets[at] = append(sets[at], x.data[i])
	}
	for i, set := range sets {
		results.data[i] = value(set)
	}
	return results.data
}

func reduced[T tensor.Element](d draw, c reducing, x dense[T], op func(dst, x tensor.View[T], axes ...int) error) []T {
	dst := output[T](d, c.kept())
	return dst.result(d, op(dst.View, input(d, x), c.axes...))
}

func varianceWith[T tensor.Float](correction int) func(dst, x tensor.View[T], axes ...int) error {
	return func(dst, x tensor.View[T], axes ...int) error { return tensor.Variance(dst, x, correction, axes...) }
}

func total[T tensor.Number](x []T) (sum T) {
	for _, v := range x {
		sum += v
	}
	return sum
}

func productOf[T tensor.Number](x []T) T {
	product := T(1)
	for _, v := range x {
		product *= v
	}
	return product
}

// firstExtreme leans on the built-in min and max, which give NaN if there is one.
func firstExtreme[T tensor.Number](extreme func([]T) T) func([]T) int32 {
	return func(x []T) int32 {
		best := extreme(x)
		return int32(slices.IndexFunc(x, func(v T) bool { return v == best || math.IsNaN(float64(v)) }))
	}
}

func checkPositions[T tensor.Number](d draw, x dense[T], axis int) {
	if x.shape[axis] == 0 {
		return
	}
	c := reducing{x.shape, []int{axis}}
	dst := output[int32](d, c.kept())
	testkit.Equal(d, "ArgMax", dst.result(d, tensor.ArgMax(dst.View, input(d, x), axis)), perResult(c, x, firstExtreme(slices.Max[[]T])))
	testkit.Equal(d, "ArgMin", dst.result(d, tensor.ArgMin(dst.View, input(d, x), axis)), perResult(c, x, firstExtreme(slices.Min[[]T])))
}

// checkCumSum takes elements whose sums are exact.
func checkCumSum[T tensor.Number](d draw, x dense[T], axis int) {
	inner := count(x.shape[axis+1:])
	before, through := make([]T, len(x.data)), make([]T, len(x.data))
	for i, v := range x.data {
		if i/inner%x.shape[axis] > 0 {
			before[i] = through[i-inner]
		}
		through[i] = before[i] + v
	}
	dst, in := outputOver(d, x.shape, x)
	testkit.Equal(d, "CumSum", dst.result(d, tensor.CumSum(dst.View, in, axis)), through)
	dst, in = outputOver(d, x.shape, x)
	testkit.Equal(d, "ExclusiveCumSum", dst.result(d, tensor.ExclusiveCumSum(dst.View, in, axis)), before)
}

func checkIntegers[T elem.Integer](d draw, c reducing) {
	x := build(c.shape, func([]int) T { return T(d.r.Uint64() | 1) })
	testkit.Equal(d, "Sum", reduced(d, c, x, tensor.Sum), perResult(c, x, total))
	testkit.Equal(d, "Product", reduced(d, c, x, tensor.Product), perResult(c, x, productOf))
	if len(x.data) > 0 {
		testkit.Equal(d, "Min", reduced(d, c, x, tensor.Min), perResult(c, x, slices.Min))
		testkit.Equal(d, "Max", reduced(d, c, x, tensor.Max), perResult(c, x, slices.Max))
	}
	checkPositions(d, x, c.axes[0])
	checkCumSum(d, x, c.axes[0])
}

func checkBools(d draw, c reducing) {
	usual, rarity := d.oneIn(2), 1+2*count(c.shape)/max(1, count(c.kept()))
	x := build(c.shape, func([]int) bool { return usual != d.oneIn(rarity) })
	testkit.Equal(d, "Any", reduced(d, c, x, tensor.Any), perResult(c, x, func(x []bool) bool { return slices.Contains(x, true) }))
	testkit.Equal(d, "All", reduced(d, c, x, tensor.All), perResult(c, x, func(x []bool) bool { return !slices.Contains(x, false) }))
}

// checkVariance compares with float64 arithmetic, and one layout with another bit for bit.
func checkVariance(d draw, c reducing) {
	centre, correction := float64(d.oneOf(0, 1e3, 1e6, -1e7)), d.r.IntN(3)
	x := build(c.shape, func([]int) float32 { return float32(centre + d.r.NormFloat64()) })
	got := reduced(d, c, x, varianceWith[float32](correction))
	testkit.Near(d, "Variance", got, perResult(c, x, func(set []float32) float64 {
		wide := mapped(set, func(v float32) float64 { return float64(v) })
		mean := total(wide) / float64(len(set))
		return total(mapped(wide, func(v float64) float64 { return (v - mean) * (v - mean) })) / float64(max(0, len(set)-correction))
	}), 0, 2e-6)
	testkit.Equal(d, "Variance in another layout", reduced(d, c, x, varianceWith[float32](correction)), got)
}

// checkHugeValues uses powers of two, so that the true results are known exactly.
func checkHugeValues[T tensor.Float](d draw, c reducing, exponent int) {
	signs := build(c.shape, func([]int) float64 { return float64(d.oneOf(-1, 1)) })
	huge := func(v float64) T { return T(math.Ldexp(v, exponent)) }
	x := dense[T]{c.shape, mapped(signs.data, huge)}
	testkit.Equal(d, "Sum", reduced(d, c, x, tensor.Sum), mapped(perResult(c, signs, total), huge))
	testkit.Equal(d, "Mean", reduced(d, c, x, tensor.Mean), perResult(c, signs, func(set []float64) T {
		return huge(float64(T(total(set)) / T(len(set))))
	}))
	const power = 25 // a few of them leave the range of a float32
	x.data = mapped(signs.data, func(sign float64) T { return T(math.Ldexp(1, power*int(sign))) })
	if elem.Size[T]() == 4 {
		testkit.Equal(d, "Product", reduced(d, c, x, tensor.Product), perResult(c, signs, func(set []float64) T {
			return T(math.Ldexp(1, power*int(total(set))))
		}))
	}
}

func TestReductionsOfEveryKind(t *testing.T) {
	property(t, 30, func(d draw) {
		c := d.reducing()
		[]func(draw, reducing){checkIntegers[uint8], checkIntegers[int16], checkIntegers[uint32], checkIntegers[int64]}[d.r.IntN(4)](d, c)
		checkBools(d, c)
		checkVariance(d, c)
		checkHugeValues[float32](d, c, 127)
		checkHugeValues[float64](d, c, 1023)
		x := numbers[float32](d, c.shape)
		checkPositions(d, x, c.axes[0])
		checkCumSum(d, x, c.axes[0])
	})
}

// Each of these shapes is cut into tiles in another way.
func TestReductionsOfSeveralTiles(t *testing.T) {
	cases := []reducing{
		{[]int{17, 4099}, []int{0}},
		{[]int{7, 9401}, []int{1, 0}},
		{[]int{2, 65601}, []int{1}},
		{[]int{22001, 3}, []int{0}},
		{[]int{8300, 4, 2}, []int{1}},
		{[]int{3, 5, 67, 69}, []int{0, 2, 3}},
		{[]int{2, 300, 11, 21}, []int{1}},
		{[]int{3, 7, 9, 20, 19}, []int{2, 0}},
		{[]int{2, 35001}, []int{0}},
		{[]int{2, 33, 1030}, []int{1}},
	}
	if testing.Short() {
		cases = cases[:1]
	}
	testkit.UseWorkers(t, 3)
	for seed, c := range cases {
		d := draw{t, testkit.Rand(seed)}
		checkIntegers[uint8](d, c)
		checkBools(d, c)
		checkVariance(d, c)
		checkHugeValues[float32](d, c, 127)

		x, alone := normal[float32](d, c.shape), make([]float32, count(c.kept()))
		dispatch.SetWorkers(1)
		testkit.Must(t, tensor.Sum(tensor.Of(alone, c.kept()...), x.view(), c.axes...))
		dispatch.SetWorkers(3)
		last, sums := len(c.shape)-1, make([]float32, len(alone))
		padded := with(c.shape, last, c.shape[last]+1)
		gapped := tensor.Of(make([]float32, count(padded)), padded...).Slice(last, 1, padded[last])
		testkit.Must(t, errors.Join(tensor.Copy(gapped, x.view()), tensor.Sum(tensor.Of(sums, c.kept()...), gapped, c.axes...)))
		testkit.Equal(t, "Sum of a slice", sums, alone)
		testkit.Equal(t, "Sum with workers", reduced(d, c, x, tensor.Sum), alone)
	}
}

func TestReductionsCopyNoInputWhole(t *testing.T) {
	if testing.Short() {
		t.Skip("it reads 16 MiB a call")
	}
	testkit.UseWorkers(t, 1)
	data, one, positions := make([]float32, 4<<20), make([]float32, 1024), make([]int32, 1024)
	square := tensor.Of(data, 4096, 1024)
	for name, x := range map[string]tensor.View[float32]{
		"sliced": square.Slice(1, 0, 1000), "transposed": tensor.Of(data, 1024, 4096).Transpose(1, 0),
		"broadcast": square.Slice(0, 0, 1).Expand(4096, 1024), "narrow": tensor.Of(data, 2<<20, 2),
	} {
		n := x.Size(1)
		testkit.ScratchWithin(t, "reducing a "+name+" view", 2<<20, func() error {
			return errors.Join(tensor.Mean(tensor.Of(one[:n], n), x, 0), tensor.Variance(tensor.Of(one[:1]), x, 1), tensor.ArgMin(tensor.Of(positions[:n], n), x, 0))
		})
	}
}

func TestReductionsAllocateNothingAndRefuseBadInput(t *testing.T) {
	data, sums, positions := make([]float32, 12), make([]float32, 12), make([]int32, 4)
	x, dst, row := tensor.Of(data, 4, 3).Transpose(1, 0), tensor.Of(sums, 3, 4), tensor.Of(sums[:4], 4)
	testkit.NoAllocations(t, "CumSum", func() error { return tensor.CumSum(dst.Reverse(1), x.Reverse(1), 1) })
	testkit.NoAllocations(t, "Variance", func() error { return tensor.Variance(row, x, 1, 0) })
	testkit.NoAllocations(t, "Product", func() error { return tensor.Product(row, x, 0) })
	testkit.NoAllocations(t, "ArgMin", func() error { return tensor.ArgMin(tensor.Of(positions, 4), x, 0) })

	testkit.Refused(t, tensor.CumSum(dst, x, 2), kernels.ErrShape, "tensor.CumSum", "axis")
	testkit.Refused(t, tensor.CumSum(row, x, 0), kernels.ErrShape, "want [3 4]")
	testkit.Refused(t, tensor.ExclusiveCumSum(dst, dst.Reverse(0), 0), kernels.ErrOverlap, "tensor.ExclusiveCumSum")
	testkit.Refused(t, tensor.CumSum(tensor.View[float32]{}, x, 0), kernels.ErrArgument, "dst is absent")
	testkit.Refused(t, tensor.ArgMin(tensor.Of(positions, 4), x.Slice(0, 0, 0), 0), kernels.ErrShape, "tensor.ArgMin", "size 0")
	testkit.Refused(t, tensor.Variance(row, x, 1, 1), kernels.ErrShape, "tensor.Variance", "want [3]")
}
