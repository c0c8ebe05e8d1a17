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
			Signature: "[T Float](terms, grad, logits []T, labels []int32, weights, work []T, classes, stride int, scale T)",
			Strided:   map[string]string{"grad": plane, "logits": plane},
			Tester:    "crossEntropyPlanes", Body: crossEntropyPlanes,
		},
		emit.Kernel{
			Name: "DenseEntropyPlanes", Types: emit.Over(floats...),
			Signature: "[T Float](terms, grad, logits, targets []T, ignored []bool, weights, work []T, classes, stride int, scale T)",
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
			Name: "CountLabels", Signature: "[I Index](labels []I, lo, hi I) (count int)", Types: emit.Over(indexTypes...),
			Split: emit.Elementwise, Tester: "countLabels", Body: countLabels,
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

func eachClassWalk(f *simd.Func, body func(classWalk)) {
	t := f.Slice("logits").Elem
	f.EachGroup(f.Len("terms"), t, f.Registers()/8, func(spans []simd.Span) { body(classWalk{f, t, spans}) })
}

// classPlace is one span in one class's plane.
type classPlace struct {
	simd.Span
	class  simd.Int
	work   simd.Ptr            // a whole vector
	planes map[string]simd.Ptr // by parameter
}

// each emits a loop over the classes, with body for every span and then next, if any.
func (w classWalk) each(planes []string, body func(i int, at classPlace), next func()) {
	f, work, starts := w.f, w.f.Slice("work").Var(), map[string]simd.Ptr{}
	for _, name := range planes {
		starts[name] = f.Slice(name).Var()
	}
	class := f.Const(0).Var()
	f.Repeat(func() simd.Cond {
		for i, s := range w.spans {
			body(i, classPlace{s, class, work.Plus(i * s.Lanes()), starts})
		}
		if next != nil {
			next()
		}
		work.Set(work.Plus(len(w.spans) * f.Lanes(w.t)))
		for _, name := range planes {
			starts[name].Advance(f.Arg("stride"))
		}
		class.Set(class.Plus(1))
		return class.Lt(f.Arg("classes"))
	})
}

// eachLabelled is each for a body that wants the mask of the positions labelled with the class.
func (w classWalk) eachLabelled(planes []string, body func(i int, at classPlace, labelled simd.Mask)) {
	labels, class := several(len(w.spans), w.labels), w.f.Splat(w.t.Signed(), 0).Var()
	w.each(planes,
		func(i int, at classPlace) { body(i, at, labels[i].Eq(class)) },
		func() { class.Set(class.Add(class.Const(1))) })
}

func (w classWalk) labels(i int) simd.Vec { return w.spans[i].LoadAs(w.f.Slice("labels"), w.t.Signed()) }

func (w classWalk) variables(start simd.Vec) []simd.Vec { return accumulators(len(w.spans), start) }

// prefetch asks for a later walk's part of a plane: there are too many planes for the CPU to follow.
func (at classPlace) prefetch(plane string) {
	const lineBytes, aheadBytes = 64, 512
	p := at.planes[plane]
	if size := p.Elem.Size(); !at.IsPartial() && at.Slot*at.Lanes()*size%lineBytes == 0 {
		at.In(p).Plus(aheadBytes / size).Prefetch()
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
func (at classPlace) exponentiate(sum, shifted simd.Vec) {
	fraction, power := vmath.ExpNonPositive(shifted)
	e := fraction.Mul(power)
	at.work.Store(e)
	sum.Set(sum.Add(e))
}

func crossEntropyPlanes(f *simd.Func) {
	eachClassWalk(f, func(w classWalk) {
		zero := func() simd.Vec { return f.Splat(w.t, 0) }
		top, picked := w.variables(vmath.Lowest(f, w.t)), w.variables(zero())
		w.eachLabelled([]string{"logits"}, func(i int, at classPlace, labelled simd.Mask) {
			picked[i].Set(labelled.Select(at.stage(top[i]), picked[i]))
		})
		sum := w.variables(zero())
		w.each([]string{"logits"}, func(i int, at classPlace) {
			at.prefetch("logits")
			at.exponentiate(sum[i], at.work.Load().Sub(top[i]))
		}, nil)

		// The gradient is e·share, less factor at the label.
		share, factor := make([]simd.Vec, len(w.spans)), make([]simd.Vec, len(w.spans))
		for i, s := range w.spans {
			term := vmath.LogNormal(sum[i]).Add(top[i].Sub(picked[i]))
			labels, weight := w.labels(i), f.Splat(w.t, 1).Var()
			f.If(f.Len("weights").NonZero(), func() { weight.Set(f.Slice("weights").Gather(labels.Max(labels.Const(0)))) })
			counts := labels.Gt(labels.Const(-1))
			s.Store(f.Slice("terms"), counts.Keep(term.Mul(weight)))
			factor[i] = weight.Mul(f.SplatArg("scale"))
			share[i] = factor[i].Div(sum[i])
		}
		f.If(f.Len("grad").NonZero(), func() {
			counts := make([]simd.Mask, len(w.spans))
			for i := range counts {
				counts[i] = w.labels(i).Gt(f.Splat(w.t.Signed(), -1))
			}
			w.eachLabelled([]string{"grad"}, func(i int, at classPlace, labelled simd.Mask) {
				at.prefetch("grad")
				at.Store(at.planes["grad"], counts[i].Keep(at.work.Load().Mul(share[i]).Sub(labelled.Keep(factor[i]))))
			})
		})
	})
}

// weighedLogit returns target·shifted, which is 0 for a target of 0 whatever the logit is.
func weighedLogit(target, shifted simd.Vec) simd.Vec {
	return target.Ne(target.Const(0)).Keep(target.Mul(shifted))
}

func denseEntropyPlanes(f *simd.Func) {
	target := func(at classPlace) simd.Vec {
		return at.Load(at.planes["targets"]).Mul(f.Slice("weights").At(at.class).Splat())
	}
	eachClassWalk(f, func(w classWalk) {
		zero := func() simd.Vec { return f.Splat(w.t, 0) }
		top := w.variables(vmath.Lowest(f, w.t))
		w.each([]string{"logits"}, func(i int, at classPlace) {
			at.prefetch("logits")
			at.stage(top[i])
		}, nil)
		sum, mass, dot := w.variables(zero()), w.variables(zero()), w.variables(zero())
		w.each([]string{"targets"}, func(i int, at classPlace) {
			at.prefetch("targets")
			y, shifted := target(at), at.work.Load().Sub(top[i])
			mass[i].Set(mass[i].Add(y))
			dot[i].Set(dot[i].Add(weighedLogit(y, shifted)))
			at.exponentiate(sum[i], shifted)
		}, nil)

		share, counts := make([]simd.Vec, len(w.spans)), make([]simd.Mask, len(w.spans))
		for i, s := range w.spans {
			counts[i] = s.LoadBools(f.Slice("ignored")).Not()
			s.Store(f.Slice("terms"), counts[i].Keep(weighedLogit(mass[i], vmath.LogNormal(sum[i])).Sub(dot[i])))
			share[i] = mass[i].Div(sum[i])
		}
		f.If(f.Len("grad").NonZero(), func() {
			scale := f.SplatArg("scale")
			w.each([]string{"grad", "targets"}, func(i int, at classPlace) {
				at.prefetch("grad")
				at.Store(at.planes["grad"], counts[i].Keep(at.work.Load().Mul(share[i]).Sub(target(at)).Mul(scale)))
			}, nil)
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
		fraction, power := vmath.ExpNonPositive(s.Load(logits).Sub(top))
		s.Store(grad, fraction.Mul(power).Mul(share).SubProduct(s.Load(targets), s.Load(weights)).Mul(scale))
	})
}

func countLabels(f *simd.Func) {
	labels, lo, hi := f.Slice("labels"), f.SplatArg("lo"), f.SplatArg("hi")
	outside := f.Splat(labels.Elem, 0).Var()
	f.Each(f.Len("labels"), labels.Elem, 4, func(s simd.Span) {
		x := s.Load(labels)
		outside.Set(outside.Sub(s.Only(x.Lt(lo).Or(x.Gt(hi))).Vec()))
	})
	f.Return(f.Len("labels").Sub(outside.Reduce(simd.Vec.Add).Lane(0)))
}

func narrowLabels(f *simd.Func) {
	dst, labels, ignore := f.Slice("dst"), f.Slice("labels"), f.SplatArg("ignore")
	f.Each(f.Len("dst"), labels.Elem, 4, func(s simd.Span) {
		x := s.Load(labels)
		s.Store(dst, x.Or(x.Eq(ignore).Vec()))
	})
}
