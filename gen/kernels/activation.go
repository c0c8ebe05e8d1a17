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

// An activation is a function of x and two parameters.
type activation func(x, p, q simd.Vec) simd.Vec

// activations is in the order of generic's constants.
var activations = []activation{
	func(x, _, _ simd.Vec) simd.Vec { return x },
	clampTo,
	func(x, slope, _ simd.Vec) simd.Vec { return leaky(x, slope) },
	hardSigmoid,
	plain(func(x simd.Vec) simd.Vec { return x.Mul(hardSigmoid(x, x.Const(1.0/6), x.Const(0.5))) }),
	plain(func(x simd.Vec) simd.Vec { return x.Div(vmath.OnePlusExp(x.Neg())) }),
	plain(sigmoidOf),
	plain(vmath.Tanh),
	plain(gelu),
	plain(geluByTanh),
	func(x, alpha, _ simd.Vec) simd.Vec { return x.Gt(x.Const(0)).Select(x, vmath.Expm1(x).Mul(alpha)) },
	plain(softplus),
	plain(mish),
}

// lastPiecewise ends the activations that are a few instructions, with no exponential: HardSwish.
const lastPiecewise = 4

func plain(function func(simd.Vec) simd.Vec) activation {
	return func(x, _, _ simd.Vec) simd.Vec { return function(x) }
}

// clampTo lets NaN pass.
func clampTo(x, lo, hi simd.Vec) simd.Vec { return hi.FastMin(lo.FastMax(x)) }

func leaky(x, slope simd.Vec) simd.Vec { return x.Lt(x.Const(0)).Select(x.Mul(slope), x) }

func hardSigmoid(x, slope, offset simd.Vec) simd.Vec {
	x = x.MulAdd(slope, offset)
	x = x.Const(0).FastMax(x)
	return x.Const(1).FastMin(x)
}

func gelu(x simd.Vec) simd.Vec {
	erf := vmath.Erf(x.Mul(x.Const(1 / math.Sqrt2)))
	half := x.Mul(x.Const(0.5))
	return erf.MulAdd(half, half)
}

// geluByTanh uses that (1 + tanh u)/2 is 1/(1 + e^-2u).
func geluByTanh(x simd.Vec) simd.Vec {
	const scale = -2 * math.Sqrt2 / math.SqrtPi
	return x.Div(vmath.OnePlusExp(vmath.Polynomial(x.Mul(x), scale, scale*0.044715).Mul(x)))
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
func switchActivation(f *simd.Func, first, last int, body func(activate func(simd.Vec) simd.Vec)) {
	f.Switch(f.Arg("activation"), first, last, func(which int) {
		p, q := f.SplatArg("p"), f.SplatArg("q")
		body(func(x simd.Vec) simd.Vec { return activations[which](x, p, q) })
	})
}

func activateSlice(f *simd.Func) {
	dst, x := f.Slice("dst"), f.Slice("x")
	switchActivation(f, 0, len(activations)-1, func(activate func(simd.Vec) simd.Vec) {
		mapInLockstep(f, dst, x, activatedTogether(x.Elem), activate)
	})
}

// activatedTogether returns how many vectors go through an activation in lockstep: what AVX2's registers allow.
func activatedTogether(t simd.Type) int { return 8 / t.Size() }
