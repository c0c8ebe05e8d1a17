// Package neon is the arm64 target. Vector arithmetic is encoded by package
// a64; scalar instructions, loads and stores use Go's mnemonics.
package neon

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/lanes/lanes/gen/a64"
	"github.com/lanes/lanes/gen/regalloc"
	"github.com/lanes/lanes/gen/simd"
)

// Backend makes NEON functions. But for SDOT where it is allowed, they use only what every Armv8.0 CPU has.
var Backend = simd.Backend{ISA: simd.NEON, NewTarget: func(d simd.Decl, h simd.Host) simd.Target {
	return &target{decl: d, host: h, indexed: map[simd.Addr]simd.Reg{}}
}}

// scalarRegisters leaves out the linker's (16, 17), the platform's (18), the
// assembler's (27), g, and the frame and link registers.
var scalarRegisters = []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 19, 20, 21, 22, 23, 24, 25, 26}

type target struct {
	decl    simd.Decl
	host    simd.Host
	program regalloc.Program
	lines   []func(number func(simd.Reg) int) string // by instruction
	indexed map[simd.Addr]simd.Reg                   // sums of base and index that still hold
}

func (t *target) Program() (*regalloc.Program, regalloc.Limits) {
	return &t.program, regalloc.Limits{len(scalarRegisters), 32, 0}
}

// emit adds an instruction whose text has a "?" for the number of each register.
func (t *target) emit(inst regalloc.Inst, text string, registers ...simd.Reg) {
	t.program.Insts = append(t.program.Insts, inst)
	t.lines = append(t.lines, func(number func(simd.Reg) int) string {
		line := text
		for _, r := range registers {
			line = strings.Replace(line, "?", strconv.Itoa(number(r)), 1)
		}
		return line
	})
}

// effect adds an instruction that writes no register.
func (t *target) effect(text string, uses ...simd.Reg) {
	t.emit(regalloc.Inst{Uses: uses}, text, uses...)
}

// define adds an instruction that writes a new register, named last in its text.
func (t *target) define(class regalloc.Class, text string, uses ...simd.Reg) simd.Reg {
	r := t.program.NewReg(class)
	t.emit(regalloc.Inst{Defs: []simd.Reg{r}, Uses: uses}, text, append(uses[:len(uses):len(uses)], r)...)
	return r
}

func (t *target) scalar(text string, uses ...simd.Reg) simd.Reg {
	return t.define(regalloc.Scalar, text, uses...)
}

func (t *target) vector(text string, uses ...simd.Reg) simd.Reg {
	return t.define(regalloc.Vector, text, uses...)
}

// patch adds an instruction that changes part of a copy of v, named last in its text.
func (t *target) patch(v simd.Reg, text string, use simd.Reg) simd.Reg {
	r := t.clone(v)
	t.emit(regalloc.Inst{Defs: []simd.Reg{r}, Uses: []simd.Reg{use, r}}, text, use, r)
	return r
}

// encode adds a word that writes d from its first one or two uses.
func (t *target) encode(op a64.Op, size, immediate int, d simd.Reg, uses ...simd.Reg) simd.Reg {
	op.Encode(a64.Size(size), 0, 0, 0, immediate) // a missing form panics here, with the kernel on the stack
	t.program.Insts = append(t.program.Insts, regalloc.Inst{Defs: []simd.Reg{d}, Uses: uses})
	t.lines = append(t.lines, func(number func(simd.Reg) int) string {
		n, m := number(uses[0]), number(uses[min(1, len(uses)-1)])
		inst := op.Encode(a64.Size(size), a64.V(number(d)), a64.V(n), a64.V(m), immediate)
		return fmt.Sprintf("WORD $0x%08x // %s", inst.Word, inst.Text)
	})
	return d
}

// word adds an instruction on lanes of so many bytes that writes a new vector.
func (t *target) word(op a64.Op, size int, sources ...simd.Reg) simd.Reg {
	return t.wordWith(op, size, 0, sources...)
}

func (t *target) wordWith(op a64.Op, size, immediate int, sources ...simd.Reg) simd.Reg {
	return t.encode(op, size, immediate, t.program.NewReg(regalloc.Vector), sources...)
}

// update adds an instruction that also reads its destination, on a copy of d.
func (t *target) update(op a64.Op, size int, d, n, m simd.Reg) simd.Reg {
	d = t.clone(d)
	return t.encode(op, size, 0, d, n, m, d)
}

func (t *target) clone(r simd.Reg) simd.Reg {
	fresh := t.Fresh(r)
	t.move(fresh, r)
	return fresh
}

func (t *target) move(dst, src simd.Reg) {
	text := [...]string{regalloc.Scalar: "MOVD R?, R?", regalloc.Vector: "VMOV V?.B16, V?.B16"}[t.program.Class(dst)]
	t.emit(regalloc.Inst{Defs: []simd.Reg{dst}, Uses: []simd.Reg{src}, Copy: true}, text, src, dst)
}

func (t *target) Fresh(like simd.Reg) simd.Reg { return t.program.NewReg(t.program.Class(like)) }

func (t *target) Copy(dst, src simd.Reg) {
	for sum := range t.indexed {
		if sum.Base == dst || sum.Index == dst {
			delete(t.indexed, sum)
		}
	}
	t.move(dst, src)
}

func (t *target) Text(a regalloc.Allocation, frameBytes int) (string, error) {
	number := func(r simd.Reg) int {
		if t.program.Class(r) == regalloc.Scalar {
			return scalarRegisters[a.Number[r]]
		}
		return a.Number[r]
	}
	var out strings.Builder
	fmt.Fprintf(&out, "// func %s%s\n", t.decl.Name, t.decl.Signature)
	if frameBytes == 0 {
		fmt.Fprintf(&out, "TEXT ·%s(SB), NOSPLIT, $0-%d\n", t.decl.Name, t.decl.ArgBytes)
	} else {
		fmt.Fprintf(&out, "TEXT ·%s(SB), $%d-%d\n\tNO_LOCAL_POINTERS\n", t.decl.Name, frameBytes, t.decl.ArgBytes)
	}
	for i, line := range t.lines {
		if label := t.program.Insts[i].Label; label != "" {
			fmt.Fprintf(&out, "\n%s:\n", label)
		} else if !a.Drop[i] {
			mnemonic, operands, _ := strings.Cut(line(number), " ")
			fmt.Fprintf(&out, "\t%s\n", strings.TrimSpace(fmt.Sprintf("%-5s %s", mnemonic, operands)))
		}
	}
	return out.String(), nil
}
