package kernels

import (
	"math"

	"github.com/lanes/lanes/gen/simd"
	"github.com/lanes/lanes/gen/vmath"
)

func init() {
	registerIn("dense", "activation",
		anyFloat.computing("Activate", "dst, x []T, activation generic.Activation, p, q T", "4", "activate", activateSlice),
		anyFloat.computing("PReLU", "dst, a, b []T", "1", "binary", binary(leaky, sliceOperand, sliceOperand)),
	)
}

// An activation is a function of x and two parameters. One that needs x again at its end reads it again, which spares a register.
type activation struct {
	of func(x func() simd.Vec, p, q simd.Vec) simd.Vec
	// together is how many vectors of float32 go through it in lockstep: what AVX2's registers allow.
	together int
}

// activations is in the order of generic's constants.
var activations = []activation{
	plain(func(x simd.Vec) simd.Vec { return x }),
	parametric(clampTo),
	parametric(func(x, slope, _ simd.Vec) simd.Vec { return leaky(x, slope) }),
	parametric(hardSigmoid),
	plain(func(x simd.Vec) simd.Vec { return x.Mul(hardSigmoid(x, x.Const(1.0/6), x.Const(0.5))) }),
	gated(simd.Vec.Neg),
	plain(sigmoidOf),
	plain(vmath.Tanh),
	{gelu, 3},
	gated(twiceTanhArgument),
	parametric(func(x, alpha, _ simd.Vec) simd.Vec { return x.Gt(x.Const(0)).Select(x, vmath.Expm1(x).Mul(alpha)) }),
	plain(softplus),
	plain(mish),
}

// mostTogether is the most vectors in lockstep.
const mostTogether = 4

// lastPiecewise ends the activations that are a few instructions, with no exponential: HardSwish.
const lastPiecewise = 4

func parametric(function func(x, p, q simd.Vec) simd.Vec) activation {
	return activation{func(x func() simd.Vec, p, q simd.Vec) simd.Vec { return function(x(), p, q) }, 2}
}

func plain(function func(simd.Vec) simd.Vec) activation {
	return parametric(func(x, _, _ simd.Vec) simd.Vec { return function(x) })
}

// gated is x/(1 + e^exponent(x)).
func gated(exponent func(simd.Vec) simd.Vec) activation {
	return activation{func(x func() simd.Vec, _, _ simd.Vec) simd.Vec {
		divisor := vmath.OnePlusExp(exponent(x()))
		return x().Div(divisor)
	}, mostTogether}
}

// clampTo lets NaN pass.
func clampTo(x, lo, hi simd.Vec) simd.Vec { return hi.FastMin(lo.FastMax(x)) }

func leaky(x, slope simd.Vec) simd.Vec { return x.Lt(x.Const(0)).Select(x.Mul(slope), x) }

func hardSigmoid(x, slope, offset simd.Vec) simd.Vec {
	x = x.MulAdd(slope, offset)
	x = x.Const(0).FastMax(x)
	return x.Const(1).FastMin(x)
}

// gelu is h + |h|·|erf(x/√2)| for h = x/2.
func gelu(x func() simd.Vec, _, _ simd.Vec) simd.Vec {
	scaled := x()
	minusErf := vmath.MinusAbsErf(scaled.Mul(scaled.Const(1 / math.Sqrt2)))
	half := x().Mul(scaled.Const(0.5))
	return half.SubProduct(half.Abs(), minusErf)
}

// twiceTanhArgument is the exponent in GELU's approximation, since (1 + tanh u)/2 is 1/(1 + e^-2u).
func twiceTanhArgument(x simd.Vec) simd.Vec {
	const scale = -2 * math.Sqrt2 / math.SqrtPi
	return vmath.Polynomial(x.Mul(x), scale, scale*0.044715).Mul(x)
}

// softplus is max(x, 0) + ln(1 + e^-|x|), in which nothing overflows.
func softplus(x simd.Vec) simd.Vec {
	fraction, power := vmath.ExpNonPositive(x.Abs().Neg())
	return vmath.Log1pFinite(fraction.Mul(power)).Add(x.Const(0).FastMax(x))
}

// mish uses that tanh ln(1 + e) is n/(n + 2) for n = e·(e + 2). That rounds to 1 before x reaches 20.
func mish(x simd.Vec) simd.Vec {
	e := vmath.Exp(x.Const(20).FastMin(x))
	n := e.Mul(e.Add(x.Const(2)))
	return n.Div(n.Add(x.Const(2))).Mul(x)
}

// switchActivation emits body for each activation from first to last, and runs it for the kernel's.
func switchActivation(f *simd.Func, first, last int, body func(activate func(x func() simd.Vec) simd.Vec, together int)) {
	f.Switch(f.Arg("activation"), first, last, func(which int) {
		a, p, q := activations[which], f.SplatArg("p"), f.SplatArg("q")
		if p.Type == simd.F64 { // whose polynomials have too many constants
			a.together = 1
		}
		body(func(x func() simd.Vec) simd.Vec { return a.of(x, p, q) }, a.together)
	})
}

func activateSlice(f *simd.Func) {
	dst, x := f.Slice("dst"), f.Slice("x")
	switchActivation(f, 0, len(activations)-1, func(activate func(func() simd.Vec) simd.Vec, together int) {
		mapInLockstep(f, dst, x, together, activate)
	})
}
