package tensor_test

import (
	"cmp"
	"math"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/tensor"
)

func TestElementwiseGradients(t *testing.T) {
	type view = tensor.View[float32]
	property(t, 60, func(d draw) {
		shape := d.shape(0)
		grad, cond := numbers[float32](d, shape), bools(d, d.narrower(shape))
		a, b, hi := numbers[float32](d, d.narrower(shape)), numbers[float32](d, d.narrower(shape)), numbers[float32](d, d.narrower(shape))
		expect := func(name string, dst placed[float32], err error, passes func([]int) bool) {
			passed := build(shape, func(i []int) float32 { return choose(passes(i), grad.at(i), 0) })
			testkit.Near(d, name, dst.result(d, err), folded(passed, dst.Shape(), 0, plus), 0, 0)
		}
		both := func(name string, call func(gradA, gradB, grad view) error, toA func([]int) bool) {
			gradA, in := outputOver(d, a.shape, grad)
			gradB := output[float32](d, b.shape)
			var err error
			if d.oneIn(3) {
				err = cmp.Or(call(view{}, gradB.View, in), call(gradA.View, view{}, in))
			} else {
				err = call(gradA.View, gradB.View, in)
			}
			expect(name+" for a", gradA, err, toA)
			expect(name+" for b", gradB, err, func(i []int) bool { return !toA(i) })
		}
		both("WhereGrad", func(gradA, gradB, grad view) error { return tensor.WhereGrad(gradA, gradB, grad, input(d, cond)) }, cond.at)
		both("MinimumGrad", func(gradA, gradB, grad view) error {
			return tensor.MinimumGrad(gradA, gradB, grad, input(d, a), input(d, b))
		},
			func(i []int) bool { return a.at(i) != a.at(i) || a.at(i) <= b.at(i) })
		both("MaximumGrad", func(gradA, gradB, grad view) error {
			return tensor.MaximumGrad(gradA, gradB, grad, input(d, a), input(d, b))
		},
			func(i []int) bool { return a.at(i) != a.at(i) || a.at(i) >= b.at(i) })
		dst, in := outputOver(d, a.shape, grad)
		expect("ClipGrad", dst, tensor.ClipGrad(dst.View, in, input(d, a), input(d, b), input(d, hi)), func(i []int) bool {
			beyond := a.at(i) < b.at(i) || a.at(i) > hi.at(i)
			return !beyond
		})
	})
}

func TestSoftmaxGradients(t *testing.T) {
	property(t, 60, func(d draw) {
		shape := d.shape(1)
		axis, _ := d.axis(len(shape))
		softmaxGradients(d, shape, axis)
	})
}

func TestSoftmaxGradientsOfLongLines(t *testing.T) {
	if testing.Short() {
		t.Skip("large")
	}
	property(t, 1, func(d draw) { softmaxGradients(d, []int{66_000, 2}, 0) })
}

func softmaxGradients(d draw, shape []int, axis int) {
	grad, size := normal[float64](d, shape), shape[axis]
	logs := alongLines(normal[float64](d, shape), axis, size, logSoftmax)
	probs := dense[float64]{shape, mapped(logs.data, math.Exp)}
	weighted := build(shape, func(i []int) float64 { return grad.at(i) * probs.at(i) })
	kept := with(shape, axis, 1)
	sums, dots := dense[float64]{kept, folded(grad, kept, 0, plus)}, dense[float64]{kept, folded(weighted, kept, 0, plus)}

	dst, in := outputOver(d, shape, grad)
	testkit.Near(d, "LogSoftmaxGrad", dst.result(d, tensor.LogSoftmaxGrad(dst.View, in, input(d, logs), axis)),
		build(shape, func(i []int) float64 { return grad.at(i) - probs.at(i)*sums.at(i) }).data, 1e-13, 0)
	dst, in = outputOver(d, shape, probs)
	testkit.Near(d, "SoftmaxGrad", dst.result(d, tensor.SoftmaxGrad(dst.View, input(d, grad), in, axis)),
		build(shape, func(i []int) float64 { return probs.at(i) * (grad.at(i) - dots.at(i)) }).data, 1e-14, 0)
}

type view64 = tensor.View[float64]

// differences checks a gradient against central differences of Σ grad·forward(x). backward also gets the output y.
func differences(d draw, name string, x dense[float64], shape []int, forward func(y view64) error, backward func(dst, grad, y view64) error) {
	d.Helper()
	const step = 1e-6
	y, grad, got := normal[float64](d, shape), normal[float64](d, shape), normal[float64](d, x.shape)
	loss := func() (sum float64) {
		testkit.Must(d, forward(y.view()))
		for i := range y.data {
			sum += grad.data[i] * y.data[i]
		}
		return sum
	}
	want := make([]float64, len(x.data))
	for i, value := range x.data {
		x.data[i] = value + step
		above := loss()
		x.data[i] = value - step
		want[i] = (above - loss()) / (2 * step)
		x.data[i] = value
	}
	testkit.Must(d, cmp.Or(forward(y.view()), backward(got.view(), grad.view(), y.view())))
	testkit.Near(d, name, got.data, want, 1e-6, 0)
}

func TestGradientsAgainstFiniteDifferences(t *testing.T) {
	property(t, 30, func(d draw) {
		shape := d.shapeWithin(1, choose(testing.Short(), 6, 40))
		axis, _ := d.axis(len(shape))
		shape[axis] = max(1, shape[axis])
		x, a, b := normal[float64](d, shape), normal[float64](d, d.narrower(shape)), normal[float64](d, d.narrower(shape))
		X, A, B, cond, none := x.view(), a.view(), b.view(), bools(d, d.narrower(shape)).view(), view64{}
		both := func(name string, forward func(y view64) error, backward func(gradA, gradB, grad view64) error) {
			differences(d, name+" for a", a, shape, forward, func(dst, grad, _ view64) error { return backward(dst, none, grad) })
			differences(d, name+" for b", b, shape, forward, func(dst, grad, _ view64) error { return backward(none, dst, grad) })
		}
		both("Where", func(y view64) error { return tensor.Where(y, cond, A, B) }, func(p, q, g view64) error { return tensor.WhereGrad(p, q, g, cond) })
		both("Minimum", func(y view64) error { return tensor.Minimum(y, A, B) }, func(p, q, g view64) error { return tensor.MinimumGrad(p, q, g, A, B) })
		both("Maximum", func(y view64) error { return tensor.Maximum(y, A, B) }, func(p, q, g view64) error { return tensor.MaximumGrad(p, q, g, A, B) })
		hi := []view64{none, tensor.Scalar(0.5)}[d.r.IntN(2)]
		differences(d, "Clip", a, shape, func(y view64) error { return tensor.Clip(y, A, B, hi) },
			func(dst, grad, _ view64) error { return tensor.ClipGrad(dst, grad, A, B, hi) })
		differences(d, "Softmax", x, shape, func(y view64) error { return tensor.Softmax(y, X, axis) },
			func(dst, grad, y view64) error { return tensor.SoftmaxGrad(dst, grad, y, axis) })
		differences(d, "LogSoftmax", x, shape, func(y view64) error { return tensor.LogSoftmax(y, X, axis) },
			func(dst, grad, y view64) error { return tensor.LogSoftmaxGrad(dst, grad, y, axis) })

		type indexed = func(dst, x view64, idx tensor.View[int64], axis int, mode tensor.IndexMode) error
		index := func(name string, idxShape []int, size int, forward, backward indexed) {
			idx, _, mode := d.indexing(idxShape, shape[axis])
			differences(d, name, x, with(shape, axis, size), func(y view64) error { return forward(y, X, idx.view(), axis, mode) },
				func(dst, grad, _ view64) error { return backward(dst, grad, idx.view(), axis, mode) })
		}
		index("Take", []int{5}, 5, tensor.Take, tensor.TakeGrad)
		index("TakeAlong", with(shape, axis, 3), 3, tensor.TakeAlong, tensor.TakeAlongGrad)
		index("Pick", without(shape, axis), 1, tensor.Pick, tensor.PickGrad)

		for mode := range tensor.PadMode(4) {
			before, after, padded := d.widths(shape, mode)
			differences(d, "Pad", x, padded, func(y view64) error { return tensor.Pad(y, X, before, after, mode, 1) },
				func(dst, grad, _ view64) error { return tensor.PadGrad(dst, grad, before, after, mode) })
		}
	})
}
