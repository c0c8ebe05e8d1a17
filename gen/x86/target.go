// Package x86 is the AVX2 and AVX-512 target. avo checks each instruction's
// operands, tells which registers it reads and writes, and prints it.
package x86

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"

	"github.com/lanes/lanes/gen/regalloc"
	"github.com/lanes/lanes/gen/simd"
)

// The two back ends.
var (
	AVX2 = simd.Backend{ISA: simd.AVX2, NewTarget: func(d simd.Decl, h simd.Host) simd.Target {
		return avx2{newTarget(simd.AVX2, d, h)}
	}}
	AVX512 = simd.Backend{ISA: simd.AVX512, NewTarget: func(d simd.Decl, h simd.Host) simd.Target {
		return avx512{newTarget(simd.AVX512, d, h)}
	}}
)

// extensions lists what dispatch checks before it allows each level.
var extensions = map[simd.ISA][]string{
	simd.AVX2:   baseExtensions,
	simd.AVX512: slices.Concat(baseExtensions, []string{"AVX512F", "AVX512BW", "AVX512DQ", "AVX512VL"}),
}

var baseExtensions = []string{"AVX", "AVX2", "BMI", "BMI2", "CMOV", "F16C", "FMA3", "MMX+", "POPCNT", "SSE"}

// scalarRegisters leaves out SP, and BP, which profilers follow.
var scalarRegisters = []reg.Register{
	reg.RAX, reg.RCX, reg.RDX, reg.RBX, reg.RSI, reg.RDI,
	reg.R8, reg.R9, reg.R10, reg.R11, reg.R12, reg.R13, reg.R14, reg.R15,
}

// target is what AVX2 and AVX-512 have in common.
type target struct {
	*build.Context
	isa      simd.ISA
	decl     simd.Decl
	host     simd.Host
	file     *ir.File
	function *ir.Function
	program  regalloc.Program
	virtual  []reg.Register // by simd.Reg
	byID     map[reg.ID]simd.Reg
	streamed bool // a store so far bypasses the caches
}

func newTarget(isa simd.ISA, decl simd.Decl, host simd.Host) *target {
	t := &target{Context: build.NewContext(), isa: isa, decl: decl, host: host}
	t.virtual, t.byID = []reg.Register{nil}, map[reg.ID]simd.Reg{}
	t.Function(decl.Name)
	t.SignatureExpr("func" + decl.Signature)
	t.file, _ = t.Result() // Text collects the errors
	t.function = t.file.Functions()[0]
	return t
}

func (t *target) newReg(class regalloc.Class) simd.Reg {
	var v reg.Register
	switch class {
	case regalloc.Scalar:
		v = t.GP64()
	case regalloc.Vector:
		v = t.ZMM()
	case regalloc.Predicate:
		v = t.K()
	}
	r := t.program.NewReg(class)
	t.virtual, t.byID[v.ID()] = append(t.virtual, v), r
	return r
}

// r returns a register as an operand of its full width.
func (t *target) r(r simd.Reg) reg.Register {
	if t.program.Class(r) == regalloc.Vector {
		return t.low(r, t.isa.VectorBytes())
	}
	return t.virtual[r]
}

// low returns the smallest part of a register that holds so many bytes.
func (t *target) low(r simd.Reg, bytes int) reg.Register {
	if gp, ok := t.virtual[r].(reg.GP); ok {
		return map[int]reg.Register{1: gp.As8(), 2: gp.As16(), 4: gp.As32(), 8: gp.As64()}[bytes]
	}
	v := t.virtual[r].(reg.Vec)
	switch {
	case bytes <= 16:
		return v.AsX()
	case bytes == 32:
		return v.AsY()
	}
	return v.AsZ()
}

// An instruction takes its operands in Go's order, the destination last.
type instruction = func(...operand.Op)

// avo gives instructions with a single form a fixed number of parameters.
func two(f func(a, b operand.Op)) instruction {
	return func(o ...operand.Op) { f(o[0], o[1]) }
}

func three(f func(a, b, c operand.Op)) instruction {
	return func(o ...operand.Op) { f(o[0], o[1], o[2]) }
}

func four(f func(a, b, c, d operand.Op)) instruction {
	return func(o ...operand.Op) { f(o[0], o[1], o[2], o[3]) }
}

// define emits an instruction that writes so many bytes of a new register.
func (t *target) define(class regalloc.Class, bytes int, inst instruction, sources ...operand.Op) simd.Reg {
	r := t.newReg(class)
	dst := t.virtual[r]
	if class != regalloc.Predicate {
		dst = t.low(r, bytes)
	}
	inst(append(sources, dst)...)
	return r
}

func (t *target) scalar(inst instruction, sources ...operand.Op) simd.Reg {
	return t.define(regalloc.Scalar, 8, inst, sources...)
}

func (t *target) vector(inst instruction, sources ...operand.Op) simd.Reg {
	return t.define(regalloc.Vector, t.isa.VectorBytes(), inst, sources...)
}

func (t *target) predicate(inst instruction, sources ...operand.Op) simd.Reg {
	return t.define(regalloc.Predicate, 8, inst, sources...)
}

// update emits an instruction that overwrites its last operand, on a copy of r.
func (t *target) update(r simd.Reg, inst instruction, sources ...operand.Op) simd.Reg {
	result := t.Fresh(r)
	t.Copy(result, r)
	inst(append(sources, t.r(result))...)
	return result
}

// bySize chooses among the forms for lanes of 1, 2, 4 and 8 bytes.
func bySize(lane simd.Type, b, w, d, q instruction) instruction {
	inst := map[int]instruction{1: b, 2: w, 4: d, 8: q}[lane.Size()]
	if inst == nil {
		panic(fmt.Sprintf("x86: the operation has no form for %v", lane))
	}
	return inst
}

// byPrecision chooses between the forms for lanes of 4 and 8 bytes.
func byPrecision(lane simd.Type, single, double instruction) instruction {
	return bySize(lane, nil, nil, single, double)
}

func (t *target) Fresh(like simd.Reg) simd.Reg { return t.newReg(t.program.Class(like)) }

func (t *target) Copy(dst, src simd.Reg) {
	move := [...]instruction{two(t.MOVQ), t.VMOVAPS, two(t.KMOVQ)}[t.program.Class(dst)]
	move(t.r(src), t.r(dst))
}

func (t *target) Program() (*regalloc.Program, regalloc.Limits) {
	for _, node := range t.function.Nodes[len(t.program.Insts):] {
		t.program.Insts = append(t.program.Insts, t.describe(node))
	}
	if t.isa == simd.AVX2 {
		return &t.program, regalloc.Limits{len(scalarRegisters), 16, 0}
	}
	return &t.program, regalloc.Limits{len(scalarRegisters), 32, 7}
}

func (t *target) describe(node ir.Node) regalloc.Inst {
	i, ok := node.(*ir.Instruction)
	if !ok {
		return regalloc.Inst{Label: string(node.(ir.Label))}
	}
	inst := regalloc.Inst{
		Uses:  t.virtualsOf(i.InputRegisters()),
		Defs:  t.virtualsOf(i.OutputRegisters()),
		Final: i.IsTerminal || i.IsUnconditionalBranch(),
	}
	if strings.HasPrefix(i.Opcode, "VPBLENDM") {
		inst.Uses = inst.Uses[:len(inst.Uses)-1] // avo takes its mask for one that merges into the destination
	}
	if label := i.TargetLabel(); label != nil {
		inst.Jump = string(*label)
	}
	if slices.Contains([]string{"MOVQ", "VMOVAPS", "KMOVQ"}, i.Opcode) && operand.IsRegister(i.Operands[0]) {
		inst.Copy = len(inst.Uses) == 1 && len(inst.Defs) == 1 &&
			t.program.Class(inst.Uses[0]) == t.program.Class(inst.Defs[0])
	}
	return inst
}

func (t *target) virtualsOf(registers []reg.Register) []simd.Reg {
	var out []simd.Reg
	for _, r := range registers {
		if virtual, ok := t.byID[r.ID()]; ok {
			out = append(out, virtual)
		}
	}
	return out
}

func (t *target) Text(a regalloc.Allocation, frameBytes int) (string, error) {
	if _, err := t.Result(); err != nil {
		return "", fmt.Errorf("%s: %w", t.decl.Name, err)
	}
	t.foldLoads(a)
	fn := t.function
	var nodes []ir.Node
	if fn.LocalSize = frameBytes; frameBytes == 0 {
		fn.Attributes = attr.NOSPLIT
	} else {
		nodes = append(nodes, &ir.Instruction{Opcode: "NO_LOCAL_POINTERS"})
	}
	for i, node := range fn.Nodes {
		if !a.Drop[i] {
			nodes = append(nodes, node)
		}
	}
	fn.Nodes, fn.Allocation = nodes, reg.NewEmptyAllocation()
	for id, r := range t.byID {
		fn.Allocation[id] = physical(t.program.Class(r), a.Number[r]).ID()
	}
	for _, step := range []func(*ir.Function) error{pass.BindRegisters, pass.VerifyAllocation, pass.RequiredISAExtensions} {
		if err := step(fn); err != nil {
			return "", fmt.Errorf("%s: %w", t.decl.Name, err)
		}
	}
	for _, needed := range fn.ISA {
		if !slices.Contains(extensions[t.isa], needed) && (!t.decl.ByteDots || needed != "AVX512VNNI") {
			return "", fmt.Errorf("%s needs %s, which %v does not promise", t.decl.Name, needed, t.isa)
		}
	}
	file, err := printer.NewGoAsm(printer.Config{}).Print(t.file)
	_, text, _ := strings.Cut(string(file), "\n\n") // without avo's file header
	return text, err
}

func physical(class regalloc.Class, number int) reg.Register {
	switch class {
	case regalloc.Vector:
		return reg.Vector.Lookup(reg.Index(number), reg.S512)
	case regalloc.Predicate:
		return reg.Opmask.Lookup(reg.Index(number+1), reg.S64) // K0 cannot mask
	}
	return scalarRegisters[number]
}
