package x86

import (
	"github.com/mmcloughlin/avo/operand"

	"github.com/lanes/lanes/gen/regalloc"
	"github.com/lanes/lanes/gen/simd"
)

// avx2 keeps masks in vectors, and fills in the integer operations that only AVX-512 has.
type avx2 struct{ *target }

func (t avx2) Binary(op simd.Op, lane simd.Type, a, b simd.Reg) simd.Reg {
	if lane == simd.I64 || lane == simd.U64 {
		switch op {
		case simd.OpMin, simd.OpFastMin:
			return t.Select(lane, t.Compare(simd.Lt, lane, a, b), a, b)
		case simd.OpMax, simd.OpFastMax:
			return t.Select(lane, t.Compare(simd.Gt, lane, a, b), a, b)
		case simd.OpMul:
			return t.multiplyByHalves(a, b)
		}
	}
	return t.target.Binary(op, lane, a, b)
}

// multiplyByHalves builds the products of 64-bit lanes from three of 32-bit halves.
func (t avx2) multiplyByHalves(a, b simd.Reg) simd.Reg {
	high := func(v simd.Reg) simd.Reg { return t.Shift(simd.OpShr, simd.U64, v, 32) }
	product := func(v, w simd.Reg) simd.Reg { return t.vector(t.VPMULUDQ, t.r(w), t.r(v)) }
	crossed := t.Binary(simd.OpAdd, simd.U64, product(high(a), b), product(a, high(b)))
	return t.Binary(simd.OpAdd, simd.U64, product(a, b), t.Shift(simd.OpShl, simd.U64, crossed, 32))
}

func (t avx2) Shift(op simd.Op, lane simd.Type, a simd.Reg, bits int) simd.Reg {
	if op == simd.OpShr && lane == simd.I64 {
		return t.shiftKeepingSign(lane, a, bits)
	}
	return t.target.Shift(op, lane, a, bits)
}

func (t avx2) Convert(from, to simd.Type, a simd.Reg) simd.Reg {
	if !narrows(from, to) {
		return t.convert(from, to, a)
	}
	low, high := a, t.block(a, 1)
	for size := from.Size(); size > to.Size(); size /= 2 {
		unsigned := size/2 == to.Size() && !to.IsSigned()
		pack := map[int]instruction{4: t.VPACKSSDW, 2: t.VPACKSSWB}[size]
		operands := []operand.Op{t.low(high, 16), t.low(low, 16)}
		if size == 8 {
			pack, operands = t.VSHUFPS, append([]operand.Op{operand.U8(0x88)}, operands...)
		} else if unsigned {
			pack = map[int]instruction{4: t.VPACKUSDW, 2: t.VPACKUSWB}[size]
		}
		low = t.define(regalloc.Vector, 16, pack, operands...)
		high = low
	}
	return low
}

func (t avx2) Broadcast(lane simd.Type, scalar simd.Reg) simd.Reg {
	v := t.define(regalloc.Vector, 16, two(t.VMOVQ), t.r(scalar))
	return t.vector(t.broadcastInstruction(lane), t.low(v, 16))
}

func (t avx2) Compare(r simd.Relation, lane simd.Type, a, b simd.Reg) simd.Reg {
	if lane.IsFloat() {
		return t.vector(byPrecision(lane, t.VCMPPS, t.VCMPPD), floatPredicates[r], t.r(b), t.r(a))
	}
	switch r {
	case simd.Eq:
		return t.vector(bySize(lane, t.VPCMPEQB, t.VPCMPEQW, t.VPCMPEQD, t.VPCMPEQQ), t.r(b), t.r(a))
	case simd.Ne, simd.Le, simd.Ge:
		return t.MaskNot(t.Compare(r^1, lane, a, b))
	case simd.Lt:
		a, b = b, a
	}
	if !lane.IsSigned() {
		sign := t.splat(lane, lane.SignBit())
		a, b = t.vector(t.VXORPS, sign, t.r(a)), t.vector(t.VXORPS, sign, t.r(b))
	}
	return t.vector(bySize(lane, t.VPCMPGTB, t.VPCMPGTW, t.VPCMPGTD, t.VPCMPGTQ), t.r(b), t.r(a))
}

func (t avx2) Select(lane simd.Type, mask, yes, no simd.Reg) simd.Reg {
	blend := bySize(lane, four(t.VPBLENDVB), four(t.VPBLENDVB), four(t.VBLENDVPS), four(t.VBLENDVPD))
	return t.vector(blend, t.r(mask), t.r(yes), t.r(no))
}

func (t avx2) MaskBinary(op simd.Op, a, b simd.Reg) simd.Reg { return t.Binary(op, simd.U32, a, b) }

func (t avx2) MaskNot(mask simd.Reg) simd.Reg {
	return t.vector(t.VXORPS, t.splat(simd.U8, 0xff), t.r(mask))
}

func (t avx2) MaskVector(_ simd.Type, mask simd.Reg) simd.Reg { return t.vector(t.VMOVAPS, t.r(mask)) }

func (t avx2) PackMasks(m [4]simd.Reg) simd.Reg {
	low, high := t.vector(t.VPACKSSDW, t.r(m[1]), t.r(m[0])), t.vector(t.VPACKSSDW, t.r(m[3]), t.r(m[2]))
	packed := t.vector(t.VPACKSSWB, t.r(high), t.r(low)) // each block by itself
	return t.Shuffle(packed, packed, []int{0, 4, 1, 5, 2, 6, 3, 7})
}

func (t avx2) MaskAny(lane simd.Type, mask simd.Reg) simd.Reg {
	signs := bySize(lane, two(t.VPMOVMSKB), two(t.VPMOVMSKB), two(t.VMOVMSKPS), two(t.VMOVMSKPD))
	return t.define(regalloc.Scalar, 4, signs, t.r(mask))
}

func (t avx2) MaskBits(lane simd.Type, mask simd.Reg) simd.Reg {
	if lane.Size() == 2 {
		return t.define(regalloc.Scalar, 4, two(t.VPMOVMSKB), t.low(t.Convert(simd.I16, simd.I8, mask), 16))
	}
	return t.MaskAny(lane, mask)
}

func (t avx2) MaskCount(lane simd.Type, mask simd.Reg) simd.Reg {
	return t.ScalarUnary(simd.OpPopCount, t.MaskBits(lane, mask))
}

func (t avx2) MaskedLoad(elem simd.Type, a simd.Addr, mask simd.Reg) simd.Reg {
	return t.vector(byPrecision(elem, three(t.VMASKMOVPS), three(t.VMASKMOVPD)), t.mem(a), t.r(mask))
}

func (t avx2) Shuffle(a, b simd.Reg, from []int) simd.Reg {
	if v, ok := t.cheapShuffle(a, b, from); ok {
		return v
	}
	if bits, ok := blendBits(from); ok {
		return t.vector(four(t.VPBLENDD), operand.U8(bits), t.r(b), t.r(a))
	}
	if blocks, ok := wholeBlocks(from); ok {
		return t.vector(four(t.VPERM2I128), operand.U8(blocks[0]|blocks[1]<<4), t.r(b), t.r(a))
	}
	for parity := range 2 {
		if simd.Fits(from, func(i int) int { return 2*i + parity }) {
			mixed := t.vector(t.VSHUFPS, operand.U8(0x88+0x55*parity), t.r(b), t.r(a))
			return t.vector(t.VPERMQ, operand.U8(0xd8), t.r(mixed))
		}
	}
	// In general, arrange each source and blend.
	fromA, fromB, blend := simd.SplitShuffle(from)
	return t.Shuffle(t.Shuffle(a, a, fromA), t.Shuffle(b, b, fromB), blend)
}
