package x86

import (
	"github.com/mmcloughlin/avo/operand"

	"github.com/lanes/lanes/gen/simd"
)

func (t *target) Immediate(value int64) simd.Reg {
	if fits32(value) {
		return t.scalar(two(t.MOVQ), operand.I32(value))
	}
	return t.scalar(two(t.MOVQ), operand.I64(value))
}

func fits32(value int64) bool { return value == int64(int32(value)) }

func (t *target) operand(o simd.Operand) operand.Op {
	switch {
	case o.Reg != 0:
		return t.r(o.Reg)
	case fits32(o.Value):
		return operand.I32(o.Value)
	}
	return t.r(t.Immediate(o.Value))
}

func (t *target) ScalarUnary(op simd.Op, a simd.Reg) simd.Reg {
	if op == simd.OpPopCount {
		return t.scalar(two(t.POPCNTQ), t.r(a))
	}
	return t.scalar(two(t.TZCNTQ), t.r(a))
}

func (t *target) ScalarBinary(op simd.Op, a simd.Reg, b simd.Operand) simd.Reg {
	constant := b.Reg == 0 && fits32(b.Value)
	switch {
	case op == simd.OpAdd && constant:
		return t.Address(simd.Addr{Base: a, Offset: int(b.Value)})
	case op == simd.OpAdd && b.Reg != 0:
		return t.Address(simd.Addr{Base: a, Index: b.Reg, Scale: 1})
	case op == simd.OpMul && constant:
		return t.scalar(three(t.IMUL3Q), t.operand(b), t.r(a))
	case op == simd.OpShl && constant:
		return t.update(a, t.SHLQ, operand.U8(b.Value))
	case op == simd.OpShr && constant:
		return t.update(a, t.SHRQ, operand.U8(b.Value))
	case op == simd.OpShl:
		return t.scalar(three(t.SHLXQ), t.operand(b), t.r(a))
	case op == simd.OpShr:
		return t.scalar(three(t.SHRXQ), t.operand(b), t.r(a))
	}
	inst := map[simd.Op]instruction{
		simd.OpAdd: two(t.ADDQ), simd.OpSub: two(t.SUBQ), simd.OpMul: t.IMULQ,
		simd.OpAnd: two(t.ANDQ), simd.OpOr: two(t.ORQ), simd.OpXor: two(t.XORQ),
	}[op]
	return t.update(a, inst, t.operand(b))
}

func (t *target) setFlags(test simd.Test) {
	if test.Relation == simd.Overlaps || test.Relation == simd.Disjoint {
		t.TESTQ(t.operand(test.B), t.r(test.A))
		return
	}
	t.CMPQ(t.r(test.A), t.operand(test.B))
}

func (t *target) Choose(test simd.Test, yes, no simd.Reg) simd.Reg {
	t.setFlags(test)
	move := [...]func(a, b operand.Op){
		simd.Eq: t.CMOVQEQ, simd.Ne: t.CMOVQNE, simd.Lt: t.CMOVQLT, simd.Ge: t.CMOVQGE,
		simd.Gt: t.CMOVQGT, simd.Le: t.CMOVQLE, simd.Below: t.CMOVQCS, simd.NotBelow: t.CMOVQCC,
		simd.Overlaps: t.CMOVQNE, simd.Disjoint: t.CMOVQEQ,
	}[test.Relation]
	return t.update(no, two(move), t.r(yes))
}

func (t *target) Branch(test simd.Test, label string) {
	t.setFlags(test)
	jump := [...]func(operand.Op){
		simd.Eq: t.JEQ, simd.Ne: t.JNE, simd.Lt: t.JLT, simd.Ge: t.JGE,
		simd.Gt: t.JGT, simd.Le: t.JLE, simd.Below: t.JCS, simd.NotBelow: t.JCC,
		simd.Overlaps: t.JNE, simd.Disjoint: t.JEQ,
	}[test.Relation]
	jump(operand.LabelRef(label))
}

func (t *target) Jump(label string) { t.JMP(operand.LabelRef(label)) }

func (t *target) Return() {
	if t.decl.Stream || t.streamed {
		t.SFENCE() // streaming stores are weakly ordered
	}
	t.VZEROUPPER()
	t.RET()
}
