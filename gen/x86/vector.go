package x86

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"

	"github.com/lanes/lanes/gen/regalloc"
	"github.com/lanes/lanes/gen/simd"
)

func (t *target) Unary(op simd.Op, lane simd.Type, a simd.Reg) simd.Reg {
	half := t.isa.VectorBytes() / 2
	switch op {
	case simd.OpSqrt:
		return t.vector(byPrecision(lane, t.VSQRTPS, t.VSQRTPD), t.r(a))
	case simd.OpRoundToInt:
		return t.vector(t.VCVTPS2DQ, t.r(a))
	case simd.OpFromHalf:
		return t.vector(t.VCVTPH2PS, t.low(a, half))
	case simd.OpToHalf:
		return t.define(regalloc.Vector, half, t.VCVTPS2PH, operand.U8(0), t.r(a))
	case simd.OpSumBytes:
		return t.vector(three(t.VPSADBW), t.splat(simd.U8, 0), t.r(a))
	}
	mode := map[simd.Op]operand.U8{simd.OpRound: 8, simd.OpFloor: 9, simd.OpTrunc: 11}[op]
	if t.isa == simd.AVX2 {
		return t.vector(byPrecision(lane, three(t.VROUNDPS), three(t.VROUNDPD)), mode, t.r(a))
	}
	return t.vector(byPrecision(lane, t.VRNDSCALEPS, t.VRNDSCALEPD), mode, t.r(a))
}

func (t *target) Binary(op simd.Op, lane simd.Type, a, b simd.Reg) simd.Reg {
	switch op {
	case simd.OpAndNot:
		return t.vector(t.VANDNPS, t.r(a), t.r(b))
	case simd.OpPermute:
		return t.vector(t.VPERMD, t.r(a), t.r(b))
	case simd.OpAnd:
		return t.vector(t.VANDPS, t.r(b), t.r(a))
	case simd.OpOr:
		return t.vector(t.VORPS, t.r(b), t.r(a))
	case simd.OpXor:
		return t.vector(t.VXORPS, t.r(b), t.r(a))
	}
	switch {
	case lane.IsFloat():
		return t.vector(t.floatInstruction(op, lane), t.r(b), t.r(a))
	case op == simd.OpMul && lane.Size() == 1:
		return t.multiplyBytes(a, b)
	}
	return t.vector(t.integerInstruction(op, lane), t.r(b), t.r(a))
}

// multiplyBytes takes the even and the odd bytes each from a product of 16-bit lanes.
func (t *target) multiplyBytes(a, b simd.Reg) simd.Reg {
	lowBytes := t.splat(simd.U16, 0xff)
	even := t.vector(t.VANDPS, lowBytes, t.r(t.Binary(simd.OpMul, simd.U16, a, b)))
	odd := t.Binary(simd.OpMul, simd.U16, t.Shift(simd.OpShr, simd.U16, a, 8), t.vector(t.VANDNPS, t.r(b), lowBytes))
	return t.Binary(simd.OpOr, simd.U8, even, odd)
}

func (t *target) floatInstruction(op simd.Op, lane simd.Type) instruction {
	switch op {
	case simd.OpAdd:
		return byPrecision(lane, t.VADDPS, t.VADDPD)
	case simd.OpSub:
		return byPrecision(lane, t.VSUBPS, t.VSUBPD)
	case simd.OpMul:
		return byPrecision(lane, t.VMULPS, t.VMULPD)
	case simd.OpDiv:
		return byPrecision(lane, t.VDIVPS, t.VDIVPD)
	case simd.OpMin, simd.OpFastMin:
		return byPrecision(lane, t.VMINPS, t.VMINPD)
	case simd.OpMax, simd.OpFastMax:
		return byPrecision(lane, t.VMAXPS, t.VMAXPD)
	}
	panic(fmt.Sprintf("x86: no %s for %v", op, lane))
}

func (t *target) integerInstruction(op simd.Op, lane simd.Type) instruction {
	switch op {
	case simd.OpAdd:
		return bySize(lane, t.VPADDB, t.VPADDW, t.VPADDD, t.VPADDQ)
	case simd.OpSub:
		return bySize(lane, t.VPSUBB, t.VPSUBW, t.VPSUBD, t.VPSUBQ)
	case simd.OpMul:
		return bySize(lane, nil, t.VPMULLW, t.VPMULLD, t.VPMULLQ)
	case simd.OpMin, simd.OpFastMin:
		if lane.IsSigned() {
			return bySize(lane, t.VPMINSB, t.VPMINSW, t.VPMINSD, t.VPMINSQ)
		}
		return bySize(lane, t.VPMINUB, t.VPMINUW, t.VPMINUD, t.VPMINUQ)
	case simd.OpMax, simd.OpFastMax:
		if lane.IsSigned() {
			return bySize(lane, t.VPMAXSB, t.VPMAXSW, t.VPMAXSD, t.VPMAXSQ)
		}
		return bySize(lane, t.VPMAXUB, t.VPMAXUW, t.VPMAXUD, t.VPMAXUQ)
	case simd.OpShl:
		return byPrecision(lane, t.VPSLLVD, t.VPSLLVQ)
	case simd.OpShr:
		return byPrecision(lane, t.VPSRLVD, t.VPSRLVQ)
	case simd.OpDotPairs:
		return t.VPMADDWD
	case simd.OpMulQ15:
		return t.VPMULHRSW
	case simd.OpShuffleBytes:
		return t.VPSHUFB
	}
	panic(fmt.Sprintf("x86: no %s for %v", op, lane))
}

func (t *target) Fused(op simd.Op, lane simd.Type, a, b, c simd.Reg) simd.Reg {
	inst := map[simd.Op]instruction{
		simd.OpMulAdd:     byPrecision(lane, t.VFMADD213PS, t.VFMADD213PD),
		simd.OpAddProduct: byPrecision(lane, t.VFMADD231PS, t.VFMADD231PD),
		simd.OpSubProduct: byPrecision(lane, t.VFNMADD231PS, t.VFNMADD231PD),
	}[op]
	return t.update(a, inst, t.r(c), t.r(b))
}

func (t *target) Shift(op simd.Op, lane simd.Type, a simd.Reg, bits int) simd.Reg {
	switch {
	case op == simd.OpShr && lane == simd.I8:
		return t.shiftKeepingSign(lane, a, bits)
	case lane.Size() == 1: // shift pairs of bytes, and clear what crossed between them
		kept := map[simd.Op]uint64{simd.OpShl: 0xff << bits, simd.OpShr: 0xff >> bits}[op]
		return t.vector(t.VANDPS, t.splat(lane, kept), t.r(t.Shift(op, simd.U16, a, bits)))
	}
	inst := bySize(lane, nil, t.VPSRLW, t.VPSRLD, t.VPSRLQ)
	if op == simd.OpShl {
		inst = bySize(lane, nil, t.VPSLLW, t.VPSLLD, t.VPSLLQ)
	} else if lane.IsSigned() {
		inst = bySize(lane, nil, t.VPSRAW, t.VPSRAD, t.VPSRAQ)
	}
	return t.vector(inst, operand.U8(bits), t.r(a))
}

// shiftKeepingSign shifts in zeros, then extends the sign from where it landed.
func (t *target) shiftKeepingSign(lane simd.Type, a simd.Reg, bits int) simd.Reg {
	sign := t.splat(lane, lane.SignBit()>>bits)
	flipped := t.vector(t.VXORPS, sign, t.r(t.Shift(simd.OpShr, lane.Unsigned(), a, bits)))
	return t.vector(t.integerInstruction(simd.OpSub, lane), sign, t.r(flipped))
}

func (t *target) widen(from, to simd.Type) instruction {
	signed := map[[2]int]instruction{
		{1, 2}: t.VPMOVSXBW, {1, 4}: t.VPMOVSXBD, {1, 8}: t.VPMOVSXBQ,
		{2, 4}: t.VPMOVSXWD, {2, 8}: t.VPMOVSXWQ, {4, 8}: t.VPMOVSXDQ,
	}
	unsigned := map[[2]int]instruction{
		{1, 2}: t.VPMOVZXBW, {1, 4}: t.VPMOVZXBD, {1, 8}: t.VPMOVZXBQ,
		{2, 4}: t.VPMOVZXWD, {2, 8}: t.VPMOVZXWQ, {4, 8}: t.VPMOVZXDQ,
	}
	if from.IsSigned() {
		return signed[[2]int{from.Size(), to.Size()}]
	}
	return unsigned[[2]int{from.Size(), to.Size()}]
}

func narrows(from, to simd.Type) bool {
	return !from.IsFloat() && !to.IsFloat() && to.Size() < from.Size()
}

// convert does every conversion that does not narrow integers.
func (t *target) convert(from, to simd.Type, a simd.Reg) simd.Reg {
	width := t.isa.VectorBytes()
	if !from.IsFloat() && !to.IsFloat() {
		return t.vector(t.widen(from, to), t.low(a, width*from.Size()/to.Size()))
	}
	inst := map[[2]simd.Type][2]instruction{
		{simd.I32, simd.F32}: {t.VCVTDQ2PS, t.VCVTDQ2PS},
		{simd.F32, simd.I32}: {t.VCVTTPS2DQ, t.VCVTTPS2DQ},
		{simd.I32, simd.F64}: {t.VCVTDQ2PD, t.VCVTDQ2PD},
		{simd.F32, simd.F64}: {t.VCVTPS2PD, t.VCVTPS2PD},
		{simd.F64, simd.I32}: {simd.AVX2: t.VCVTTPD2DQY, simd.AVX512: t.VCVTTPD2DQ},
		{simd.F64, simd.F32}: {simd.AVX2: t.VCVTPD2PSY, simd.AVX512: t.VCVTPD2PS},
		{simd.I64, simd.F64}: {simd.AVX512: t.VCVTQQ2PD},
		{simd.U64, simd.F64}: {simd.AVX512: t.VCVTUQQ2PD},
		{simd.F64, simd.I64}: {simd.AVX512: t.VCVTTPD2QQ},
		{simd.F64, simd.U64}: {simd.AVX512: t.VCVTTPD2UQQ},
	}[[2]simd.Type{from, to}][t.isa]
	if inst == nil {
		panic(fmt.Sprintf("x86: no conversion from %v to %v", from, to))
	}
	lanes := width / max(from.Size(), to.Size())
	return t.define(regalloc.Vector, lanes*to.Size(), inst, t.low(a, lanes*from.Size()))
}

// Pack narrows each block by itself, and then sorts the pieces of all blocks at once.
func (t *target) Pack(from, to simd.Type, vs []simd.Reg) simd.Reg {
	pieces, packs := from.Size()/to.Size(), map[simd.Type]instruction{simd.I8: t.VPACKSSWB, simd.U8: t.VPACKUSWB, simd.I16: t.VPACKSSDW, simd.U16: t.VPACKUSDW}
	for _, lane := range []simd.Type{simd.I16, to}[2-pieces/2:] {
		vs = simd.InPairs(vs, func(a, b simd.Reg) simd.Reg { return t.vector(packs[lane], t.r(b), t.r(a)) })
	}
	words, blocks := 4/pieces, t.isa.VectorBytes()/simd.BlockBytes // a piece has so many 32-bit words
	order := make([]int, 4*blocks)
	for i := range order {
		piece, block := i/words/blocks, i/words%blocks
		order[i] = 4*block + piece*words + i%words
	}
	return t.vector(t.VPERMD, t.r(vs[0]), t.indices(order))
}

func (t *target) DotAdder(lane simd.Type) func(sum, a, b simd.Reg) simd.Reg {
	ones := t.splat(simd.I16, 1)
	if t.isa == simd.AVX2 { // whose tile leaves them no register
		ones = symbol(t.host.Symbol(simd.Pattern(simd.I16, t.isa.VectorBytes()/2, func(int) uint64 { return 1 })))
	}
	return func(sum, a, b simd.Reg) simd.Reg {
		if t.decl.ByteDots {
			return t.update(sum, bySize(lane, t.VPDPBUSD, t.VPDPWSSD, nil, nil), t.r(b), t.r(a))
		}
		factors := []operand.Op{t.r(b), t.r(a)}
		if lane == simd.I8 {
			factors = []operand.Op{ones, t.r(t.vector(t.VPMADDUBSW, factors...))}
		}
		return t.vector(t.VPADDD, t.r(t.vector(t.VPMADDWD, factors...)), t.r(sum))
	}
}

func (t *target) broadcastInstruction(lane simd.Type) instruction {
	return bySize(lane, t.VPBROADCASTB, t.VPBROADCASTW, t.VPBROADCASTD, t.VPBROADCASTQ)
}

// block returns a vector whose low block is the given block of v.
func (t *target) block(v simd.Reg, block int) simd.Reg {
	switch {
	case block == 0:
		return v
	case t.isa == simd.AVX2:
		return t.define(regalloc.Vector, 16, three(t.VEXTRACTI128), operand.U8(block), t.r(v))
	}
	return t.define(regalloc.Vector, 16, t.VEXTRACTI32X4, operand.U8(block), t.r(v))
}

func (t *target) SetBlock(v simd.Reg, block int, src simd.Reg) simd.Reg {
	if t.isa == simd.AVX2 {
		return t.vector(four(t.VINSERTI128), operand.U8(block), t.low(src, 16), t.r(v))
	}
	return t.vector(t.VINSERTI32X4, operand.U8(block), t.low(src, 16), t.r(v))
}

func (t *target) Lane(lane simd.Type, v simd.Reg, i int) simd.Reg {
	perBlock, size := simd.BlockBytes/lane.Size(), max(4, lane.Size())
	block := t.low(t.block(v, i/perBlock), 16)
	var r simd.Reg
	if i%perBlock == 0 && lane.Size() >= 4 {
		r = t.define(regalloc.Scalar, size, t.move(size), block)
	} else {
		extract := bySize(lane, three(t.VPEXTRB), three(t.VPEXTRW), three(t.VPEXTRD), three(t.VPEXTRQ))
		r = t.define(regalloc.Scalar, size, extract, operand.U8(i%perBlock), block)
	}
	if lane.IsSigned() && lane != simd.I64 {
		return t.scalar(t.extend(lane), t.low(r, lane.Size()))
	}
	return r
}

func (t *target) Slide(v simd.Reg, bytes int) simd.Reg {
	switch {
	case bytes == simd.BlockBytes && t.isa == simd.AVX2:
		return t.vector(four(t.VPERM2I128), operand.U8(0x08), t.r(v), t.r(v))
	case bytes == -simd.BlockBytes && t.isa == simd.AVX2:
		return t.block(v, 1)
	case bytes < 0:
		return t.define(regalloc.Vector, 16, three(t.VPSRLDQ), operand.U8(-bytes), t.low(v, 16))
	}
	return t.define(regalloc.Vector, 16, three(t.VPSLLDQ), operand.U8(bytes), t.low(v, 16))
}

// floatPredicates holds VCMPPS's quiet predicates, which are ordered but for Ne.
var floatPredicates = [...]operand.U8{
	simd.Eq: 0x00, simd.Ne: 0x04, simd.Lt: 0x11, simd.Le: 0x12, simd.Ge: 0x1d, simd.Gt: 0x1e, simd.Unordered: 0x03,
}
