package x86

import (
	"encoding/binary"

	"github.com/mmcloughlin/avo/operand"

	"github.com/lanes/lanes/gen/regalloc"
	"github.com/lanes/lanes/gen/simd"
)

// avx512 keeps masks in K registers. Their bits beyond the last lane are undefined.
type avx512 struct{ *target }

func (t avx512) Convert(from, to simd.Type, a simd.Reg) simd.Reg {
	if !narrows(from, to) {
		return t.convert(from, to, a)
	}
	inst := map[[2]int]instruction{
		{2, 1}: t.VPMOVWB, {4, 1}: t.VPMOVDB, {4, 2}: t.VPMOVDW,
		{8, 1}: t.VPMOVQB, {8, 2}: t.VPMOVQW, {8, 4}: t.VPMOVQD,
	}[[2]int{from.Size(), to.Size()}]
	return t.define(regalloc.Vector, 64*to.Size()/from.Size(), inst, t.r(a))
}

func (t avx512) Broadcast(lane simd.Type, scalar simd.Reg) simd.Reg {
	return t.vector(t.broadcastInstruction(lane), t.low(scalar, max(4, lane.Size())))
}

func (t avx512) Compare(r simd.Relation, lane simd.Type, a, b simd.Reg) simd.Reg {
	if lane.IsFloat() {
		return t.predicate(byPrecision(lane, t.VCMPPS, t.VCMPPD), floatPredicates[r], t.r(b), t.r(a))
	}
	inst := bySize(lane, t.VPCMPUB, t.VPCMPUW, t.VPCMPUD, t.VPCMPUQ)
	if lane.IsSigned() {
		inst = bySize(lane, t.VPCMPB, t.VPCMPW, t.VPCMPD, t.VPCMPQ)
	}
	predicate := [...]operand.U8{simd.Eq: 0, simd.Lt: 1, simd.Le: 2, simd.Ne: 4, simd.Ge: 5, simd.Gt: 6}[r]
	return t.predicate(inst, predicate, t.r(b), t.r(a))
}

func (t avx512) Select(lane simd.Type, mask, yes, no simd.Reg) simd.Reg {
	return t.vector(bySize(lane, t.VPBLENDMB, t.VPBLENDMW, t.VPBLENDMD, t.VPBLENDMQ), t.r(yes), t.r(no), t.r(mask))
}

func (t avx512) MaskBinary(op simd.Op, a, b simd.Reg) simd.Reg {
	inst := map[simd.Op]func(a, b, c operand.Op){
		simd.OpAnd: t.KANDQ, simd.OpOr: t.KORQ, simd.OpXor: t.KXORQ, simd.OpAndNot: t.KANDNQ,
	}[op]
	return t.predicate(three(inst), t.r(a), t.r(b))
}

func (t avx512) MaskNot(mask simd.Reg) simd.Reg { return t.predicate(two(t.KNOTQ), t.r(mask)) }

func (t avx512) MaskVector(lane simd.Type, mask simd.Reg) simd.Reg {
	return t.vector(bySize(lane, two(t.VPMOVM2B), two(t.VPMOVM2W), two(t.VPMOVM2D), two(t.VPMOVM2Q)), t.r(mask))
}

func (t avx512) MaskBits(lane simd.Type, mask simd.Reg) simd.Reg {
	inst := bySize(lane, two(t.KMOVQ), two(t.KMOVD), two(t.KMOVW), two(t.KMOVB))
	return t.define(regalloc.Scalar, max(4, 8/lane.Size()), inst, t.r(mask))
}

func (t avx512) MaskAny(lane simd.Type, mask simd.Reg) simd.Reg { return t.MaskBits(lane, mask) }

func (t avx512) MaskCount(lane simd.Type, mask simd.Reg) simd.Reg {
	return t.ScalarUnary(simd.OpPopCount, t.MaskBits(lane, mask))
}

func (t avx512) FirstLanes(count simd.Reg) simd.Reg {
	bits := t.scalar(three(t.BZHIQ), t.r(count), t.r(t.Immediate(-1)))
	return t.predicate(two(t.KMOVQ), t.r(bits))
}

func (t avx512) MaskedLoad(elem simd.Type, a simd.Addr, mask simd.Reg) simd.Reg {
	inst := bySize(elem, three(t.VMOVDQU8_Z), three(t.VMOVDQU16_Z), three(t.VMOVDQU32_Z), three(t.VMOVDQU64_Z))
	return t.vector(inst, t.mem(a), t.r(mask))
}

func (t avx512) MaskedStore(elem simd.Type, a simd.Addr, v, mask simd.Reg) {
	bySize(elem, t.VMOVDQU8, t.VMOVDQU16, t.VMOVDQU32, t.VMOVDQU64)(t.r(v), t.r(mask), t.mem(a))
}

func (t avx512) MaskedAdd(lane simd.Type, a, b, mask simd.Reg) simd.Reg {
	sum := t.Fresh(a)
	t.Copy(sum, a)
	t.integerInstruction(simd.OpAdd, lane)(t.r(b), t.r(sum), t.r(mask), t.r(sum))
	return sum
}

// Compress merges into a register: Zen 4 and 5 make the zeroing form wait for its
// destination, and the form that stores is microcoded.
func (t avx512) Compress(lane simd.Type, v, rest, mask simd.Reg) simd.Reg {
	return t.update(rest, byPrecision(lane, t.VPCOMPRESSD, t.VPCOMPRESSQ), t.r(v), t.r(mask))
}

func (t avx512) constantMask(bits int) simd.Reg {
	return t.predicate(two(t.KMOVW), symbol(t.host.Symbol(binary.LittleEndian.AppendUint16(nil, uint16(bits)))))
}

func (t avx512) Shuffle(a, b simd.Reg, from []int) simd.Reg {
	if v, ok := t.cheapShuffle(a, b, from); ok {
		return v
	}
	if bits, ok := blendBits(from); ok {
		return t.Select(simd.U32, t.constantMask(bits), b, a)
	}
	if blocks, ok := wholeBlocks(from); ok && max(blocks[0], blocks[1]) < 4 && min(blocks[2], blocks[3]) >= 4 {
		return t.vector(t.VSHUFI32X4, selector(blocks), t.r(b), t.r(a))
	}
	return t.update(a, t.VPERMT2D, t.r(b), t.indices(from))
}
