package kernels_test

import (
	"math"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
)

func TestArithmetic(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		testArithmetic[celsius](t)
		testArithmetic[float64](t)
		testArithmetic[int32](t)
		testArithmetic[int](t)
		testArithmetic[uint8](t)
		testArithmetic[int16](t)
		testDivision[float32](t)
		testDivision[float64](t)
	})
}

// expecter returns a check that a call succeeded and left want(i) in each got[i].
func expecter[T kernels.Element](t *testing.T, got []T) func(name string, err error, want func(i int) T) {
	return func(name string, err error, want func(i int) T) {
		t.Helper()
		testkit.Must(t, err)
		testkit.Equal(t, name, got, tabulate(len(got), want))
	}
}

func testArithmetic[T kernels.Number](t *testing.T) {
	r := testkit.Rand(11)
	for range testkit.Trials(20) {
		n := r.IntN(150)
		a, b, s, got := awkward[T](r, n), awkward[T](r, n), awkward[T](r, 2), make([]T, n)
		expect := expecter(t, got)
		expect("Add", kernels.Add(got, a, b), func(i int) T { return a[i] + b[i] })
		expect("Subtract", kernels.Subtract(got, a, b), func(i int) T { return a[i] - b[i] })
		expect("Multiply", kernels.Multiply(got, a, b), func(i int) T { return a[i] * b[i] })
		expect("AddScalar", kernels.AddScalar(got, a, s[0]), func(i int) T { return a[i] + s[0] })
		expect("SubtractScalar", kernels.SubtractScalar(got, a, s[0]), func(i int) T { return a[i] - s[0] })
		expect("MultiplyScalar", kernels.MultiplyScalar(got, a, s[0]), func(i int) T { return a[i] * s[0] })
		expect("ScaleShift", kernels.ScaleShift(got, a, s[0], s[1]), func(i int) T { return T(a[i]*s[0]) + s[1] }) //nolint:unconvert // it forbids fusing
		expect("Negate", kernels.Negate(got, a), func(i int) T { return -a[i] })
		expect("Square", kernels.Square(got, a), func(i int) T { return a[i] * a[i] })
		expect("Abs", kernels.Abs(got, a), func(i int) T { return T(math.Abs(float64(a[i]))) })
	}
}

func testDivision[T kernels.Float](t *testing.T) {
	r, got := testkit.Rand(12), make([]T, 100)
	a, b, expect := awkward[T](r, len(got)), awkward[T](r, len(got)), expecter(t, got)
	expect("Divide", kernels.Divide(got, a, b), func(i int) T { return a[i] / b[i] })
	expect("DivideScalar", kernels.DivideScalar(got, a, 7), func(i int) T { return a[i] / 7 })
	expect("Reciprocal", kernels.Reciprocal(got, a), func(i int) T { return 1 / a[i] })
}

func TestRoundingAndSigns(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		x := []float32{nan32, -inf32, minusZero, -0.25, 0.49999997, 0.5, 1.5, 2.5, -2.5, 8388609}
		got := make([]float32, len(x))
		testkit.Must(t, kernels.Round(got, x))
		testkit.Equal(t, "Round", got, []float32{nan32, -inf32, minusZero, minusZero, 0, 0, 2, 2, -2, 8388609})
		testkit.Must(t, kernels.Floor(got, x))
		testkit.Equal(t, "Floor", got, []float32{nan32, -inf32, minusZero, -1, 0, 0, 1, 2, -3, 8388609})
		testkit.Must(t, kernels.Ceil(got, x))
		testkit.Equal(t, "Ceil", got, []float32{nan32, -inf32, minusZero, minusZero, 1, 1, 2, 3, -2, 8388609})
		testkit.Must(t, kernels.Negate(got[:2], []float32{0, minusZero}))
		testkit.Equal(t, "Negate", got[:2], []float32{minusZero, 0})
		testkit.Must(t, kernels.Sign(got, x))
		testkit.Equal(t, "Sign", got, []float32{0, -1, 0, -1, 1, 1, 1, 1, -1, 1})
		testkit.Must(t, kernels.Sqrt(got[:5], []float32{-1, minusZero, 2, 6.25, inf32}))
		testkit.Equal(t, "Sqrt", got[:5], []float32{nan32, minusZero, math.Sqrt2, 2.5, inf32})

		whole := []int32{math.MinInt32, -7, 0, 7}
		testkit.Must(t, kernels.Abs(whole, whole))
		testkit.Equal(t, "Abs", whole, []int32{math.MinInt32, 7, 0, 7})
		testkit.Must(t, kernels.Sign(whole, whole))
		testkit.Equal(t, "Sign", whole, []int32{-1, 1, 0, 1})
	})
}
