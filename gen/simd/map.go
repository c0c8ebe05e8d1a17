package simd

// Map sets the first n elements of dst to their value, for a kernel that memory bounds.
func (f *Func) Map(dst Ptr, n Int, value func(Span) Vec) {
	const unroll = 4
	i, step := f.Const(0).Var(), unroll*f.Lanes(dst.Elem)
	store := func(spans []Span) {
		for _, s := range spans {
			s.Store(dst, value(s))
		}
	}
	more := i.Le(n.Plus(-step))
	f.If(more, func() {
		f.fetchingAhead(dst, i, n, step, func() { f.nextGroup(i, dst.Elem, unroll, store) })
		f.Repeat(func() Cond {
			f.nextGroup(i, dst.Elem, unroll, store)
			return more
		})
	})
	f.eachGroupFrom(i, n, dst.Elem, []int{1}, store)
}

// fetchingAhead runs next, which moves i on by step, for all but the last few groups of a long dst.
// On Zen 3, asking for its lines early gains a few percent beyond the first-level cache, and loses as much within it.
func (f *Func) fetchingAhead(dst Ptr, i, n Int, step int, next func()) {
	const longBytes, aheadBytes = 32 << 10, 2 << 10
	if f.isa != AVX2 || f.streamed != "" { // on Zen 5 it loses up to a tenth, and streaming wants no lines
		return
	}
	size := dst.Elem.Size()
	f.Block(func(skip Exit) {
		skip.If(n.Lt(f.Const(longBytes / size)))
		for _, p := range f.decl.Params {
			if p.Slice && p.Name != dst.param {
				skip.If(f.Slice(p.Name).Bits().Eq(dst.Bits())) // in place, the loads fetch those lines
			}
		}
		f.While(i.Le(n.Plus(-aheadBytes/size-step)), func() {
			dst.At(i).Plus(aheadBytes / size).PrefetchElements(step)
			next()
		})
	})
}
