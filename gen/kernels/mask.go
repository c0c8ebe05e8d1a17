package kernels

import (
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
			Name: name, Signature: "[T Number](dst []bool, " + params + ", r generic.Relation)", Types: emit.Over(numbers...),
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
		dst, a, b := f.Slice("dst"), f.Slice("a"), bKind(f, "b")
		f.Switch(f.Arg("r"), 0, len(relations)-1, func(r int) {
			f.Each(f.Len("dst"), a.Elem, 2, func(s simd.Span) { s.StoreBools(dst, s.Load(a).Compare(relations[r], b(s))) })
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

// appender writes the chosen lanes of vectors one after another into a slice.
type appender struct {
	f     *simd.Func
	dst   simd.Ptr
	count simd.Int
	room  simd.Int
}

func newAppender(f *simd.Func, slice string) appender {
	return appender{f, f.Slice(slice), f.Const(0).Var(), f.Len(slice)}
}

// add stores a whole vector while there is room for one, since later lanes
// overwrite the excess. So elements beyond the final count are undefined.
func (a appender) add(v simd.Vec, chosen simd.Mask) {
	packed, n := chosen.Compress(v), chosen.Count()
	a.f.IfElse(a.count.Plus(v.Lanes()).Le(a.room),
		func() { a.f.Whole(v.Type, a.count).Store(a.dst, packed) },
		func() { a.f.Partial(v.Type, a.count, n).Store(a.dst, packed) })
	a.count.Set(a.count.Add(n))
}

func compact(f *simd.Func) {
	out, x, mask := newAppender(f, "dst"), f.Slice("x"), f.Slice("mask")
	lane := max(x.Elem, simd.U32) // narrower lanes have no compress instruction
	f.Each(f.Len("mask"), lane, 1, func(s simd.Span) { out.add(s.LoadAs(x, lane), s.LoadBools(mask)) })
	f.Return(out.count)
}

func compactIndices(f *simd.Func) {
	out, mask := newAppender(f, "dst"), f.Slice("mask")
	t := out.dst.Elem
	indices := f.Arg("first").Splat(t).Add(f.Iota(t)).Var()
	f.Each(f.Len("mask"), t, 1, func(s simd.Span) {
		out.add(indices, s.LoadBools(mask))
		indices.Set(indices.Add(f.Splat(t, float64(s.Lanes()))))
	})
	f.Return(out.count)
}
