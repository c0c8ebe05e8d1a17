// Package regalloc assigns machine registers for every target. It drops dead
// instructions and merges copies, and it never spills: a kernel that does not
// fit is refused, so that its author decides what goes to memory.
package regalloc

import (
	"errors"
	"fmt"
	"slices"
)

// Reg is a virtual register. The zero Reg is no register.
type Reg int

// Class is a register file.
type Class int

// The register files.
const (
	Scalar Class = iota
	Vector
	Predicate
)

func (c Class) String() string { return [...]string{"scalar", "vector", "predicate"}[c] }

// Limits holds the number of usable registers of each class.
type Limits [Predicate + 1]int

// Inst is what the allocator must know of an instruction. One that defines
// registers is taken to have no other effect.
type Inst struct {
	Defs, Uses  []Reg
	Label, Jump string // the label that it is, and the one that it may go to
	Copy        bool   // it only moves Uses[0] to Defs[0]
	Final       bool   // control does not reach the next instruction
}

// Program is one function.
type Program struct {
	Insts   []Inst
	classes []Class
}

// NewReg returns a register that nothing uses yet.
func (p *Program) NewReg(class Class) Reg {
	p.classes = append(p.classes, class)
	return Reg(len(p.classes))
}

// Class returns the register file of r.
func (p *Program) Class(r Reg) Class { return p.classes[r-1] }

// Allocation is the result of Allocate.
type Allocation struct {
	Number []int  // by Reg: its place in its class, from 0
	Drop   []bool // by instruction: dead, or a copy onto itself
}

// ErrPressure reports a function that needs more registers than there are.
var ErrPressure = errors.New("out of registers")

// Allocate numbers the registers so that no two that are live together share one.
func (p *Program) Allocate(limits Limits) (Allocation, error) {
	before, after := p.liveness()
	for r := range before[0].all() {
		return Allocation{}, fmt.Errorf("a %v register is read on a path that does not write it", p.Class(r))
	}
	number, short := p.colour(p.interference(after, true), limits)
	if number == nil {
		// Merging copies lengthens live ranges, so the function may fit without.
		number, short = p.colour(p.interference(after, false), limits)
	}
	if number == nil {
		return Allocation{}, fmt.Errorf("%w: %d %v values are live at once, and there are %d registers",
			ErrPressure, slices.Max(p.Pressure(short)), short, limits[short])
	}
	drop := make([]bool, len(p.Insts))
	for i, inst := range p.Insts {
		drop[i] = inst.dead(after[i]) || inst.Copy && number[inst.Defs[0]] == number[inst.Uses[0]]
	}
	return Allocation{Number: number, Drop: drop}, nil
}

// graph says which registers cannot share a number, and which must.
type graph struct {
	edges  []set
	leader []Reg
}

func (g graph) find(r Reg) Reg {
	for g.leader[r] != 0 {
		r = g.leader[r]
	}
	return r
}

func (g graph) connect(a, b Reg) {
	g.edges[a].add(b)
	g.edges[b].add(a)
}

func (g graph) merge(a, b Reg) {
	a, b = g.find(a), g.find(b)
	if a == b || g.edges[a].has(b) {
		return
	}
	first, second := min(a, b), max(a, b)
	g.leader[second] = first
	for r := range g.edges[second].all() {
		g.connect(first, g.find(r))
	}
}

func (p *Program) interference(after []set, mergeCopies bool) graph {
	g := graph{edges: p.newSets(len(p.classes) + 1), leader: make([]Reg, len(p.classes)+1)}
	var copies []Inst
	for i, inst := range p.Insts {
		if inst.dead(after[i]) {
			continue
		}
		if inst.Copy && mergeCopies {
			copies = append(copies, inst)
		}
		for _, def := range inst.Defs {
			for r := range after[i].all() {
				sameValue := r == def || inst.Copy && r == inst.Uses[0]
				if !sameValue && p.Class(r) == p.Class(def) {
					g.connect(def, r)
				}
			}
		}
	}
	for _, inst := range copies {
		g.merge(inst.Defs[0], inst.Uses[0])
	}
	return g
}

// colour numbers registers in the order of their creation, which is optimal
// for straight-line code. It returns nil and the class that ran out on failure.
func (p *Program) colour(g graph, limits Limits) ([]int, Class) {
	number := make([]int, len(p.classes)+1)
	for r := Reg(1); int(r) < len(number); r++ {
		if leader := g.find(r); leader != r {
			number[r] = number[leader]
			continue
		}
		taken := make([]bool, limits[p.Class(r)])
		for other := range g.edges[r].all() {
			if other = g.find(other); other < r {
				taken[number[other]] = true
			}
		}
		if number[r] = slices.Index(taken, false); number[r] < 0 {
			return nil, p.Class(r)
		}
	}
	return number, 0
}
