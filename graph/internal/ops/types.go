package ops

import (
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/kernels/tensor"
)

type types []tensor.Type

// The types that inputs may have. Only casts ever run on the two of 16 bits: the compiler widens the rest to float32.
var (
	floats   = types{tensor.TypeFloat32, tensor.TypeFloat64, tensor.TypeFloat16, tensor.TypeBFloat16}
	int64s   = types{tensor.TypeInt64}
	indices  = types{tensor.TypeInt64, tensor.TypeInt32}
	integers = slices.Concat(indices, types{tensor.TypeInt16, tensor.TypeInt8, tensor.TypeUint8})
	numbers  = slices.Concat(floats, integers)
	bools    = types{tensor.TypeBool}
	anything = slices.Concat(numbers, bools)
)

func like(v *ir.Value) types { return types{v.Type} }

// run is the Run of a plan.
type run = func(out, in []ir.Tensor) error

// An operator's generic code is a method of one of these three types. The tables below
// instantiate them once, and so turn a type known at run time into a type parameter.
type (
	onFloats[T tensor.Float]   struct{}
	onNumbers[T tensor.Number] struct{}
	onBits[T tensor.Integer]   struct{} // where only the width matters
)

// floatOps has the methods of onFloats.
type floatOps interface {
	convOps
	productOps
	elementwiseFloatOps
	poolOps
	normOps
	resizeOps
	gridSampleOps
	cellOps
	attendLinearly(o LinearAttention) run
}

// numberOps has the methods of onNumbers.
type numberOps interface {
	elementwiseNumberOps
	scatterOps
	nonZero() run
}

// bitOps has the methods of onBits.
type bitOps interface {
	elementwiseBitOps
	indexingOps
	signlessOps
	randomBits(g tensor.Generator) run
}

var (
	floatsOf = map[tensor.Type]floatOps{tensor.TypeFloat32: onFloats[float32]{}, tensor.TypeFloat64: onFloats[float64]{}}

	// A bool is the number 0 or 1.
	numbersOf = map[tensor.Type]numberOps{
		tensor.TypeFloat32: onNumbers[float32]{}, tensor.TypeFloat64: onNumbers[float64]{},
		tensor.TypeInt64: onNumbers[int64]{}, tensor.TypeInt32: onNumbers[int32]{}, tensor.TypeInt16: onNumbers[int16]{},
		tensor.TypeInt8: onNumbers[int8]{}, tensor.TypeUint8: onNumbers[uint8]{}, tensor.TypeBool: onNumbers[uint8]{},
	}

	bitsOf = map[uint8]bitOps{1: onBits[uint8]{}, 2: onBits[uint16]{}, 4: onBits[uint32]{}, 8: onBits[uint64]{}}
)
