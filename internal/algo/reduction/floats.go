package reduction

import (
	"math"
	"math/bits"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// limits returns the least normal and the greatest finite value of a float type.
func limits[T elem.Number]() (least, greatest float64) {
	if elem.Size[T]() == 4 {
		return 0x1p-126, math.MaxFloat32
	}
	return 0x1p-1022, math.MaxFloat64
}

// inRange reports whether a result shows no sign that a step on the way to it left the range of T.
func inRange[T elem.Number](st Statistic, v T) bool {
	if !elem.IsFloat[T]() || st.combine != flat.Sum && st.combine != flat.Product {
		return true
	}
	least, greatest := limits[T]()
	size := math.Abs(float64(v))
	return size <= greatest && (size >= least || st.combine == flat.Sum)
}

func allInRange[T elem.Number](level dispatch.Level, st Statistic, results []T) bool {
	switch {
	case inRange(st, T(math.NaN())): // nothing is out of range
		return true
	case len(results) <= 8:
		for _, v := range results {
			if !inRange(st, v) {
				return false
			}
		}
		return true
	case !inRange(st, flat.Reduce(level, flat.AbsMax, results)):
		return false
	case st.combine == flat.Sum:
		return true
	}
	sizes, loan := scratch.Get[T](len(results))
	dispatch.Abs(level, sizes, results)
	least := flat.Reduce(level, flat.Min, sizes)
	loan.Release()
	return inRange(st, least)
}

// solveFloats computes the results of a tile, and then again with more care those that are not in range.
func solveFloats[T elem.Float](s *source, b *tile, st Statistic, dst, x []T) {
	compute(s, b, st, dst, x, 0)
	switch {
	case allInRange(s.level, st, dst):
	case st == Product:
		mendProducts(s, b, dst, x)
	default:
		mendSums(s, b, st, dst, x)
	}
}

// compute finds the statistic of x·scale, or of x itself if scale is 0.
func compute[T elem.Float](s *source, b *tile, st Statistic, dst, x []T, scale T) {
	if st.method == variance {
		computeVariance(s, b, dst, x, scale, st.correction)
		return
	}
	pass[T]{Reduction: st.combine, scale: scale}.over(s, b, dst, x)
	if st.method == mean {
		dispatch.DivideScalar(s.level, dst, dst, T(s.terms()))
	}
}

// mendSums scales the elements by a power of two so small that no order of adding them can
// overflow. What is then still not finite comes from an element that is not.
func mendSums[T elem.Float](s *source, b *tile, st Statistic, dst, x []T) {
	_, greatest := limits[T]()
	shift := bits.Len(uint(s.terms())) + 1
	if st.method == variance {
		_, exponents := math.Frexp(greatest)
		shift = (shift+exponents)/2 + 2
	}
	scale := T(math.Ldexp(1, -shift))
	scaled, loan := scratch.Get[T](len(dst))
	compute(s, b, st, scaled, x, scale)
	for i, v := range scaled {
		if inRange(st, dst[i]) || st.method == variance && math.IsNaN(float64(v)) { // what is divided by 0 may have been scaled to 0
			continue
		}
		switch dst[i] = v / scale; {
		case st.method == variance:
			dst[i] /= scale
		case st.method == mean && inRange(st, v): // only rounding can take a mean past its elements
			dst[i] = max(-T(greatest), min(dst[i], T(greatest)))
		}
	}
	loan.Release()
}
