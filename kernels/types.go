package kernels

import "github.com/lanes/lanes/internal/ground/check"

// Float is a type that has floating-point arithmetic.
type Float interface{ ~float32 | ~float64 }

// Index is a type for positions and labels.
type Index interface{ ~int | ~int32 | ~int64 }

// Number is a type that can be compared and ordered.
type Number interface {
	Float | ~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// Element is a type that can be moved about.
type Element interface {
	Number | ~bool | Float16 | BFloat16
}

// Float16 is an IEEE 754 half-precision number. It is a struct so that nothing
// orders or adds it as an integer.
type Float16 struct{ Bits uint16 }

// BFloat16 is the upper half of a float32.
type BFloat16 struct{ Bits uint16 }

// Every error of the library wraps one of these.
var (
	// ErrShape is for lengths, shapes and axes that do not fit, and sizes that overflow int.
	ErrShape = check.ErrShape
	// ErrIndex is for an index or a label out of range.
	ErrIndex = check.ErrIndex
	// ErrOverlap is for an output that shares memory with another argument.
	ErrOverlap = check.ErrOverlap
	// ErrArgument is for all else.
	ErrArgument = check.ErrArgument
)
