package kernels_test

import (
	"math"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/testkit"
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
