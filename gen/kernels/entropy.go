package kernels

import (
	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
	"github.com/lanes/lanes/gen/vmath"
)

func init() {
	register("entropy",
		emit.Kernel{
			Name: "CrossEntropyPlanes", Types: emit.Over(floats...),
			Signature: "[T Float](terms, grad, logits []T, labels []int32, weights, work []T, classes, stride int, scale T, stream bool)",
			Tester:    "crossEntropyPlanes", Body: crossEntropyPlanes,
		},
		emit.Kernel{
			Name: "DenseEntropyPlanes", Types: emit.Over(floats...),
			Signature: "[T Float](terms, grad, logits, targets []T, ignored []bool, weights, work []T, classes, stride int, scale T, stream bool)",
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
			Name: "NarrowLabels", Signature: "[I Index](dst []int32, labels []I, last, ignore I) (ignored, outside int)",
			Types: emit.Over(indexTypes...), Tester: "narrowLabels", Body: narrowLabels,
		},
	)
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
	log := vmath.LogOfSum(sum)
	labels, weight, term := loadLabels(f, s), sum.Const(1).Var(), log.Add(gap).Var()
	f.If(f.Len("weights").NonZero(), func() {
		weight.Set(f.Slice("weights").Gather(labels.Max(labels.Const(0))))
		term.Set(weight.Ne(weight.Const(0)).Select(term, log).Mul(weight)) // 0 silences an infinite gap, but no NaN
	})
	counts := labels.Gt(labels.Const(-1))
	s.Store(f.Slice("terms"), counts.Keep(term))
	factor := weight.Mul(f.SplatArg("scale"))
	return labelledGradient{factor.Div(sum), factor, counts}
}

func crossEntropyPlanes(f *simd.Func) {
	eachClassTile(f, func(tile planeTile) {
		tops, gaps, shares, offsets, counts := tile.room(), tile.room(), tile.room(), tile.room(), tile.room()
		// A load from the slice would wait for each store that is a whole number of pages away.
		tileLabels := tile.room().As(tile.t.Signed())
		eachClassWalk(tile, func(w classWalk) {
			top, picked := w.variables(vmath.Lowest(f, w.t)), w.variables(f.Splat(w.t, 0))
			labels, class := several(len(w.spans), func(i int) simd.Vec { return loadLabels(f, w.global(i)) }), f.Splat(w.t.Signed(), 0).Var()
			w.eachClass(w.planes("logits"), func(places []classPlace) {
				for i, at := range places {
					picked[i].Set(labels[i].Eq(class).Select(at.stage(top[i]), picked[i]))
				}
				class.Set(class.Add(class.Const(1)))
			})
			for i, s := range w.spans {
				s.In(tops).Store(top[i])
				s.In(gaps).Store(top[i].Sub(picked[i]))
				s.In(tileLabels).Store(labels[i])
			}
			w.exponentiate(tops, "logits")
			for i, sum := range w.sums() {
				s := w.spans[i]
				g := storeLabelledTerms(w.global(i), s.In(gaps).Load(), sum)
				s.In(shares).Store(g.share)
				s.In(offsets).Store(g.factor.Neg())
				s.In(counts).Store(g.counts.Vec().As(w.t))
			}
		})
		storeGradient(tile, nil, func(class simd.Int) func(classPlace) simd.Vec {
			own := class.Splat(tile.t.Signed())
			return func(at classPlace) simd.Vec {
				offset := at.In(tileLabels).Load().Eq(own).Keep(at.In(offsets).Load())
				return offset.AddProduct(at.work.Load(), at.In(shares).Load()).And(at.In(counts).Load())
			}
		})
	})
}

// weighed returns weight·x, which is 0 for a weight of 0 whatever x is.
func weighed(weight, x simd.Vec) simd.Vec { return weight.Ne(weight.Const(0)).Keep(weight.Mul(x)) }

// storeDenseTerms finishes a span of positions, given Σ y, Σ y·(logit − largest)
// and Σ e^(logit − largest). Before scaling, the gradient is e·share − y.
func storeDenseTerms(s simd.Span, mass, dot, sum simd.Vec) (share simd.Vec) {
	f := sum.Func()
	term := weighed(mass, vmath.LogOfSum(sum)).Sub(dot)
	s.Store(f.Slice("terms"), s.LoadBools(f.Slice("ignored")).Not().Keep(term))
	return mass.Div(sum)
}

func denseEntropyPlanes(f *simd.Func) {
	weight := func(class simd.Int) simd.Vec { return f.Slice("weights").At(class).Splat() }
	eachClassTile(f, func(tile planeTile) {
		tops, masses, dots, shares := tile.room(), tile.room(), tile.room(), tile.room()
		eachClassWalk(tile, func(w classWalk) {
			top := w.variables(vmath.Lowest(f, w.t))
			w.eachClass(w.planes("logits"), func(places []classPlace) {
				for i, at := range places {
					at.stage(top[i])
				}
			})
			mass, dot := w.variables(f.Splat(w.t, 0)), w.variables(f.Splat(w.t, 0))
			w.eachClass(w.planes("targets"), func(places []classPlace) {
				for i, at := range places {
					y := at.Load(at.planes["targets"]).Mul(weight(at.class))
					mass[i].Set(mass[i].Add(y))
					dot[i].Set(dot[i].Add(weighed(y, at.work.Load().Sub(top[i]))))
				}
			})
			for i, s := range w.spans {
				s.In(tops).Store(top[i])
				s.In(masses).Store(mass[i])
				s.In(dots).Store(dot[i])
			}
			w.exponentiate(tops, "logits", "targets")
			for i, sum := range w.sums() {
				s := w.spans[i]
				s.In(shares).Store(storeDenseTerms(w.global(i), s.In(masses).Load(), s.In(dots).Load(), sum))
			}
		})
		storeGradient(tile, []string{"targets"}, func(class simd.Int) func(classPlace) simd.Vec {
			weight, scale, ignored := weight(class), f.SplatArg("scale"), tile.in("ignored")
			return func(at classPlace) simd.Vec {
				y := at.Load(at.planes["targets"]).Mul(weight)
				return at.LoadBools(ignored).Not().Keep(at.work.Load().Mul(at.In(shares).Load()).Sub(y).Mul(scale))
			}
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
		dot[s.Slot].Set(dot[s.Slot].Add(weighed(y, s.Load(logits).Sub(top)).Convert(simd.F64)))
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
	t := labels.Elem
	last, ignored, outside := f.SplatArg("last").As(t.Unsigned()), f.Splat(t, 0).Var(), f.Splat(t, 0).Var()
	f.Each(f.Len("dst"), t, 4, func(s simd.Span) {
		x := s.Load(labels)
		skipped := s.Only(x.Eq(ignore))
		wrong := x.As(t.Unsigned()).Gt(last).AndNot(skipped)
		ignored.Set(skipped.Increment(ignored))
		outside.Set(wrong.Increment(outside))
		s.Store(dst, x.Or(skipped.Or(wrong).Vec()))
	})
	f.Return(ignored.Reduce(simd.Vec.Add).Lane(0), outside.Reduce(simd.Vec.Add).Lane(0))
}
