package neon

import (
	"github.com/lanes/lanes/gen/a64"
	"github.com/lanes/lanes/gen/simd"
)

func (t *target) Compare(r simd.Relation, lane simd.Type, a, b simd.Reg) simd.Reg {
	switch r {
	case simd.Ne:
		return t.MaskNot(t.Compare(simd.Eq, lane, a, b))
	case simd.Unordered:
		larger := t.word(a64.FMAX, lane.Size(), a, b)
		return t.Compare(simd.Ne, lane, larger, larger)
	case simd.Lt:
		return t.Compare(simd.Gt, lane, b, a)
	case simd.Le:
		return t.Compare(simd.Ge, lane, b, a)
	}
	table := map[simd.Relation]a64.Op{simd.Eq: a64.CMEQ, simd.Gt: a64.CMHI, simd.Ge: a64.CMHS}
	if lane.IsFloat() {
		table = map[simd.Relation]a64.Op{simd.Eq: a64.FCMEQ, simd.Gt: a64.FCMGT, simd.Ge: a64.FCMGE}
	} else if lane.IsSigned() {
		table = map[simd.Relation]a64.Op{simd.Eq: a64.CMEQ, simd.Gt: a64.CMGT, simd.Ge: a64.CMGE}
	}
	return t.word(table[r], lane.Size(), a, b)
}

func (t *target) Select(_ simd.Type, mask, yes, no simd.Reg) simd.Reg {
	return t.update(a64.BSL, 1, mask, yes, no)
}

func (t *target) MaskBinary(op simd.Op, a, b simd.Reg) simd.Reg { return t.plain(op, simd.U8, a, b) }

func (t *target) MaskNot(mask simd.Reg) simd.Reg { return t.word(a64.MVN, 1, mask) }

func (t *target) MaskVector(_ simd.Type, mask simd.Reg) simd.Reg { return t.clone(mask) }

func (t *target) MaskAny(_ simd.Type, mask simd.Reg) simd.Reg {
	return t.Lane(simd.U64, t.word(a64.UMAXP, 4, mask, mask), 0)
}

// sumWhere adds up a weight for each lane that is set.
func (t *target) sumWhere(lane simd.Type, mask simd.Reg, weight func(i int) uint64) simd.Reg {
	weights := t.word(a64.AND, 1, mask, t.constant(lane, weight))
	return t.Lane(simd.U32, t.word(a64.ADDV, min(4, lane.Size()), weights), 0)
}

func (t *target) MaskCount(lane simd.Type, mask simd.Reg) simd.Reg {
	return t.sumWhere(lane, mask, func(int) uint64 { return 1 })
}

func (t *target) MaskBits(lane simd.Type, mask simd.Reg) simd.Reg {
	if lane.Size() > 1 {
		return t.sumWhere(lane, mask, func(i int) uint64 { return 1 << i })
	}
	// Sixteen bits do not fit a lane, so each half is summed into a byte of its own.
	bits := t.word(a64.AND, 1, mask, t.constant(lane, func(i int) uint64 { return 1 << (i % 8) }))
	for range 3 {
		bits = t.word(a64.ADDP, 1, bits, bits)
	}
	return t.Lane(simd.U16, bits, 0)
}
