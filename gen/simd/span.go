package simd

import "slices"

// Span is a vector's worth of consecutive positions, or fewer at the end of a
// slice. Its loads and stores touch no other element, so the same code serves
// a loop's body and its tail.
type Span struct {
	// Slot is the span's place in an unrolled loop, for choosing an accumulator.
	Slot int

	f      *Func
	lane   Type // sets the number of positions
	start  Int
	offset int
	part   *part // nil if every position exists
}

type part struct {
	count     Int
	mask      Mask
	mayBeFull bool
}

// Whole returns the span of a full vector of t from position start.
func (f *Func) Whole(t Type, start Int) Span { return Span{f: f, lane: t, start: start} }

// Partial returns the span of count positions from start: from none to a full vector of t.
func (f *Func) Partial(t Type, start, count Int) Span {
	return Span{f: f, lane: t, start: start, part: &part{count, f.FirstLanes(t, count), true}}
}

// Each covers positions 0 to n-1 with spans of a vector of t, in order. It
// emits body unroll times for the main loop, once for leftover vectors and once
// for the tail. Where slices differ in type, t is usually the widest.
func (f *Func) Each(n Int, t Type, unroll int, body func(Span)) {
	f.EachGroup(n, t, unroll, func(spans []Span) {
		for _, s := range spans {
			body(s)
		}
	})
}

// EachGroup is Each for a body that wants the spans of one iteration together:
// unroll of them in the main loop, and one at a time after it.
func (f *Func) EachGroup(n Int, t Type, unroll int, body func([]Span)) {
	f.EachGroupOf(n, t, slices.Compact([]int{unroll, 1}), body)
}

// EachGroupOf is EachGroup with a loop for each size of group. The sizes fall to 1.
func (f *Func) EachGroupOf(n Int, t Type, sizes []int, body func([]Span)) {
	f.eachGroupFrom(f.Const(0).Var(), n, t, sizes, body)
}

func (f *Func) eachGroupFrom(i, n Int, t Type, sizes []int, body func([]Span)) {
	for _, vectors := range sizes {
		f.While(i.Le(n.Plus(-vectors*f.Lanes(t))), func() { f.nextGroup(i, t, vectors, body) })
	}
	f.If(i.Lt(n), func() {
		tail := f.Partial(t, i, n.Sub(i))
		tail.part.mayBeFull = false
		body([]Span{tail})
	})
}

// nextGroup gives body so many whole spans from i, and moves that variable past them.
func (f *Func) nextGroup(i Int, t Type, vectors int, body func([]Span)) {
	spans := make([]Span, vectors)
	for slot := range spans {
		spans[slot] = Span{Slot: slot, f: f, lane: t, start: i, offset: slot * f.Lanes(t)}
	}
	body(spans)
	i.Set(i.Plus(vectors * f.Lanes(t)))
}

// Lanes returns the number of positions in a full span.
func (s Span) Lanes() int { return s.f.Lanes(s.lane) }

// IsPartial reports whether some positions may be missing.
func (s Span) IsPartial() bool { return s.part != nil }

// Start returns the first position.
func (s Span) Start() Int { return s.start.Plus(s.offset) }

// Plus returns the span n positions on.
func (s Span) Plus(n int) Span {
	s.offset += n
	return s
}

// From returns a span of as many positions, from start.
func (s Span) From(start Int) Span {
	s.start, s.offset = start, 0
	return s
}

// Positions returns the position of each lane.
func (s Span) Positions(t Type) Vec {
	if start, known := s.start.known(); known {
		return s.f.Vector(t, func(lane int) int { return start + s.offset + lane })
	}
	return s.start.Splat(t).Add(s.f.Vector(t, func(lane int) int { return s.offset + lane }))
}

// Count returns the number of positions.
func (s Span) Count() Int {
	if s.part == nil {
		return s.f.Const(s.Lanes())
	}
	return s.part.count
}

// In returns the address of the span's first position in the slice at p.
func (s Span) In(p Ptr) Ptr { return p.At(s.start).Plus(s.offset) }

// Only clears the lanes of m whose positions are missing.
func (s Span) Only(m Mask) Mask {
	if s.part == nil {
		return m
	}
	return m.And(s.part.mask)
}

// Else returns v, with fill in the lanes whose positions are missing.
func (s Span) Else(v, fill Vec) Vec {
	if s.part == nil {
		return v
	}
	return s.part.mask.Select(v, fill)
}

// Split divides the span into spans of a vector of t, which is no narrower.
func (s Span) Split(t Type) []Span {
	lanes := s.f.Lanes(t)
	if lanes == s.Lanes() {
		return []Span{s}
	}
	return s.pieces(t, s.Lanes()/lanes, s.start, s.offset, s.Count())
}

// Rows takes the span's positions as rows of cols elements, and returns the
// cols spans that cover those elements.
func (s Span) Rows(cols int) []Span {
	return s.pieces(s.lane, cols, s.start.Times(cols), s.offset*cols, s.Count().Times(cols))
}

// pieces covers count positions from start+offset with n spans.
func (s Span) pieces(t Type, n int, start Int, offset int, count Int) []Span {
	f, lanes := s.f, s.f.Lanes(t)
	spans := make([]Span, n)
	for i := range spans {
		spans[i] = f.Whole(t, start)
		if s.part != nil {
			spans[i] = f.Partial(t, start, count.Plus(-i*lanes).Max(f.Const(0)).Min(f.Const(lanes)))
		}
		spans[i].Slot, spans[i].offset = s.Slot, offset+i*lanes
	}
	return spans
}

// Load reads the span's elements into the low lanes. The other lanes are zero.
func (s Span) Load(p Ptr) Vec {
	require(p.Elem.Size() <= s.lane.Size(), "Load of elements wider than the span's: use Split")
	if p = s.In(p); s.part == nil {
		return p.LoadLow(s.Lanes())
	}
	if loader, ok := s.f.target.(MaskedLoader); ok && (s.f.IsPredicated() || p.Elem.Size() == max(4, s.lane.Size())) {
		return s.f.vector(p.Elem, loader.MaskedLoad(p.Elem, p.addr, s.part.mask.reg))
	}
	return s.loadInPieces(p)
}

// LoadAs is Load followed by [Vec.Convert].
func (s Span) LoadAs(p Ptr, t Type) Vec {
	if s.part == nil && t.Size() == s.lane.Size() && p.Elem.Size() < t.Size() && !p.Elem.IsFloat() && !t.IsFloat() {
		return s.f.vector(t, s.f.target.LoadWiden(p.Elem, t, s.In(p).addr))
	}
	return s.Load(p).Convert(t)
}

// Store writes the span's elements, converted as by [Vec.Convert].
func (s Span) Store(p Ptr, v Vec) {
	if p.Elem.Size() > s.lane.Size() {
		require(p.Elem.Size() == 2*s.lane.Size() && v.Type.Size() == s.lane.Size(), "Store can only double the width")
		halves := s.Split(p.Elem)
		halves[0].Store(p, v)
		halves[1].Store(p, v.Upper())
		return
	}
	p, v = s.In(p), v.Convert(p.Elem)
	if s.part == nil {
		p.StoreLow(v, s.Lanes())
	} else if predicated, ok := s.f.target.(Predicated); ok {
		predicated.MaskedStore(p.Elem, p.forWriting(), v.reg, s.part.mask.reg)
	} else {
		s.storeInPieces(p, v)
	}
}

// LoadBools reads the span's bools as a mask, which is clear where positions are missing.
func (s Span) LoadBools(p Ptr) Mask {
	v := s.LoadAs(p, s.lane.Signed())
	return v.Gt(v.Const(0))
}

// StoreBools writes a mask as bools.
func (s Span) StoreBools(p Ptr, m Mask) { s.Store(p, m.Keep(s.f.Splat(m.width, 1))) }

// StoreBools is [Span.StoreBools] for consecutive spans. Where it can, it narrows their masks together.
func StoreBools(p Ptr, spans []Span, mask func(Span) Mask) {
	first := spans[0]
	packer, ok := first.f.target.(MaskPacker)
	if !ok || len(spans) != 4 || first.lane.Size() != 4 {
		for _, s := range spans {
			s.StoreBools(p, mask(s))
		}
		return
	}
	var masks [4]Reg
	for i, s := range spans {
		masks[i] = mask(s).reg
	}
	bytes := first.f.vector(p.Elem, packer.PackMasks(masks))
	first.In(p).Store(bytes.And(bytes.Const(1)))
}

// LoadColumns takes the span's positions as rows of cols elements, and returns
// one vector per column.
func (s Span) LoadColumns(p Ptr, cols int) []Vec {
	vs := make([]Vec, cols)
	s.eachOfRows(cols, func(i int, piece Span) { vs[i] = piece.Load(p) })
	return Deinterleave(vs)
}

// StoreColumns undoes LoadColumns.
func (s Span) StoreColumns(p Ptr, columns []Vec) {
	vs := Interleave(columns)
	s.eachOfRows(len(vs), func(i int, piece Span) { piece.Store(p, vs[i]) })
}

// eachOfRows visits the spans of Rows, making each only when it is needed to
// spare registers.
func (s Span) eachOfRows(cols int, visit func(int, Span)) {
	start, count := s.start.Times(cols), s.Count().Times(cols)
	for i := range cols {
		skip := i * s.Lanes()
		visit(i, s.pieces(s.lane, 1, start, s.offset*cols+skip, count.Plus(-skip))[0])
	}
}

// pieceSizes lists the powers of two that may make up a partial span's count, smallest first.
func (s Span) pieceSizes() []int {
	var sizes []int
	for n := 1; n < s.Lanes() || n == s.Lanes() && s.part.mayBeFull; n *= 2 {
		sizes = append(sizes, n)
	}
	return sizes
}

// loadInPieces makes one load for each set bit of the count, from the last
// element to the first, sliding up what it has.
func (s Span) loadInPieces(p Ptr) Vec {
	f, count, v := s.f, s.part.count, s.f.Splat(p.Elem, 0).Var()
	p = p.Var()
	for _, n := range s.pieceSizes() {
		f.If(count.Has(n), func() {
			if n == s.Lanes() {
				v.Set(p.LoadLow(n))
				return
			}
			piece := p.At(count.RoundDown(2 * n)).LoadLow(n)
			if n > 1 {
				piece = piece.Or(v.with(f.target.Slide(v.reg, n*p.Elem.Size())))
			}
			v.Set(piece)
		})
	}
	return v.As(p.Elem)
}

// storeInPieces is the reverse of loadInPieces. It is faster than AVX2's masked
// store, which takes dozens of cycles on Zen 3.
func (s Span) storeInPieces(p Ptr, v Vec) {
	sizes := s.pieceSizes()
	p, v = p.Var(), v.Var()
	for i := len(sizes) - 1; i >= 0; i-- {
		n := sizes[i]
		s.f.If(s.part.count.Has(n), func() {
			s.f.target.Store(p.forWriting(), v.reg, n*p.Elem.Size())
			if n < s.Lanes() {
				v.Set(v.with(s.f.target.Slide(v.reg, -n*p.Elem.Size())))
				p.Set(p.Plus(n))
			}
		})
	}
}
