package vmath

import (
	"math"

	"github.com/lanes/lanes/gen/simd"
)

// format is what the functions here need to know of a floating-point type.
type format struct {
	mantissaBits int
	bias         float64
	// ln 2 = ln2High + ln2Low, where n·ln2High is exact for every exponent n.
	ln2High, ln2Low float64
	// exp holds the coefficients of (e^r − 1 − r)/r² for |r| ≤ ln(2)/2, from r⁰ up.
	exp []float64
}

var formats = map[simd.Type]format{
	simd.F32: {
		mantissaBits: 23, bias: 127, ln2High: 0x1.62e4p-1, ln2Low: math.Ln2 - 0x1.62e4p-1,
		exp: []float64{0.49999994, 0.166665196, 0.0416683927, 0.00836878084, 0.00138144672}, // minimax: 3.1e-9 of e^r
	},
	simd.F64: {
		mantissaBits: 52, bias: 1023, ln2High: 0x1.62e42fee00000p-1, ln2Low: math.Ln2 - 0x1.62e42fee00000p-1,
		exp: inverseFactorials(2, 13), // Taylor: 4e-18
	},
}

// leastNormal returns the least positive number that is not subnormal.
func (ft format) leastNormal() float64 { return math.Ldexp(1, 1-int(ft.bias)) }

// wholeFrom returns the number from which every float is whole, and its last bit is worth 1.
func (ft format) wholeFrom() float64 { return math.Ldexp(1, ft.mantissaBits) }

func inverseFactorials(first, last int) []float64 {
	coefficients, factorial := []float64{1}, 1.0
	for n := 1; n <= last; n++ {
		factorial *= float64(n)
		coefficients = append(coefficients, 1/factorial)
	}
	return coefficients[first:]
}

// Polynomial returns c[0] + c[1]·x + c[2]·x² + …, by Horner's rule.
func Polynomial(x simd.Vec, c ...float64) simd.Vec {
	p := x.Const(c[len(c)-1])
	for i := len(c) - 2; i >= 0; i-- {
		p = p.MulAdd(x, x.Const(c[i]))
	}
	return p
}

// roundProduct returns n = round(x·factor) twice: as a float, and plus offset
// in the low bits of the other result. Adding 1.5·2^mantissaBits does the rounding.
func roundProduct(x simd.Vec, factor, offset float64) (n, inLowBits simd.Vec) {
	shifter := x.Const(math.Ldexp(1.5, formats[x.Type].mantissaBits) + offset)
	inLowBits = shifter.AddProduct(x, x.Const(factor))
	return inLowBits.Sub(shifter), inLowBits
}

// splitExponent is roundProduct for n = round(x/ln 2).
func splitExponent(x simd.Vec, offset float64) (n, inLowBits simd.Vec) {
	return roundProduct(x, math.Log2E, offset)
}

// expReduced returns e^r for r = x − n·ln 2, which is within ±ln(2)/2.
func expReduced(x, n simd.Vec) simd.Vec {
	ft := formats[x.Type]
	r := x.SubProduct(n, x.Const(ft.ln2High)).SubProduct(n, x.Const(ft.ln2Low))
	return Polynomial(r, append([]float64{1, 1}, ft.exp...)...)
}

// Exp returns e^x for every x. Over all float32 the largest error is 0.91 ULP,
// at 5.1997986 (0x1.4cc98p+2).
func Exp(x simd.Vec) simd.Vec {
	x = within(x, formats[x.Type].expLimit())
	n, timesPower := splitAnyExponent(x)
	return timesPower(expReduced(x, n))
}

// expLimit returns a size of x beyond which e^x is 0 or +Inf, with more than 1 to spare.
func (ft format) expLimit() float64 { return (ft.bias + float64(ft.mantissaBits) + 3) * math.Ln2 }

// within clamps x to ±limit. NaN passes.
func within(x simd.Vec, limit float64) simd.Vec {
	return x.Const(limit).FastMin(x.Const(-limit).FastMax(x))
}

// splitAnyExponent returns n = round(x/ln 2) for x within expLimit, and a function that multiplies
// by 2^n. That may not be a normal number, so it is applied in two halves, which are.
func splitAnyExponent(x simd.Vec) (n simd.Vec, timesPower func(simd.Vec) simd.Vec) {
	ft := formats[x.Type]
	n, biasedTwice := splitExponent(x, 2*ft.bias)
	half := biasedTwice.Shr(1)
	otherHalf := biasedTwice.As(x.Type.Unsigned()).Sub(half.As(x.Type.Unsigned())).As(x.Type)
	return n, func(v simd.Vec) simd.Vec { return v.Mul(half.Shl(ft.mantissaBits)).Mul(otherHalf.Shl(ft.mantissaBits)) }
}

// ExpNonPositive returns two factors whose product is e^x, for x ≤ 0 or NaN, so
// that a sum can take them in one fused multiply-add. The product is 1 at 0, and
// 0 from just below the least normal number down to −Inf. In float32 its relative
// error is below 2e-7 + 2e-8·|x|; in float64 it is Exp's.
func ExpNonPositive(x simd.Vec) (fraction, power simd.Vec) {
	ft := formats[x.Type]
	x = x.Const(-ft.bias * math.Ln2).FastMax(x) // where the power's exponent field reaches 0
	n, biased := splitExponent(x, ft.bias)
	if x.Type == simd.F64 {
		return expReduced(x, n), biased.Shl(ft.mantissaBits)
	}
	// 2^-f for f = n − x/ln 2 in ±1/2; minimax with a first term of 1: 9.2e-8.
	f := n.SubProduct(x, x.Const(math.Log2E))
	return Polynomial(f, 1, -0.693147004, 0.240222409, -0.0555073507, 0.00967161916, -0.00132645911), biased.Shl(ft.mantissaBits)
}

// OnePlusExp returns 1 + e^x for every x, with the error of ExpNonPositive. It is +Inf from half of ln 2 too soon.
func OnePlusExp(x simd.Vec) simd.Vec {
	ft := formats[x.Type]
	fraction, power := ExpNonPositive(x.Const((ft.bias + 1) * math.Ln2).FastMin(x)) // where the power is +Inf
	return fraction.MulAdd(power, x.Const(1))
}
