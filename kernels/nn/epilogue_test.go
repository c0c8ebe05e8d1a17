package nn_test

import (
	"math/rand/v2"
	"testing"

	"github.com/lanes/lanes/internal/ground/tuning"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

// quarters returns values from −1 to 1 whose sums of products are exact in any order.
func quarters[T nn.Float](r *rand.Rand, shape ...int) tensor.View[T] {
	v := blank[T](shape...)
	for i := range v.Data() {
		v.Data()[i] = T(r.IntN(9)-4) / 4
	}
	return v
}

func oneOf(r *rand.Rand, choices ...int) int { return choices[r.IntN(len(choices))] }

// drawEpilogue returns an epilogue for dst, whose bias runs along an axis, and turns sums into what that should give.
// If dst is the residual, it fills it. layout moves the residual.
func drawEpilogue[T nn.Float](t *testing.T, r *rand.Rand, dst tensor.View[T], axis int, sums []float64, layout func(tensor.View[T]) tensor.View[T]) nn.Epilogue[T] {
	var e nn.Epilogue[T]
	alpha, beta, shape := 1.0, 1.0, dst.Shape()
	if r.IntN(3) == 0 {
		alpha, beta = -0.5, 2
		e = e.Scaled(T(alpha), T(beta))
	}
	bias, residual, leak := make([]T, shape[axis]), make([]T, len(sums)), 1.0
	if r.IntN(2) == 0 {
		bias = quarters[T](r, len(bias)).Data()
		e.Bias = scattered(t, r, tensor.Of(bias, len(bias)))
	}
	switch r.IntN(6) {
	case 0:
		e.Residual = dst
		testkit.Must(t, tensor.Copy(dst, quarters[T](r, shape...)))
	case 1:
		e.Residual = layout(quarters[T](r, shape...))
	case 2:
		some := dst.Shape()
		for i := range some {
			some[i] = oneOf(r, 1, some[i])
		}
		e.Residual = layout(quarters[T](r, some...))
	case 3:
		e.Residual = tensor.Scalar[T](0.5)
	}
	if !e.Residual.IsAbsent() {
		residual = elements(t, e.Residual.Expand(shape...))
	}
	if r.IntN(2) == 0 {
		leak = 0.25
		e.Activation = nn.LeakyReLU(leak)
	}
	for i, sum := range sums {
		if sums[i] = alpha*sum + float64(bias[i/product(shape[axis+1:])%len(bias)]) + beta*float64(residual[i]); sums[i] < 0 {
			sums[i] *= leak
		}
	}
	return e
}

// drawMachine picks a number of workers and, often, a cache so small that small operands are cut into blocks.
func drawMachine(t *testing.T, r *rand.Rand) {
	before := tuning.SecondCacheBytes
	t.Cleanup(func() { tuning.SecondCacheBytes = before })
	tuning.SecondCacheBytes = oneOf(r, 1<<10, 32<<10, 1<<20)
	testkit.UseWorkers(t, oneOf(r, 1, 1, 2, 5))
}

// sameOnAnyMachine checks that call gives dst the same bits with other numbers of workers and other caches.
func sameOnAnyMachine(t *testing.T, dst tensor.View[float32], call func() error) {
	t.Helper()
	testkit.Must(t, call())
	want, r := elements(t, dst), testkit.Rand(0)
	for range 1 + testkit.Trials(5) {
		drawMachine(t, r)
		testkit.Must(t, call())
		testkit.Equal(t, "dst", elements(t, dst), want)
	}
}
