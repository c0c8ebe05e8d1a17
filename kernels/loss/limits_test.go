package loss_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/loss"
	"github.com/lanes/lanes/kernels/tensor"
)

var (
	infinity = math.Inf(1)
	noMask   tensor.View[bool]
)

func viewOf[T kernels.Float](x []float64, shape ...int) tensor.View[T] {
	return tensor.Of(convert[T](x), shape...)
}

func blank[T kernels.Float](shape ...int) tensor.View[T] {
	return tensor.Of(make([]T, product(shape)), shape...)
}

func greatest[T kernels.Float]() float64 {
	if elem.Size[T]() == 4 {
		return math.MaxFloat32
	}
	return math.MaxFloat64
}

func inBothPrecisions(t *testing.T, single, double func(*testing.T)) {
	testkit.EachLevel(t, func(t *testing.T) {
		t.Run("float32", single)
		t.Run("float64", double)
	})
}

func TestSigmoidLimits(t *testing.T) {
	inBothPrecisions(t, sigmoidLimits[float32], sigmoidLimits[float64])
}

// Far out, σ(x) is 0 or 1. So the miss is the target's distance from that, the
// cross-entropy is miss·|x|, and only the cross-entropy has a slope.
func sigmoidLimits[T kernels.Float](t *testing.T) {
	var logits, targets []float64
	for _, x := range []float64{infinity, greatest[T](), 1e4} {
		for _, target := range []float64{0, 1, 0.25, 0x1p-80} {
			logits, targets = append(logits, -x, x), append(targets, target, target)
		}
	}
	n := len(logits)
	x, y, dst := viewOf[T](logits, n), viewOf[T](targets, n), loss.Result[T]{Terms: blank[T](n), Grad: blank[T](n)}
	expect := func(name string, alpha, gamma float64) {
		terms, grad := make([]float64, n), make([]float64, n)
		for i, target := range targets {
			miss, weight := math.Abs(max(0, math.Copysign(1, logits[i]))-target), 1.0
			if alpha >= 0 {
				weight = alpha*target + (1-alpha)*(1-target)
			}
			grad[i] = math.Copysign(weight*math.Pow(miss, gamma+1), logits[i])
			if weight != 0 && miss != 0 {
				terms[i] = grad[i] * logits[i]
			}
			if math.IsNaN(terms[i]) { // the power underflowed
				terms[i] = infinity
			}
		}
		testkit.Near(t, name+" terms", dst.Terms.Data(), terms, bound[T](), bound[T]())
		testkit.Near(t, name+" gradient", dst.Grad.Data(), grad, bound[T](), 0)
	}
	totalParts(t)(loss.SigmoidCrossEntropy(dst, x, y, noMask, loss.SigmoidOptions{Reduction: loss.Sum, GradScale: 1}))
	expect("cross-entropy", -1, 0)
	for _, alpha := range []float64{-1, 0, 0.25, 1} {
		for _, gamma := range []float64{0, 0.5, 1, 2, 3} {
			totalParts(t)(loss.SigmoidFocal(dst, x, y, noMask, loss.FocalOptions{Alpha: alpha, Gamma: gamma, Reduction: loss.Sum, GradScale: 1}))
			expect(fmt.Sprintf("alpha %v, gamma %v:", alpha, gamma), alpha, gamma)
		}
	}
	got := totalParts(t)(loss.SigmoidFocal(loss.Result[T]{}, viewOf[T]([]float64{nan}, 1), blank[T](1), noMask, loss.FocalOptions{Alpha: 1, Gamma: 2}))
	testkit.Equal(t, "NaN under a weight of 0", got[:1], []float64{nan})
}

func TestImpossibleClassOfNoWeight(t *testing.T) {
	inBothPrecisions(t, impossibleClass[float32], impossibleClass[float64])
}

// Only the last two classes are possible. Even positions have the first, of weight 0, as their label.
func impossibleClass[T kernels.Float](t *testing.T) {
	shapes := [][3]int{{2, 3, 1}, {2, 21, 1}, {3, 4, 2}, {1, 3, 34}, {1, 1025, 2}}
	if !testing.Short() {
		shapes = append(shapes, [3]int{2, 33000, 1})
	}
	for _, shape := range shapes {
		classes, inner, positions := shape[1], shape[2], shape[0]*shape[2]
		labels := fill(positions, func(i int) int { return i % 2 * (classes - 1) })
		weights := fill(classes, func(c int) T { return T(min(c, 1)) })
		logits, targets := slices.Repeat([]float64{-infinity}, positions*classes), make([]float64, positions*classes)
		terms, grad := make([]float64, positions), make([]float64, len(logits))
		for i, label := range labels {
			at := func(class int) int { return (i/inner*classes+class)*inner + i%inner }
			logits[at(classes-2)], logits[at(classes-1)], targets[at(label)] = 3, 3, 1
			if label > 0 {
				terms[i], grad[at(classes-2)], grad[at(label)] = math.Ln2, 0.5, -0.5
			}
		}
		x, opt := viewOf[T](logits, shape[:]...), loss.CrossEntropyOptions{Axis: 1, Ignore: -1, Reduction: loss.Sum, GradScale: 1}
		dst := loss.Result[T]{Terms: blank[T](shape[0], inner), Grad: blank[T](shape[:]...)}
		expect := func(_ loss.Total, err error) {
			testkit.Must(t, err)
			testkit.Near(t, fmt.Sprint("terms of ", shape), dst.Terms.Data(), terms, bound[T](), 0)
			testkit.Near(t, fmt.Sprint("gradient of ", shape), dst.Grad.Data(), grad, bound[T](), 0)
		}
		given := tensor.Of(labels, shape[0], inner)
		expect(loss.CrossEntropy(dst, x, given, weights, opt))
		expect(loss.DenseCrossEntropy(dst, x, viewOf[T](targets, shape[:]...), weights, opt))

		total, err := loss.OHEMCrossEntropy(dst, x, given, loss.OHEMOptions{Axis: 1, Ignore: -1, GradScale: 1})
		testkit.Must(t, err)
		testkit.Equal(t, "mined", []float64{total.Value, total.Weight}, []float64{infinity, float64(positions / 2)})
		testkit.Near(t, "mined gradient", dst.Grad.Data()[:1], []float64{-2 / float64(positions)}, bound[T](), 0)
	}
}

func TestInfiniteBoxOfNoWeight(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		m, batch := loss.DefaultMultiBox(), oneImage([]float32{0}, 1)
		m.BoxWeight, batch.Boxes = 0, viewOf[float32]([]float64{infinity, -infinity, 0, 0}, 1, 1, 4)
		parts, grad := make([]float32, 3), blank[float32](1, 1, 4)
		testkit.Must(t, m.Compute(loss.MultiBoxResult{Total: parts[:1], Class: parts[1:2], Box: parts[2:], GradBoxes: grad}, batch))
		testkit.Near(t, "Total, Class, Box and GradBoxes", append(parts, grad.Data()...), []float64{math.Ln2, math.Ln2, infinity, 0, 0, 0, 0}, 1e-6, 0)
	})
}

func TestMeansOfHugeTerms(t *testing.T) {
	inBothPrecisions(t, hugeTerms[float32], hugeTerms[float64])
}

// Every term is the greatest number, and so is every mean.
func hugeTerms[T kernels.Float](t *testing.T) {
	huge := greatest[T]()
	for _, shape := range [][2]int{{3, 1}, {5, 3}, {2, 70}, {1, 2 * testkit.Trials(1100)}} {
		samples, size, n := shape[0], shape[1], shape[0]*shape[1]
		dst := loss.Result[T]{Means: make([]T, samples)}
		expect := func(total loss.Total, err error) {
			testkit.Must(t, err)
			got := append(convert[float64](dst.Means), total.Value)
			testkit.Near(t, fmt.Sprint("Means and Value of ", shape), got, slices.Repeat([]float64{huge}, samples+1), 0, bound[T]())
			testkit.Near(t, "Sum", []float64{total.Sum}, []float64{huge * float64(n)}, 0, bound[T]())
		}
		x := viewOf[T](slices.Repeat([]float64{huge}, n), samples, size)
		expect(loss.SmoothL1(dst, x, blank[T](1), noMask, loss.DefaultSmoothL1()))
		expect(loss.SigmoidCrossEntropy(dst, x, blank[T](1), noMask, loss.DefaultSigmoid()))
		expect(loss.SigmoidFocal(dst, x, blank[T](1), noMask, loss.FocalOptions{Gamma: 2}))

		logits, labels := viewOf[T](slices.Repeat([]float64{0, huge}, n), samples, size, 2), tensor.Of(make([]int, n), samples, size)
		targets, opt := viewOf[T](slices.Repeat([]float64{1, 0}, n), samples, size, 2), loss.CrossEntropyOptions{Axis: -1, Ignore: -1}
		expect(loss.CrossEntropy(dst, logits, labels, nil, opt))
		expect(loss.DenseCrossEntropy(dst, logits, targets, nil, opt))
		expect(loss.OHEMCrossEntropy(dst, logits, labels, loss.OHEMOptions{Axis: -1, Ignore: -1, Threshold: 0.5}))

		rows := viewOf[T](slices.Repeat([]float64{huge, 0, huge / 4, 1, 0, 0, 0, 0}, n), n, 8)
		total, err := loss.Rotation(tensor.View[T]{}, rows, tensor.Of(slices.Repeat([]int{1, 0}, n), n, 2), blank[T](n, 2), noMask, loss.DefaultRotation())
		testkit.Must(t, err)
		testkit.Near(t, "rotation", []float64{total.Bin[0], total.Residual[0], total.Value}, []float64{huge / 2, huge / 4, huge / 4 * 3}, 0, bound[T]())
	}
}
