package x86

import (
	"regexp"
	"slices"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/lanes/lanes/gen/regalloc"
	"github.com/lanes/lanes/gen/simd"
)

var (
	// These can read from memory in place of their first source, or of their second.
	firstFromMemory  = regexp.MustCompile(`^V(P?(ADD|SUB|MUL|DIV|MIN|MAX|AND|OR|XOR|CMPEQ|CMPGT)|FN?MADD)`)
	secondFromMemory = regexp.MustCompile(`^V(CMPP|BLENDVP|INSERTI)`)
	// These give the same bits with their sources swapped. With floats, that would change which NaN comes out.
	commutative = regexp.MustCompile(`^V(ANDPS|ORPS|XORPS|P(ADD|MIN|MAX|CMPEQ))`)
)

// foldLoads moves each load that has a single use into that use, which then takes
// one slot of the CPU's front end where two were. It marks the load as dropped.
func (t *target) foldLoads(a regalloc.Allocation) {
	mentions := map[simd.Reg]int{}
	for i, inst := range t.program.Insts {
		if !a.Drop[i] || inst.Copy { // a merged copy gives the value another name
			for _, r := range slices.Concat(inst.Defs, inst.Uses) {
				mentions[r]++
			}
		}
	}
	for i, node := range t.function.Nodes {
		load, ok := node.(*ir.Instruction)
		if !ok || a.Drop[i] || !isPlainLoad(load) || mentions[t.program.Insts[i].Defs[0]] != 2 {
			continue
		}
		if use := t.reachableUse(i, a); use != nil {
			a.Drop[i] = substitute(use, load.Operands[1].(reg.Register), load.Operands[0])
		}
	}
}

func isPlainLoad(i *ir.Instruction) bool {
	return i.Opcode == "VMOVUPS" && len(i.Operands) == 2 && operand.IsMem(i.Operands[0])
}

// reachableUse returns the use of a load, unless on the way there its address or the memory may change.
func (t *target) reachableUse(load int, a regalloc.Allocation) *ir.Instruction {
	value, address := t.program.Insts[load].Defs[0], t.program.Insts[load].Uses
	movesAddress := func(def simd.Reg) bool {
		return t.program.Class(def) == regalloc.Scalar && slices.ContainsFunc(address, func(r simd.Reg) bool { return a.Number[r] == a.Number[def] })
	}
	for i := load + 1; ; i++ {
		next, ok := t.function.Nodes[i].(*ir.Instruction)
		switch inst := t.program.Insts[i]; {
		case !ok || next.IsBranch || next.IsTerminal || slices.ContainsFunc(next.Outputs, operand.IsMem):
			return nil
		case a.Drop[i]:
		case slices.Contains(inst.Uses, value):
			return next
		case slices.ContainsFunc(inst.Defs, movesAddress):
			return nil
		}
	}
}

// substitute makes use read memory in place of a register, and reports whether it can.
func substitute(use *ir.Instruction, value reg.Register, memory operand.Op) bool {
	is := func(at int) bool {
		r, ok := use.Operands[at].(reg.Register)
		return ok && r.ID() == value.ID() && r.Size() == value.Size()
	}
	if slices.ContainsFunc(use.Operands, operand.IsMem) {
		return false
	}
	if commutative.MatchString(use.Opcode) && is(1) {
		use.Operands[0], use.Operands[1] = use.Operands[1], use.Operands[0]
	}
	for at, opcodes := range []*regexp.Regexp{firstFromMemory, secondFromMemory} {
		if opcodes.MatchString(use.Opcode) && is(at) {
			use.Operands[at] = memory
			return true
		}
	}
	return false
}
