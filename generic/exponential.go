package generic

import (
	"math"

	"github.com/lanes/lanes/internal/elem"
)

// Exp sets dst[i] to e^x[i].
func Exp[T elem.Float](dst, x []T) {
	for i := range dst {
		dst[i] = T(math.Exp(float64(x[i])))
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
