package kernels

import (
	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
)

// The caller bounds the work of these kernels, as of those over planes.

func init() {
	register("entropyrows", emit.Kernel{
		Name: "CrossEntropyRows", Types: emit.Over(floats...),
		Signature: "[T Float](terms, grad, logits []T, labels []int32, weights []T, classes int, scale T)",
		Tester:    "crossEntropyRows", Body: crossEntropyRows,
	})
	register("denserows", emit.Kernel{
		Name: "DenseEntropyRows", Types: emit.Over(floats...),
		Signature: "[T Float](terms, grad, logits, targets []T, ignored []bool, weights []T, classes int, scale T)",
		Tester:    "denseEntropyRows", Body: denseEntropyRows,
	})
}

func crossEntropyRows(f *simd.Func) {
	narrow := narrowRows(f.Slice("logits").Elem)
	f.IfElse(f.Arg("classes").Le(f.Const(narrow)),
		func() { f.Switch(f.Arg("classes"), 1, narrow, func(classes int) { crossEntropyNarrow(f, classes) }) },
		func() { crossEntropyWide(f, narrow+1) })
}

// crossEntropyNarrow puts a row in each lane.
func crossEntropyNarrow(f *simd.Func, classes int) {
	t := f.Slice("logits").Elem
	f.Each(f.Len("terms"), t, 1, func(s simd.Span) {
		vs := s.LoadColumns(f.Slice("logits"), classes)
		top := simd.Tree(vs, simd.Vec.FastMax)
		labelled := func(labels simd.Vec, class int) simd.Mask { return labels.Eq(labels.Const(float64(class))) }
		labels, picked := loadLabels(f, s), vs[0]
		for c := 1; c < classes; c++ {
			picked = labelled(labels, c).Select(vs[c], picked)
		}
		gap, odds := top.Sub(picked), f.Local(t, classes*s.Lanes()) // AVX2 has too few registers to keep them
		var sum expSum
		for c, v := range vs {
			e := expNonPositive(v.Sub(top))
			odds.Plus(c * s.Lanes()).Store(e)
			sum.add(e)
		}
		grad := storeLabelledTerms(s, gap, sum.total)
		f.If(f.Len("grad").NonZero(), func() {
			labels := loadLabels(f, s)
			s.StoreColumns(f.Slice("grad"), several(classes, func(c int) simd.Vec {
				return grad.of(odds.Plus(c*s.Lanes()).Load(), labelled(labels, c))
			}))
		})
	})
}

// entropyGroup is a group of rows, or a batch of groups.
type entropyGroup struct {
	rowGroups
	first simd.Int // the number of its first row
}

func eachEntropyGroup(f *simd.Func, groups, shortest int, body func(entropyGroup)) {
	first := f.Const(0).Var()
	eachRowBatch(f, f.Slice("logits").Elem, groups, f.Len("logits"), f.Arg("classes"), shortest, nil, func(g rowGroups) {
		body(entropyGroup{g, first})
		first.Set(first.Add(g.rows))
	})
}

// in returns where the group starts in each of the named slices.
func (g entropyGroup) in(names ...string) []simd.Ptr {
	starts := make([]simd.Ptr, len(names))
	for i, name := range names {
		starts[i] = g.f.Slice(name).At(g.first.Mul(g.cols))
	}
	return starts
}

func (g entropyGroup) span() simd.Span { return g.f.Partial(g.t, g.first, g.rows) }

// peaksAndSums returns each row's largest logit and Σ e^(logit − peak). If there
// is a gradient, it gets the terms of those sums.
func (g entropyGroup) peaksAndSums() (peaks perRow, sums simd.Vec) {
	f := g.f
	peaks, sums = keepPerRow(f.Splat(g.t, 0)), f.Splat(g.t, 0).Var()
	keep := func(p perRow, s simd.Vec) {
		peaks.lanes.Store(p.lanes.Load())
		sums.Set(s)
	}
	f.IfElse(f.Len("grad").NonZero(),
		func() {
			keep(g.rowGroups.peaksAndSums(g.in("logits")[0].Var(), turnedColumns(f), true, g.in("grad")[0].Var()))
		},
		func() { keep(g.rowGroups.peaksAndSums(g.in("logits")[0].Var(), turnedColumns(f), false)) })
	return peaks, sums
}

// rewrite replaces every vector of the row at p.
func (r row) rewrite(p simd.Ptr, value func(piece) simd.Vec) {
	r.read(p, func(pieces []piece, _ bool) {
		for _, piece := range pieces {
			piece.Store(p, value(piece))
		}
	})
}

// picked returns each row's logit at its label, or its first if it is ignored.
func (g entropyGroup) picked() simd.Vec {
	f, labels := g.f, g.span().Load(g.f.Slice("labels"))
	places, logits := keepPerRow(g.starts().Add(labels.Max(labels.Const(0)))).lanes, g.in("logits")[0].Var()
	return f.LoadLanes(f.Lanes(g.t), func(row int) simd.Ptr { return logits.At(places.Plus(row).LoadInt()) })
}

func crossEntropyWide(f *simd.Func, shortest int) {
	eachEntropyGroup(f, batchGroups, shortest, func(batch entropyGroup) {
		gaps, sums, shares, factors := batch.perRowOfBatch(), batch.perRowOfBatch(), batch.perRowOfBatch(), batch.perRowOfBatch()
		batch.eachGroup(nil, func(rows rowGroups, first simd.Int) {
			g, gap := entropyGroup{rows, batch.first.Add(first)}, gaps.lanes.At(first)
			gap.Store(g.picked())
			peaks, sum := g.peaksAndSums()
			gap.Store(peaks.lanes.Load().Sub(gap.Load()))
			sums.lanes.At(first).Store(sum)
		})
		f.Each(batch.rows, batch.t, 1, func(s simd.Span) {
			grad := storeLabelledTerms(s.From(batch.first.Add(s.Start())), s.In(gaps.lanes).Load(), s.In(sums.lanes).Load())
			s.In(shares.lanes).Store(grad.share)
			s.In(factors.lanes).Store(grad.counts.Keep(grad.factor))
		})
		f.If(f.Len("grad").NonZero(), func() {
			batch.each(batch.in("grad"), func(r row, at []simd.Ptr) {
				share, label := shares.of(r), f.Slice("labels").At(batch.first.Add(r.number)).LoadInt()
				counts := label.Splat(r.t.Signed()).Gt(f.Splat(r.t.Signed(), -1))
				r.rewrite(at[0], func(p piece) simd.Vec { return counts.Keep(p.value.Mul(share)) })
				labelled := at[0].At(label.Max(f.Const(0)))
				labelled.StoreLow(labelled.LoadLow(1).Sub(factors.of(r)), 1)
			})
		})
	})
}

func denseEntropyRows(f *simd.Func) {
	eachEntropyGroup(f, 1, 1, func(g entropyGroup) {
		target := func(p piece, targets simd.Ptr) simd.Vec { return p.Load(targets).Mul(p.Load(f.Slice("weights"))) }
		total := func(r row, p simd.Ptr, value func(piece) simd.Vec) simd.Vec {
			return r.combine(p, simd.Vec.Add, f.Splat(g.t, 0), func(p piece) simd.Vec { return p.once(value(p)) })
		}
		// This comes first, since the gradient may overwrite the logits.
		peaks := keepPerRow(rowPeaks(g.rowGroups, g.in("logits")[0]))
		dot := g.reduce(g.t, simd.Vec.Add, g.in("logits", "targets"), func(r row, at []simd.Ptr) simd.Vec {
			peak := peaks.of(r)
			return total(r, at[0], func(p piece) simd.Vec { return weighed(target(p, at[1]), p.value.Sub(peak)) })
		})
		sums, sum := f.Splat(g.t, 0).Var(), func(s softmax, slices ...string) simd.Vec {
			return g.reduce(g.t, simd.Vec.Add, g.in(slices...), func(r row, at []simd.Ptr) simd.Vec {
				return s.rowSum(r, at[len(at)-1], at[0], peaks.of(r))
			})
		}
		f.IfElse(f.Len("grad").NonZero(),
			func() { sums.Set(sum(softmax{}, "logits", "grad")) },
			func() { sums.Set(sum(softmax{log: true}, "logits")) })
		mass := g.reduce(g.t, simd.Vec.Add, g.in("targets"), func(r row, at []simd.Ptr) simd.Vec {
			return total(r, at[0], func(p piece) simd.Vec { return p.value.Mul(p.Load(f.Slice("weights"))) })
		})
		share := storeDenseTerms(g.span(), mass, dot, sums)
		f.If(f.Len("grad").NonZero(), func() {
			shares, scale := keepPerRow(share), f.SplatArg("scale")
			g.each(g.in("grad", "targets"), func(r row, at []simd.Ptr) {
				share, ignored := shares.of(r), f.Slice("ignored").At(g.first.Add(r.number)).LoadInt().Splat(g.t.Signed())
				counts := ignored.Eq(ignored.Const(0))
				r.rewrite(at[0], func(p piece) simd.Vec { return counts.Keep(p.value.Mul(share).Sub(target(p, at[1])).Mul(scale)) })
			})
		})
	})
}
