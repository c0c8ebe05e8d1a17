package kernels

import (
	"math"

	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
	"github.com/lanes/lanes/gen/vmath"
)

func init() {
	keyTypes := emit.Over(simd.I32, simd.I64)
	register("order",
		emit.Kernel{
			Name: "OrderKeys32", Signature: "[T Number](dst []int32, x []T, descending bool)",
			Types: emit.Over(simd.F32, simd.I8, simd.I16, simd.I32, simd.U8, simd.U16, simd.U32),
			Split: emit.Elementwise, Tester: "orderKeys", Body: orderKeys,
		},
		emit.Kernel{
			Name: "OrderKeys64", Signature: "[T Number](dst []int64, x []T, descending bool)", Types: emit.Over(simd.F64, simd.I64, simd.U64),
			Split: emit.Elementwise, Tester: "orderKeys", Body: orderKeys,
		},
		emit.Kernel{
			Name: "NegativeKeys", Signature: "[I Index](dst []int32, loss []float32, labels []I) (positives, negatives int)",
			Types: emit.Over(indexTypes...), Tester: "negativeKeys", Body: negativeKeys,
		},
		emit.Kernel{
			Name: "SortSample", Signature: "(keys []int32)", Tester: "sortSample", Body: sortSample,
			PrefersAVX2: func([]simd.Type) bool { return true },
		},
		emit.Kernel{
			Name: "RankKeys", Signature: "[K Index](dst []int32, keys []K, cols int)", Types: keyTypes,
			Split:  emit.Split{Items: "len(keys) / cols", Cost: "cols + cols*cols/8", Args: "dst[at*cols:end*cols], keys[at*cols:end*cols], cols"},
			Tester: "rankKeys", Body: rankKeys,
		},
		emit.Kernel{
			Name: "LeastKeys", Signature: "(dst, keys []int32, cols, k int)",
			Split:  emit.Split{Items: "len(keys) / cols", Cost: "k * (16 + cols/8)", Args: "dst[at*k:end*k], keys[at*cols:end*cols], cols, k"},
			Tester: "leastKeys", Body: leastKeys,
		},
		emit.Kernel{
			Name: "SurveyKeys", Signature: "[K Index](keys []K) (least, most K, descents int)", Types: keyTypes,
			Tester: "surveyKeys", Body: surveyKeys,
		},
		emit.Kernel{
			Name: "CollectKeys", Signature: "[K Index](dst, positions, keys []K, most K, first int) (count int)", Types: keyTypes,
			Split:  emit.Split{Items: "len(keys)", Args: "dst[count:], positions[count:], keys[at:end], most, first+at"},
			Tester: "collectKeys", Body: collectKeys,
		},
		emit.Kernel{
			Name: "FilterKeys", Signature: "[K Index](dst, keys []K, lo, hi K) (below, count int)", Types: keyTypes,
			Tester: "filterKeys", Body: filterKeys,
		},
	)
}

// ascendingKey returns signed integers that sort as v does.
func ascendingKey(v simd.Vec) simd.Vec {
	t := v.Type.Signed()
	key := v.As(t)
	if !v.Type.IsFloat() {
		return key
	}
	// Magnitudes are ordered as their bits. Negating one also makes −0 equal +0.
	magnitude := v.Abs().As(t)
	return v.IsNaN().Select(vmath.Highest(v.Func(), t), key.Lt(key.Const(0)).Select(magnitude.Neg(), magnitude))
}

func orderKeys(f *simd.Func) {
	dst, x := f.Slice("dst"), f.Slice("x")
	t, flip := x.Elem, f.Const(0).Sub(f.Arg("descending")).Splat(dst.Elem)
	if !t.IsFloat() {
		t = dst.Elem
	}
	if x.Elem == x.Elem.Unsigned() { // zero has the least key
		flip = flip.Xor(vmath.Lowest(f, t))
	}
	f.Each(f.Len("dst"), dst.Elem, 4, func(s simd.Span) { s.Store(dst, ascendingKey(s.LoadAs(x, t)).Xor(flip)) })
}

func negativeKeys(f *simd.Func) {
	const t = simd.I32
	dst, loss, labels := f.Slice("dst"), f.Slice("loss"), f.Slice("labels")
	positives, negatives := f.Splat(t, 0).Var(), f.Splat(t, 0).Var()
	f.Each(f.Len("dst"), t, 2, func(s simd.Span) {
		var positive, zero simd.Mask
		if parts := s.Split(labels.Elem); len(parts) == 1 {
			label := s.Load(labels)
			positive, zero = label.Gt(label.Const(0)), label.Eq(label.Const(0))
		} else {
			halves := simd.Deinterleave(several(2, func(i int) simd.Vec { return parts[i].Load(labels).As(t) }))
			zero = halves[0].Or(halves[1]).Eq(f.Splat(t, 0))
			positive = halves[1].Gt(f.Splat(t, -1)).AndNot(zero)
		}
		positives.Set(positive.Increment(positives))
		negatives.Set(s.Only(zero).Increment(negatives))
		s.Store(dst, zero.Select(ascendingKey(s.Load(loss)).Xor(f.Splat(t, -1)), vmath.Highest(f, t)))
	})
	f.Return(positives.Reduce(simd.Vec.Add).Lane(0), negatives.Reduce(simd.Vec.Add).Lane(0))
}

func sortSample(f *simd.Func) {
	const sampleSize = 64
	keys, lanes := f.Slice("keys"), f.Lanes(simd.I32)
	for i, v := range sortVectors(several(sampleSize/lanes, func(i int) simd.Vec { return keys.Plus(i * lanes).Load() })) {
		keys.Plus(i * lanes).Store(v)
	}
}

// rankKeys counts, for a vector of keys at a time, the keys of the row that sort before each.
func rankKeys(f *simd.Func) {
	dst, keys, cols := f.Slice("dst").Var(), f.Slice("keys").Var(), f.Arg("cols")
	t, end := keys.Elem, keys.At(f.Len("keys")).Var()
	f.While(keys.Before(end), func() {
		f.EachGroup(cols, t, 4, func(spans []simd.Span) {
			n, j := len(spans), f.Const(0).Var()
			mine := several(n, func(i int) simd.Vec { return spans[i].Load(keys) })
			// Start as if every earlier key sorted before, and every later one after.
			ranks := several(n, func(i int) simd.Vec { return spans[i].Positions(t).Var() })
			against := func(limit simd.Int, correct func(i int, other simd.Vec) simd.Vec) {
				f.While(j.Lt(limit), func() {
					other := keys.At(j).Splat()
					for i := range spans {
						ranks[i].Set(correct(i, other))
					}
					j.Set(j.Plus(1))
				})
			}
			earlier := func(i int, other simd.Vec) simd.Vec { return other.Gt(mine[i]).Decrement(ranks[i]) }
			later := func(i int, other simd.Vec) simd.Vec { return other.Lt(mine[i]).Increment(ranks[i]) }

			against(spans[0].Start(), earlier)
			for own, s := range spans {
				ahead := f.Iota(t).Var() // of key j, for each lane
				against(s.Start().Add(s.Count()), func(i int, other simd.Vec) simd.Vec {
					switch {
					case i < own:
						return later(i, other)
					case i > own:
						return earlier(i, other)
					}
					rank := ahead.Gt(ahead.Const(0)).Select(earlier(i, other), later(i, other))
					ahead.Set(ahead.Sub(ahead.Const(1)))
					return rank
				})
			}
			against(cols, later)
			for i, s := range spans {
				s.Store(dst, ranks[i])
			}
		})
		dst.Advance(cols)
		keys.Advance(cols)
	})
}

// leastKeys makes a pass over the row for each distinct key. A pass writes where
// that key stands, and finds the next: the least distance above it, as an unsigned number.
func leastKeys(f *simd.Func) {
	const t = simd.U32
	dst, keys, cols := f.Slice("dst").Var(), f.Slice("keys").As(t).Var(), f.Arg("cols")
	end, farthest := keys.At(f.Len("keys")).Var(), f.SplatBits(t, math.MaxUint32)
	pass := func(from simd.Vec, visit func([]simd.Span, []simd.Vec)) (least simd.Vec) {
		nearest := farthest.Var()
		f.EachGroup(cols, t, 4, func(spans []simd.Span) {
			distances := several(len(spans), func(i int) simd.Vec { return spans[i].Load(keys).Sub(from) })
			nearest.Set(nearest.Min(simd.Tree(several(len(spans), func(i int) simd.Vec { return spans[i].Else(distances[i], farthest) }), simd.Vec.Min)))
			visit(spans, distances)
		})
		return nearest.Reduce(simd.Vec.Min).Add(from)
	}
	f.While(keys.Before(end), func() {
		full, key := dst.At(f.Arg("k")).Var(), pass(f.SplatBits(t, t.SignBit()), func([]simd.Span, []simd.Vec) {}).Var()
		f.Block(func(done simd.Exit) {
			f.Repeat(func() simd.Cond {
				key.Set(pass(key.Sub(farthest), func(spans []simd.Span, distances []simd.Vec) {
					f.If(simd.Tree(distances, simd.Vec.Max).Eq(farthest).Any(), func() {
						found := f.Const(0).Var()
						for i, s := range spans {
							found.Set(found.Or(s.Only(distances[i].Eq(farthest)).Bits().Shl(i * s.Lanes())))
						}
						f.While(found.NonZero(), func() {
							dst.StoreInt(spans[0].Start().Add(found.TrailingZeros()))
							dst.Set(dst.Plus(1))
							done.If(dst.Before(full).Not())
							found.Set(found.And(found.Plus(-1)))
						})
					})
				}))
				return dst.Before(full)
			})
		})
		keys.Advance(cols)
	})
}

func surveyKeys(f *simd.Func) {
	keys := f.Slice("keys")
	first := keys.Splat()
	least, most, descents := accumulators(2, first), accumulators(2, first), accumulators(2, first.Const(0))
	f.Each(f.Len("keys").Plus(-1), keys.Elem, 2, func(s simd.Span) {
		next := s.Else(s.Load(keys.Plus(1)), first)
		least[s.Slot].Set(least[s.Slot].Min(next))
		most[s.Slot].Set(most[s.Slot].Max(next))
		descents[s.Slot].Set(s.Only(s.Load(keys).Gt(next)).Increment(descents[s.Slot]))
	})
	total := func(vs []simd.Vec, op func(a, b simd.Vec) simd.Vec) simd.Int {
		return simd.Tree(vs, op).Reduce(op).Lane(0)
	}
	f.Return(total(least, simd.Vec.Min), total(most, simd.Vec.Max), total(descents, simd.Vec.Add))
}

func filterKeys(f *simd.Func) {
	dst, keys, lo, hi := f.Slice("dst"), f.Slice("keys"), f.SplatArg("lo"), f.SplatArg("hi")
	below, count := f.Splat(keys.Elem, 0).Var(), f.Const(0).Var()
	f.EachGroup(f.Len("keys"), keys.Elem, 4, func(spans []simd.Span) {
		for i, v := range several(len(spans), func(i int) simd.Vec { return spans[i].Load(keys) }) {
			low := spans[i].Only(v.Lt(lo))
			within := spans[i].Only(v.Le(hi)).AndNot(low)
			below.Set(low.Increment(below))
			spans[i].From(count).Store(dst, within.Compress(v)) // dst is no further on than keys, so there is room
			count.Set(count.Add(within.Count()))
		}
	})
	f.Return(below.Reduce(simd.Vec.Add).Lane(0), count)
}

// collectKeys expects few keys to pass, and so tests several vectors with one branch.
func collectKeys(f *simd.Func) {
	dst, positions, keys, most := f.Slice("dst"), f.Slice("positions"), f.Slice("keys"), f.SplatArg("most")
	t, count := keys.Elem, f.Const(0).Var()
	first := f.Arg("first").Splat(t)
	f.EachGroup(f.Len("keys"), t, 4, func(spans []simd.Span) {
		vs := several(len(spans), func(i int) simd.Vec { return spans[i].Load(keys) })
		f.If(simd.Tree(vs, simd.Vec.Min).Le(most).Any(), func() {
			for i, s := range spans {
				passes := s.Only(vs[i].Le(most))
				s.From(count).Store(dst, passes.Compress(vs[i]))
				s.From(count).Store(positions, passes.Compress(s.Positions(t).Add(first)))
				count.Set(count.Add(passes.Count()))
			}
		})
	})
	f.Return(count)
}
