package vmath

import "github.com/lanes/lanes/gen/simd"

// signOf returns the sign bit of x alone.
func signOf(x simd.Vec) simd.Vec { return x.And(x.Func().SplatBits(x.Type, x.Type.SignBit())) }

// minusAbs returns −|x|.
func minusAbs(x simd.Vec) simd.Vec { return x.Or(x.Func().SplatBits(x.Type, x.Type.SignBit())) }
