package maths

import (
	"math"
	"math/bits"
)

// sinPlus returns sin(x + quarters·π/2). It reduces x itself, because the error
// of math.Sin and math.Cos is absolute, and so is thousands of ULP near their zeros.
func sinPlus(x float64, quarters int) float64 {
	r := pair{high: x}
	if size := math.Abs(x); size > math.Pi/4 && size <= math.MaxFloat64 {
		var n int
		if n, r = reduce(size); x < 0 {
			n, r = -n, pair{-r.high, -r.low}
		}
		quarters += n
	}
	sin, cos := math.Sincos(r.high)
	if r.low != 0 {
		sin, cos = sin+r.low*cos, cos-r.low*sin
	}
	return [...]float64{sin, cos, -sin, -cos}[quarters&3]
}

// twoOverPi holds the binary digits of 2/π, from 128 places before the point.
var twoOverPi = [...]uint64{
	0x0000000000000000, 0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
	0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
	0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f,
	0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08,
	0x56033046fc7b6bab,
}

// reduce returns n modulo 4 and r, within ±π/4, such that x = n·π/2 + r.
func reduce(x float64) (n int, r pair) {
	fraction, exponent := math.Frexp(x)
	// x is whole·2^(exponent-53). The digits of 2/π before the first add whole turns.
	whole, first := uint64(fraction*(1<<53)), uint(128+exponent-53-2)
	digits := func(i uint) uint64 {
		return twoOverPi[first/64+i]<<(first%64) | twoOverPi[first/64+i+1]>>(64-first%64)
	}
	fromThird, _ := bits.Mul64(whole, digits(2))
	fromSecond, low := bits.Mul64(whole, digits(1))
	low, carry := bits.Add64(low, fromThird, 0)
	high := whole*digits(0) + fromSecond + carry

	// high and low are x·2/π modulo 4, with two bits before the point.
	nearest := (high + 1<<61) >> 62
	high -= nearest << 62
	const half = 1<<32 - 1
	r = sum(float64(int64(high&^half))*0x1p-62, float64(high&half)*0x1p-62)
	r = r.plus(sum(float64(low&^half)*0x1p-126, float64(low&half)*0x1p-126))
	return int(nearest), r.times(halfPi)
}
