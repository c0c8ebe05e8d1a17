package vmath

import (
	"math"

	"github.com/lanes/lanes/gen/simd"
)

// erfLimit is a size of x from which erf x rounds to ±1.
var erfLimit = map[simd.Type]float64{simd.F32: 4, simd.F64: 6}

// erfSeries is ln(1 + erf x)/x − 1 from −erfLimit to 0. Its errors are relative to erf x.
var erfSeries = map[simd.Type][]float64{
	simd.F32: { // 5.8e-9
		0.128379166, -0.636619449, 0.102778092, 0.0191567745, -0.000148821026, -0.00165087986, -0.000621516316,
		-0.000113765745, -8.74292073e-06,
	},
	simd.F64: { // 1.3e-17
		0.12837916709551256, -0.6366197723675874, 0.10277260330154761, 0.01912844699899929, -0.0002091947750594225,
		-0.0016962070295197355, -0.0005901289788864977, -2.5891415250547096e-05, 6.445680969008766e-05,
		2.9651790714092125e-05, 3.2925922646712185e-06, -2.9775037214297287e-06, -1.881407975885018e-06,
		-4.459598641548597e-07, 6.835805058873584e-08, 1.0706614261649721e-07, 5.171226906109748e-08,
		1.6442628794519208e-08, 3.845906043779956e-09, 6.796187528215874e-10, 9.030295703517674e-11, 8.779893697451743e-12,
		5.908130447693334e-13, 2.461392442439857e-14, 4.784729332079604e-16,
	},
}

// Erf returns erf x for every x. It is odd, and never beyond ±1.
// Over all float32 the largest error is 1.87 ULP, at 0.22508995 (0x1.ccfbf6p-3).
func Erf(x simd.Vec) simd.Vec { return MinusAbsErf(x).Abs().Or(signOf(x)) }

// MinusAbsErf returns −|erf x|. Below zero erf is e^t − 1 for t = ln(1 + erf x). One polynomial covers all of t, since
// the further out, the less its error matters: there are no pieces to choose between.
func MinusAbsErf(x simd.Vec) simd.Vec {
	ft := formats[x.Type]
	below := x.Const(-erfLimit[x.Type]).FastMax(minusAbs(x))
	t := below.AddProduct(below, Polynomial(below, erfSeries[x.Type]...))
	n, biased := splitExponent(t, ft.bias)
	r := t.SubProduct(n, x.Const(math.Ln2))
	return scaledExpMinus(biased.Shl(ft.mantissaBits), r, 1)
}
