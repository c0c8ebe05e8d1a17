package kernels

import (
	"slices"

	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
)

func init() {
	selecting := func(name, params, tester string, a, b operandKind) emit.Kernel {
		return emit.Kernel{
			Name: name, Signature: "[T Element](dst []T, cond []bool, " + params + ")", Types: emit.Over(everySize...),
			Split: emit.Elementwise, Stream: true, Tester: tester, Body: where(a, b),
		}
	}
	comparing := func(name, params, tester string, b operandKind) emit.Kernel {
		return emit.Kernel{
			Name: name, Signature: "[T Number](dst []bool, " + params + ", r generic.Relation)", Types: emit.Over(everyNumber...),
			Split: emit.Elementwise, Tester: tester, Body: compare(b),
		}
	}
	logical := func(name string, op func(a, b simd.Vec) simd.Vec) emit.Kernel {
		return emit.Kernel{
			Name: name, Signature: "(dst, a, b []bool)",
			Split: emit.Elementwise, Tester: "binary", Body: binary(op, sliceOperand, sliceOperand),
		}
	}
	register("mask",
		selecting("Where", "a, b []T", "where", sliceOperand, sliceOperand),
		selecting("WhereScalar", "a T, b []T", "whereScalar", scalarOperand, sliceOperand),
		selecting("WhereElseScalar", "a []T, b T", "whereElseScalar", sliceOperand, scalarOperand),
		comparing("Compare", "a, b []T", "compare", sliceOperand),
		comparing("CompareScalar", "a []T, b T", "compareScalar", scalarOperand),
		logical("And", simd.Vec.And),
		logical("Or", simd.Vec.Or),
		emit.Kernel{
			Name: "Not", Signature: "(dst, x []bool)", Split: emit.Elementwise, Tester: "unary",
			Body: unary(func(x simd.Vec) simd.Vec { return x.Xor(x.Const(1)) }),
		},
		emit.Kernel{Name: "Count", Signature: "(mask []bool) (count int)", Split: emit.Elementwise, Tester: "count", Body: count},
		emit.Kernel{
			Name: "Compact", Signature: "[T Element](dst, x []T, mask []bool) (count int)", Types: emit.Over(everySize...),
			Split:  emit.Split{Items: "len(mask)", Args: "dst[count:], x[at:end], mask[at:end]"},
			Tester: "compact", Body: compact,
		},
		emit.Kernel{
			Name: "CompactIndices", Signature: "[I Index](dst []I, mask []bool, first int) (count int)", Types: emit.Over(indexTypes...),
			Split:  emit.Split{Items: "len(mask)", Args: "dst[count:], mask[at:end], first+at"},
			Tester: "compactIndices", Body: compactIndices,
		},
	)
}

func where(aKind, bKind operandKind) func(*simd.Func) {
	return func(f *simd.Func) {
		dst, cond, a, b := f.Slice("dst"), f.Slice("cond"), aKind(f, "a"), bKind(f, "b")
		f.Each(f.Len("dst"), dst.Elem, 4, func(s simd.Span) { s.Store(dst, s.LoadBools(cond).Select(a(s), b(s))) })
	}
}

// relations is in the order of generic.Relation.
var relations = []simd.Relation{simd.Eq, simd.Ne, simd.Lt, simd.Le, simd.Gt, simd.Ge}

func compare(bKind operandKind) func(*simd.Func) {
	return func(f *simd.Func) {
		dst, a, b, r := f.Slice("dst"), f.Slice("a"), bKind(f, "b"), f.Arg("r")
		store := func(holds func(a, b simd.Vec) simd.Mask) {
			f.EachGroup(f.Len("dst"), a.Elem, 4, func(spans []simd.Span) {
				simd.StoreBools(dst, spans, func(s simd.Span) simd.Mask { return holds(s.Load(a), b(s)) })
			})
		}
		if a.Elem.IsFloat() {
			f.Switch(r, 0, len(relations)-1, func(r int) {
				store(func(a, b simd.Vec) simd.Mask { return a.Compare(relations[r], b) })
			})
			return
		}
		// Without NaN each relation is the opposite of another, so three loops serve all six.
		loops := []simd.Relation{simd.Eq, simd.Lt, simd.Gt}
		choice := f.Table(simd.U8, len(relations), func(r int) uint64 {
			return uint64(max(2*slices.Index(loops, relations[r]), 2*slices.Index(loops, relations[r]^1)+1))
		}).At(r).LoadInt()
		opposite := choice.And(f.Const(1)).Splat(a.Elem).Eq(f.Splat(a.Elem, 1))
		f.Switch(choice.Shr(1), 0, len(loops)-1, func(loop int) {
			store(func(a, b simd.Vec) simd.Mask { return a.Compare(loops[loop], b).Xor(opposite) })
		})
	}
}

func count(f *simd.Func) {
	mask, total := f.Slice("mask"), f.Splat(simd.U64, 0).Var()
	f.EachGroup(f.Len("mask"), simd.U8, 4, func(spans []simd.Span) {
		bytes := several(len(spans), func(i int) simd.Vec { return spans[i].Load(mask) })
		total.Set(total.Add(simd.Tree(bytes, simd.Vec.Add).SumBytes()))
	})
	f.Return(total.Reduce(simd.Vec.Add).Lane(0))
}
