package testkit

import (
	"math"
	"os"

	"github.com/lanes/lanes/internal/elem"
)

var underBochs = os.Getenv("LANES_EMULATOR") == "bochs"

// MisroundsToFloat16 reports whether x lies halfway between two half floats and
// the tests run under Bochs, whose VCVTPS2PH rounds such ties away from zero.
func MisroundsToFloat16(x float32) bool {
	size := math.Abs(float64(x))
	if !underBochs || !(size < 1<<16) {
		return false
	}
	_, exponent := math.Frexp(size)
	spacing := math.Ldexp(1, max(exponent-11, -24))
	return math.Mod(size, spacing) == spacing/2
}

// SafeDivisor returns b, but under Bochs a float64 keeps only its leading bits. Where a fused
// multiply-add cancels all but the low half of a product, as in a remainder, Bochs gives 0.
func SafeDivisor[T elem.Number](b T) T {
	if !underBochs || !elem.Is[float64, T]() {
		return b
	}
	return elem.Bits[T](elem.Bits[uint64](b) &^ (1<<45 - 1))
}
