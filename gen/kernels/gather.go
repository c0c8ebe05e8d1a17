package kernels

import (
	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
)

func init() {
	types := [][]simd.Type{everySize, indexTypes}
	resolving := func(name, tester string, resolve func(i, n simd.Vec) simd.Vec) emit.Kernel {
		return emit.Kernel{
			Name: name, Signature: "[I Index](dst []int64, idx []I, n int)", Types: emit.Over(indexTypes...),
			Split: emit.Elementwise, Tester: tester, Body: resolveIndices(resolve),
		}
	}
	register("gather",
		emit.Kernel{
			Name: "CountOutside", Signature: "[I Index](idx []I, lo, hi I) (count int)", Types: emit.Over(indexTypes...),
			Split: emit.Elementwise, Tester: "countOutside", Body: countOutside,
		},
		emit.Kernel{
			Name: "AnyOutside", Signature: "[I Index](idx []I, hi I) (count int)", Types: emit.Over(indexTypes...),
			Split: emit.Elementwise, Tester: "anyOutside", Body: anyOutside,
		},
		resolving("IndicesFromEnd", "resolveIndices(0)", indexFromEnd),
		resolving("ClampIndices", "resolveIndices(63)", clampIndex),
		resolving("WrapIndices", "resolveIndices(51)", wrapIndex),
		emit.Kernel{
			Name: "Gather", Signature: "[T Element, I Index](dst, x []T, idx []I)", Types: types,
			Split:  emit.Split{Items: "len(idx)", Cost: "8", Args: "dst[at:end], x, idx[at:end]"},
			Tester: "gather", Body: gather(false),
		},
		emit.Kernel{
			Name: "GatherIfInside", Signature: "[T Element, I Index](dst, x []T, idx []I) (done bool)", Types: types,
			Tester: "gatherIfInside", Body: gatherIfInside,
		},
		emit.Kernel{
			Name: "Pick", Signature: "[T Element, I Index](dst, x []T, cols int, idx []I)", Types: types,
			Split:  emit.Split{Items: "len(idx)", Cost: "8", Args: "dst[at:end], x[at*cols:end*cols], cols, idx[at:end]"},
			Tester: "pick", Body: gather(true),
		},
		emit.Kernel{
			Name: "GatherRows", Signature: "[I Index](dst, x []byte, size int, idx []I)", Types: emit.Over(indexTypes...),
			Split:  emit.Split{Items: "len(idx)", Cost: "8 + size/4", Args: "dst[at*size:end*size], x, size, idx[at:end]"},
			Tester: "gatherRows", Body: gatherRows("size"),
		},
	)
}

func countOutside(f *simd.Func) {
	idx := f.Slice("idx")
	t := idx.Elem
	// Moving lo to the least integer leaves one signed comparison.
	shift := f.SplatBits(t, t.SignBit()).Sub(f.SplatArg("lo"))
	limit, counts := f.SplatArg("hi").Add(shift), accumulators(4, f.Splat(t, 0))
	f.Each(f.Len("idx"), t, len(counts), func(s simd.Span) {
		counts[s.Slot].Set(s.Only(s.Load(idx).Add(shift).Gt(limit)).Increment(counts[s.Slot]))
	})
	f.Return(simd.Tree(counts, simd.Vec.Add).Reduce(simd.Vec.Add).Lane(0))
}

func anyOutside(f *simd.Func) { f.Return(lanesOutside(f, f.SplatArg("hi")).Count()) }

// lanesOutside takes the maxima of 32-bit halves, one operation for each vector.
// A bit in a high half, such as a sign, is beyond hi whatever the low half is.
func lanesOutside(f *simd.Func, hi simd.Vec) simd.Mask {
	idx := f.Slice("idx")
	t, most := idx.Elem.Unsigned(), accumulators(4, f.Splat(simd.U32, 0))
	f.Each(f.Len("idx"), t, 2*len(most), func(s simd.Span) {
		slot := most[s.Slot%len(most)]
		slot.Set(slot.Max(s.Load(idx).As(simd.U32)))
	})
	return simd.Tree(most, simd.Vec.Max).As(t).Gt(hi.As(t))
}

func resolveIndices(resolve func(i, n simd.Vec) simd.Vec) func(*simd.Func) {
	return func(f *simd.Func) {
		dst, idx, n := f.Slice("dst"), f.Slice("idx"), f.SplatArg("n")
		f.Each(f.Len("dst"), simd.I64, 2, func(s simd.Span) { s.Store(dst, resolve(s.LoadAs(idx, simd.I64), n)) })
	}
}

func indexFromEnd(i, n simd.Vec) simd.Vec { return i.Add(i.Lt(i.Const(0)).Keep(n)) }

func clampIndex(i, n simd.Vec) simd.Vec { return clipped(i, i.Const(0), n.Sub(n.Const(1))) }

// wrapIndex divides in float64, which is exact below 2^51. Integers of that
// size are the low bits of a float64 near 1.5·2^52.
func wrapIndex(i, n simd.Vec) simd.Vec {
	shifter := i.Func().Splat(simd.F64, 0x1.8p52)
	toFloat := func(v simd.Vec) simd.Vec { return v.Add(shifter.As(simd.I64)).As(simd.F64).Sub(shifter) }
	x, size := toFloat(i), toFloat(n)
	return x.SubProduct(x.Div(size).Floor(), size).Add(shifter).As(simd.I64).Sub(shifter.As(simd.I64))
}

// gather fills each vector by a load into each lane. That beats the gather
// instruction on AMD's cores, and on Intel's with the fix for Downfall.
func gather(onePerRow bool) func(*simd.Func) {
	return func(f *simd.Func) {
		dst, x, idx, n := f.Slice("dst"), f.Slice("x").Var(), f.Slice("idx"), f.Len("idx")
		source := func(index simd.Ptr) simd.Ptr { return x.At(index.LoadInt()) }
		if onePerRow {
			cols := f.Arg("cols")
			x.Set(x.At(f.Const(0).Sub(cols)))
			source = func(index simd.Ptr) simd.Ptr {
				x.Advance(cols)
				return x.At(index.LoadInt())
			}
		}
		const together = 16
		lanes := min(f.Lanes(x.Elem), together)
		if f.ISA() == simd.NEON {
			lanes = min(lanes, 4) // each load into a lane waits for the one before
		}
		whole := n.RoundDown(together)
		group := func(i simd.Int) {
			for at := 0; at < together; at += lanes {
				v := f.LoadLanes(lanes, func(lane int) simd.Ptr { return source(idx.At(i).Plus(at + lane)) })
				dst.At(i).Plus(at).StoreLow(v, lanes)
			}
		}
		start := f.Const(0).Var()
		fetching := func(worthIt simd.Cond, ahead int, fetch func()) {
			f.If(worthIt, func() {
				f.While(start.Lt(whole.Plus(-ahead)), func() {
					fetch()
					group(start)
					start.Set(start.Plus(together))
				})
			})
		}
		if onePerRow {
			const wideBytes, ahead = 32, 128 // narrower rows wait for instructions, not for lines
			fetching(f.Arg("cols").Ge(f.Const(wideBytes/x.Elem.Size())), ahead, func() {
				dst.At(start).Plus(ahead).PrefetchElements(together)
				idx.At(start).Plus(ahead).PrefetchElements(together)
			})
		} else {
			const largeBytes, ahead = 4 << 20, 32 // in a smaller table, prefetching costs more than it saves
			fetching(f.Len("x").Ge(f.Const(largeBytes/x.Elem.Size())), ahead, func() {
				idx.At(start).Plus(8 * ahead).PrefetchElements(together)
				for i := range together {
					source(idx.At(start).Plus(ahead + i)).Prefetch()
				}
			})
		}
		f.For(start, whole, together, group)
		f.For(whole, n, 1, func(i simd.Int) { dst.At(i).StoreInt(source(idx.At(i)).LoadInt()) })
	}
}

func gatherIfInside(f *simd.Func) {
	f.If(lanesOutside(f, f.Len("x").Plus(-1).Splat(f.Slice("idx").Elem)).Any(), func() { f.Return(f.Const(0)) })
	gather(false)(f)
	f.Return(f.Const(1))
}

// gatherRows takes the name of the parameter that says how far apart the table's rows start.
func gatherRows(stride string) func(*simd.Func) {
	return func(f *simd.Func) {
		dst := f.Slice("dst").Var()
		eachIndexedRow(f, f.Slice("x"), f.Arg(stride), dst, func(row simd.Ptr) (to, from simd.Ptr) { return dst, row })
	}
}

// eachIndexedRow copies between the rows of a table that idx names, and those that follow each other from the variable packed.
func eachIndexedRow(f *simd.Func, table simd.Ptr, stride simd.Int, packed simd.Ptr, ends func(row simd.Ptr) (to, from simd.Ptr)) {
	const aheadRows = 4
	size, idx, n := f.Arg("size"), f.Slice("idx"), f.Len("idx")
	row := func(i simd.Int) simd.Ptr { return table.At(idx.At(i).LoadInt().Mul(stride)) }
	for bytes := 1; bytes <= simd.BlockBytes; bytes *= 2 { // a row is one move, which costs less than a turn of the loop
		f.If(size.Eq(f.Const(bytes)), func() {
			inFours(f, n, func(i simd.Int, plus int) {
				to, from := ends(table.At(idx.At(i).Plus(plus).LoadInt().Mul(stride)))
				to.StoreLow(from.LoadLow(bytes), bytes)
				packed.Set(packed.Plus(bytes))
			})
			f.Return()
		})
	}
	byRunLength(f, simd.U8, 2, size, func(r run) {
		f.Range(n, func(i simd.Int) {
			to, from := ends(row(i).Var())
			wanted := []simd.Ptr{packed}
			if r.ahead { // what follows a row in the table is of no use
				wanted = append(wanted, row(i.Plus(aheadRows).Min(n.Plus(-1))).Plus(-runAheadBytes).Var())
			}
			r.copyFetching(to, from, wanted)
			packed.Advance(size)
		})
	})
}

// inFours runs body for each i + plus below n, unrolled four times.
func inFours(f *simd.Func, n simd.Int, body func(i simd.Int, plus int)) {
	whole := n.RoundDown(4)
	f.For(f.Const(0), whole, 4, func(i simd.Int) {
		for plus := range 4 {
			body(i, plus)
		}
	})
	f.For(whole, n, 1, func(i simd.Int) { body(i, 0) })
}
