package kernels

import (
	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
	"github.com/lanes/lanes/gen/vmath"
)

func init() {
	register("ctr", emit.Kernel{
		Name: "CTRSums", Signature: "(p, y []float32) (squared, absolute, predicted, sigmoid, positives float64)",
		Tester: "ctrSums", Body: ctrSums,
	})
}

// ctrSums works in float64, so that no term overflows or is lost. Only the
// sigmoid, which lies in 0..1, is found in float32.
func ctrSums(f *simd.Func) {
	predictions, labels := f.Slice("p"), f.Slice("y")
	sums := accumulators(5, f.Splat(simd.F64, 0))
	squared, absolute, predicted, sigmoid, positives := sums[0], sums[1], sums[2], sums[3], sums[4]
	f.Each(f.Len("p"), simd.F32, 2, func(s simd.Span) {
		for _, half := range s.Split(simd.F64) {
			p, y := half.LoadAs(predictions, simd.F64), half.LoadAs(labels, simd.F64)
			miss := p.Sub(y)
			squared.Set(squared.AddProduct(miss, miss))
			absolute.Set(absolute.Add(miss.Abs()))
			predicted.Set(predicted.Add(p))
			positives.Set(positives.Add(y))
		}
		q := s.Else(ctrSigmoid(s.Load(predictions)), f.Splat(simd.F32, 0))
		sigmoid.Set(sigmoid.Add(q.Convert(simd.F64).Add(q.Upper().Convert(simd.F64))))
	})
	totals := make([]simd.Int, len(sums))
	for i, sum := range sums {
		totals[i] = sum.Reduce(simd.Vec.Add).Lane(0)
	}
	f.Return(totals...)
}

// ctrSigmoid is 1/(1 + e) from 0 up and e/(1 + e) below, where e = exp(−|p|) cannot overflow.
func ctrSigmoid(p simd.Vec) simd.Vec {
	fraction, power := vmath.ExpNonPositive(p.Or(p.Func().SplatBits(p.Type, p.Type.SignBit())))
	e := fraction.Mul(power)
	return p.Lt(p.Const(0)).Select(e, p.Const(1)).Div(e.Add(p.Const(1)))
}
