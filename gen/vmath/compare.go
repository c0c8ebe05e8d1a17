// Package vmath holds the vector arithmetic that several kernels share.
package vmath

import (
	"math"

	"github.com/lanes/lanes/gen/simd"
)

// NaN returns a quiet NaN in every lane.
func NaN(f *simd.Func, t simd.Type) simd.Vec { return f.SplatBits(t, t.SignBit()-1) }

// Lowest returns -Inf, or the least integer, in every lane.
func Lowest(f *simd.Func, t simd.Type) simd.Vec {
	switch {
	case t.IsFloat():
		return f.Splat(t, math.Inf(-1))
	case t.IsSigned():
		return f.SplatBits(t, t.SignBit())
	}
	return f.Splat(t, 0)
}

// Highest returns +Inf, or the greatest integer, in every lane.
func Highest(f *simd.Func, t simd.Type) simd.Vec {
	switch {
	case t.IsFloat():
		return f.Splat(t, math.Inf(1))
	case t.IsSigned():
		return f.SplatBits(t, t.SignBit()-1)
	}
	return f.Splat(t, -1)
}

// Minimum returns a if it is NaN or less than b, else b.
func Minimum(a, b simd.Vec) simd.Vec { return keepNaN(a, a.Min(b)) }

// Maximum returns a if it is NaN or greater than b, else b.
func Maximum(a, b simd.Vec) simd.Vec { return keepNaN(a, a.Max(b)) }

func keepNaN(a, otherwise simd.Vec) simd.Vec {
	if !a.Type.IsFloat() {
		return otherwise
	}
	return a.IsNaN().Select(a, otherwise)
}
