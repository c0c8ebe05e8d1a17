package kernels

import (
	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
	"github.com/lanes/lanes/gen/vmath"
)

func init() {
	register("scores",
		emit.Kernel{
			Name: "BestInRows", Signature: "(best []float32, index []int32, x []float32, width, stride int, keepNaN bool)",
			Split:  emit.Split{Items: "len(best)", Cost: "width/2 + 8", Args: "best[at:end], index[at:end], x[at*stride:], width, stride, keepNaN"},
			Tester: "bestInRows", Body: eitherNaNRule(bestInRows),
		},
		emit.Kernel{
			Name: "RaiseColumns", Signature: "(best []float32, index []int32, x []float32, rows, stride, first int, keepNaN bool)",
			Split:  emit.Split{Items: "rows", Cost: "len(best)/4 + 4", Args: "best, index, x[at*stride:], end-at, stride, first+at, keepNaN"},
			Tester: "raiseColumns", Body: eitherNaNRule(raiseColumns),
		},
		emit.Kernel{
			Name: "ForegroundAbove", Signature: "(ids []int32, scores, x []float32, classes int, threshold float32)",
			Split: emit.Split{
				Items: "len(ids) / classes", Cost: "classes + 2",
				Args: "ids[at*classes:end*classes], scores[at*classes:end*classes], x[at*(classes+1):end*(classes+1)], classes, threshold",
			},
			Tester: "foregroundAbove", Body: foregroundAbove,
		},
		emit.Kernel{
			Name: "SigmoidTargets", Signature: "(targets, masks, samples []float32)",
			Split: emit.Elementwise, Tester: "sigmoidTargets", Body: sigmoidTargets,
		},
	)
}

func eitherNaNRule(body func(f *simd.Func, keepNaN bool)) func(*simd.Func) {
	return func(f *simd.Func) {
		f.IfElse(f.Arg("keepNaN").NonZero(), func() { body(f, true) }, func() { body(f, false) })
	}
}

// raiseScore takes x and its index in the lanes where it is above best.
func raiseScore(best, index, x, xIndex simd.Vec, keepNaN bool) (newBest, newIndex simd.Vec) {
	above := x.Gt(best)
	if index = above.Select(xIndex, index); keepNaN {
		return above.Or(x.IsNaN()).Select(x, best), index
	}
	if x.Func().ISA() == simd.NEON { // whose Max would compare again
		return above.Select(x, best), index
	}
	return x.Max(best), index
}

func bestInRows(f *simd.Func, keepNaN bool) {
	x, width := f.Slice("x").Var(), f.Arg("width")
	f.Range(f.Len("best"), func(row simd.Int) {
		// As an unsigned number, the index −1 loses to every other.
		lowest, none := vmath.Lowest(f, simd.F32), vmath.Highest(f, simd.U32)
		best, index, positions := accumulators(2, lowest), accumulators(2, none), f.Iota(simd.U32).Var()
		f.Each(width, simd.F32, len(best), func(s simd.Span) {
			newBest, newIndex := raiseScore(best[s.Slot], index[s.Slot], s.Else(s.Load(x), lowest), positions, keepNaN)
			index[s.Slot].Set(newIndex)
			best[s.Slot].Set(newBest)
			positions.Set(positions.Add(positions.Const(float64(s.Lanes()))))
		})
		larger := simd.Vec.FastMax
		if keepNaN {
			larger = vmath.Maximum
		}
		top := simd.Tree(best, larger).Reduce(larger)
		holders := several(len(best), func(i int) simd.Vec { return best[i].Eq(top).Select(index[i], none) })
		f.Slice("best").At(row).StoreLow(top.Add(top.Const(0)), 1)
		f.Slice("index").At(row).StoreLow(simd.Tree(holders, simd.Vec.Min).Reduce(simd.Vec.Min).As(simd.I32), 1)
		x.Advance(f.Arg("stride"))
	})
}

// raiseColumns takes four rows in a pass: few enough for the prefetcher to follow,
// and enough that best and index are a small part of the traffic.
func raiseColumns(f *simd.Func, keepNaN bool) {
	x, row := f.Slice("x").Var(), f.Const(0).Var()
	for _, together := range []int{4, 1} {
		f.Block(func(done simd.Exit) {
			f.Repeat(func() simd.Cond {
				done.If(row.Plus(together).Gt(f.Arg("rows")))
				numbers := several(together, func(i int) simd.Vec { return f.Arg("first").Add(row).Plus(i).Splat(simd.I32) })
				rows := make([]simd.Ptr, together)
				for i := range rows {
					rows[i] = x.Var()
					x.Advance(f.Arg("stride"))
				}
				bestAt, indexAt := f.Slice("best"), f.Slice("index")
				f.Each(f.Len("best"), simd.F32, 1, func(s simd.Span) {
					best, index := s.Load(bestAt), s.Load(indexAt)
					for i := range rows {
						best, index = raiseScore(best, index, s.Load(rows[i]), numbers[i], keepNaN)
					}
					s.Store(bestAt, best)
					s.Store(indexAt, index)
				})
				row.Set(row.Plus(together))
				return row.Lt(f.Arg("rows"))
			})
		})
	}
}

func foregroundAbove(f *simd.Func) {
	ids, scores, x := f.Slice("ids").Var(), f.Slice("scores").Var(), f.Slice("x").Var()
	end, classes, threshold := ids.At(f.Len("ids")).Var(), f.Arg("classes"), f.SplatArg("threshold")
	f.While(ids.Before(end), func() {
		f.Each(classes, simd.F32, 1, func(s simd.Span) {
			score := s.Load(x.Plus(1))
			above := score.Gt(threshold)
			s.Store(ids, above.Select(s.Start().Splat(simd.I32).Add(f.Iota(simd.I32)), f.Splat(simd.I32, -1)))
			s.Store(scores, above.Keep(score))
		})
		ids.Advance(classes)
		scores.Advance(classes)
		x.Advance(classes.Plus(1))
	})
}

func sigmoidTargets(f *simd.Func) {
	targets, masks, samples := f.Slice("targets"), f.Slice("masks"), f.Slice("samples")
	f.Each(f.Len("samples"), simd.F32, 2, func(s simd.Span) {
		sample := s.Load(samples)
		size, tiny, one := sample.Abs(), sample.Const(1e-5), sample.Const(1)
		s.Store(targets, size.Lt(tiny).Select(sample.Const(-1), halved(sample.Add(one))))
		s.Store(masks, size.Gt(tiny).Keep(one))
	})
}
