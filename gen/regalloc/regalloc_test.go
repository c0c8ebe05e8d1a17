package regalloc

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
)

// randomLoop returns a loop over a few variables, which ends by reading them all.
func randomLoop(r *rand.Rand) *Program {
	p := &Program{}
	define := func(uses ...Reg) Reg {
		reg := p.NewReg(Vector)
		p.Insts = append(p.Insts, Inst{Defs: []Reg{reg}, Uses: uses})
		return reg
	}
	variables := []Reg{define(), define(), define()}
	values := slices.Clone(variables)
	p.Insts = append(p.Insts, Inst{Label: "top"})
	for range 12 {
		a, b := values[r.IntN(len(values))], values[r.IntN(len(values))]
		if r.IntN(3) == 0 {
			p.Insts = append(p.Insts, Inst{Defs: []Reg{variables[r.IntN(3)]}, Uses: []Reg{a}, Copy: true})
		} else {
			values = append(values, define(a, b))
		}
	}
	p.Insts = append(p.Insts, Inst{Jump: "top"}, Inst{Uses: variables, Final: true})
	return p
}

// interpret runs the loop three times, with each instruction a hash of its operands.
func interpret(p *Program, number func(Reg) int, skip func(int) bool) (result uint64) {
	file, laps := map[int]uint64{}, 0
	for i := 0; i < len(p.Insts); i++ {
		inst := p.Insts[i]
		if skip(i) {
			continue
		}
		result = uint64(i)
		for _, r := range inst.Uses {
			result = result*0x9e3779b97f4a7c15 + file[number(r)]
		}
		if inst.Copy {
			result = file[number(inst.Uses[0])]
		}
		for _, r := range inst.Defs {
			file[number(r)] = result
		}
		if inst.Jump != "" && laps < 2 {
			laps, i = laps+1, slices.IndexFunc(p.Insts, func(at Inst) bool { return at.Label == inst.Jump })
		}
	}
	return result
}

func TestAllocationKeepsTheMeaning(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for trial := range 500 {
		p := randomLoop(r)
		a, err := p.Allocate(Limits{Vector: 16})
		if err != nil {
			t.Fatal(err)
		}
		want := interpret(p, func(r Reg) int { return int(r) }, func(int) bool { return false })
		if got := interpret(p, func(r Reg) int { return a.Number[r] }, func(i int) bool { return a.Drop[i] }); got != want {
			t.Fatalf("program %d computes something else once allocated", trial)
		}
	}
}

func TestBadProgramsAreRefused(t *testing.T) {
	if _, err := randomLoop(rand.New(rand.NewPCG(1, 1))).Allocate(Limits{Vector: 2}); !errors.Is(err, ErrPressure) {
		t.Errorf("three variables in two registers: %v", err)
	}
	p := &Program{}
	p.Insts = []Inst{{Uses: []Reg{p.NewReg(Scalar)}, Final: true}}
	if _, err := p.Allocate(Limits{Scalar: 1}); err == nil {
		t.Error("a read of an unwritten register was accepted")
	}
}
