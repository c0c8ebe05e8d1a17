package x86

import (
	"bytes"

	"github.com/mmcloughlin/avo/operand"

	"github.com/lanes/lanes/gen/regalloc"
	"github.com/lanes/lanes/gen/simd"
)

func (t *target) mem(a simd.Addr) operand.Mem {
	if a.Arg != "" {
		return operand.NewParamAddr(a.Arg, a.Offset)
	}
	m := operand.Mem{Base: t.r(a.Base), Disp: a.Offset}
	if a.Index != 0 {
		m.Index, m.Scale = t.r(a.Index), uint8(a.Scale)
	}
	return m
}

func symbol(name string) operand.Mem { return operand.NewDataAddr(operand.NewStaticSymbol(name), 0) }

func (t *target) Address(a simd.Addr) simd.Reg {
	if a == (simd.Addr{Base: a.Base}) {
		return t.scalar(two(t.MOVQ), t.r(a.Base))
	}
	return t.scalar(two(t.LEAQ), t.mem(a))
}

func (t *target) SymbolAddress(name string) simd.Reg { return t.scalar(two(t.LEAQ), symbol(name)) }

func (t *target) FrameAddress(offset int) simd.Reg {
	return t.scalar(two(t.LEAQ), operand.NewStackAddr(offset))
}

// extend returns the move that widens a scalar of type from to 64 bits.
func (t *target) extend(from simd.Type) instruction {
	if from.IsSigned() {
		return bySize(from, two(t.MOVBQSX), two(t.MOVWQSX), two(t.MOVLQSX), two(t.MOVQ))
	}
	return bySize(from, two(t.MOVBQZX), two(t.MOVWQZX), two(t.MOVLQZX), two(t.MOVQ))
}

func (t *target) LoadScalar(elem simd.Type, a simd.Addr) simd.Reg {
	return t.scalar(t.extend(elem), t.mem(a))
}

func (t *target) StoreScalar(elem simd.Type, a simd.Addr, r simd.Reg) {
	bySize(elem, two(t.MOVB), two(t.MOVW), two(t.MOVL), two(t.MOVQ))(t.low(r, elem.Size()), t.mem(a))
}

// move returns the instruction that loads or stores so many bytes of a vector, at least 4.
func (t *target) move(size int) instruction {
	switch size {
	case 4:
		return two(t.VMOVD)
	case 8:
		return two(t.VMOVQ)
	}
	return t.VMOVUPS
}

func (t *target) Load(a simd.Addr, size int) simd.Reg {
	if size < 4 {
		r := t.LoadScalar([]simd.Type{1: simd.U8, 2: simd.U16}[size], a)
		return t.define(regalloc.Vector, 4, two(t.VMOVD), t.low(r, 4))
	}
	return t.define(regalloc.Vector, size, t.move(size), t.mem(a))
}

func (t *target) Store(a simd.Addr, v simd.Reg, size int) {
	switch size {
	case 1:
		t.VPEXTRB(operand.U8(0), t.low(v, size), t.mem(a))
	case 2:
		t.VPEXTRW(operand.U8(0), t.low(v, size), t.mem(a))
	default:
		t.move(size)(t.low(v, size), t.mem(a))
	}
}

func (t *target) Stream(a simd.Addr, v simd.Reg) {
	t.VMOVNTPS(t.r(v), t.mem(a))
	t.streamed = true
}

func (t *target) LoadWiden(from, to simd.Type, a simd.Addr) simd.Reg {
	return t.vector(t.widen(from, to), t.mem(a))
}

func (t *target) LoadBroadcast(elem simd.Type, a simd.Addr) simd.Reg {
	return t.vector(bySize(elem, t.VPBROADCASTB, t.VPBROADCASTW, t.VBROADCASTSS, t.VBROADCASTSD), t.mem(a))
}

func (t *target) LoadConstant(pattern []byte) simd.Reg {
	switch {
	case bytes.Equal(pattern, make([]byte, len(pattern))):
		zero := t.newReg(regalloc.Vector)
		t.VXORPS(t.low(zero, 16), t.low(zero, 16), t.low(zero, 16))
		return zero
	case len(pattern) == 4:
		return t.vector(t.VBROADCASTSS, symbol(t.host.Symbol(pattern)))
	case len(pattern) == 8:
		return t.vector(t.VBROADCASTSD, symbol(t.host.Symbol(pattern)))
	}
	return t.vector(t.VMOVUPS, symbol(t.host.Symbol(bytes.Repeat(pattern, t.isa.VectorBytes()/len(pattern)))))
}

// splat returns a constant with the same bits in every lane.
func (t *target) splat(lane simd.Type, bits uint64) operand.Op {
	return t.r(t.host.Constant(simd.Pattern(lane, 1, func(int) uint64 { return bits })))
}

func (t *target) LoadLane(elem simd.Type, v simd.Reg, lane int, a simd.Addr) simd.Reg {
	insert := bySize(elem, four(t.VPINSRB), four(t.VPINSRW), four(t.VPINSRD), four(t.VPINSRQ))
	return t.define(regalloc.Vector, 16, insert, operand.U8(lane), t.mem(a), t.low(v, 16))
}

func (t *target) Prefetch(a simd.Addr) { t.PREFETCHT0(t.mem(a)) }
