package neon

import (
	"bytes"
	"fmt"
	"math/bits"

	"github.com/lanes/lanes/gen/simd"
)

// base returns a register that holds a without its offset. Accesses that differ
// only in their offsets share it.
func (t *target) base(a simd.Addr) simd.Reg {
	if a.Index == 0 {
		return a.Base
	}
	a.Offset = 0
	if t.indexed[a] == 0 {
		t.indexed[a] = t.scalar(fmt.Sprintf("ADD R?<<%d, R?, R?", bits.TrailingZeros(uint(a.Scale))), a.Index, a.Base)
	}
	return t.indexed[a]
}

// mem returns a as an operand, and the registers that it names.
func (t *target) mem(a simd.Addr) (string, []simd.Reg) {
	if a.Arg != "" {
		return fmt.Sprintf("%s+%d(FP)", a.Arg, a.Offset), nil
	}
	return fmt.Sprintf("%d(R?)", a.Offset), []simd.Reg{t.base(a)}
}

func (t *target) Address(a simd.Addr) simd.Reg {
	if a.Offset == 0 {
		return t.clone(t.base(a))
	}
	return t.ScalarBinary(simd.OpAdd, t.base(a), simd.Operand{Value: int64(a.Offset)})
}

func (t *target) SymbolAddress(name string) simd.Reg { return t.scalar("MOVD $" + name + "<>(SB), R?") }

func (t *target) FrameAddress(offset int) simd.Reg {
	const savedLinkRegister = 8
	return t.scalar(fmt.Sprintf("ADD $%d, RSP, R?", offset+savedLinkRegister))
}

// scalarMove returns the move that extends or truncates to the type.
func scalarMove(elem simd.Type) string {
	mnemonic := [...]string{1: "MOVB", 2: "MOVH", 4: "MOVW", 8: "MOVD"}[elem.Size()]
	if !elem.IsSigned() && elem.Size() < 8 {
		mnemonic += "U"
	}
	return mnemonic
}

func (t *target) LoadScalar(elem simd.Type, a simd.Addr) simd.Reg {
	operand, uses := t.mem(a)
	return t.scalar(scalarMove(elem)+" "+operand+", R?", uses...)
}

func (t *target) StoreScalar(elem simd.Type, a simd.Addr, r simd.Reg) {
	operand, uses := t.mem(a)
	t.effect(scalarMove(elem.Signed())+" R?, "+operand, append([]simd.Reg{r}, uses...)...)
}

var (
	vectorMoves = map[int]string{4: "FMOVS", 8: "FMOVD", 16: "FMOVQ"}
	smallTypes  = map[int]simd.Type{1: simd.U8, 2: simd.U16}
	laneLetters = map[int]string{1: "B", 2: "H", 4: "S", 8: "D"}
)

func arrangement(lane simd.Type) string { return fmt.Sprint(laneLetters[lane.Size()], 16/lane.Size()) }

func element(lane simd.Type, i int) string {
	return fmt.Sprintf("V?.%s[%d]", laneLetters[lane.Size()], i)
}

func (t *target) Load(a simd.Addr, size int) simd.Reg {
	if size < 4 {
		return t.vector("FMOVS R?, F?", t.LoadScalar(smallTypes[size], a))
	}
	operand, uses := t.mem(a)
	return t.vector(vectorMoves[size]+" "+operand+", F?", uses...)
}

func (t *target) Store(a simd.Addr, v simd.Reg, size int) {
	if size < 4 {
		t.effect("VST1 "+element(smallTypes[size], 0)+", (R?)", v, t.Address(a))
		return
	}
	operand, uses := t.mem(a)
	t.effect(vectorMoves[size]+" F?, "+operand, append([]simd.Reg{v}, uses...)...)
}

func (t *target) LoadWiden(from, to simd.Type, a simd.Addr) simd.Reg {
	return t.Convert(from, to, t.Load(a, 16/to.Size()*from.Size()))
}

func (t *target) LoadBroadcast(elem simd.Type, a simd.Addr) simd.Reg {
	if a.Arg != "" {
		return t.Broadcast(elem, t.LoadScalar(elem, a))
	}
	return t.vector("VLD1R (R?), [V?."+arrangement(elem)+"]", t.Address(a))
}

func (t *target) LoadConstant(pattern []byte) simd.Reg {
	if bytes.Count(pattern, pattern[:1]) == len(pattern) {
		return t.vector(fmt.Sprintf("VMOVI $%d, V?.B16", pattern[0]))
	}
	return t.vector("FMOVQ (R?), F?", t.SymbolAddress(t.host.Symbol(bytes.Repeat(pattern, 16/len(pattern)))))
}

// constant returns the vector with the given bits in each lane.
func (t *target) constant(lane simd.Type, bits func(i int) uint64) simd.Reg {
	return t.host.Constant(simd.Pattern(lane, 16/lane.Size(), bits))
}

func (t *target) splat(lane simd.Type, bits uint64) simd.Reg {
	return t.constant(lane, func(int) uint64 { return bits })
}

func (t *target) LoadLane(elem simd.Type, v simd.Reg, lane int, a simd.Addr) simd.Reg {
	return t.patch(v, "VLD1 (R?), "+element(elem, lane), t.Address(a))
}

func (t *target) Prefetch(a simd.Addr) { t.effect("PRFM (R?), PLDL1KEEP", t.Address(a)) }
