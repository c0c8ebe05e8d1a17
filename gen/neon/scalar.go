package neon

import (
	"fmt"

	"github.com/lanes/lanes/gen/a64"
	"github.com/lanes/lanes/gen/regalloc"
	"github.com/lanes/lanes/gen/simd"
)

func (t *target) Immediate(value int64) simd.Reg { return t.scalar(fmt.Sprintf("MOVD $%d, R?", value)) }

func (t *target) ScalarUnary(op simd.Op, a simd.Reg) simd.Reg {
	if op == simd.OpTrailingZeros {
		return t.scalar("CLZ R?, R?", t.scalar("RBIT R?, R?", a))
	}
	counts := t.word(a64.CNT, 1, t.vector("FMOVD R?, F?", a))
	return t.Lane(simd.U32, t.word(a64.ADDV, 1, counts), 0)
}

func (t *target) ScalarBinary(op simd.Op, a simd.Reg, b simd.Operand) simd.Reg {
	mnemonic := map[simd.Op]string{
		simd.OpAdd: "ADD", simd.OpSub: "SUB", simd.OpMul: "MUL", simd.OpAnd: "AND",
		simd.OpOr: "ORR", simd.OpXor: "EOR", simd.OpShl: "LSL", simd.OpShr: "LSR",
	}[op]
	switch {
	case b.Reg != 0:
		return t.scalar(mnemonic+" R?, R?, R?", b.Reg, a)
	case op == simd.OpMul:
		return t.scalar("MUL R?, R?, R?", t.Immediate(b.Value), a)
	case op == simd.OpAdd && b.Value < 0:
		return t.scalar(fmt.Sprintf("SUB $%d, R?, R?", -b.Value), a)
	}
	return t.scalar(fmt.Sprintf("%s $%d, R?, R?", mnemonic, b.Value), a)
}

// setFlags makes the comparison, and returns the condition code under which it holds.
func (t *target) setFlags(test simd.Test) string {
	mnemonic := "CMP"
	if test.Relation == simd.Overlaps || test.Relation == simd.Disjoint {
		mnemonic = "TST"
	}
	if test.B.Reg != 0 {
		t.effect(mnemonic+" R?, R?", test.B.Reg, test.A)
	} else {
		t.effect(fmt.Sprintf("%s $%d, R?", mnemonic, test.B.Value), test.A)
	}
	return [...]string{
		simd.Eq: "EQ", simd.Ne: "NE", simd.Lt: "LT", simd.Ge: "GE", simd.Gt: "GT", simd.Le: "LE",
		simd.Below: "LO", simd.NotBelow: "HS", simd.Overlaps: "NE", simd.Disjoint: "EQ",
	}[test.Relation]
}

func (t *target) Choose(test simd.Test, yes, no simd.Reg) simd.Reg {
	return t.scalar("CSEL "+t.setFlags(test)+", R?, R?, R?", yes, no)
}

func (t *target) Branch(test simd.Test, label string) {
	t.emit(regalloc.Inst{Jump: label}, "B"+t.setFlags(test)+" "+label)
}

func (t *target) Jump(label string) { t.emit(regalloc.Inst{Jump: label, Final: true}, "JMP "+label) }

func (t *target) Label(name string) {
	clear(t.indexed)
	t.emit(regalloc.Inst{Label: name}, "")
}

func (t *target) Return() { t.emit(regalloc.Inst{Final: true}, "RET") }
