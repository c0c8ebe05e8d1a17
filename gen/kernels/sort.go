package kernels

import (
	"math"

	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
)

// The steps of a quicksort on items: see generic.PackItems and generic.PackNarrowItems.

func init() {
	register("sort",
		emit.Kernel{
			Name: "PackItems", Signature: "[D, K Index](dst []D, keys []K, least K, drop, positionBits, first int)",
			Types:  [][]simd.Type{indexTypes, indexTypes},
			Split:  emit.Split{Items: "len(keys)", Args: "dst[at:end], keys[at:end], least, drop, positionBits, first+at"},
			Tester: "packItems", Body: packItems,
		},
		emit.Kernel{
			Name: "PartitionItems", Signature: "[K Index](dst, items []K, pivot K) (below int)", Types: emit.Over(simd.I32, simd.I64),
			Tester: "partitionItems", Body: partitionItems,
		},
		emit.Kernel{
			Name: "PartitionBlock", Signature: "(lower, upper, items, next []int64, pivot int64) (below int)",
			Tester: "partitionBlock", Body: partitionBlock,
		},
		emit.Kernel{
			Name: "SortItems", Signature: "[I Index](dst []I, items []int64, n, positionBits, first int)", Types: emit.Over(indexTypes...),
			Tester: "sortItems", Body: sortItems,
		},
		emit.Kernel{
			Name: "UnpackItems", Signature: "[I Index](dst []I, items []int64, positionBits int)", Types: emit.Over(indexTypes...),
			Tester: "unpackItems", Body: unpackItems,
		},
		emit.Kernel{
			Name: "PackNarrowItems", Signature: "(dst, keys []int32, gap, center int32, scale float32, positionBits int)",
			Tester: "packNarrowItems", Body: packNarrowItems,
		},
		emit.Kernel{Name: "SortNarrowItems", Signature: "(dst, items []int32, n int)", Tester: "sortNarrowItems", Body: sortNarrowItems},
		emit.Kernel{
			Name: "UnpackNarrowItems", Signature: "[I Index](dst []I, ties, items []int32, positionBits int) (count int)",
			Types: emit.Over(indexTypes...), Tester: "unpackNarrowItems", Body: unpackNarrowItems,
		},
	)
}

const (
	itemTag      = 1 << 61
	beyondAnItem = 1 << 62
)

func packItems(f *simd.Func) {
	const t = simd.U64
	dst, keys := f.Slice("dst"), f.Slice("keys")
	least, drop, shift := f.Arg("least").Splat(t), f.Arg("drop").Splat(t), f.Arg("positionBits").Splat(t)
	low := f.Arg("first").Plus(itemTag).Splat(t).Add(f.Iota(t)).Var()
	f.Each(f.Len("keys"), t, 2, func(s simd.Span) {
		s.Store(dst, s.LoadAs(keys, simd.I64).As(t).Sub(least).ShrBy(drop).ShlBy(shift).Or(low))
		low.Set(low.Add(f.Splat(t, float64(s.Lanes()))))
	})
}

func unpackItems(f *simd.Func) {
	dst, items, positions := f.Slice("dst"), f.Slice("items"), positionMask(f, simd.I64)
	f.Each(f.Len("dst"), simd.I64, 4, func(s simd.Span) { s.Store(dst, s.Load(items).And(positions)) })
}

func positionMask(f *simd.Func, t simd.Type) simd.Vec {
	return f.Const(1).ShlBy(f.Arg("positionBits")).Plus(-1).Splat(t)
}

func packNarrowItems(f *simd.Func) {
	const t = simd.I32
	dst, keys, gap, center, scale := f.Slice("dst"), f.Slice("keys"), f.SplatArg("gap"), f.SplatArg("center"), f.SplatArg("scale")
	negativeGap, shift, positions := gap.Neg(), f.Arg("positionBits").Splat(t), f.Iota(t).Var()
	f.Each(f.Len("keys"), t, 2, func(s simd.Span) {
		key := s.Load(keys)
		closed := key.Sub(key.Max(negativeGap).Min(gap))
		bucket := closed.Sub(center).Convert(simd.F32).Mul(scale).Convert(t).Add(key.Max(key.Const(-2)).Min(key.Const(1)))
		s.Store(dst, bucket.ShlBy(shift).Or(positions))
		positions.Set(positions.Add(f.Splat(t, float64(s.Lanes()))))
	})
}

func unpackNarrowItems(f *simd.Func) {
	const t = simd.I32
	dst, ties, items, count := f.Slice("dst"), f.Slice("ties"), f.Slice("items"), f.Const(0).Var()
	positions := positionMask(f, t)
	f.Each(f.Len("dst"), t, 2, func(s simd.Span) {
		v := s.Load(items)
		tied := s.Only(v.Or(positions).Eq(s.Load(items.Plus(1)).Or(positions)))
		for _, part := range s.Split(dst.Elem) { // only dst is not in the cache yet
			prefetchSpan(part, dst.Plus(1024/dst.Elem.Size()))
		}
		s.Store(dst, v.And(positions))
		s.From(count).Store(ties, tied.Compress(s.Positions(t)))
		count.Set(count.Add(tied.Count()))
	})
	f.Return(count)
}

func partitionItems(f *simd.Func) {
	dst := f.Slice("dst")
	partition(f, dst, dst.At(f.Len("dst")))
}

func partitionBlock(f *simd.Func) {
	partition(f, f.Slice("lower"), f.Slice("upper").At(f.Len("upper")), f.Slice("next"))
}

// partition orders each vector as lower items, then higher, and stores it at both
// ends of the gap that is left from dst to end. Each end then keeps its part.
func partition(f *simd.Func, dst, end simd.Ptr, prefetched ...simd.Ptr) {
	items, n, pivot := f.Slice("items"), f.Len("items"), f.SplatArg("pivot")
	t, lanes := items.Elem, f.Lanes(items.Elem)
	// The upper end is at top + below - done.
	below, top := f.Const(0).Var(), end.Plus(-lanes).Var()
	place := func(v simd.Vec, lower simd.Mask, done int) simd.Int {
		v, count := lower.Partition(v)
		dst.At(below).Store(v)
		top.At(below).Plus(-done).Store(v)
		return count
	}
	// With the odd items first, the gap closes in whole vectors, and the two stores never overlap in part.
	odd := n.And(f.Const(lanes - 1))
	f.If(odd.NonZero(), func() {
		s := f.Partial(t, f.Const(0), odd)
		v := s.Load(items)
		lower := s.Only(v.Ge(pivot)).Not() // the missing lanes follow the lower items
		below.Set(place(v, lower, 0).Add(odd).Plus(-lanes))
		top.Advance(f.Const(0).Sub(odd))
	})
	i := odd.Var()
	for _, unroll := range []int{4, 1} {
		f.While(i.Le(n.Plus(-unroll*lanes)), func() {
			for _, p := range prefetched {
				p.At(i).PrefetchElements(unroll * lanes)
			}
			for j, v := range several(unroll, func(j int) simd.Vec { return items.At(i).Plus(j * lanes).Load() }) {
				below.Set(below.Add(place(v, v.Lt(pivot), j*lanes)))
			}
			i.Set(i.Plus(unroll * lanes))
			top.Set(top.Plus(-unroll * lanes))
		})
	}
	f.Return(below)
}

func sortItems(f *simd.Func) {
	compareAs := simd.F64 // items are ordered as floats too, which have a minimum everywhere
	if f.ISA() == simd.AVX512 {
		compareAs = simd.I64
	}
	bySmallestNetwork(f, compareAs, beyondAnItem, func(sorted []simd.Vec) {
		dst, first := f.Slice("dst"), f.SplatArg("first")
		positions := positionMask(f, simd.I64)
		for i, v := range sorted {
			f.Whole(simd.I64, f.Const(i*v.Lanes())).Store(dst, v.As(simd.I64).And(positions).Sub(first))
		}
	})
}

func sortNarrowItems(f *simd.Func) {
	bySmallestNetwork(f, simd.I32, math.MaxInt32, func(sorted []simd.Vec) {
		dst := f.Slice("dst")
		for i, v := range sorted {
			dst.Plus(i * v.Lanes()).Store(v)
		}
	})
}

// bySmallestNetwork sorts the first n of items, followed by padding, in the smallest network that holds them.
func bySmallestNetwork(f *simd.Func, compareAs simd.Type, padding uint64, store func(sorted []simd.Vec)) {
	items, n := f.Slice("items"), f.Arg("n")
	t, lanes := items.Elem, f.Lanes(items.Elem)
	for vectors := 2; vectors <= f.Registers()/2; vectors *= 2 {
		f.If(n.Le(f.Const(vectors*lanes)), func() {
			limit := n.Splat(t)
			store(sortVectors(several(vectors, func(i int) simd.Vec {
				s := f.Whole(t, f.Const(i*lanes))
				v := s.Load(items)
				if i >= vectors/2 || vectors == 2 {
					v = s.Positions(t).Lt(limit).Select(v, f.SplatBits(t, padding))
				}
				return v.As(compareAs)
			})))
			f.Return()
		})
	}
}
