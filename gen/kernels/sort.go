package kernels

import (
	"slices"

	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
)

// The steps of a quicksort on items: see generic.PackItems.

func init() {
	register("sort",
		emit.Kernel{
			Name: "PackItems", Signature: "[K Index](dst []int64, keys []K, least K, drop, positionBits, first int)",
			Types:  emit.Over(indexTypes...),
			Split:  emit.Split{Items: "len(keys)", Args: "dst[at:end], keys[at:end], least, drop, positionBits, first+at"},
			Tester: "packItems", Body: packItems,
		},
		emit.Kernel{
			Name: "PartitionItems", Signature: "(dst, items []int64, pivot int64) (below int)",
			Tester: "partitionItems", Body: partitionItems,
		},
		emit.Kernel{
			Name: "SortItems", Signature: "[I Index](dst []I, items []int64, n, positionBits, first int)", Types: emit.Over(indexTypes...),
			Tester: "sortItems", Body: sortItems,
		},
	)
}

const (
	itemTag      = 1 << 61
	beyondAnItem = 1 << 62
)

func packItems(f *simd.Func) {
	const t = simd.U64
	dst, keys := f.Slice("dst"), f.Slice("keys")
	least, drop, shift := f.Arg("least").Splat(t), f.Arg("drop").Splat(t), f.Arg("positionBits").Splat(t)
	low := f.Arg("first").Plus(itemTag).Splat(t).Add(f.Iota(t)).Var()
	f.Each(f.Len("keys"), t, 2, func(s simd.Span) {
		s.Store(dst, s.LoadAs(keys, simd.I64).As(t).Sub(least).ShrBy(drop).ShlBy(shift).Or(low))
		low.Set(low.Add(f.Splat(t, float64(s.Lanes()))))
	})
}

// partitionItems orders each vector as lower items, then higher, and stores it at
// both ends of the gap that is left. Each end then keeps its part.
func partitionItems(f *simd.Func) {
	const t = simd.I64
	dst, items, n, pivot, lanes := f.Slice("dst"), f.Slice("items"), f.Len("items"), f.SplatArg("pivot"), f.Lanes(t)
	// The upper end is at top + below - done.
	below, top := f.Const(0).Var(), dst.At(f.Len("dst")).Plus(-lanes).Var()
	place := func(v simd.Vec, lower simd.Mask, done int) simd.Int {
		v, count := lower.Partition(v)
		dst.At(below).Store(v)
		top.At(below).Plus(-done).Store(v)
		return count
	}
	// With the odd items first, the gap closes in whole vectors, and the two stores never overlap in part.
	odd := n.And(f.Const(lanes - 1))
	f.If(odd.NonZero(), func() {
		s := f.Partial(t, f.Const(0), odd)
		v := s.Load(items) // missing lanes are 0, so they follow the lower items
		below.Set(place(v, v.Lt(pivot), 0).Add(odd).Plus(-lanes))
		top.Advance(f.Const(0).Sub(odd))
	})
	i := odd.Var()
	for _, unroll := range []int{4, 1} {
		f.While(i.Le(n.Plus(-unroll*lanes)), func() {
			for j, v := range several(unroll, func(j int) simd.Vec { return items.At(i).Plus(j * lanes).Load() }) {
				below.Set(below.Add(place(v, v.Lt(pivot), j*lanes)))
			}
			i.Set(i.Plus(unroll * lanes))
			top.Set(top.Plus(-unroll * lanes))
		})
	}
	f.Return(below)
}

// sortItems runs the smallest sorting network that holds n items.
func sortItems(f *simd.Func) {
	dst, items, n, lanes := f.Slice("dst"), f.Slice("items"), f.Arg("n"), f.Lanes(simd.I64)
	compareAs := simd.F64 // items are ordered as floats too, which have a minimum everywhere
	if f.ISA() == simd.AVX512 {
		compareAs = simd.I64
	}
	for vectors := 2; vectors <= f.Registers()/2; vectors *= 2 {
		f.If(n.Le(f.Const(vectors*lanes)), func() {
			limit := n.Splat(simd.I64)
			sorted := sortVectors(several(vectors, func(i int) simd.Vec {
				s := f.Whole(simd.I64, f.Const(i*lanes))
				v := s.Load(items)
				if i >= vectors/2 || vectors == 2 {
					v = s.Positions(simd.I64).Lt(limit).Select(v, f.SplatBits(simd.I64, beyondAnItem))
				}
				return v.As(compareAs)
			}))
			positions := f.Const(1).ShlBy(f.Arg("positionBits")).Plus(-1).Splat(simd.I64)
			first := f.SplatArg("first")
			for i, v := range sorted {
				f.Whole(simd.I64, f.Const(i*lanes)).Store(dst, v.As(simd.I64).And(positions).Sub(first))
			}
			f.Return()
		})
	}
}

// network is a bitonic sort under way. Each bit of an element's place in the
// sequence is held either by the number of its vector or by that of its lane.
// Comparing across vectors needs no shuffle, so bits are moved there on demand.
type network struct {
	vs                 []simd.Vec
	inVectors, inLanes []int // the bit of the place that each bit of these numbers holds
}

// sortVectors sorts the lanes of a power of two of vectors, at least two, as one sequence.
func sortVectors(vs []simd.Vec) []simd.Vec {
	n := network{vs: vs}
	places := log2(len(vs) * vs[0].Lanes())
	for bit := range places {
		if bit < log2(len(vs)) {
			n.inVectors = append(n.inVectors, bit)
		} else {
			n.inLanes = append(n.inLanes, bit)
		}
	}
	for top := range places {
		n.reverseUpperHalves(top, n.toVectors(top, top))
		for bit := top; bit >= 0; bit-- {
			n.eachPair(n.toVectors(bit, top), func(a, b simd.Vec) (simd.Vec, simd.Vec) { return a.FastMin(b), a.FastMax(b) })
		}
	}
	for bit := range n.inLanes {
		if n.inLanes[bit] != bit {
			n.exchange(n.toVectors(bit, places-1), bit)
		}
	}
	sorted := make([]simd.Vec, len(vs))
	for i, v := range n.vs {
		place := 0
		for at, bit := range n.inVectors {
			place |= i >> at & 1 << bit
		}
		sorted[place/v.Lanes()] = v
	}
	return sorted
}

func (n network) eachPair(vectorBit int, op func(a, b simd.Vec) (simd.Vec, simd.Vec)) {
	for i := range n.vs {
		if j := i | 1<<vectorBit; j != i {
			n.vs[i], n.vs[j] = op(n.vs[i], n.vs[j])
		}
	}
}

// toVectors returns the bit of the vector number that holds a bit of the place.
// If none does, it gives up the bit that the merge from top down needs last.
func (n network) toVectors(bit, top int) int {
	if at := slices.Index(n.inVectors, bit); at >= 0 {
		return at
	}
	wait := func(other int) int { return (bit - other + top + 1) % (top + 1) }
	at := slices.Index(n.inVectors, slices.MaxFunc(n.inVectors, func(a, b int) int { return wait(a) - wait(b) }))
	n.exchange(at, slices.Index(n.inLanes, bit))
	return at
}

// exchange swaps what a bit of the vector number and a bit of the lane number hold.
func (n network) exchange(vectorBit, laneBit int) {
	n.eachPair(vectorBit, func(a, b simd.Vec) (simd.Vec, simd.Vec) {
		half := func(side int) simd.Vec {
			return a.ShuffleWith(b, func(lane int) int { return lane>>laneBit&1*a.Lanes() + lane&^(1<<laneBit) + side<<laneBit })
		}
		return half(0), half(1)
	})
	n.inVectors[vectorBit], n.inLanes[laneBit] = n.inLanes[laneBit], n.inVectors[vectorBit]
}

// reverseUpperHalves turns each two sorted runs into one bitonic run.
func (n network) reverseUpperHalves(top, vectorBit int) {
	lower := func(held []int) (mask int) {
		for at, bit := range held {
			if bit < top {
				mask |= 1 << at
			}
		}
		return mask
	}
	before := slices.Clone(n.vs)
	for i := range n.vs {
		if i>>vectorBit&1 == 1 {
			n.vs[i] = before[i^lower(n.inVectors)].Shuffle(func(lane int) int { return lane ^ lower(n.inLanes) })
		}
	}
}
