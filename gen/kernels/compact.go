package kernels

import "github.com/lanes/lanes/gen/simd"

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
	at, n := f.Const(0).Var(), f.Len("mask")
	indices := f.Splat(t, 0).Var()
	start := func() { indices.Set(f.Arg("first").Add(at).Splat(t).Add(f.Iota(t))) }
	add := func(s simd.Span) {
		out.add(indices, s.LoadBools(mask))
		indices.Set(indices.Add(f.Splat(t, float64(s.Lanes()))))
	}
	f.While(at.Le(n.Plus(-wordBits)), func() {
		f.Block(func(done simd.Exit) {
			f.Block(func(dense simd.Exit) {
				bits := boolsAsBits(f, mask.At(at))
				dense.If(bits.PopCount().Gt(f.Const(sparseBits)))
				dense.If(out.count.Plus(sparseBits).Gt(out.room))
				out.addPositions(bits, f.Arg("first").Add(at))
				done.Now()
			})
			start()
			for i := 0; i < wordBits; i += f.Lanes(t) {
				add(f.Whole(t, at).Plus(i))
			}
		})
		at.Set(at.Plus(wordBits))
	})
	start()
	f.Each(n.Sub(at), t, 1, func(s simd.Span) { add(s.From(at.Add(s.Start()))) })
	f.Return(out.count)
}

// A word of a mask with at most sparseBits set is taken apart bit by bit.
const wordBits, sparseBits = 64, 8

func boolsAsBits(f *simd.Func, p simd.Ptr) simd.Int {
	word := f.Const(0).Var()
	for at := 0; at < wordBits; at += f.Lanes(simd.U8) {
		word.Set(word.Or(f.Whole(simd.U8, f.Const(at)).LoadBools(p).Bits().Shl(at)))
	}
	return word
}

// addPositions appends first plus the position of each set bit. It always stores
// sparseBits of them, since a branch for each would be mispredicted.
func (a appender) addPositions(bits, first simd.Int) {
	to := a.dst.At(a.count).Var()
	a.count.Set(a.count.Add(bits.PopCount()))
	for i := range sparseBits {
		to.Plus(i).StoreInt(first.Add(bits.TrailingZeros()))
		bits = bits.And(bits.Plus(-1))
	}
}
