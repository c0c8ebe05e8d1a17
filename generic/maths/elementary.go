package maths

import (
	"math"

	"github.com/lanes/lanes/internal/elem"
)

func each[T elem.Float](dst, x []T, function func(float64) float64) {
	for i := range dst {
		dst[i] = T(function(float64(x[i])))
	}
}

// Tanh sets dst[i] to tanh x[i].
func Tanh[T elem.Float](dst, x []T) { each(dst, x, math.Tanh) }

// Erf sets dst[i] to erf x[i].
func Erf[T elem.Float](dst, x []T) { each(dst, x, math.Erf) }

// Expm1 sets dst[i] to e^x[i] - 1.
func Expm1[T elem.Float](dst, x []T) { each(dst, x, math.Expm1) }

// Log1p sets dst[i] to ln(1 + x[i]).
func Log1p[T elem.Float](dst, x []T) { each(dst, x, math.Log1p) }

// Sin sets dst[i] to sin x[i].
func Sin[T elem.Float](dst, x []T) { each(dst, x, func(x float64) float64 { return sinPlus(x, 0) }) }

// Cos sets dst[i] to cos x[i].
func Cos[T elem.Float](dst, x []T) { each(dst, x, func(x float64) float64 { return sinPlus(x, 1) }) }
