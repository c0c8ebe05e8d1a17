package kernels

import (
	"github.com/lanes/lanes/gen/simd"
	"github.com/lanes/lanes/gen/vmath"
)

// reducer is a reduction in steps: each element enters, what has entered is
// combined in any order, and the result leaves.
type reducer struct {
	enter, leave func(simd.Vec) simd.Vec
	combine      func(a, b simd.Vec) simd.Vec
	// neutral is what combine ignores.
	neutral func(*simd.Func, simd.Type) simd.Vec
	// idempotent is set if an element may enter twice.
	idempotent bool
}

func asItIs(v simd.Vec) simd.Vec { return v }

func zeroLanes(f *simd.Func, t simd.Type) simd.Vec { return f.Splat(t, 0) }

// A traversal applies a reducer to several sets of elements, and returns a lane for each set.
type traversal interface {
	// load reads an element for each set.
	load(p simd.Ptr) []simd.Vec
	reduce(r reducer) []simd.Vec
	// reduceAgainst has term(x, pivot) enter instead of x, where pivots has a lane for each set.
	reduceAgainst(r reducer, pivots []simd.Vec, term func(x, pivot simd.Vec) simd.Vec) []simd.Vec
}

// A statistic computes its value from one traversal or several.
type statistic func(f *simd.Func, t simd.Type, over traversal) []simd.Vec

// summing adds zero at the end, so that a sum of −0s does not depend on whether its lanes were padded.
var summing = reducer{
	enter: asItIs, combine: simd.Vec.Add, neutral: zeroLanes,
	leave: func(v simd.Vec) simd.Vec { return v.Add(v.Const(0)) },
}

func sumStatistic(_ *simd.Func, _ simd.Type, over traversal) []simd.Vec { return over.reduce(summing) }

// deviationStatistic adds up a term for each element's distance from the pivot of its set.
func deviationStatistic(term func(deviation simd.Vec) simd.Vec) statistic {
	return func(f *simd.Func, _ simd.Type, over traversal) []simd.Vec {
		return over.reduceAgainst(summing, over.load(f.Slice("pivots")), func(x, pivot simd.Vec) simd.Vec { return term(x.Sub(pivot)) })
	}
}

func productStatistic(_ *simd.Func, _ simd.Type, over traversal) []simd.Vec {
	one := func(f *simd.Func, t simd.Type) simd.Vec { return f.Splat(t, 1) }
	return over.reduce(reducer{enter: asItIs, leave: asItIs, combine: simd.Vec.Mul, neutral: one})
}

// leastFloat is IEEE 754's minimum on x86, whose instruction returns its second
// operand for NaN and for two zeros. Of both orders one has the NaN or the −0, and Or keeps either.
func leastFloat(a, b simd.Vec) simd.Vec { return a.Min(b).Or(b.Min(a)) }

// hasIEEEExtremes reports whether FastMin and FastMax give the same in any order.
func hasIEEEExtremes(f *simd.Func, t simd.Type) bool { return !t.IsFloat() || f.ISA() == simd.NEON }

func minStatistic(f *simd.Func, t simd.Type, over traversal) []simd.Vec {
	r := reducer{enter: asItIs, leave: asItIs, combine: leastFloat, neutral: vmath.Highest, idempotent: true}
	if hasIEEEExtremes(f, t) {
		r.combine = simd.Vec.FastMin
	}
	return over.reduce(r)
}

func maxStatistic(f *simd.Func, t simd.Type, over traversal) []simd.Vec {
	if hasIEEEExtremes(f, t) {
		return over.reduce(reducer{enter: asItIs, leave: asItIs, combine: simd.Vec.FastMax, neutral: vmath.Lowest, idempotent: true})
	}
	return over.reduce(reducer{enter: simd.Vec.Neg, leave: simd.Vec.Neg, combine: leastFloat, neutral: vmath.Highest, idempotent: true})
}

// absMaxStatistic compares magnitudes as integers, which puts NaN above +Inf.
func absMaxStatistic(_ *simd.Func, t simd.Type, over traversal) []simd.Vec {
	larger := func(a, b simd.Vec) simd.Vec { return a.As(t.Signed()).Max(b.As(t.Signed())).As(t) }
	return over.reduce(reducer{enter: simd.Vec.Abs, leave: asItIs, combine: larger, neutral: zeroLanes, idempotent: true})
}

// logSumExpStatistic is max + ln Σ e^(x − max), or max itself if that is not finite.
func logSumExpStatistic(f *simd.Func, t simd.Type, over traversal) []simd.Vec {
	maxima := maxStatistic(f, t, over)
	sums := over.reduceAgainst(reducer{leave: asItIs, combine: simd.Vec.Add, neutral: zeroLanes}, maxima,
		func(x, largest simd.Vec) simd.Vec { return simd.Vec.Mul(vmath.ExpNonPositive(x.Sub(largest))) })
	return several(len(sums), func(i int) simd.Vec {
		return maxima[i].Abs().Lt(vmath.Highest(f, t)).Select(maxima[i].Add(vmath.LogNormal(sums[i])), maxima[i])
	})
}
