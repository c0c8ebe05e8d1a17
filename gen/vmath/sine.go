package vmath

import (
	"math"

	"github.com/lanes/lanes/gen/simd"
)

// These hold for |r| up to a little over π/4, as far as an inexact 2/π can take it.
var (
	// sinSeries is (sin r − r)/r³ in powers of r².
	sinSeries = map[simd.Type][]float64{
		simd.F32: {-0.166666493, 0.00833183806, -0.000194733409}, // 6.2e-9
		simd.F64: { // 4.1e-18
			-0.16666666666666627, 0.008333333333321128, -0.0001984126982877161, 2.7557313329900725e-06, -2.5050701024332005e-08,
			1.58934626847195e-10,
		},
	}
	// cosSeries is cos r in powers of r².
	cosSeries = map[simd.Type][]float64{
		simd.F32: {1, -0.5, 0.0416666381, -0.00138869509, 2.43922241e-05}, // 2.2e-10
		simd.F64: { // 6.1e-20
			1, -0.5, 0.04166666666666659, -0.0013888888888872167, 2.4801587288274803e-05, -2.7557314007383886e-07,
			2.087567684422159e-09, -1.1357264646454503e-11,
		},
	}
)

// Wave is the sine, shifted left by so many quarter turns.
type Wave int

// The waves. In float32 the largest error is 1.60 ULP: for Sin at 5.0570767e25 (0x1.4ea636p+85),
// and for Cos at 1.9821358e19 (0x1.13139cp+64).
const (
	Sin Wave = iota
	Cos
)

// IsModerate is set where x is small enough for [Wave.OfModerate]: three floats of π/2 leave
// enough bits of even the least remainder.
func IsModerate(x simd.Vec) simd.Mask {
	return x.Abs().Lt(x.Const(map[simd.Type]float64{simd.F32: 0x1p20, simd.F64: 0x1p44}[x.Type]))
}

// OfModerate is Of for an x that [IsModerate]. It does not branch.
func (w Wave) OfModerate(x simd.Vec) simd.Vec { return sinOfQuarters(w.reduce(x)) }

// Of returns the wave at every x.
func (w Wave) Of(x simd.Vec) simd.Vec {
	r, quarters := w.reduce(x)
	r, quarters = pair{r.rounded.Var(), r.excess.Var()}, quarters.Var()
	huge := x.Abs().Lt(x.Const(math.Inf(1))).AndNot(IsModerate(x)) // ±Inf has become NaN
	x.Func().If(huge.Any(), func() {
		hugeR, hugeQuarters := w.reduceHuge(x)
		r.rounded.Set(huge.Select(hugeR, r.rounded))
		r.excess.Set(huge.Not().Keep(r.excess))
		quarters.Set(huge.Select(hugeQuarters, quarters))
	})
	return sinOfQuarters(r, quarters)
}

// reduce returns r = x − n·π/2 for the nearest n, and n + w in the low bits of quarters.
// The first subtraction is exact, and so is the second if much cancels. The third would round again, so it waits.
func (w Wave) reduce(x simd.Vec) (r pair, quarters simd.Vec) {
	n, quarters := roundProduct(x, 2/math.Pi, float64(w))
	halfPi := halfPiPieces(x.Type)
	return pair{x.SubProduct(n, x.Const(halfPi[0])).SubProduct(n, x.Const(halfPi[1])), n.Mul(x.Const(halfPi[2]))}, quarters
}

// reduceHuge is reduce for any finite x beyond ±2, after Payne and Hanek. It writes x as a whole
// number m times a power of two, and looks up that power times 2/π, less whole turns.
func (w Wave) reduceHuge(x simd.Vec) (r, quarters simd.Vec) {
	f, ft, bits := x.Func(), formats[x.Type], x.Type.Unsigned()
	table := turnTableOf(x.Type)
	keep := x.Type.SignBit() | (1<<(ft.mantissaBits+table.rowBits) - 1)
	m := x.As(bits).And(f.SplatBits(bits, keep)).Add(x.Const(ft.wholeFrom()).As(bits)).As(x.Type)
	row := x.As(bits).Shr(ft.mantissaBits + table.rowBits).And(f.Splat(bits, float64(table.rows-1)))
	columns := f.Table(x.Type, turnPieces*table.rows, table.bits)
	piece := func(i int) simd.Vec { return columns.Plus(i * table.rows).Gather(row) }
	lessTurns := func(v simd.Vec) simd.Vec { return v.SubProduct(v.Mul(x.Const(0.25)).Round(), x.Const(4)) }

	// The first piece is a multiple of so large a unit that this sum is exact.
	first := exactProduct(m, piece(0))
	sum := lessTurns(first.rounded).Sub(lessTurns(first.excess))
	second := exactProduct(m, piece(1))
	whole := exactSum(sum, lessTurns(second.rounded))
	n, quarters := roundProduct(whole.rounded, 1, float64(w))

	// Most of what is left may cancel, so each of the next terms is added exactly.
	third := exactProduct(m, piece(2))
	rest := pair{whole.rounded.Sub(n), third.excess.SubProduct(m, piece(3))}
	for _, term := range []simd.Vec{whole.excess.Neg(), second.excess.Neg(), third.rounded} {
		next := exactSum(rest.rounded, term)
		rest = pair{next.rounded, rest.excess.Add(next.excess)}
	}
	halfPi := halfPiPieces(x.Type)
	small := rest.rounded.Mul(x.Const(halfPi[1])).SubProduct(rest.excess, x.Const(halfPi[0]))
	return small.AddProduct(rest.rounded, x.Const(halfPi[0])), quarters
}

// sinOfQuarters returns sin(angle + n·π/2), for the n in the low bits of quarters.
// The angle's excess is so small that it matters only to a small sine.
func sinOfQuarters(angle pair, quarters simd.Vec) simd.Vec {
	r := angle.rounded
	square := r.Mul(r)
	sin := r.Sub(angle.excess.SubProduct(r.Mul(square), Polynomial(square, sinSeries[r.Type]...)))
	cos := Polynomial(square, cosSeries[r.Type]...)
	odd := quarters.As(r.Type.Signed()).Shl(r.Type.Bits() - 1)
	return odd.Lt(odd.Const(0)).Select(cos, sin).Xor(signOf(quarters.Shl(r.Type.Bits() - 2)))
}
