package kernels

import (
	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
	"github.com/lanes/lanes/gen/vmath"
)

func init() {
	const plane = "len(terms), stride"
	register("entropy",
		emit.Kernel{
			Name: "CrossEntropyPlanes", Types: emit.Over(floats...),
			Signature: "[T Float](terms, grad, logits []T, labels []int32, weights, work []T, classes, stride int, scale T, stream bool)",
			Strided:   map[string]string{"grad": plane, "logits": plane},
			Tester:    "crossEntropyPlanes", Body: crossEntropyPlanes,
		},
		emit.Kernel{
			Name: "DenseEntropyPlanes", Types: emit.Over(floats...),
			Signature: "[T Float](terms, grad, logits, targets []T, ignored []bool, weights, work []T, classes, stride int, scale T, stream bool)",
			Strided:   map[string]string{"grad": plane, "logits": plane, "targets": plane},
			Tester:    "denseEntropyPlanes", Body: denseEntropyPlanes,
		},
		emit.Kernel{
			Name: "DenseEntropySums", Types: emit.Over(floats...),
			Signature: "[T Float](logits, targets, weights []T, top T) (mass, dot float64)",
			Tester:    "denseEntropySums", Body: denseEntropySums,
		},
		emit.Kernel{
			Name: "DenseEntropyGrad", Types: emit.Over(floats...),
			Signature: "[T Float](grad, logits, targets, weights []T, top, share, scale T)",
			Split:     emit.Elementwise.Costing("2"), Tester: "denseEntropyGrad", Body: denseEntropyGrad,
		},
		emit.Kernel{
			Name: "NarrowLabels", Signature: "[I Index](dst []int32, labels []I, ignore I)", Types: emit.Over(indexTypes...),
			Split: emit.Elementwise, Tester: "narrowLabels", Body: narrowLabels,
		},
	)
}

// classWalk visits the planes of all classes at a few spans of positions.
//
// The first visit copies the logits into the slice work, class after class.
// Planes tend to lie a power of two apart and so to share one set of the cache,
// where a second visit would not find them.
type classWalk struct {
	f     *simd.Func
	t     simd.Type
	spans []simd.Span
}

func eachClassWalk(f *simd.Func, registersPerSpan int, body func(classWalk)) {
	t := f.Slice("logits").Elem
	f.EachGroup(f.Len("terms"), t, f.Registers()/registersPerSpan, func(spans []simd.Span) { body(classWalk{f, t, spans}) })
}

// classPlace is one span in one class's plane.
type classPlace struct {
	simd.Span
	class  simd.Int
	work   simd.Ptr            // a whole vector
	planes map[string]simd.Ptr // by parameter
}

// eachClass emits a loop over the classes, and gives body the place of every span.
func (w classWalk) eachClass(planes []string, body func([]classPlace)) {
	f, work, starts := w.f, w.f.Slice("work").Var(), map[string]simd.Ptr{}
	for _, name := range planes {
		starts[name] = f.Slice(name).Var()
	}
	class := f.Const(0).Var()
	f.Repeat(func() simd.Cond {
		places := make([]classPlace, len(w.spans))
		for i, s := range w.spans {
			places[i] = classPlace{s, class, work.Plus(i * s.Lanes()), starts}
		}
		body(places)
		work.Set(work.Plus(len(w.spans) * f.Lanes(w.t)))
		for _, name := range planes {
			starts[name].Advance(f.Arg("stride"))
		}
		class.Set(class.Plus(1))
		return class.Lt(f.Arg("classes"))
	})
}

// each runs body at every span of every class.
func (w classWalk) each(planes []string, body func(i int, at classPlace)) {
	w.eachClass(planes, func(places []classPlace) { w.f.Lockstep(len(places), func(i int) { body(i, places[i]) }) })
}

// eachLabelled is each for a body that wants the mask of the positions labelled with the class.
func (w classWalk) eachLabelled(planes []string, body func(i int, at classPlace, labelled simd.Mask)) {
	labels := several(len(w.spans), func(i int) simd.Vec { return loadLabels(w.f, w.spans[i]) })
	class := w.f.Splat(w.t.Signed(), 0).Var()
	w.eachClass(planes, func(places []classPlace) {
		for i, at := range places {
			body(i, at, labels[i].Eq(class))
		}
		class.Set(class.Add(class.Const(1)))
	})
}

func (w classWalk) variables(start simd.Vec) []simd.Vec { return accumulators(len(w.spans), start) }

func (w classWalk) sums() []compensatedSum {
	sums := make([]compensatedSum, len(w.spans))
	for i := range sums {
		sums[i] = newCompensatedSum(w.f, w.t)
	}
	return sums
}

// prefetch asks for a later walk's part of a plane: there are too many planes for the CPU to follow.
func (at classPlace) prefetch(plane string) {
	const aheadBytes = 512
	if p := at.planes[plane]; !at.IsPartial() {
		prefetchLines(at.Span, at.Slot, []simd.Ptr{p.Plus(aheadBytes / p.Elem.Size())})
	}
}

// stage copies the logits to work, raises top to them, and returns them. A NaN
// may get lost in top, but not in the sum that follows.
func (at classPlace) stage(top simd.Vec) simd.Vec {
	x := at.Load(at.planes["logits"])
	at.work.Store(x)
	top.Set(top.FastMax(x))
	return x
}

// exponentiate puts e^shifted into work, and adds it to sum.
func (at classPlace) exponentiate(sum compensatedSum, shifted simd.Vec) {
	e := expNonPositive(shifted)
	at.work.Store(e)
	sum.add(e)
}

// ifGradient runs body if a gradient is wanted, with the way to store it.
func ifGradient(f *simd.Func, body func(store func(classPlace, simd.Vec))) {
	f.If(f.Len("grad").NonZero(), func() {
		storePlanes(f, "grad", func(streaming bool) {
			body(func(at classPlace, v simd.Vec) {
				if !streaming {
					at.prefetch("grad")
				}
				at.Store(at.planes["grad"], v)
			})
		})
	})
}

func loadLabels(f *simd.Func, s simd.Span) simd.Vec {
	return s.LoadAs(f.Slice("labels"), f.Slice("logits").Elem.Signed())
}

// labelledGradient turns exponentials into the gradient: e·share, less factor at the label.
type labelledGradient struct {
	share, factor simd.Vec
	counts        simd.Mask
}

func (g labelledGradient) of(e simd.Vec, labelled simd.Mask) simd.Vec {
	return g.counts.Keep(e.Mul(g.share).Sub(labelled.Keep(g.factor)))
}

// storeLabelledTerms finishes a span of positions, given how far each label's
// logit is below the largest, and Σ e^(logit − largest).
func storeLabelledTerms(s simd.Span, gap, sum simd.Vec) labelledGradient {
	f := sum.Func()
	term := vmath.LogNormal(sum).Add(gap)
	labels, weight := loadLabels(f, s), sum.Const(1).Var()
	f.If(f.Len("weights").NonZero(), func() { weight.Set(f.Slice("weights").Gather(labels.Max(labels.Const(0)))) })
	counts := labels.Gt(labels.Const(-1))
	s.Store(f.Slice("terms"), counts.Keep(term.Mul(weight)))
	factor := weight.Mul(f.SplatArg("scale"))
	return labelledGradient{factor.Div(sum), factor, counts}
}

func crossEntropyPlanes(f *simd.Func) {
	eachClassWalk(f, 8, func(w classWalk) {
		top, picked := w.variables(vmath.Lowest(f, w.t)), w.variables(f.Splat(w.t, 0))
		w.eachLabelled([]string{"logits"}, func(i int, at classPlace, labelled simd.Mask) {
			picked[i].Set(labelled.Select(at.stage(top[i]), picked[i]))
		})
		sum := w.sums()
		w.each([]string{"logits"}, func(i int, at classPlace) {
			at.prefetch("logits")
			at.exponentiate(sum[i], at.work.Load().Sub(top[i]))
		})

		grads := make([]labelledGradient, len(w.spans))
		for i, s := range w.spans {
			grads[i] = storeLabelledTerms(s, top[i].Sub(picked[i]), sum[i].sum)
		}
		ifGradient(f, func(store func(classPlace, simd.Vec)) {
			w.eachLabelled([]string{"grad"}, func(i int, at classPlace, labelled simd.Mask) {
				store(at, grads[i].of(at.work.Load(), labelled))
			})
		})
	})
}

// weighedLogit returns target·shifted, which is 0 for a target of 0 whatever the logit is.
func weighedLogit(target, shifted simd.Vec) simd.Vec {
	return target.Ne(target.Const(0)).Keep(target.Mul(shifted))
}

// storeDenseTerms finishes a span of positions, given Σ y, Σ y·(logit − largest)
// and Σ e^(logit − largest). Before scaling, the gradient is e·share − y where counts is set.
func storeDenseTerms(s simd.Span, mass, dot, sum simd.Vec) (share simd.Vec, counts simd.Mask) {
	f := sum.Func()
	term := weighedLogit(mass, vmath.LogNormal(sum)).Sub(dot)
	counts = s.LoadBools(f.Slice("ignored")).Not()
	s.Store(f.Slice("terms"), counts.Keep(term))
	return mass.Div(sum), counts
}

func denseEntropyPlanes(f *simd.Func) {
	target := func(at classPlace) simd.Vec {
		return at.Load(at.planes["targets"]).Mul(f.Slice("weights").At(at.class).Splat())
	}
	eachClassWalk(f, 16, func(w classWalk) {
		top := w.variables(vmath.Lowest(f, w.t))
		w.each([]string{"logits"}, func(i int, at classPlace) {
			at.prefetch("logits")
			at.stage(top[i])
		})
		sum, mass, dot := w.sums(), w.variables(f.Splat(w.t, 0)), w.variables(f.Splat(w.t, 0))
		w.each([]string{"targets"}, func(i int, at classPlace) {
			at.prefetch("targets")
			y, shifted := target(at), at.work.Load().Sub(top[i])
			mass[i].Set(mass[i].Add(y))
			dot[i].Set(dot[i].Add(weighedLogit(y, shifted)))
			at.exponentiate(sum[i], shifted)
		})

		share, counts := make([]simd.Vec, len(w.spans)), make([]simd.Mask, len(w.spans))
		for i, s := range w.spans {
			share[i], counts[i] = storeDenseTerms(s, mass[i], dot[i], sum[i].sum)
		}
		ifGradient(f, func(store func(classPlace, simd.Vec)) {
			scale := f.SplatArg("scale")
			w.each([]string{"grad", "targets"}, func(i int, at classPlace) {
				store(at, counts[i].Keep(at.work.Load().Mul(share[i]).Sub(target(at)).Mul(scale)))
			})
		})
	})
}

func denseEntropySums(f *simd.Func) {
	logits, targets, weights, top := f.Slice("logits"), f.Slice("targets"), f.Slice("weights"), f.SplatArg("top")
	const unroll = 2
	mass, dot := accumulators(unroll, f.Splat(simd.F64, 0)), accumulators(unroll, f.Splat(simd.F64, 0))
	f.Each(f.Len("logits"), simd.F64, unroll, func(s simd.Span) {
		y := s.Load(targets).Mul(s.Load(weights))
		mass[s.Slot].Set(mass[s.Slot].Add(y.Convert(simd.F64)))
		dot[s.Slot].Set(dot[s.Slot].Add(weighedLogit(y, s.Load(logits).Sub(top)).Convert(simd.F64)))
	})
	total := func(sums []simd.Vec) simd.Int { return simd.Tree(sums, simd.Vec.Add).Reduce(simd.Vec.Add).Lane(0) }
	f.Return(total(mass), total(dot))
}

func denseEntropyGrad(f *simd.Func) {
	grad, logits, targets, weights := f.Slice("grad"), f.Slice("logits"), f.Slice("targets"), f.Slice("weights")
	top, share, scale := f.SplatArg("top"), f.SplatArg("share"), f.SplatArg("scale")
	f.Each(f.Len("grad"), grad.Elem, 2, func(s simd.Span) {
		s.Store(grad, expNonPositive(s.Load(logits).Sub(top)).Mul(share).SubProduct(s.Load(targets), s.Load(weights)).Mul(scale))
	})
}

func narrowLabels(f *simd.Func) {
	dst, labels, ignore := f.Slice("dst"), f.Slice("labels"), f.SplatArg("ignore")
	f.Each(f.Len("dst"), labels.Elem, 4, func(s simd.Span) {
		x := s.Load(labels)
		s.Store(dst, x.Or(x.Eq(ignore).Vec()))
	})
}
