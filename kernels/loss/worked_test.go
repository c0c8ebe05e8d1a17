package loss_test

import (
	"math"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/loss"
	"github.com/lanes/lanes/kernels/tensor"
)

// sixPlaces compares with numbers that were rounded to six decimals.
func sixPlaces[T float32 | float64](t *testing.T, name string, got []T, want ...float64) {
	t.Helper()
	testkit.Near(t, name, got, want, 1.5e-6, 0)
}

// oneImage returns anchors with the logits (0, v), the first of which has a box error.
func oneImage(v []float32, labels ...int32) loss.MultiBoxBatch {
	n := len(v)
	batch := loss.MultiBoxBatch{Logits: zeros(1, n, 2), Boxes: zeros(1, n, 4), BoxTargets: zeros(1, n, 4), Labels: tensor.Of(labels, 1, n)}
	for i := range v {
		batch.Logits.Data()[2*i+1] = v[i]
	}
	copy(batch.Boxes.Data(), []float32{0.5, -2, 0, 1})
	return batch
}

func TestMultiBoxByHand(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		v, m, dst := []float32{1, 0, 2, 0, 3}, loss.DefaultMultiBox(), newMultiBoxResult(1, 5, 2)
		compute := func(ratio float32, labels ...int32) {
			m.NegativeRatio = ratio
			testkit.Must(t, m.Compute(dst, oneImage(v, labels...)))
		}
		compute(2, 1, 0, 0, 0, -1) // anchors 1 and 3 tie
		sixPlaces(t, "the loss", slices.Concat(dst.Class, dst.Box, dst.Total), 3.133337, 2.125, 5.258337)
		sixPlaces(t, "GradLogits", elements(t, dst.GradLogits.Select(2, 1)), -0.268941, 0.5, 0.880797, 0, 0)
		sixPlaces(t, "GradBoxes", dst.GradBoxes.Data()[:8], 0.5, -1, 0, 1, 0, 0, 0, 0)
		compute(10, 1, 0, 0, 0, -1)
		sixPlaces(t, "with all negatives", dst.Class, 3.826484)
		compute(2, 1, 0, 0, 0, 0)
		sixPlaces(t, "with nothing ignored, as in GluonCV", dst.Class, 5.488777)
		compute(10, 1, 0, 0, 0, 0)
		sixPlaces(t, "with both", dst.Class, 6.875071)

		compute(3, 0, 0, 0, 0, -1)
		testkit.Near(t, "without positives", slices.Concat(dst.Total, dst.GradLogits.Data(), dst.GradBoxes.Data()), make([]int, 31), 0, 0)
		m.MinNegatives = 1
		compute(3, 0, 0, 0, 0, -1)
		sixPlaces(t, "with a minimum", dst.Total, 2.126928)
		v[3] = float32(nan)
		compute(3, 0, 0, 0, 0, -1)
		sixPlaces(t, "with a NaN among the negatives", dst.Total, nan)
	})
}

// fourPixels returns logits of the shape (1, 2, 4), labels and outputs.
func fourPixels() (tensor.View[float32], tensor.View[int], loss.Result[float32]) {
	return tensor.Of([]float32{0, 0, 0, 0, 1, -1, 2, 5}, 1, 2, 4), tensor.Of([]int{1, 0, 0, -1}, 1, 4),
		loss.Result[float32]{Grad: zeros(1, 2, 4), Terms: zeros(1, 4), Means: make([]float32, 1)}
}

func totalParts(t *testing.T) func(loss.Total, error) []float64 {
	return func(total loss.Total, err error) []float64 {
		t.Helper()
		testkit.Must(t, err)
		return []float64{total.Value, float64(total.Count)}
	}
}

func TestCrossEntropyByHand(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		logits, labels, dst := fourPixels()
		opt, parts := loss.DefaultCrossEntropy(), totalParts(t)
		sixPlaces(t, "the mean", parts(loss.CrossEntropy(dst, logits, labels, nil, opt)), 0.917817, 3)
		sixPlaces(t, "Terms", dst.Terms.Data(), 0.313262, 0.313262, 2.126928, 0)
		sixPlaces(t, "Means", dst.Means, 0.688363)
		sixPlaces(t, "Grad", dst.Grad.Data()[:4], 0.089647, -0.089647, -0.293599, 0)

		allIgnored := tensor.Scalar(-1).Expand(1, 4)
		sixPlaces(t, "all ignored", parts(loss.CrossEntropy(dst, logits, allIgnored, nil, opt)), 0, 0)
		testkit.Equal(t, "its Grad", dst.Grad.Data(), make([]float32, 8))

		opt.Reduction = loss.SumOfMeans
		sixPlaces(t, "the sum of means", parts(loss.CrossEntropy(dst, logits, labels, nil, opt)), 0.688363, 3)
		sixPlaces(t, "its Grad", dst.Grad.Data()[:4], 0.067235, -0.067235, -0.220199, 0)

		dst = loss.Result[float32]{Grad: zeros(1, 3)}
		logits, targets := tensor.Of([]float32{1, 2, 3}, 1, 3), tensor.Of([]float32{0.2, 0.3, 0.5}, 1, 3)
		sixPlaces(t, "dense", parts(loss.DenseCrossEntropy(dst, logits, targets, nil, opt)), 1.107606, 1)
		sixPlaces(t, "its Grad", dst.Grad.Data(), -0.109969, -0.055272, 0.165241)
	})
}

func TestOHEMByHand(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		logits, labels, dst := fourPixels()
		opt := loss.DefaultOHEM()
		keeping := func(n int) []float64 {
			opt.MinKeep = n
			return totalParts(t)(loss.OHEMCrossEntropy(dst, logits, labels, opt))
		}
		sixPlaces(t, "keeping 1", keeping(1), 2.126928, 1)
		sixPlaces(t, "Grad", dst.Grad.Data()[:4], 0, 0, -0.880797, 0)
		sixPlaces(t, "Means", dst.Means, 0.688363)
		sixPlaces(t, "keeping 2, with a tie", keeping(2), 0.917817, 3)

		logits.Data()[0] = float32(nan)
		sixPlaces(t, "a NaN is kept besides", keeping(1), nan, 2)
		sixPlaces(t, "a NaN takes no place", keeping(2), nan, 3)
		sixPlaces(t, "a NaN raises no threshold", keeping(4), nan, 2)

		logits, opt.Threshold = zeros(1, 2, 4), 0.5
		sixPlaces(t, "at the threshold", keeping(0), math.Ln2, 3)
		opt.Threshold = 0.4
		sixPlaces(t, "keeping none", keeping(0), 0, 0)
	})
}

func TestRotationByHand(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		predictions, grad := zeros(2, 8), zeros(2, 8)
		copy(predictions.Data(), []float32{0, 1, 0.5, 0.5, 1, 0, 0, 0})
		total, err := loss.Rotation(grad, predictions, tensor.Of([]int{1, 0, 0, 0}, 2, 2),
			tensor.Of([]float32{math.Pi / 2, 0, 0, 0}, 2, 2), tensor.Of([]bool{true, false}, 2), loss.DefaultRotation())
		testkit.Must(t, err)
		sixPlaces(t, "the total", rotationParts(total), 0.628204, 0.251602, 0.251602, 0.125, 0, 1, 0)
		sixPlaces(t, "grad", grad.Data(), 0.067235, -0.067235, -0.25, 0.25, -0.067235, 0.067235, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)
	})
}

// The sizes take each way through the cross-entropies: rows and planes, narrow to very long.
func TestExtremeLogits(t *testing.T) {
	inf, sizes := float32(math.Inf(1)), []int{3, 12, 40, 1025, 33000}
	if testing.Short() {
		sizes = sizes[:4]
	}
	testkit.EachLevel(t, func(t *testing.T) {
		for _, classes := range sizes {
			for _, c := range []struct {
				label, next, rest float32
				want              float64
			}{
				{-1000, 1000, -inf, 2000}, {-88.7, -88.7, -300, math.Ln2}, {3e38, 0, 0, 0}, {-inf, 0, 0, math.Inf(1)},
				{0, inf, 0, nan}, {0, 0, float32(nan), nan}, {-inf, -inf, -inf, nan},
			} {
				row, oneHot := slices.Repeat([]float32{c.rest}, classes), make([]float32, classes)
				row[0], row[1], oneHot[0] = c.label, c.next, 1
				for inner := 1; inner <= 2; inner++ {
					spread := func(row []float32) tensor.View[float32] { return tensor.Of(row, classes, 1).Expand(1, classes, inner) }
					dst, opt, parts := loss.Result[float32]{}, loss.DefaultCrossEntropy(), totalParts(t)
					sixPlaces(t, "sparse", parts(loss.CrossEntropy(dst, spread(row), tensor.Scalar(0).Expand(1, inner), nil, opt))[:1], c.want)
					sixPlaces(t, "dense", parts(loss.DenseCrossEntropy(dst, spread(row), spread(oneHot), nil, opt))[:1], c.want)
				}
			}
		}
	})
}

func TestSigmoidKeepsSmallAndLargeLosses(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		logits, targets := tensor.Of([]float32{30, -30, 1e30, -1e30, 500}, 5), tensor.Of([]float32{1, 0, 0, 1, 1}, 5)
		dst, tiny := loss.Result[float32]{Grad: zeros(5), Terms: zeros(5)}, math.Exp(-30)
		_, err := loss.SigmoidCrossEntropy(dst, logits, targets, tensor.View[bool]{}, loss.SigmoidOptions{Reduction: loss.Sum, GradScale: 1})
		testkit.Must(t, err)
		testkit.Near(t, "Terms", dst.Terms.Data(), []float64{tiny, tiny, 1e30, 1e30, 0}, 0, 2e-6)
		testkit.Near(t, "Grad", dst.Grad.Data(), []float64{-tiny, tiny, 1, -1, 0}, 0, 2e-6)

		// Below a Gamma of 1 the focusing factor is infinitely steep at a perfect prediction.
		_, err = loss.SigmoidFocal(dst, logits, targets, tensor.View[bool]{}, loss.FocalOptions{Alpha: -1, Gamma: 0.5, Reduction: loss.Sum, GradScale: 1})
		testkit.Must(t, err)
		sixPlaces(t, "the focal Grad", dst.Grad.Data(), 0, 0, 1, -1, 0)
	})
}
