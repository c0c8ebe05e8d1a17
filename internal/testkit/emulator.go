package testkit

import (
	"math"
	"os"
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
