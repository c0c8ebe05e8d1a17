package kernels

import (
	"maps"
	"slices"

	"github.com/lanes/lanes/gen/simd"
)

func eachClassTile(f *simd.Func, body func(planeTile)) {
	eachPlaneTile(f, f.Slice("logits").Elem, func() simd.Int { return f.Len("terms") }, body)
}

// classWalk visits the planes of all classes at a few spans of a tile.
//
// The first visit copies the logits into the slice work, which holds the tile class
// after class. Planes tend to lie a power of two apart and so to share one set of
// the cache, where a second visit would not find them.
type classWalk struct {
	planeTile
	spans []simd.Span
}

func eachClassWalk(tile planeTile, body func(classWalk)) {
	tile.eachWalk(func(spans []simd.Span) { body(classWalk{tile, spans}) })
}

// global returns a span with its positions counted from the first tile's start.
func (w classWalk) global(i int) simd.Span { return w.spans[i].From(w.first.Add(w.spans[i].Start())) }

func (w classWalk) variables(start simd.Vec) []simd.Vec { return accumulators(len(w.spans), start) }

// planeSet has a variable for each of some parameters, which points to a tile of one plane.
type planeSet map[string]simd.Ptr

func (p planeTile) planes(names ...string) planeSet {
	set := planeSet{}
	for _, name := range names {
		set[name] = p.in(name)
	}
	return set
}

// eachPlane emits a loop over the classes, which moves the planes along.
func (p planeTile) eachPlane(planes planeSet, body func(class simd.Int, work simd.Ptr)) {
	f := p.f
	class, work, stride := f.Const(0).Var(), f.Slice("work").Var(), f.Arg("stride")
	end := work.At(f.Arg("classes").Times(tileBytes / p.t.Size())).Var()
	f.Repeat(func() simd.Cond {
		body(class, work)
		work.Set(work.Plus(tileBytes / p.t.Size()))
		for _, name := range slices.Sorted(maps.Keys(planes)) {
			planes[name].Advance(stride)
		}
		class.Set(class.Plus(1))
		return work.Before(end)
	})
}

// classPlace is one span in one class's plane.
type classPlace struct {
	simd.Span
	class  simd.Int
	work   simd.Ptr // a whole vector
	planes planeSet
}

// eachClass gives body the place of every span, class by class.
func (w classWalk) eachClass(planes planeSet, body func([]classPlace)) {
	w.eachPlane(planes, func(class simd.Int, work simd.Ptr) {
		places := make([]classPlace, len(w.spans))
		for i, s := range w.spans {
			places[i] = classPlace{s, class, s.In(work), planes}
		}
		body(places)
	})
}

// stage copies the logits to work, raises top to them, and returns them. A NaN
// may get lost in top, but not in the sum that follows.
func (at classPlace) stage(top simd.Vec) simd.Vec {
	x := at.Load(at.planes["logits"])
	at.work.Store(x)
	top.Set(top.FastMax(x))
	return x
}

// exponentiate turns each logit in work into e^(logit − top). Meanwhile it fetches
// the next tile of the inputs, and this one of the gradient.
func (w classWalk) exponentiate(tops simd.Ptr, inputs ...string) {
	planes := w.planes(inputs...)
	planes["grad"] = w.fetchedForStores("grad", inputs[0])
	w.eachClass(planes, func(places []classPlace) {
		for i, e := range inLockstep(w.f, len(places), func(i int) simd.Vec {
			at := places[i]
			for _, input := range inputs {
				prefetchNextTile(at.Span, planes[input])
			}
			prefetchLines(at.Span, i, []simd.Ptr{planes["grad"]})
			return expNonPositive(at.work.Load().Sub(at.In(tops).Load()))
		}) {
			places[i].work.Store(e)
		}
	})
}

// sums adds up work over the classes. That is a pass of its own, so that exponentiate has all the registers.
func (w classWalk) sums() []simd.Vec {
	f, sums := w.f, make([]compensatedSum, len(w.spans))
	for i := range sums {
		sums[i] = newCompensatedSum(f, w.t)
	}
	work := f.Slice("work").Var()
	f.For(f.Const(0), f.Arg("classes"), plainTerms, func(class simd.Int) {
		parts := w.variables(f.Splat(w.t, 0))
		countDown(f, f.Arg("classes").Sub(class).Min(f.Const(plainTerms)).Var(), func() {
			for i, s := range w.spans {
				parts[i].Set(parts[i].Add(s.In(work).Load()))
			}
			work.Set(work.Plus(tileBytes / w.t.Size()))
		})
		for i := range sums {
			sums[i].add(parts[i])
		}
	})
	return several(len(sums), func(i int) simd.Vec { return sums[i].sum })
}

// storeGradient writes the tile's gradient, if one is wanted. For each class, ofClass gives the way to compute it.
func storeGradient(tile planeTile, inputs []string, ofClass func(class simd.Int) func(classPlace) simd.Vec) {
	f := tile.f
	f.If(f.Len("grad").NonZero(), func() {
		tile.write("grad", func(cover covering) {
			planes := tile.planes(append(inputs, "grad")...)
			tile.eachPlane(planes, func(class simd.Int, work simd.Ptr) {
				gradient := ofClass(class)
				cover(func(spans []simd.Span) {
					for _, s := range spans {
						s.Store(planes["grad"], gradient(classPlace{s, class, s.In(work), planes}))
					}
				})
			})
		})
	})
}
