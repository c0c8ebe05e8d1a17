package kernels_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
)

func TestReductions(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		r := testkit.Rand(13)
		for range testkit.Trials(100) {
			cols := 1 + r.IntN(2<<r.IntN(12))
			n := cols * r.IntN(2+min(40, 1000/cols))
			checkExactReductions(t, awkward[int32](r, n), cols)
			checkExactReductions(t, awkward[int](r, n), cols)
			checkExactReductions(t, awkward[uint8](r, n), cols)
			checkExactReductions(t, awkward[float64](r, n), cols) // whole numbers, so any order of adding is exact
			checkFloatReductions(t, awkward[float32](r, n), cols)
			checkFloatReductions(t, testkit.Normal[float32](r, n), cols)
			checkFloatReductions(t, testkit.Normal[float64](r, n), cols)
		}
	})
}

func checkExactReductions[T kernels.Number](t *testing.T, x []T, cols int) {
	t.Helper()
	got := make([]T, len(x)/cols)
	expect, row := expecter(t, got), func(i int) []T { return x[i*cols:][:cols] }
	expect("MinRows", kernels.MinRows(got, x, cols), func(i int) T { return slices.Min(row(i)) })
	expect("MaxRows", kernels.MaxRows(got, x, cols), func(i int) T { return slices.Max(row(i)) })
	expect("SumRows", kernels.SumRows(got, x, cols), func(i int) (sum T) {
		for _, v := range row(i) {
			sum += v
		}
		return sum
	})
}

// checkFloatReductions compares each row with float64 arithmetic, and with the same row by itself, bit for bit.
func checkFloatReductions[T kernels.Float](t *testing.T, x []T, cols int) {
	t.Helper()
	got := make([]T, len(x)/cols)
	expect, row := expecter(t, got), func(i int) []T { return x[i*cols:][:cols] }
	expect("SumRows", kernels.SumRows(got, x, cols), func(i int) T { return kernels.Sum(row(i)) })
	expect("MeanRows", kernels.MeanRows(got, x, cols), func(i int) T { return kernels.Mean(row(i)) })
	expect("AbsMaxRows", kernels.AbsMaxRows(got, x, cols), func(i int) T { return kernels.AbsMax(row(i)) })
	expect("LogSumExpRows", kernels.LogSumExpRows(got, x, cols), func(i int) T { return kernels.LogSumExp(row(i)) })

	precision := 1e-6
	if T(1)+1e-10 != 1 {
		precision = 1e-14
	}
	for row := range slices.Chunk(x, cols) {
		largest := float64(slices.Max(row))
		var sum, size, absMax, powers float64
		for _, v := range row {
			v := float64(v)
			sum, size, absMax, powers = sum+v, size+math.Abs(v), max(absMax, math.Abs(v)), powers+math.Exp(v-largest)
		}
		logSumExp := largest
		if !math.IsInf(largest, 0) {
			logSumExp += math.Log(powers)
		}
		testkit.Near(t, "Sum and Mean", []T{kernels.Sum(row), kernels.Mean(row) * T(cols)}, []float64{sum, sum}, precision*size, 0)
		testkit.Near(t, "LogSumExp", []T{kernels.LogSumExp(row)}, []float64{logSumExp}, precision, precision)
		testkit.Equal(t, "AbsMax", []T{kernels.AbsMax(row)}, []T{T(absMax)})
	}
}

// Added one by one in float32, these four million tenths are off by 4%.
func TestLongReductionsStayPrecise(t *testing.T) {
	n := 4<<20 + 77
	if testing.Short() {
		n = 1<<16 + 77
	}
	x := slices.Repeat([]float32{0.1}, n)
	tenth := float64(x[0])
	testkit.EachLevel(t, func(t *testing.T) {
		testkit.Near(t, "Sum, Mean and LogSumExp", []float32{kernels.Sum(x), kernels.Mean(x), kernels.LogSumExp(x)},
			[]float64{tenth * float64(n), tenth, tenth + math.Log(float64(n))}, 0, 2e-6)
	})
}

func TestReductionsSeeEveryPosition(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		r := testkit.Rand(14)
		for range testkit.Trials(100) {
			x := slices.Repeat([]float32{minusZero}, 1+r.IntN(2<<r.IntN(17)))
			for _, odd := range []float32{0, -3, 3, nan32, -nan32} {
				at := len(x) - 1 - r.IntN(len(x))>>r.IntN(17)
				x[at] = odd
				least, minErr := kernels.Min(x)
				greatest, maxErr := kernels.Max(x)
				testkit.Must(t, minErr)
				testkit.Must(t, maxErr)
				other := x[(at+1)%len(x)]
				testkit.Equal(t, "Min, Max, AbsMax and Sum", []float32{least, greatest, kernels.AbsMax(x), kernels.Sum(x)},
					[]float32{min(odd, other), max(odd, other), max(odd, -odd), odd})
				x[at] = minusZero
			}
		}
	})
}

func TestReductionsOfNothingAndOfInfinities(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		var none []float32
		testkit.Equal(t, "Sum, Mean, AbsMax and LogSumExp",
			[]float32{kernels.Sum(none), kernels.Mean(none), kernels.AbsMax(none), kernels.LogSumExp(none)}, []float32{0, nan32, 0, -inf32})
		sums := []float32{9, 9}
		testkit.Must(t, kernels.SumRows(sums, none, 0))
		testkit.Equal(t, "SumRows", sums, []float32{0, 0})

		for _, n := range []int{2, 7, 40, 5000} {
			for _, c := range [][3]float32{{-inf32, -inf32, -inf32}, {-inf32, 5, 5}, {inf32, 5, inf32}, {inf32, nan32, nan32}, {-3e38, 3e38, 3e38}} {
				x := slices.Repeat(c[:1], n)
				x[n-1] = c[1]
				testkit.Equal(t, "LogSumExp", []float32{kernels.LogSumExp(x)}, c[2:])
			}
		}
	})
}

func checkNearTheLimit[T kernels.Float](t *testing.T, exponent int, greatest T) {
	t.Helper()
	power, inf := T(math.Ldexp(1, exponent)), T(math.Inf(1))
	for _, n := range []int{1, 2, 64, 3000, testkit.Trials(40000)} {
		pairs, tops := slices.Repeat([]T{power, -power}, n), slices.Repeat([]T{greatest}, 2*n)
		testkit.Equal(t, "Sum, Mean and Variance of pairs", []T{kernels.Sum(pairs), kernels.Mean(pairs), kernels.Variance(pairs, 0)}, []T{0, 0, inf})
		testkit.Equal(t, "Sum and Variance of the greatest", []T{kernels.Sum(tops), kernels.Variance(tops, 1)}, []T{inf, 0})
		testkit.Near(t, "Mean of the greatest", []T{kernels.Mean(tops)}, tops[:1], 0, 2e-6)
		testkit.Equal(t, "with -Inf", []T{kernels.Mean(append(tops, -inf)), kernels.Sum(append(tops, -inf, inf))}, []T{-inf, T(nan32)})

		root := T(math.Ldexp(1, exponent/2))
		testkit.Equal(t, "Variance whose squares overflow", []T{kernels.Variance(slices.Repeat([]T{root, -root}, 4*n), 0)}, []T{root * root})
		testkit.Equal(t, "Product", []T{kernels.Product(slices.Repeat([]T{root, -1 / root}, 2*n)), kernels.Product(append(tops, 0))}, []T{1, 0})
	}
}

func TestReductionsOverflowOnlyWithTheirResults(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		means := make([]float32, 3)
		testkit.Must(t, kernels.MeanRows(means, []float32{3e38, 2e38, 0x1p-149, 0x3p-149, inf32, -3e38}, 2))
		testkit.Equal(t, "MeanRows", means, []float32{2.5e38, 0x2p-149, inf32})
		testkit.Equal(t, "Mean", []float32{kernels.Mean([]float32{3e38, 2e38})}, []float32{2.5e38})
		testkit.Equal(t, "Mean", []float64{kernels.Mean([]float64{1.5e308, 1e308})}, []float64{1.25e308})
		single, same := slices.Repeat([]float32{inf32, 2}, 33000), make([]float32, 66000)
		testkit.Must(t, kernels.ProductRows(same, single, 1))
		testkit.Equal(t, "ProductRows of one column", same, single)
		checkNearTheLimit[float32](t, 127, math.MaxFloat32)
		checkNearTheLimit[float64](t, 1023, math.MaxFloat64)
	})
}

// The values are PyTorch's.
func TestVarianceAndProduct(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		x, got := []float32{1e6 + 1, 1e6 + 2, 1e6 + 4, 1e6 + 9, 1, 2, -3, 4}, make([]float32, 2)
		testkit.Must(t, kernels.VarianceRows(got, x, 4, 0))
		testkit.Equal(t, "VarianceRows", got, []float32{9.5, 6.5})
		testkit.Equal(t, "Variance", []float32{
			kernels.Variance(x[4:], 2), kernels.Variance([]float32{0, 1e-10}, 2), kernels.Variance(x[:1], 1), kernels.Variance(x[:0], 0),
			kernels.Variance([]float32{1, inf32}, 0), kernels.Variance(slices.Repeat([]float32{1e6 + 0.3}, 5000), 1),
		}, []float32{13, inf32, nan32, nan32, nan32, 0})
		testkit.Must(t, kernels.ProductRows(got, x[4:], 2))
		testkit.Equal(t, "ProductRows", got, []float32{2, -12})
		testkit.Equal(t, "Product", []float32{kernels.Product(x[:0]), kernels.Product([]float32{0, inf32}), kernels.Product([]float32{-2, 0})},
			[]float32{1, nan32, minusZero})
	})
}

func TestSearchesSeeEveryPosition(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		r := testkit.Rand(15)
		for range testkit.Trials(100) {
			n := 1 + r.IntN(2<<r.IntN(17))
			at, bytes, mask, found := r.IntN(n), slices.Repeat([]uint8{128}, n), make([]bool, n), make([]int64, 2)
			bytes[at], bytes[n-1] = 129, 129
			testkit.Must(t, kernels.ArgMax(found[:1], bytes, n))
			bytes[at], bytes[n-1] = 127, 127
			testkit.Must(t, kernels.ArgMin(found[1:], bytes, n))
			testkit.Equal(t, "ArgMax and ArgMin", found, []int64{int64(at), int64(at)})

			anyOfNone := kernels.Any(mask)
			mask[at] = true
			anyOfOne := kernels.Any(mask)
			testkit.Must(t, kernels.Not(mask, mask))
			allButOne := kernels.All(mask)
			mask[at] = true
			testkit.Equal(t, "Any and All", []bool{anyOfNone, anyOfOne, allButOne, kernels.All(mask)}, []bool{false, true, false, true})
		}
		testkit.Equal(t, "of nothing", []bool{kernels.Any(nil), kernels.All(nil)}, []bool{false, true})
	})
}

// Added in float32, the tenths would be off by 1% at the end.
func TestCumSumDoesNotDrift(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		x := slices.Repeat([]float32{0.1}, testkit.Trials(700000))
		want := tabulate(len(x), func(i int) float64 { return float64(i+1) * float64(x[0]) })
		testkit.Must(t, kernels.CumSum(x, x, len(x)))
		testkit.Near(t, "CumSum", x, want, 0, 0x1.01p-24)
	})
}

func TestCumSumOverflowsOnlyWhereALoopDoes(t *testing.T) {
	const huge = 0x1p1023
	testkit.EachLevel(t, func(t *testing.T) {
		noise, alone := testkit.Normal[float64](testkit.Rand(0), 40), make([]float64, 40)
		x := slices.Concat(slices.Repeat([]float64{-huge, huge, huge, -huge}, 10), noise)
		testkit.Must(t, errors.Join(kernels.CumSum(x, x, 40), kernels.CumSum(alone, noise, 40)))
		testkit.Equal(t, "CumSum", x, slices.Concat(slices.Repeat([]float64{-huge, 0, huge, 0}, 10), alone))
		for cols := 3; cols <= 9; cols++ {
			row := append([]float64{-huge, huge, huge}, make([]float64, cols-3)...)
			testkit.Must(t, kernels.CumSum(row, row, cols))
			testkit.Equal(t, "a short row", row[2:], slices.Repeat([]float64{huge}, cols-2))
		}
	})
}

// callReductions works on arrays that live on its stack.
func callReductions() error {
	var x, dst [60]float32
	var mask, settled [60]bool
	var positions [20]int32
	wide := [12]float64{math.MaxFloat64}
	x[0], x[1], x[2] = 3e38, 3e38, kernels.Variance(x[:], 1)
	dst[0], mask[0] = kernels.Mean(x[:])+kernels.Product(x[:]), kernels.Any(mask[:])
	return errors.Join(kernels.SumRows(dst[:20], x[:], 3), kernels.VarianceRows(dst[:20], x[:], 3, 1), kernels.AllRows(settled[:20], mask[:], 3),
		kernels.ArgMin(positions[:], x[:], 3), kernels.CumSum(dst[:], x[:], 3), kernels.ExclusiveCumSum(wide[:], wide[:], 6),
		kernels.ProductRows(dst[:20], x[:], 3), kernels.AnyRows(settled[:20], mask[:], 3))
}

func TestReductionsKeepTheContract(t *testing.T) {
	testkit.NoAllocations(t, "a reduction", callReductions)
	x, mask := make([]float32, 6), make([]bool, 6)
	testkit.Refused(t, kernels.CumSum(x, x, 4), kernels.ErrShape, "kernels.CumSum", "multiple of 4")
	testkit.Refused(t, kernels.ExclusiveCumSum(x[1:], x[:5], 5), kernels.ErrOverlap, "kernels.ExclusiveCumSum")
	testkit.Refused(t, kernels.ArgMin(make([]int, 1), x[:0], 0), kernels.ErrShape, "kernels.ArgMin", "cols is 0")
	testkit.Refused(t, kernels.VarianceRows(make([]float32, 3), x, 3, 1), kernels.ErrShape, "len(dst) is 3, want 2")
	testkit.Refused(t, kernels.AnyRows(mask[:2], mask, 3), kernels.ErrOverlap, "kernels.AnyRows")
}
