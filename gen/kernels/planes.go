package kernels

import "github.com/lanes/lanes/gen/simd"

// tileBytes is how much of each plane a tile covers. It is generic.EntropyWorkBytes.
const tileBytes = 512

// planeTile is the same stretch of positions in each of several planes.
//
// Kernels read it a few vectors at a time, across the planes, but write it plane
// by plane: memory takes a line here and a line there at half the speed.
type planeTile struct {
	f            *simd.Func
	t            simd.Type
	first, count simd.Int
}

func eachPlaneTile(f *simd.Func, t simd.Type, positions func() simd.Int, body func(planeTile)) {
	size, first := tileBytes/t.Size(), f.Const(0).Var()
	f.If(positions().NonZero(), func() {
		f.Repeat(func() simd.Cond {
			body(planeTile{f, t, first, positions().Sub(first).Min(f.Const(size))})
			first.Set(first.Plus(size))
			return first.Lt(positions())
		})
	})
}

// walkVectors is the most vectors of a plane that are read together.
const walkVectors = 4

// eachWalk covers the tile with groups of spans, for a walk across the planes each.
func (p planeTile) eachWalk(body func([]simd.Span)) {
	p.f.EachGroupOf(p.count, p.t, []int{walkVectors, 2, 1}, body)
}

// in returns a variable that points to the tile's first position in a slice.
func (p planeTile) in(slice string) simd.Ptr { return p.f.Slice(slice).At(p.first).Var() }

// room returns room for a value at each position.
func (p planeTile) room() simd.Ptr { return p.f.Local(p.t, tileBytes/p.t.Size()) }

// prefetchNextTile asks for what lies a tile beyond a span: there are too many planes for the CPU to follow.
func prefetchNextTile(s simd.Span, plane simd.Ptr) {
	if !s.IsPartial() {
		prefetchLines(s, s.Slot, []simd.Ptr{plane.Plus(tileBytes / plane.Elem.Size())})
	}
}

// streamable holds if the argument stream is set, and every plane of the slice starts a cache line.
func streamable(f *simd.Func, slice string) simd.Cond {
	p := f.Slice(slice)
	unaligned := p.Bits().Or(f.Arg("stride").Times(p.Elem.Size())).And(f.Const(simd.LineBytes - 1))
	return unaligned.Lt(f.Arg("stream"))
}

// covering runs body for groups of spans.
type covering func(body func([]simd.Span))

// write runs pass, which loops over the planes and stores what cover reaches of each.
// That is all of a whole tile. A shorter one would not repay the loop, and takes several passes.
// The stores bypass the caches if the slice is streamable.
func (p planeTile) write(slice string, pass func(cover covering)) {
	f, size, lanes := p.f, tileBytes/p.t.Size(), p.f.Lanes(p.t)
	wholeTile := func(body func([]simd.Span)) {
		f.For(f.Const(0), f.Const(size), 2*walkVectors*lanes, func(at simd.Int) {
			for half := range 2 {
				spans := make([]simd.Span, walkVectors)
				for i := range spans {
					spans[i] = f.Whole(p.t, at).Plus((half*walkVectors + i) * lanes)
				}
				body(spans)
			}
		})
	}
	f.StreamIf(func() simd.Cond { return streamable(f, slice) }, slice, func() {
		f.IfElse(p.count.Eq(f.Const(size)), func() { pass(wholeTile) }, func() {
			p.eachWalk(func(spans []simd.Span) { pass(func(body func([]simd.Span)) { body(spans) }) })
		})
	})
}

// fetchedForStores returns a variable with which to prefetch the planes of an output. If
// they are streamed, or absent, they must not be fetched, and it points to those of the input.
func (p planeTile) fetchedForStores(output, input string) simd.Ptr {
	f, start := p.f, p.in(output).Detached().Var()
	instead := func() { start.Set(p.in(input).Detached()) }
	f.If(f.Len(output).Eq(f.Const(0)), instead)
	if f.ISA() != simd.NEON {
		f.If(streamable(f, output), instead)
	}
	return start
}
