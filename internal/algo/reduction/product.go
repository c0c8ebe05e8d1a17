package reduction

import (
	"math"

	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// mendProducts multiplies again, with the exponents apart, where a product may have left
// the range of T only on the way. That cannot happen if no factor is larger than 1.
func mendProducts[T elem.Float](s *source, b *tile, dst, x []T) {
	largest, largestLoan := scratch.Get[T](len(dst))
	defer largestLoan.Release()
	pass[T]{Reduction: flat.AbsMax}.over(s, b, largest, x)
	inDoubt := func(i int) bool { return largest[i] > 1 && !inRange(Product, dst[i]) }
	first := 0
	for first < len(dst) && !inDoubt(first) {
		first++
	}
	if first == len(dst) {
		return
	}

	fractions, fractionsLoan := scratch.Get[float64](len(dst))
	defer fractionsLoan.Release()
	exponents, exponentsLoan := scratch.Get[int64](len(dst))
	defer exponentsLoan.Release()
	for i := range dst {
		fractions[i], exponents[i] = 1, 0
	}
	for number := range s.counts[reduced] {
		s.move(b, reduced, number)
		data, loan := readPacked(s, b, x)
		multiplyInto(fractions, exponents, data, b.sizes[:b.groups])
		release(loan)
	}
	for i := first; i < len(dst); i++ {
		if inDoubt(i) {
			const beyondAnyFloat = 1 << 12
			dst[i] = T(math.Ldexp(fractions[i], int(max(-beyondAnyFloat, min(exponents[i], beyondAnyFloat)))))
		}
	}
}

// multiplyInto multiplies each result, a fraction times a power of two, by its elements of a packed tile.
// A fraction that is not moderate is zero, infinite or NaN, and so it stays.
func multiplyInto[T elem.Float](fractions []float64, exponents []int64, x []T, sizes []int) {
	outer := len(sizes) - 1
	switch count := sizes[outer]; {
	case outer == reduced && sizes[0] < narrowWidth:
		for c, fraction := range fractions {
			exponent := exponents[c]
			for at := c; at < len(x); at += len(fractions) {
				if next := fraction * float64(x[at]); isModerate(next) || !isModerate(fraction) {
					fraction = next
				} else {
					fraction, exponent = rescaled(fraction, exponent, float64(x[at]))
				}
			}
			fractions[c], exponents[c] = fraction, exponent
		}
	case outer == 0:
		for i, v := range x {
			if next := fractions[i] * float64(v); isModerate(next) || !isModerate(fractions[i]) {
				fractions[i] = next
			} else {
				fractions[i], exponents[i] = rescaled(fractions[i], exponents[i], float64(v))
			}
		}
	default:
		elements, results := len(x)/count, 0
		if outer%2 == kept {
			results = len(fractions) / count
		}
		for i := range count {
			from, to := i*results, len(fractions)-(count-1-i)*results
			multiplyInto(fractions[from:to], exponents[from:to], x[i*elements:][:elements], sizes[:outer])
		}
	}
}

func isModerate(v float64) bool { return 0x1p-1000 < math.Abs(v) && math.Abs(v) < 0x1p1000 }

// rescaled returns fraction·2^exponent·v, with a fraction near 1.
func rescaled(fraction float64, exponent int64, v float64) (float64, int64) {
	a, aExponent := math.Frexp(fraction)
	b, bExponent := math.Frexp(v)
	return a * b, exponent + int64(aExponent+bExponent)
}
