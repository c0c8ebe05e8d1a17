package kernels

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
)

func init() {
	var joining, parting []emit.Kernel
	for cols := 2; cols <= 4; cols++ {
		names := []string{"a", "b", "c", "d"}[:cols]
		params, parts := strings.Join(names, ", "), strings.Join(names, "[at:end], ")+"[at:end]"
		rows := fmt.Sprintf("[%d*at:%[1]d*end]", cols)
		wholeLanesOfThree := func(types []simd.Type) bool { return cols == 3 && types[0].Size() >= 4 }
		joining = append(joining, emit.Kernel{
			Name: fmt.Sprint("Interleave", cols), Signature: "[T Element](dst, " + params + " []T)", Types: emit.Over(everySize...),
			Split:  emit.Split{Items: "len(a)", Cost: fmt.Sprint(cols), Args: "dst" + rows + ", " + parts},
			Tester: fmt.Sprint("interleave", cols), Body: interleaveColumns(names), PrefersAVX2: wholeLanesOfThree,
		})
		parting = append(parting, emit.Kernel{
			Name: fmt.Sprint("Deinterleave", cols), Signature: "[T Element](" + params + ", x []T)", Types: emit.Over(everySize...),
			Split:  emit.Split{Items: "len(a)", Cost: fmt.Sprint(cols), Args: parts + ", x" + rows},
			Tester: fmt.Sprint("deinterleave", cols), Body: deinterleaveColumns(names), PrefersAVX2: wholeLanesOfThree,
		})
	}
	register("interleave", append(joining, parting...)...)
}

func slicesNamed(f *simd.Func, names []string) []simd.Ptr {
	all := make([]simd.Ptr, len(names))
	for i, name := range names {
		all[i] = f.Slice(name)
	}
	return all
}

// Elements of 1 or 2 bytes are shuffled as 32-bit words first. Lane i of each
// vector then has one of the words that make up the same few rows.

func interleaveColumns(names []string) func(*simd.Func) {
	return func(f *simd.Func) {
		dst, columns := f.Slice("dst"), slicesNamed(f, names)
		t, cols := dst.Elem, len(columns)
		f.Each(f.Len("a"), t, 1, func(s simd.Span) {
			vs := several(cols, func(i int) simd.Vec { return s.Load(columns[i]) })
			vs = simd.Interleave(regroupWords(vs, func(at, perWord int) int { return at%cols*perWord + at/cols }))
			for i, piece := range s.Rows(cols) {
				piece.Store(dst, vs[i].As(t))
			}
		})
	}
}

func deinterleaveColumns(names []string) func(*simd.Func) {
	return func(f *simd.Func) {
		x, columns := f.Slice("x"), slicesNamed(f, names)
		t, cols := x.Elem, len(columns)
		f.Each(f.Len("a"), t, 1, func(s simd.Span) {
			pieces := s.Rows(cols)
			vs := simd.Deinterleave(several(cols, func(i int) simd.Vec { return pieces[i].Load(x).As(shuffleLane(t)) }))
			vs = several(cols, func(i int) simd.Vec { return vs[i].As(t) })
			for i, column := range regroupWords(vs, func(at, perWord int) int { return at%perWord*cols + at/perWord }) {
				s.Store(columns[i], column.As(t))
			}
		})
	}
}

// regroupWords permutes the elements in the same word of all vectors, counted through
// the first vector's word, then the second's. It returns lanes that can be shuffled.
func regroupWords(vs []simd.Vec, from func(at, perWord int) int) []simd.Vec {
	const zero = 128 // as a byte's index
	t, size := vs[0].Type, vs[0].Type.Size()
	if size >= 4 {
		return vs
	}
	perWord := 4 / size
	return several(len(vs), func(out int) simd.Vec {
		var parts []simd.Vec
		for in, v := range vs {
			order := make([]int, simd.BlockBytes)
			for i := range order {
				order[i] = zero
				if source := from(out*perWord+i%4/size, perWord); source/perWord == in {
					order[i] = i/4*4 + source%perWord*size + i%size
				}
			}
			if slices.Min(order) != zero {
				parts = append(parts, v.ShuffleBytes(v.Func().Vector(simd.U8, func(i int) int { return order[i%len(order)] })))
			}
		}
		return simd.Tree(parts, simd.Vec.Or).As(shuffleLane(t))
	})
}
