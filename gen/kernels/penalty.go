package kernels

import (
	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
	"github.com/lanes/lanes/gen/vmath"
)

func init() {
	kernel := func(name, params, cost, tester string, body func(*simd.Func)) emit.Kernel {
		return emit.Kernel{
			Name: name, Signature: "[T Float](terms, grad, x, target []T, mask []bool, " + params + " T)", Types: emit.Over(floats...),
			Split: emit.Elementwise.Costing(cost), Tester: tester, Body: body,
		}
	}
	register("penalty",
		kernel("SmoothL1", "beta, scale", "1", "smoothL1", smoothL1),
		kernel("SigmoidCrossEntropy", "scale", "4", "sigmoidCrossEntropy", sigmoidCrossEntropy),
		kernel("SigmoidFocal", "positive, negative, gamma, scale", "8", "sigmoidFocal", sigmoidFocal),
		emit.Kernel{Name: "SumTerms", Signature: "[T Float](terms []T) (sum float64)", Types: emit.Over(floats...), Tester: "sumTerms", Body: sumTerms},
	)
}

// eachPenalty emits the loop of an elementwise loss, given its term and that term's derivative.
func eachPenalty(f *simd.Func, penalty func(x, target simd.Vec) (term, slope simd.Vec)) {
	terms, grad, x, target, mask := f.Slice("terms"), f.Slice("grad"), f.Slice("x"), f.Slice("target"), f.Slice("mask")
	scale := f.SplatArg("scale")
	f.Each(f.Len("terms"), x.Elem, 1, func(s simd.Span) {
		term, slope := penalty(s.Load(x), s.Load(target))
		counts := s.LoadBools(mask)
		s.Store(terms, counts.Keep(term))
		s.Store(grad, counts.Keep(slope.Mul(scale)))
	})
}

// timesSignOf returns v, negated in the lanes where x has its sign bit set.
func timesSignOf(v, x simd.Vec) simd.Vec {
	return v.Xor(x.And(x.Func().SplatBits(x.Type, x.Type.SignBit())))
}

func smoothL1(f *simd.Func) {
	beta := f.SplatArg("beta")
	halfBeta := beta.Mul(beta.Const(0.5))
	divisor := beta.Eq(beta.Const(0)).Select(beta.Const(1), beta) // plain L1 has slope 0 at 0, not 0/0
	eachPenalty(f, func(x, target simd.Vec) (term, slope simd.Vec) {
		e := x.Sub(target)
		size, ratio := e.Abs(), e.Div(divisor)
		linear := size.Gt(beta)
		return linear.Select(size.Sub(halfBeta), e.Mul(ratio).Mul(e.Const(0.5))), linear.Select(timesSignOf(e.Const(1), e), ratio)
	})
}

// logistic is a logit and its target, mirrored so that the logit is |x|. Then
// nothing overflows, and a confident prediction keeps its small loss accurately.
type logistic struct {
	likely, unlikely simd.Vec // σ(|x|) and σ(−|x|)
	against          simd.Vec // the target's share in the unlikely outcome
	entropy          simd.Vec // the cross-entropy
}

func newLogistic(x, target simd.Vec) logistic {
	one, bits := x.Const(1), x.As(x.Type.Signed())
	against := bits.Lt(bits.Const(0)).Select(target, one.Sub(target))
	fraction, power := vmath.ExpNonPositive(x.Abs().Neg())
	e := fraction.Mul(power)
	sum := one.Add(e)
	likely := one.Div(sum)
	// ln(1+e) is ln(sum) and, to first order, what rounding the sum lost over the sum.
	softplus := vmath.LogNormal(sum).AddProduct(e.Sub(sum.Sub(one)), likely)
	size := against.Ne(x.Const(0)).Keep(x.Abs()) // an infinite logit on the right side costs nothing
	return logistic{likely, e.Mul(likely), against, softplus.AddProduct(size, against)}
}

func sigmoidCrossEntropy(f *simd.Func) {
	eachPenalty(f, func(x, target simd.Vec) (term, slope simd.Vec) {
		l := newLogistic(x, target)
		return l.entropy, timesSignOf(l.against.Sub(l.unlikely), x)
	})
}

// A focusing returns |miss|^γ and its derivative.
type focusing func(miss simd.Vec) (factor, slope simd.Vec)

func sigmoidFocal(f *simd.Func) {
	loop := func(focus focusing) {
		eachPenalty(f, func(x, target simd.Vec) (term, slope simd.Vec) {
			weight := f.SplatArg("positive").Mul(target).AddProduct(f.SplatArg("negative"), x.Const(1).Sub(target))
			l := newLogistic(x, target)
			with := x.Const(1).Sub(l.against)
			miss := l.likely.Mul(l.against).AddProduct(l.unlikely, with)
			missSlope := l.likely.Mul(l.unlikely).Mul(l.against.Sub(with))
			entropySlope := l.against.Sub(l.unlikely)
			factor, factorSlope := focus(miss)
			// An infinite entropy outgrows any factor, but neither a weight of 0 nor the fall of missSlope.
			finite := l.entropy.Ne(vmath.Highest(f, x.Type))
			entropy := finite.Keep(l.entropy)
			slope = factor.Mul(entropySlope).AddProduct(factorSlope.Mul(missSlope), entropy)
			term = finite.Select(weight.Mul(factor).Mul(entropy), weighed(weight, l.entropy))
			return term, timesSignOf(weight.Mul(slope), x)
		})
	}
	gamma := f.SplatArg("gamma")
	f.IfElse(gamma.Eq(gamma.Const(2)).Any(),
		func() { loop(func(miss simd.Vec) (factor, slope simd.Vec) { return miss.Mul(miss), miss.Add(miss) }) },
		func() {
			loop(func(miss simd.Vec) (factor, slope simd.Vec) {
				// The miss is only this small where the loss is too, and the floor keeps 0/0 away.
				floor := map[simd.Type]float64{simd.F32: 0x1p-120, simd.F64: 0x1p-1016}[miss.Type]
				size := miss.Const(floor).FastMax(miss.Abs())
				factor = vmath.Exp(vmath.LogNormal(size).Mul(gamma))
				return factor, timesSignOf(factor.Mul(gamma).Div(size), miss)
			})
		})
}

func sumTerms(f *simd.Func) {
	const unroll = 4
	terms, sums := f.Slice("terms"), accumulators(unroll, f.Splat(simd.F64, 0))
	f.Each(f.Len("terms"), simd.F64, unroll, func(s simd.Span) { sums[s.Slot].Set(sums[s.Slot].Add(s.LoadAs(terms, simd.F64))) })
	f.Return(simd.Tree(sums, simd.Vec.Add).Reduce(simd.Vec.Add).Lane(0))
}
