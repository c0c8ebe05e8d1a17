package kernels

import (
	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
	"github.com/lanes/lanes/gen/vmath"
)

func init() {
	registerIn("sequence", "attention", emit.Kernel{
		Name: "OnlineSoftmax", Signature: "[T Float](scores, peaks, sums, outputs []T, cols, stride, width int)", Types: emit.Over(floats...),
		Split: emit.Split{
			Items: "len(peaks)", Cost: "16 + cols + width/4",
			Args: "scores[at*stride:], peaks[at:end], sums[at:end], outputs[at*width:], cols, stride, width",
		},
		Tester: "onlineSoftmax", Body: onlineSoftmax,
	})
}

// onlineSoftmax finds every peak before any term, so that no exponential waits for a reduction.
func onlineSoftmax(f *simd.Func) {
	eachRow := func(body func(row simd.Int, scores, peak, sum simd.Ptr)) {
		scores := f.Slice("scores").Var()
		f.Range(f.Len("peaks"), func(row simd.Int) {
			body(row, scores, f.Slice("peaks").At(row), f.Slice("sums").At(row))
			scores.Advance(f.Arg("stride"))
		})
	}
	eachRow(func(row simd.Int, scores, peak, sum simd.Ptr) {
		old := peak.Splat()
		raised := peakOfRow(scores, f.Arg("cols"), old, 4)
		fade := expNonPositive(old.Sub(raised))
		peak.StoreLow(raised, 1)
		sum.StoreLow(sum.Splat().Mul(fade), 1)
		outputs := f.Slice("outputs").At(row.Mul(f.Arg("width"))).Var()
		f.Each(f.Arg("width"), outputs.Elem, 2, func(s simd.Span) { s.Store(outputs, s.Load(outputs).Mul(fade)) })
	})
	eachRow(func(_ simd.Int, scores, peak, sum simd.Ptr) {
		t, raised := scores.Elem, peak.Splat()
		total := newCompensatedSum(f, t)
		f.EachGroup(f.Arg("cols"), t, 4, func(spans []simd.Span) {
			terms := inLockstep(f, len(spans), func(i int) simd.Vec {
				return expNonPositive(spans[i].Else(spans[i].Load(scores), vmath.Lowest(f, t)).Sub(raised))
			})
			for i, term := range terms {
				spans[i].Store(scores, term)
			}
			total.add(simd.Tree(terms, simd.Vec.Add))
		})
		sum.StoreLow(total.sum.Reduce(simd.Vec.Add).Add(sum.Splat()), 1)
	})
}
