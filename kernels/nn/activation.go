package nn

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	kernel "github.com/lanes/lanes/dispatch/dense"
	generic "github.com/lanes/lanes/generic/dense"
	"github.com/lanes/lanes/internal/algo/dense"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

// Activation is a function of one number, for [Activate] or an [Epilogue]. The zero
// Activation is the identity. Each gives NaN for NaN.
type Activation struct {
	kind generic.Activation
	p, q float64
}

// ReLU is max(x, 0).
func ReLU() Activation { return Clip(0, math.Inf(1)) }

// Clip is min(max(x, lo), hi). ReLU6 is Clip(0, 6).
func Clip(lo, hi float64) Activation { return Activation{generic.Clip, lo, hi} }

// LeakyReLU is x, times slope if it is negative. For a slope that varies, see [PReLU].
func LeakyReLU(slope float64) Activation { return Activation{kind: generic.LeakyReLU, p: slope} }

// ELU is x if it is positive, and otherwise alpha·(eˣ − 1).
func ELU(alpha float64) Activation { return Activation{kind: generic.ELU, p: alpha} }

// Sigmoid is 1/(1 + e⁻ˣ).
func Sigmoid() Activation { return Activation{kind: generic.Sigmoid} }

// SiLU is x·sigmoid(x), also known as swish.
func SiLU() Activation { return Activation{kind: generic.SiLU} }

// HardSigmoid is slope·x + offset, clipped to 0…1. PyTorch has the slope 1/6, ONNX by default 0.2, and both the offset 0.5.
func HardSigmoid(slope, offset float64) Activation {
	return Activation{generic.HardSigmoid, slope, offset}
}

// HardSwish is x times x/6 + 1/2, the latter clipped to 0…1.
func HardSwish() Activation { return Activation{kind: generic.HardSwish} }

// GELU is x/2·(1 + erf(x/√2)).
func GELU() Activation { return Activation{kind: generic.GELU} }

// GELUTanh is x/2·(1 + tanh(√(2/π)·(x + 0.044715·x³))), the usual approximation of GELU.
func GELUTanh() Activation { return Activation{kind: generic.GELUTanh} }

// Tanh is tanh x.
func Tanh() Activation { return Activation{kind: generic.Tanh} }

// Softplus is ln(1 + eˣ).
func Softplus() Activation { return Activation{kind: generic.Softplus} }

// Mish is x·tanh(softplus(x)).
func Mish() Activation { return Activation{kind: generic.Mish} }

// AsClip returns the bounds of a, and whether it is a [Clip].
func (a Activation) AsClip() (lo, hi float64, ok bool) { return a.p, a.q, a.kind == generic.Clip }

// AsHardSigmoid returns the parameters of a, and whether it is a [HardSigmoid].
func (a Activation) AsHardSigmoid() (slope, offset float64, ok bool) {
	return a.p, a.q, a.kind == generic.HardSigmoid
}

func (a Activation) check(fn string) error {
	if math.IsNaN(a.p) || math.IsNaN(a.q) {
		return check.Errorf(check.ErrArgument, fn, "a parameter of the activation is NaN, want a number")
	}
	return nil
}

func activationFor[T Float](a Activation) dense.Activation[T] {
	return dense.Activation[T]{Kind: a.kind, P: T(a.p), Q: T(a.q)}
}

// Activate sets dst to the activation of x, which broadcasts to it. It works in place.
func Activate[T Float](dst, x tensor.View[T], activation Activation) error {
	const fn = "nn.Activate"
	if err := check.First(activation.check(fn), operand.Writable(fn, "dst", dst), operand.Elementwise(fn, dst, "x", x)); err != nil {
		return err
	}
	cost, p, q := parallel.Cheap, strided.Scalar(T(activation.p)), strided.Scalar(T(activation.q))
	if activation.kind > generic.HardSwish {
		cost = parallel.Exponential
	}
	strided.Map(dispatch.Active(), activator[T](activation.kind), cost, operand.Array(&dst), operand.Array(&x), &p, &q)
	return nil
}

// activator is the kernel of an activation, over dst, x and its two parameters.
type activator[T Float] uint8

func (activator[T]) Scalars(constant strided.Set) strided.Set { return constant &^ (1 << 1) }

func (a activator[T]) Apply(r strided.Run) {
	kernel.Activate(r.Level, strided.Slice[T](&r, 0), strided.Slice[T](&r, 1), generic.Activation(a), strided.Value[T](&r, 2), strided.Value[T](&r, 3))
}

// PReLU sets dst to x, times slope where x is negative. Both broadcast to dst, so a slope
// for each channel of images has the shape [channels, 1, 1]. It works in place.
func PReLU[T Float](dst, x, slope tensor.View[T]) error {
	const fn = "nn.PReLU"
	if err := check.First(operand.Writable(fn, "dst", dst), operand.Elementwise(fn, dst, "x", x), operand.Elementwise(fn, dst, "slope", slope)); err != nil {
		return err
	}
	strided.Map(dispatch.Active(), leaker[T]{}, parallel.Cheap, operand.Array(&dst), operand.Array(&x), operand.Array(&slope))
	return nil
}

// leaker is the kernel of PReLU.
type leaker[T Float] struct{}

func (leaker[T]) Scalars(constant strided.Set) strided.Set { return constant &^ (1 << 1) }

func (leaker[T]) Apply(r strided.Run) {
	if dst, x := strided.Slice[T](&r, 0), strided.Slice[T](&r, 1); r.Scalars.Has(2) {
		kernel.Activate(r.Level, dst, x, generic.LeakyReLU, strided.Value[T](&r, 2), 0)
	} else {
		kernel.PReLU(r.Level, dst, x, strided.Slice[T](&r, 2))
	}
}
