package kernels_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
)

// checkSoftmaxes compares both functions with the formula in float64, within the documented bound.
func checkSoftmaxes(t *testing.T, x []float32, cols int) {
	t.Helper()
	logs, probs := make([]float32, len(x)), make([]float32, len(x))
	testkit.Must(t, kernels.LogSoftmax(logs, x, cols))
	testkit.Must(t, kernels.Softmax(probs, x, cols))
	for at := 0; at < len(x); at += cols {
		peak, sum := float64(slices.Max(x[at:at+cols])), 0.0
		for _, v := range x[at : at+cols] {
			sum += math.Exp(float64(v) - peak)
		}
		logSum := math.Log(sum)
		for i := at; i < at+cols; i++ {
			want := float64(x[i]) - peak - logSum
			bound := 2e-6 * max(1, -want) * math.Sqrt(max(1, float64(cols)/1000))
			if !(math.Abs(float64(logs[i])-want) <= bound) || want > -87 && !(math.Abs(math.Log(float64(probs[i]))-want) <= bound) {
				t.Fatalf("%d columns, element %d: got %v and %v, want log p = %v ± %.2g", cols, i, logs[i], probs[i], want, bound)
			}
		}
	}
}

func TestSoftmaxErrorBound(t *testing.T) {
	widths := []int{1, 2, 3, 7, 8, 9, 16, 17, 21, 81, 97, 1000}
	if !testing.Short() {
		widths = append(widths, 4, 5, 6, 15, 32, 33, 47, 48, 64, 95, 96, 255, 4097, 32000, 65536, 65537, 1_000_000)
	}
	testkit.EachLevel(t, func(t *testing.T) {
		r := testkit.Rand(4)
		for _, cols := range widths {
			x := testkit.Normal[float32](r, cols*min(37, 1+2000/cols))
			checkSoftmaxes(t, x, cols)
			checkSoftmaxes(t, tabulate(len(x), func(i int) float32 { return 1000 + 20*x[i] }), cols)
			checkSoftmaxes(t, tabulate(len(x), func(i int) float32 { return -90 + x[i] }), cols)
			// One confident class: each other term is below half an ulp of the sum.
			confident := func(i int) float32 { return either[float32](i%cols == i/cols, 0, -16.64) }
			checkSoftmaxes(t, tabulate(cols*either(cols < 100, cols, 1), confident), cols)
		}
	})
}

func TestSoftmaxIgnoresARowsPlace(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		for _, cols := range []int{2, 5, 8, 10, 20, 21, 40, 48, 49, 81, 96, 300} {
			for _, softmax := range []func(dst, x []float32, cols int) error{kernels.Softmax[float32], kernels.LogSoftmax[float32]} {
				x := testkit.Normal[float32](testkit.Rand(5), 149*cols)
				together := make([]float32, len(x))
				testkit.Must(t, softmax(together, x, cols))
				for _, rows := range []int{1, 3, 7} {
					apart := slices.Clone(x)
					for some := range slices.Chunk(apart, rows*cols) {
						testkit.Must(t, softmax(some, some, cols))
					}
					testkit.Equal(t, fmt.Sprint(rows, " rows of ", cols), apart, together)
				}
			}
		}
	})
}

func TestSoftmaxOfLongRowsWithoutFiniteValues(t *testing.T) {
	if testing.Short() {
		t.Skip("needs long rows")
	}
	const cols = 70_000
	testkit.EachLevel(t, func(t *testing.T) {
		for last, want := range map[float32][]float32{5: {0, 1}, -inf32: {nan32, nan32}, inf32: {nan32, nan32}, nan32: {nan32, nan32}} {
			x := tabulate(cols, func(i int) float32 { return either(i == cols-1, last, -inf32) })
			testkit.Must(t, kernels.Softmax(x, x, cols))
			testkit.Equal(t, fmt.Sprint("a row of -Inf that ends in ", last), []float32{x[0], x[cols-1]}, want)
		}
	})
}
