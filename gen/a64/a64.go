// Package a64 encodes the NEON instructions that Go's assembler lacks. Each
// comes with its text in Arm's syntax, which the tests compare with what an
// independent decoder makes of the word.
package a64

import (
	"fmt"
	"math/bits"
	"slices"
)

// V is a vector register, 0 to 31.
type V uint32

// Size is the width of a lane in bytes: the narrower one, where there are two.
type Size int

// The lane widths, by Arm's letters.
const (
	B Size = 1
	H Size = 2
	S Size = 4
	D Size = 8
)

func (s Size) log() uint32    { return uint32(bits.TrailingZeros(uint(s))) }
func (s Size) letter() string { return "bhsd"[s.log() : s.log()+1] }

func (v V) full(s Size) string { return fmt.Sprintf("v%d.%d%s", v, 16/s, s.letter()) }
func (v V) half(s Size) string { return fmt.Sprintf("v%d.%d%s", v, 8/s, s.letter()) }

// Inst is an encoded instruction.
type Inst struct {
	Word uint32
	Text string
}

// Form is how an instruction's operands are laid out.
type Form int

// The forms.
const (
	Three      Form = iota // d, n and m alike
	Two                    // d and n alike
	Across                 // a scalar d from the lanes of n
	Narrow                 // the low half of d from the wider lanes of n
	Widen                  // wider lanes in d from the low half of n
	Pairs                  // wider lanes in d from pairs of lanes of n
	Quads                  // lanes in d from four lanes each of n and m
	LongLow                // wider lanes in d from the low halves of n and m
	LongHigh               // the same from the high halves
	Table                  // d from the bytes of n, chosen by m
	ShiftLeft              // d from n and an immediate
	ShiftRight             // likewise
	Extract                // d from n and m, starting at a byte
	Duplicate              // d from one lane of n
	ByLane                 // d and n alike, and one lane of m
)

// Op is an instruction without its operands.
type Op struct {
	Name  string
	Form  Form
	bits  uint32
	field map[Size]uint32 // the bits that select each lane width that it has
}

// Sizes returns the lane widths that the instruction has.
func (op Op) Sizes() []Size {
	return slices.DeleteFunc([]Size{B, H, S, D}, func(s Size) bool { _, ok := op.field[s]; return !ok })
}

// Encode returns the instruction. Operands that its form lacks are ignored.
func (op Op) Encode(s Size, d, n, m V, immediate int) Inst {
	field, ok := op.field[s]
	if !ok || max(d, n, m) > 31 || !op.takes(s, immediate) {
		panic(fmt.Sprintf("a64: no %s on %d-byte lanes with operands %d, %d, %d, #%d", op.Name, s, d, n, m, immediate))
	}
	word, imm, laneBits := op.bits|field|uint32(n)<<5|uint32(d), uint32(immediate), 8*uint32(s)
	inst := func(extra uint32, operands string) Inst { return Inst{word | extra, op.Name + " " + operands} }
	second, alike := uint32(m)<<16, d.full(s)+", "+n.full(s)
	switch op.Form {
	case Three:
		return inst(second, alike+", "+m.full(s))
	case Across:
		return inst(0, fmt.Sprintf("%s%d, %s", s.letter(), d, n.full(s)))
	case Narrow:
		return inst(0, d.half(s)+", "+n.full(2*s))
	case Widen:
		return inst(0, d.full(2*s)+", "+n.half(s))
	case Pairs:
		return inst(0, d.full(2*s)+", "+n.full(s))
	case Quads:
		return inst(second, d.full(4*s)+", "+n.full(s)+", "+m.full(s))
	case LongLow:
		return inst(second, d.full(2*s)+", "+n.half(s)+", "+m.half(s))
	case LongHigh:
		return inst(second, d.full(2*s)+", "+n.full(s)+", "+m.full(s))
	case Table:
		return inst(second, d.full(s)+", {"+n.full(s)+"}, "+m.full(s))
	case ShiftLeft:
		return inst((laneBits+imm)<<16, fmt.Sprintf("%s, #%d", alike, imm))
	case ShiftRight:
		return inst((2*laneBits-imm)<<16, fmt.Sprintf("%s, #%d", alike, imm))
	case Extract:
		return inst(second|imm<<11, fmt.Sprintf("%s, %s, #%d", alike, m.full(s), imm))
	case Duplicate:
		return inst((2*imm+1)<<s.log()<<16, fmt.Sprintf("%s, v%d.%s[%d]", d.full(s), n, s.letter(), imm))
	case ByLane:
		word := imm * uint32(s/S) // of the four in m: its high bit is H, and its low one L
		return inst(second|word>>1<<11|word&1<<21, fmt.Sprintf("%s, v%d.%s[%d]", alike, m, s.letter(), imm))
	}
	return inst(0, alike)
}

func (op Op) takes(s Size, immediate int) bool {
	first, last := op.Immediates(s)
	return first <= immediate && immediate <= last
}

// Immediates returns the range of the immediate, which is 0 alone if there is none.
func (op Op) Immediates(s Size) (first, last int) {
	switch op.Form {
	case ShiftLeft:
		return 0, 8*int(s) - 1
	case ShiftRight:
		return 1, 8 * int(s)
	case Extract, Duplicate, ByLane:
		return 0, 16/int(s) - 1
	}
	return 0, 0
}
