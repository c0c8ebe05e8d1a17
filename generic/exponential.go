package generic

import (
	"math"

	"github.com/lanes/lanes/internal/elem"
)

// Exp sets dst[i] to e^x[i].
func Exp[T elem.Float](dst, x []T) {
	for i := range dst {
		if v := float64(x[i]); 709 < v && v < 710 {
			// On amd64, math.Exp overflows too early. Subtracting this much of ln 2 is exact.
			const mostOfLn2 = 0x1.62e42fefa38p-1
			half := math.Exp(v - mostOfLn2)
			dst[i] = T(2 * (half - half*(math.Ln2-mostOfLn2)))
		} else {
			dst[i] = T(math.Exp(v))
		}
	}
}

// Log sets dst[i] to ln x[i].
func Log[T elem.Float](dst, x []T) {
	for i := range dst {
		if v := float64(x[i]); 0 < v && v < 0x1p-1022 {
			dst[i] = T(math.Log(v*0x1p52) - 52*math.Ln2) // on amd64, math.Log misreads subnormals
		} else {
			dst[i] = T(math.Log(v))
		}
	}
}

// Sigmoid sets dst[i] to 1 / (1 + e^-x[i]).
func Sigmoid[T elem.Float](dst, x []T) {
	for i := range dst {
		if v := float64(x[i]); v < 0 {
			e := math.Exp(v) // e^-v could overflow
			dst[i] = T(e / (1 + e))
		} else {
			dst[i] = T(1 / (1 + math.Exp(-v)))
		}
	}
}
