package neon

import (
	"fmt"

	"github.com/lanes/lanes/gen/a64"
	"github.com/lanes/lanes/gen/simd"
)

var (
	bitwiseOps = map[simd.Op]a64.Op{
		simd.OpAnd: a64.AND, simd.OpOr: a64.ORR, simd.OpXor: a64.EOR, simd.OpAndNot: a64.BIC,
		simd.OpShuffleBytes: a64.TBL,
	}
	floatOps = map[simd.Op]a64.Op{
		simd.OpAdd: a64.FADD, simd.OpSub: a64.FSUB, simd.OpMul: a64.FMUL, simd.OpDiv: a64.FDIV,
		simd.OpFastMin: a64.FMIN, simd.OpFastMax: a64.FMAX, simd.OpSqrt: a64.FSQRT,
		simd.OpFloor: a64.FRINTM, simd.OpTrunc: a64.FRINTZ, simd.OpRound: a64.FRINTN, simd.OpRoundToInt: a64.FCVTNS,
	}
	signedOps = map[simd.Op]a64.Op{
		simd.OpAdd: a64.ADD, simd.OpSub: a64.SUB, simd.OpMul: a64.MUL, simd.OpShl: a64.USHL,
		simd.OpMin: a64.SMIN, simd.OpMax: a64.SMAX, simd.OpFastMin: a64.SMIN, simd.OpFastMax: a64.SMAX,
		simd.OpMulQ15: a64.SQRDMULH,
	}
	unsignedOps = map[simd.Op]a64.Op{
		simd.OpAdd: a64.ADD, simd.OpSub: a64.SUB, simd.OpMul: a64.MUL, simd.OpShl: a64.USHL,
		simd.OpMin: a64.UMIN, simd.OpMax: a64.UMAX, simd.OpFastMin: a64.UMIN, simd.OpFastMax: a64.UMAX,
	}
)

// plain emits an operation that is a single instruction.
func (t *target) plain(op simd.Op, lane simd.Type, sources ...simd.Reg) simd.Reg {
	if inst, ok := bitwiseOps[op]; ok {
		return t.word(inst, 1, sources...)
	}
	table := unsignedOps
	if lane.IsFloat() {
		table = floatOps
	} else if lane.IsSigned() {
		table = signedOps
	}
	inst, ok := table[op]
	if !ok {
		panic(fmt.Sprintf("neon: no %s for %v", op, lane))
	}
	return t.word(inst, lane.Size(), sources...)
}

func (t *target) Unary(op simd.Op, lane simd.Type, a simd.Reg) simd.Reg {
	switch op {
	case simd.OpFromHalf:
		return t.word(a64.FCVTL, 2, a)
	case simd.OpToHalf:
		return t.word(a64.FCVTN, 2, a)
	case simd.OpSumBytes:
		return t.word(a64.UADDLP, 4, t.word(a64.UADDLP, 2, t.word(a64.UADDLP, 1, a)))
	}
	return t.plain(op, lane, a)
}

func (t *target) Binary(op simd.Op, lane simd.Type, a, b simd.Reg) simd.Reg {
	// FMIN treats NaN and zeros its own way, and 64-bit integers have no minimum.
	wide := lane == simd.I64 || lane == simd.U64
	switch {
	case op == simd.OpMin && (lane.IsFloat() || wide), op == simd.OpFastMin && wide:
		return t.Select(lane, t.Compare(simd.Lt, lane, a, b), a, b)
	case op == simd.OpMax && (lane.IsFloat() || wide), op == simd.OpFastMax && wide:
		return t.Select(lane, t.Compare(simd.Gt, lane, a, b), a, b)
	case op == simd.OpMul && wide: // from the products of 32-bit halves
		crossed := t.word(a64.UADDLP, 4, t.word(a64.MUL, 4, a, t.word(a64.REV64, 4, b)))
		low := t.word(a64.UMULL, 4, t.word(a64.XTN, 4, a), t.word(a64.XTN, 4, b))
		return t.word(a64.ADD, 8, low, t.wordWith(a64.SHL, 8, 32, crossed))
	case op == simd.OpShr:
		return t.word(a64.USHL, lane.Size(), a, t.word(a64.NEG, lane.Size(), b))
	case op == simd.OpDotPairs:
		return t.word(a64.ADDP, 4, t.word(a64.SMULL, 2, a, b), t.word(a64.SMULL2, 2, a, b))
	case op == simd.OpPermute:
		firstBytes := t.word(a64.MUL, 4, b, t.splat(simd.U32, 0x04040404))
		return t.word(a64.TBL, 1, a, t.word(a64.ADD, 4, firstBytes, t.splat(simd.U32, 0x03020100)))
	}
	return t.plain(op, lane, a, b)
}

func (t *target) Fused(op simd.Op, lane simd.Type, a, b, c simd.Reg) simd.Reg {
	switch op {
	case simd.OpMulAdd:
		return t.update(a64.FMLA, lane.Size(), c, a, b)
	case simd.OpAddProduct:
		return t.update(a64.FMLA, lane.Size(), a, b, c)
	}
	return t.update(a64.FMLS, lane.Size(), a, b, c)
}

func (t *target) AddLaneProduct(elem simd.Type, sum, a, b simd.Reg, lane int) simd.Reg {
	sum = t.clone(sum)
	return t.encode(a64.FMLALane, elem.Size(), lane, sum, a, b, sum)
}

func (t *target) Shift(op simd.Op, lane simd.Type, a simd.Reg, bits int) simd.Reg {
	inst := a64.USHR
	if op == simd.OpShl || bits == 0 {
		inst = a64.SHL
	} else if lane.IsSigned() {
		inst = a64.SSHR
	}
	return t.wordWith(inst, lane.Size(), bits, a)
}

func (t *target) Convert(from, to simd.Type, a simd.Reg) simd.Reg {
	switch {
	case from == simd.F32 && to == simd.F64:
		return t.word(a64.FCVTL, 4, a)
	case from == simd.F64 && to == simd.F32:
		return t.word(a64.FCVTN, 4, a)
	case from == simd.F64 && to == simd.U64:
		return t.word(a64.FCVTZU, 8, a)
	case from == simd.U64 && to == simd.F64:
		return t.word(a64.UCVTF, 8, a)
	case from.IsFloat():
		return t.Convert(from.Signed(), to, t.word(a64.FCVTZS, from.Size(), a))
	case to.IsFloat():
		return t.word(a64.SCVTF, to.Size(), t.Convert(from, to.Signed(), a))
	}
	extend := a64.UXTL
	if from.IsSigned() {
		extend = a64.SXTL
	}
	for size := from.Size(); size < to.Size(); size *= 2 {
		a = t.word(extend, size, a)
	}
	for size := from.Size(); size > to.Size(); size /= 2 {
		a = t.word(a64.XTN, size/2, a)
	}
	return a
}

func (t *target) Pack(from, to simd.Type, vs []simd.Reg) simd.Reg {
	for size := from.Size() / 2; size >= to.Size(); size /= 2 {
		vs = simd.InPairs(vs, func(a, b simd.Reg) simd.Reg { return t.word(a64.UZP1, size, a, b) })
	}
	return vs[0]
}

func (t *target) DotAdder(lane simd.Type) func(sum, a, b simd.Reg) simd.Reg {
	return func(sum, a, b simd.Reg) simd.Reg {
		switch {
		case lane == simd.I16:
			return t.word(a64.ADD, 4, sum, t.Binary(simd.OpDotPairs, lane, a, b))
		case t.decl.ByteDots:
			return t.update(a64.SDOT, 1, sum, a, b)
		}
		pairs := t.word(a64.ADDP, 2, t.word(a64.SMULL, 1, a, b), t.word(a64.SMULL2, 1, a, b))
		return t.update(a64.SADALP, 2, sum, pairs, pairs)
	}
}

func (t *target) Broadcast(lane simd.Type, scalar simd.Reg) simd.Reg {
	return t.vector("VDUP R?, V?."+arrangement(lane), scalar)
}

func (t *target) Lane(lane simd.Type, v simd.Reg, i int) simd.Reg {
	r := t.scalar("VMOV "+element(lane, i)+", R?", v)
	if lane.IsSigned() && lane != simd.I64 {
		return t.scalar(scalarMove(lane)+" R?, R?", r)
	}
	return r
}
