package kernels

import (
	"slices"
	"strings"

	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
)

// The conversions that do not involve float32. A kernel for each source keeps dispatch's switches short.
func init() {
	var kernels []emit.Kernel
	for _, from := range without(everyNumber, simd.F32) {
		name := from.GoName()
		kernels = append(kernels, emit.Kernel{
			Name: "From" + strings.ToUpper(name[:1]) + name[1:], Signature: "[T Number](dst []T, x []" + name + ")",
			Types: emit.Over(without(everyNumber, simd.F32, from)...), Split: emit.Elementwise, Tester: "conversionNearLimits", Body: cast,
		})
	}
	registerIn("cast", "cast", kernels...)
}

func without(types []simd.Type, unwanted ...simd.Type) []simd.Type {
	return slices.DeleteFunc(slices.Clone(types), func(t simd.Type) bool { return slices.Contains(unwanted, t) })
}

func cast(f *simd.Func) {
	dst, x, n := f.Slice("dst"), f.Slice("x"), f.Len("dst")
	from, to, load := x.Elem, dst.Elem, loadSaturated
	if from.IsFloat() {
		load = loadFloatAs
	} else if to.IsFloat() {
		load = loadAsFloat
	}
	if to.Size() >= from.Size() {
		f.Each(n, to, 4, func(s simd.Span) { s.Store(dst, load(s, x, to)) })
		return
	}
	f.EachGroup(n, from, from.Size()/to.Size(), func(spans []simd.Span) {
		vs := several(len(spans), func(i int) simd.Vec { return load(spans[i], x, to) })
		if len(vs) == 1 {
			spans[0].Store(dst, vs[0])
			return
		}
		if vs[0].Type.Size() < from.Size() { // float64s have become half a vector of int32s
			vs = several(len(vs)/2, func(i int) simd.Vec { return vs[2*i].Join(vs[2*i+1]) })
		}
		spans[0].In(dst).Store(simd.Pack(vs, to))
	})
}

// loadSaturated loads integers, as the wider of the two types, and clamps them to the range of to.
func loadSaturated(s simd.Span, p simd.Ptr, to simd.Type) simd.Vec {
	from, lane := p.Elem, p.Elem
	if to.Size() > from.Size() {
		lane = to.Signed()
	}
	x := s.LoadAs(p, lane)
	switch {
	case from.IsSigned() && !to.IsSigned():
		x = x.Max(x.Const(0))
	case from.IsSigned() && to.Size() < from.Size():
		x = x.Max(x.Const(-float64(to.SignBit())))
	}
	if greatest(to) < greatest(from) {
		x = x.Min(x.Func().SplatBits(lane, greatest(to)))
	}
	return x
}

func greatest(integer simd.Type) uint64 {
	if integer.IsSigned() {
		return integer.SignBit() - 1
	}
	return 2*integer.SignBit() - 1
}
