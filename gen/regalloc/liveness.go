package regalloc

import (
	"iter"
	"math/bits"
	"slices"
)

// set is a bit set of registers.
type set []uint64

func (s set) has(r Reg) bool { return s[r/64]>>(r%64)&1 != 0 }
func (s set) add(r Reg)      { s[r/64] |= 1 << (r % 64) }
func (s set) remove(r Reg)   { s[r/64] &^= 1 << (r % 64) }

func (s set) union(t set) {
	for i := range s {
		s[i] |= t[i]
	}
}

func (s set) all() iter.Seq[Reg] {
	return func(yield func(Reg) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(Reg(64*i + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

func (p *Program) newSets(n int) []set {
	sets := make([]set, n)
	for i := range sets {
		sets[i] = make(set, len(p.classes)/64+1)
	}
	return sets
}

// liveness returns the registers that are live before and after each
// instruction. What only dead instructions read is not live.
func (p *Program) liveness() (before, after []set) {
	labels := map[string]int{}
	for i, inst := range p.Insts {
		labels[inst.Label] = i
	}
	before, after = p.newSets(len(p.Insts)+1), p.newSets(len(p.Insts))
	live := p.newSets(1)[0]
	for changed := true; changed; {
		changed = false
		for i, inst := range slices.Backward(p.Insts) {
			if !inst.Final {
				after[i].union(before[i+1])
			}
			if inst.Jump != "" {
				after[i].union(before[labels[inst.Jump]])
			}
			copy(live, after[i])
			inst.stepBack(live)
			if !slices.Equal(live, before[i]) {
				copy(before[i], live)
				changed = true
			}
		}
	}
	return before, after
}

func (inst Inst) dead(after set) bool {
	return len(inst.Defs) > 0 && !slices.ContainsFunc(inst.Defs, after.has)
}

func (inst Inst) stepBack(live set) {
	if inst.dead(live) {
		return
	}
	for _, r := range inst.Defs {
		live.remove(r)
	}
	for _, r := range inst.Uses {
		live.add(r)
	}
}

// Pressure returns how many registers of the class are live after each instruction.
func (p *Program) Pressure(class Class) []int {
	_, after := p.liveness()
	pressure := make([]int, len(p.Insts))
	for i, live := range after {
		for r := range live.all() {
			if p.classes[r-1] == class {
				pressure[i]++
			}
		}
	}
	return pressure
}
