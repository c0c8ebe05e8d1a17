package loss_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/loss"
	"github.com/lanes/lanes/kernels/tensor"
)

// golden is a case of testdata/make.py.
type golden struct {
	Shape, X, Labels, Targets, Weights, Mask, Value, Grad []float64
}

func readJSON[T any](t *testing.T, path string) (value T) {
	t.Helper()
	text, err := os.ReadFile(path)
	testkit.Must(t, err)
	testkit.Must(t, json.Unmarshal(text, &value))
	return value
}

func eachGolden(t *testing.T, test func(t *testing.T, name string, g golden)) {
	cases := readJSON[map[string]golden](t, "testdata/golden.json")
	if len(cases) == 0 {
		t.Fatal("there are no cases")
	}
	testkit.EachLevel(t, func(t *testing.T) {
		for name, g := range cases {
			t.Run(name, func(t *testing.T) { test(t, name, g) })
		}
	})
}

// evaluate calls the loss of a case at x, with the options that the script used.
func evaluate[T kernels.Float](t *testing.T, name string, g golden, at []float64) (value float64, grad []T) {
	t.Helper()
	shape := convert[int](g.Shape)
	if name == "multibox" {
		value, grad := evaluateMultiBox(t, g, convert[float32](at), shape)
		return value, convert[T](grad)
	}
	grad = make([]T, len(at))
	x, dst := tensor.Of(convert[T](at), shape...), loss.Result[T]{Grad: tensor.Of(grad, shape...)}
	labels := tensor.Of(convert[int64](g.Labels), append(shape[:1:1], shape[min(2, len(shape)):]...)...)
	targets, weights := tensor.Of(convert[T](g.Targets), shape...), convert[T](g.Weights)
	mask := tensor.Of(fill(len(g.Mask), func(i int) bool { return g.Mask[i] != 0 }), len(g.Mask))
	var total loss.Total
	var err error
	switch kind, variant, _ := strings.Cut(name, "/"); kind {
	case "sparse":
		total, err = loss.CrossEntropy(dst, x, labels, weights, loss.DefaultCrossEntropy())
	case "dense":
		total, err = loss.DenseCrossEntropy(dst, x, targets, weights, loss.DefaultCrossEntropy())
	case "ohem":
		opt := loss.DefaultOHEM()
		opt.Threshold, opt.MinKeep = 0.05, 10
		total, err = loss.OHEMCrossEntropy(dst, x, labels, opt)
	case "smoothl1":
		opt := loss.DefaultSmoothL1()
		opt.Beta = map[string]float64{"0.5": 0.5, "0": 0}[variant]
		total, err = loss.SmoothL1(dst, x, targets, mask, opt)
	case "sigmoid":
		total, err = loss.SigmoidCrossEntropy(dst, x, targets, mask, loss.DefaultSigmoid())
	case "focal":
		opt := loss.DefaultFocal()
		if variant == "unweighted" {
			opt.Alpha, opt.Gamma = -1, 1.5
		}
		total, err = loss.SigmoidFocal(dst, x, targets, mask, opt)
	case "rotation":
		bins, angles := tensor.Of(convert[int](g.Labels), shape[0], 2), tensor.Of(convert[T](g.Targets), shape[0], 2)
		var parts loss.RotationTotal
		parts, err = loss.Rotation(dst.Grad, x, bins, angles, mask, loss.DefaultRotation())
		total.Value = parts.Value
	default:
		t.Fatal("no such loss")
	}
	testkit.Must(t, err)
	return total.Value, grad
}

func evaluateMultiBox(t *testing.T, g golden, x []float32, shape []int) (float64, []float32) {
	t.Helper()
	m, grad, classes := loss.DefaultMultiBox(), make([]float32, len(x)), shape[2]-4
	m.NegativeRatio, m.MinNegatives, m.Beta, m.BoxWeight = 1.5, 2, 0.5, 2
	rows, gradRows, dst := tensor.Of(x, shape...), tensor.Of(grad, shape...), newMultiBoxResult(shape[0], 0, 0)
	dst.GradLogits, dst.GradBoxes = gradRows.Slice(2, 0, classes), gradRows.Slice(2, classes, shape[2])
	testkit.Must(t, m.Compute(dst, loss.MultiBoxBatch{
		Logits: rows.Slice(2, 0, classes), Boxes: rows.Slice(2, classes, shape[2]),
		BoxTargets: tensor.Of(convert[float32](g.Targets), shape[0], shape[1], 4), Labels: tensor.Of(convert[int32](g.Labels), shape[:2]...),
	}))
	return sum(convert[float64](dst.Total)), grad
}

func newMultiBoxResult(images, anchors, classes int) loss.MultiBoxResult {
	return loss.MultiBoxResult{
		Total: make([]float32, images), Class: make([]float32, images), Box: make([]float32, images),
		GradLogits: zeros(images, anchors, classes), GradBoxes: zeros(images, anchors, 4),
	}
}

func zeros(shape ...int) tensor.View[float32] {
	return tensor.Of(make([]float32, product(shape)), shape...)
}

func TestAgreesWithPyTorch(t *testing.T) {
	eachGolden(t, func(t *testing.T, name string, g golden) {
		want := slices.Concat(g.Value, g.Grad)
		value, grad := evaluate[float32](t, name, g, g.X)
		testkit.Near(t, "float32 value and gradient", append([]float32{float32(value)}, grad...), want, 1e-7, 2e-6)
		if name != "multibox" {
			value, grad := evaluate[float64](t, name, g, g.X)
			testkit.Near(t, "float64 value and gradient", append([]float64{value}, grad...), want, 1e-14, 1e-12)
		}
	})
}

func TestFiniteDifferences(t *testing.T) {
	eachGolden(t, func(t *testing.T, name string, g golden) {
		step, tolerance := 1e-6, 1e-7
		if name == "multibox" { // float32, whose values near 20 are 2e-6 apart
			step, tolerance = 1.0/256, 2e-3
		}
		_, grad := evaluate[float64](t, name, g, g.X)
		for _, i := range testkit.Rand(1).Perm(len(grad))[:testkit.Trials(len(grad))] {
			moved := func(by float64) float64 {
				x := slices.Clone(g.X)
				x[i] += by
				value, _ := evaluate[float64](t, name, g, x)
				return value
			}
			testkit.Near(t, "slope", grad[i:i+1], []float64{(moved(step) - moved(-step)) / (2 * step)}, tolerance, 0)
		}
	})
}

func realView(t *testing.T, name string) tensor.View[float32] {
	t.Helper()
	data, shape := testkit.Data[float32](t, "ssd_loss/"+name)
	return tensor.Of(data, shape...)
}

func TestMultiBoxOnRealOutputs(t *testing.T) {
	matches, shape := testkit.Data[int32](t, "ssd_loss/matches")
	hard, _ := testkit.Data[int32](t, "ssd_loss/hard_negatives")
	want := readJSON[struct{ Expected map[string]float64 }](t, testkit.DataPath(t, "ssd_loss/case.json")).Expected
	batch := loss.MultiBoxBatch{
		Logits: realView(t, "logits"), Boxes: realView(t, "deltas"), BoxTargets: realView(t, "encoded"),
		Labels: tensor.Of(fill(len(matches), func(i int) int32 { return min(1, matches[i]+1) }), shape...),
	}
	testkit.EachLevel(t, func(t *testing.T) {
		dst := newMultiBoxResult(shape[0], shape[1], 2)
		dst.Negatives = tensor.Of(make([]bool, len(hard)), shape...)
		testkit.Must(t, loss.DefaultMultiBox().Compute(dst, batch))
		positives, err := batch.Positives()
		testkit.Must(t, err)
		testkit.Near(t, "positives, class loss and box loss",
			[]float64{float64(positives), sum(convert[float64](dst.Class)), sum(convert[float64](dst.Box))},
			[]float64{want["positives"], want["class_loss"], want["box_loss"]}, 0, 1e-6)
		testkit.Equal(t, "Negatives", dst.Negatives.Data(), fill(len(hard), func(i int) bool { return hard[i] != 0 }))
		testkit.Near(t, "GradLogits", dst.GradLogits.Data(), realView(t, "grad_logits").Data(), 2e-9, 1e-6)
		testkit.Near(t, "GradBoxes", dst.GradBoxes.Data(), realView(t, "grad_deltas").Data(), 2e-9, 1e-6)
	})
}
