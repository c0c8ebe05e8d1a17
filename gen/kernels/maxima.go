package kernels

import (
	"math"

	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
	"github.com/lanes/lanes/gen/vmath"
)

func init() {
	registerIn("spatial", "maxima", emit.Kernel{
		Name: "AddAtMaxima", Signature: "[T Float](dst, x, grad []T, taps []int, outputs, width, stride int)", Types: emit.Over(floats...),
		Split: emit.Split{
			Items: "outputs", Cost: "(1 + width/4) * len(taps)",
			Args: "dst[at*stride:], x[at*stride:], grad[at*width:], taps, end-at, width, stride",
		},
		Tester: "addAtMaxima", Body: addAtMaxima,
	})
}

// addAtMaxima walks a window twice: to find its maximum, and to give the gradient to the first tap that has it.
func addAtMaxima(f *simd.Func) {
	dst, x, grad := f.Slice("dst").Var(), f.Slice("x").Var(), f.Slice("grad").Var()
	overTaps := func(body func(offset simd.Int)) {
		f.Range(f.Len("taps"), func(tap simd.Int) { body(f.Slice("taps").At(tap).LoadInt()) })
	}
	f.Range(f.Arg("outputs"), func(simd.Int) {
		f.Each(f.Arg("width"), x.Elem, 1, func(s simd.Span) {
			peak, left := f.Splat(x.Elem, math.Inf(-1)).Var(), s.Load(grad).Var()
			overTaps(func(offset simd.Int) { peak.Set(vmath.Maximum(peak, s.Load(x.At(offset)))) })
			overTaps(func(offset simd.Int) {
				v, sums := s.Load(x.At(offset)), dst.At(offset)
				found := v.Eq(peak).Or(v.IsNaN())
				s.Store(sums, s.Load(sums).Add(found.Keep(left)))
				left.Set(found.Select(left.Const(0), left))
			})
		})
		dst.Advance(f.Arg("stride"))
		x.Advance(f.Arg("stride"))
		grad.Advance(f.Arg("width"))
	})
}
