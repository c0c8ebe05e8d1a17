package nn_test

import (
	"math"
	"testing"

	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

// activations has the names of testdata/dense.py.
var activations = map[string]nn.Activation{
	"": {}, "ReLU": nn.ReLU(), "ReLU6": nn.Clip(0, 6), "LeakyReLU": nn.LeakyReLU(0.125), "ELU": nn.ELU(1.5), "Sigmoid": nn.Sigmoid(),
	"SiLU": nn.SiLU(), "HardSigmoid": nn.HardSigmoid(1.0/6, 0.5), "HardSwish": nn.HardSwish(), "GELU": nn.GELU(),
	"GELUTanh": nn.GELUTanh(), "Tanh": nn.Tanh(), "Softplus": nn.Softplus(), "Mish": nn.Mish(),
}

// nearActivated holds exact sums to the bound of docs/nn.md for their activation. Golden files have ten digits.
func nearActivated[T nn.Float](t *testing.T, got tensor.View[T], want []float64) {
	t.Helper()
	bound := map[int]float64{4: 4e-7, 8: 1e-9}[elem.Size[T]()]
	testkit.Near(t, "dst", elements(t, got), want, bound, bound)
}

func TestActivationsAgreeWithPyTorch(t *testing.T) {
	eachGolden(t, "activations", func(t *testing.T, o struct{ Activation string }, all arrays) {
		activateGolden[float32](t, activations[o.Activation], all)
		activateGolden[float64](t, activations[o.Activation], all)
	})
}

func activateGolden[T nn.Float](t *testing.T, activation nn.Activation, all arrays) {
	r, x := testkit.Rand(0), golden[T](all, "x")
	apart := scattered(t, r, blank[T](x.Shape()...))
	testkit.Must(t, nn.Activate(apart, scattered(t, r, x), activation))
	testkit.Must(t, nn.Activate(x, x, activation))
	nearActivated(t, x, all["want"].Data)
	testkit.Equal(t, "with strides", elements(t, apart), x.Data())
}

// TestActivationsKeepTheirBound compares float32 with float64, which the test above holds to nine digits.
func TestActivationsKeepTheirBound(t *testing.T) {
	n := testkit.Trials(20000)
	narrow, wide := blank[float32](n), blank[float64](n)
	for i := range n {
		narrow.Data()[i] = float32(math.Sinh(10 * (float64(i)/float64(n) - 0.5)))
	}
	testkit.Must(t, tensor.Convert(wide, narrow))
	testkit.EachLevel(t, func(t *testing.T) {
		for name, activation := range activations {
			t.Run(name, func(t *testing.T) {
				got, want := blank[float32](n), blank[float64](n)
				testkit.Must(t, nn.Activate(got, narrow, activation))
				testkit.Must(t, nn.Activate(want, wide, activation))
				nearActivated(t, got, want.Data())
				testkit.Must(t, nn.Activate(got, tensor.Scalar(float32(math.NaN())), activation))
				untouched(t, got) // NaN gives NaN
			})
		}
	})
}

func TestPReLUAgreesWithPyTorch(t *testing.T) {
	eachGolden(t, "prelu", func(t *testing.T, _ struct{}, all arrays) {
		for _, x := range []tensor.View[float32]{golden[float32](all, "x"), channelsLast(t, golden[float32](all, "x"))} {
			testkit.Must(t, nn.PReLU(x, x, golden[float32](all, "slope")))
			testkit.Near(t, "dst", elements(t, x), all["want"].Data, 0, 0)
		}
	})
	x := tensor.Of([]float32{-2, 3}, 2)
	testkit.Must(t, nn.PReLU(x, x, tensor.Scalar[float32](0.25)))
	testkit.Equal(t, "with one slope", x.Data(), []float32{-0.5, 3})
}

func TestActivationContract(t *testing.T) {
	dst, x := blank[float32](2, 3), normal[float32](testkit.Rand(0), 2, 3)
	testkit.Refused(t, nn.Activate(dst, x.Transpose(), nn.ReLU()), kernels.ErrShape, "nn.Activate", "[3 2]", "[2 3]")
	testkit.Refused(t, nn.Activate(dst, x, nn.LeakyReLU(math.NaN())), kernels.ErrArgument, "NaN")
	testkit.Refused(t, nn.Activate(dst, dst.Reverse(1), nn.ReLU()), kernels.ErrOverlap)
	testkit.Refused(t, nn.PReLU(dst, x, tensor.View[float32]{}), kernels.ErrArgument, "slope")
	untouched(t, dst)
	testkit.NoAllocations(t, "Activate", func() error { return nn.Activate(dst, x, nn.GELU()) })
	testkit.NoAllocations(t, "PReLU", func() error { return nn.PReLU(dst, x, x.Select(0, 0)) })
}
