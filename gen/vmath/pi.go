package vmath

import (
	"math"
	"math/big"

	"github.com/lanes/lanes/gen/simd"
)

// piBits is enough for the largest float64 and the four that follow it.
const piBits = 1400

func bigFloat(x float64) *big.Float { return big.NewFloat(x).SetPrec(piBits) }

// halfPi returns π/2, as 1 + 1/3 + (1·2)/(3·5) + …, where each term adds a bit.
func halfPi() *big.Float {
	sum, term := bigFloat(0), bigFloat(1)
	for k := 1.0; k < piBits; k++ {
		sum.Add(sum, term)
		term.Quo(term.Mul(term, bigFloat(k)), bigFloat(2*k+1))
	}
	return sum
}

// takeLeading subtracts from x the float of type t that it rounds to, and returns that.
func takeLeading(x *big.Float, t simd.Type, mode big.RoundingMode) float64 {
	leading, _ := new(big.Float).SetPrec(uint(formats[t].mantissaBits + 1)).SetMode(mode).Set(x).Float64()
	x.Sub(x, bigFloat(leading))
	return leading
}

// halfPiPieces returns three floats that add up to π/2. All are positive, so that −0 less 0 times each stays −0.
func halfPiPieces(t simd.Type) [3]float64 {
	x := halfPi()
	return [...]float64{takeLeading(x, t, big.ToZero), takeLeading(x, t, big.ToZero), takeLeading(x, t, big.ToNearestEven)}
}

// turnPieces is the number of floats in a row of a turnTable.
const turnPieces = 4

// turnTable holds 2^e·2/π modulo 4, a row for each 2^rowBits exponents of the floats from 2 up.
// 2^e is what the last bit of the row's least float is worth.
type turnTable struct {
	rowBits, rows int
	// bits returns an element. Columns are contiguous.
	bits func(i int) uint64
}

func turnTableOf(t simd.Type) turnTable {
	ft, rowBits := formats[t], map[simd.Type]int{simd.F32: 3, simd.F64: 4}[t]
	rows, twoOverPi := (int(ft.bias)+1)>>rowBits, bigFloat(0).Quo(bigFloat(1), halfPi())
	pieces := make([]float64, turnPieces*rows)
	for row := range rows {
		x := bigFloat(0).SetMantExp(twoOverPi, 1+row<<rowBits-ft.mantissaBits)
		takeMultiple(x, 2)
		pieces[row] = takeMultiple(x, 1-ft.mantissaBits)
		for i := 1; i < turnPieces; i++ {
			pieces[i*rows+row] = takeLeading(x, t, big.ToNearestEven)
		}
	}
	return turnTable{rowBits, rows, func(i int) uint64 {
		if t == simd.F32 {
			return uint64(math.Float32bits(float32(pieces[i])))
		}
		return math.Float64bits(pieces[i])
	}}
}

// takeMultiple subtracts from a positive x the largest multiple of 2^exponent that it holds, and returns that.
func takeMultiple(x *big.Float, exponent int) float64 {
	count, _ := bigFloat(0).SetMantExp(x, -exponent).Int(nil)
	multiple := bigFloat(0).SetMantExp(bigFloat(0).SetInt(count), exponent)
	x.Sub(x, multiple)
	taken, _ := multiple.Float64()
	return taken
}
