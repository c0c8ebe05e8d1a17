package simd

import (
	"fmt"
	"math"
)

// Type is the type of a lane, or of an element in memory.
type Type int

// The lane types. A bool in memory is a U8 that holds 0 or 1.
const (
	I8 Type = iota + 1
	I16
	I32
	I64
	U8
	U16
	U32
	U64
	F32
	F64
)

// Size returns the width in bytes.
func (t Type) Size() int { return [...]int{0, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8}[t] }

// Bits returns the width in bits.
func (t Type) Bits() int { return 8 * t.Size() }

// IsFloat reports whether t is F32 or F64.
func (t Type) IsFloat() bool { return t >= F32 }

// IsSigned reports whether t is a signed integer.
func (t Type) IsSigned() bool { return t <= I64 }

// Signed returns the signed integer as wide as t.
func (t Type) Signed() Type { return [...]Type{1: I8, 2: I16, 4: I32, 8: I64}[t.Size()] }

// Unsigned returns the unsigned integer as wide as t.
func (t Type) Unsigned() Type { return t.Signed() + U8 - I8 }

// SignBit returns the value of the highest bit.
func (t Type) SignBit() uint64 { return 1 << (t.Bits() - 1) }

// String returns the name of the constant, such as "F32".
func (t Type) String() string { return fmt.Sprint(t.spell("I", "U", "F"), t.Bits()) }

// GoName returns the name of the Go type, such as "float32".
func (t Type) GoName() string { return fmt.Sprint(t.spell("int", "uint", "float"), t.Bits()) }

func (t Type) spell(signed, unsigned, float string) string {
	switch {
	case t.IsFloat():
		return float
	case t.IsSigned():
		return signed
	}
	return unsigned
}

// encode returns the bits of a lane that holds value.
func (t Type) encode(value float64) uint64 {
	switch t {
	case F32:
		return uint64(math.Float32bits(float32(value)))
	case F64:
		return math.Float64bits(value)
	}
	return uint64(int64(value))
}

// ISA is an instruction set.
type ISA int

// The instruction sets.
const (
	AVX2 ISA = iota
	AVX512
	NEON
)

func (isa ISA) String() string { return [...]string{"AVX2", "AVX512", "NEON"}[isa] }

// ByteDots returns the name of the extension that [Decl.ByteDots] allows, or "" if there is none.
func (isa ISA) ByteDots() string { return [...]string{"", "VNNI", "SDOT"}[isa] }

// VectorBytes returns the width of a vector register.
func (isa ISA) VectorBytes() int { return [...]int{32, 64, 16}[isa] }

// BlockBytes is the width of a block: the part of a vector within which
// shuffles are cheapest, and to which byte shuffles are confined.
const BlockBytes = 16
