package kernels_test

import (
	"math"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
)

func TestTranscendentalsAtTheEdges(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		testEdges[float32](t)
		testEdges[float64](t)
	})
}

func testEdges[T kernels.Float](t *testing.T) {
	nan, inf, got := T(nan32), T(inf32), make([]T, 7)
	x := []T{nan, inf, -inf, 0, T(minusZero), 1e4, -1e4}
	testkit.Must(t, kernels.Exp(got, x))
	testkit.Equal(t, "Exp", got, []T{nan, inf, 0, 1, 1, inf, 0})
	testkit.Must(t, kernels.Sigmoid(got, x))
	testkit.Equal(t, "Sigmoid", got, []T{nan, 1, 0, 0.5, 0.5, 1, 0})
	x[5] = 1
	testkit.Must(t, kernels.Log(got, x))
	testkit.Equal(t, "Log", got, []T{nan, inf, nan, -inf, -inf, 0, nan})

	zero, least := T(minusZero), T(math.SmallestNonzeroFloat32)
	x = []T{nan, inf, -inf, 0, zero, least, -least}
	for _, c := range []struct {
		name string
		call func(dst, x []T) error
		want []T
	}{
		{"Expm1", kernels.Expm1[T], []T{nan, inf, -1, 0, zero, least, -least}},
		{"Log1p", kernels.Log1p[T], []T{nan, inf, nan, 0, zero, least, -least}},
		{"Tanh", kernels.Tanh[T], []T{nan, 1, -1, 0, zero, least, -least}},
		{"Erf", kernels.Erf[T], []T{nan, 1, -1, 0, zero}},
		{"Sin", kernels.Sin[T], []T{nan, nan, nan, 0, zero, least, -least}},
		{"Cos", kernels.Cos[T], []T{nan, nan, nan, 1, 1, 1, 1}},
		{"Rsqrt", kernels.Rsqrt[T], []T{nan, 0, nan, inf, -inf}},
		{"Reciprocal", kernels.Reciprocal[T], []T{nan, 0, zero, inf, -inf}},
	} {
		testkit.Must(t, c.call(got, x))
		testkit.Equal(t, c.name, got[:len(c.want)], c.want)
	}
	testkit.Must(t, kernels.Log1p(got[:2], []T{-1, -1.0000001}))
	testkit.Equal(t, "Log1p", got[:2], []T{-inf, nan})
	testkit.Must(t, kernels.Expm1(got[:2], []T{710, -40}))
	testkit.Equal(t, "Expm1", got[:2], []T{inf, -1})
}

// Some kernels have a shorter way for stretches without special or huge values.
func TestTranscendentalsIgnoreNeighbours(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		for _, fn := range transcendentals {
			testNeighbours(t, fn.name, fn.single)
			testNeighbours(t, fn.name, fn.double)
		}
	})
}

func testNeighbours[T kernels.Float](t *testing.T, name string, call func(dst, x []T) error) {
	r, unusual := testkit.Rand(18), []T{0, -1, 1e30, T(nan32)}
	x := tabulate(300, func(int) T { return T(r.ExpFloat64()) })
	want := make([]T, len(x))
	testkit.Must(t, call(want, x))
	for i := 0; i < len(x); i += 5 {
		x[i] = unusual[r.IntN(len(unusual))]
		testkit.Must(t, call(want[i:i+1], x[i:i+1]))
	}
	testkit.Must(t, call(x, x))
	testkit.Equal(t, name, x, want)
}
