package loss_test

import (
	"math"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/loss"
	"github.com/lanes/lanes/kernels/tensor"
)

// smoothingGolden is what testdata/smoothing.py writes. A case's Value and Grad are of the mean, and then of the sum.
type smoothingGolden struct {
	Cases map[string]smoothingCase
	Road  golden
}

type smoothingCase struct {
	golden
	Terms []float64
}

func smoothing() loss.CrossEntropyOptions {
	opt := loss.DefaultCrossEntropy()
	opt.LabelSmoothing = 0.1
	return opt
}

func TestSmoothingAgreesWithPyTorch(t *testing.T) {
	cases := readJSON[smoothingGolden](t, "testdata/smoothing.json").Cases
	if len(cases) == 0 {
		t.Fatal("there are no cases")
	}
	testkit.EachLevel(t, func(t *testing.T) {
		for name, c := range cases {
			t.Run(name, func(t *testing.T) {
				checkSmoothing[float32](t, c, 2e-6)
				checkSmoothing[float64](t, c, 1e-12)
			})
		}
	})
}

func checkSmoothing[T kernels.Float](t *testing.T, c smoothingCase, bound float64) {
	shape, opt := convert[int](c.Shape), smoothing()
	termShape := slices.Delete(slices.Clone(shape), 1, 2)
	var weights []T
	if c.Weights != nil {
		weights = convert[T](c.Weights)
	}
	for i, reduction := range []loss.Reduction{loss.Mean, loss.Sum} {
		opt.Reduction = reduction
		x, dst := viewOf[T](c.X, shape...), loss.Result[T]{Grad: blank[T](shape...), Terms: blank[T](termShape...)}
		var total loss.Total
		var err error
		if c.Labels != nil {
			total, err = loss.CrossEntropy(dst, x, tensor.Of(convert[int64](c.Labels), termShape...), weights, opt)
		} else {
			total, err = loss.DenseCrossEntropy(dst, x, viewOf[T](c.Targets, shape...), weights, opt)
		}
		testkit.Must(t, err)
		testkit.Near(t, "Value", []float64{total.Value}, c.Value[i:i+1], 0, bound)
		testkit.Near(t, "Terms", dst.Terms.Data(), c.Terms, bound, bound)
		testkit.Near(t, "Grad", dst.Grad.Data(), c.Grad[i*len(c.X):][:len(c.X)], bound, 0)
	}
}

func TestSmoothingOnRealOutputs(t *testing.T) {
	logits, shape := testkit.Data[float32](t, "seg_road/logits")
	labels, labelShape := testkit.Data[int32](t, "seg_road/labels")
	for i := 0; i < len(labels); i += 11 {
		labels[i] = -1
	}
	want := readJSON[smoothingGolden](t, "testdata/smoothing.json").Road
	testkit.EachLevel(t, func(t *testing.T) {
		grad := zeros(shape...)
		total, err := loss.CrossEntropy(loss.Result[float32]{Grad: grad}, tensor.Of(logits, shape...), tensor.Of(labels, labelShape...), []float32{0.25, 1}, smoothing())
		testkit.Must(t, err)
		testkit.Near(t, "Value", []float64{total.Value}, want.Value, 0, 2e-6)
		testkit.Near(t, "Grad", elements(t, grad.Reshape(grad.Len()).Step(0, 997)), want.Grad, 2e-6/total.Weight, 0)
	})
}

func TestSmoothingMakesNoWholeTargets(t *testing.T) {
	logits, labels := zeros(testkit.Trials(400), 5000), tensor.Of(make([]int64, testkit.Trials(400)), testkit.Trials(400))
	testkit.UseWorkers(t, 1)
	testkit.ScratchWithin(t, "CrossEntropy", 512<<10, func() error {
		_, err := loss.CrossEntropy(loss.Result[float32]{Grad: logits}, logits, labels, nil, smoothing())
		return err
	})
}

func TestSmoothingErrors(t *testing.T) {
	logits, labels, dst := fourPixels()
	opt := smoothing()
	_, err := loss.CrossEntropy(dst, logits, labels, []float32{1, float32(math.Inf(1))}, opt)
	testkit.Refused(t, err, kernels.ErrArgument, "weights[1]", "finite")
	opt.LabelSmoothing = 10
	_, err = loss.CrossEntropy(dst, logits, labels, nil, opt)
	testkit.Refused(t, err, kernels.ErrArgument, "LabelSmoothing is 10, want 0 to 1")
}
