package reduction

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/dispatch/reduce"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// computeVariance adds up squared deviations from the float nearest to the mean, and takes off
// what that float's own distance from the mean adds. No element is nearer to the mean than
// that float, so this takes off at most half, and nothing cancels however large the mean is.
func computeVariance[T elem.Float](s *source, b *tile, dst, x []T, scale T, correction int) {
	level, n := s.level, T(s.terms())
	room, loan := scratch.Get[T](3 * len(dst))
	guess, offset, nearest := room[:len(dst)], room[len(dst):2*len(dst)], room[2*len(dst):]

	// The mean of the first tile is near enough for deviations from it to be small.
	pass[T]{Reduction: flat.Sum, scale: scale}.overTiles(s, b, guess, x, 0, 1)
	dispatch.DivideScalar(level, guess, guess, T(product(&b.sizes, reduced, b.groups, 2)))
	pass[T]{Reduction: flat.Sum, scale: scale, pivots: guess}.over(s, b, offset, x)
	dispatch.DivideScalar(level, offset, offset, n)
	dispatch.Add(level, nearest, guess, offset)
	dispatch.Subtract(level, guess, guess, nearest)
	dispatch.Add(level, offset, offset, guess) // now from nearest to the mean

	pass[T]{Reduction: flat.Sum, scale: scale, pivots: nearest, square: true}.over(s, b, dst, x)
	dispatch.Square(level, offset, offset)
	dispatch.MultiplyScalar(level, offset, offset, n)
	dispatch.Subtract(level, dst, dst, offset)
	dispatch.MaximumScalar(level, dst, dst, 0)
	dispatch.DivideScalar(level, dst, dst, T(max(0, float64(s.terms())-float64(correction))))
	loan.Release()
}

// sumDeviations adds up the deviations along each line of a tile, from a pivot for each of the tile's results.
func sumDeviations[T elem.Float](s *source, b *tile, dst, x, pivots []T, stride int, squared bool) {
	level, l := s.level, b.lines()
	pivots, loan := spread(level, b, pivots)
	switch area := l.size * l.width; {
	case l.width == 1 && !s.inStrips():
		sumDeviationsOfRows(level, dst, x, pivots, l.size, squared)
	case s.inStrips() || l.width >= 16 && !l.tiny():
		blocks := (l.size-1)/generic.ColumnBlock + 1
		partial, partialLoan := scratch.Get[T](blocks * len(dst))
		for plane := range l.planes {
			reduce.DeviationColumns(level, partial[plane*blocks*l.width:][:blocks*l.width], x[plane*area:],
				pivots[plane*l.width:][:l.width], l.size, l.width, stride, squared)
		}
		reduceLines(level, flat.Sum, dst, partial, lines{l.planes, blocks, l.width})
		partialLoan.Release()
	default:
		terms, termsLoan := scratch.Get[T](len(x))
		flat.Repeat(level, terms, pivots, l.width, l.size)
		if dispatch.Subtract(level, terms, x, terms); squared {
			dispatch.Square(level, terms, terms)
		}
		reduceLines(level, flat.Sum, dst, terms, l)
		termsLoan.Release()
	}
	release(loan)
}

// sumDeviationsOfRows takes long rows in blocks, as flat.Reduce does.
func sumDeviationsOfRows[T elem.Float](level dispatch.Level, dst, x, pivots []T, cols int, squared bool) {
	const block = flat.ReduceBlock
	if cols <= block {
		reduce.DeviationRows(level, dst, x, pivots, cols, squared)
		return
	}
	var sums, same [tileLen / block]T
	whole, blocks := cols/block, (cols-1)/block+1
	for i, pivot := range pivots {
		for j := range blocks {
			same[j] = pivot
		}
		row := x[i*cols:][:cols]
		reduce.DeviationRows(level, sums[:whole], row, same[:whole], block, squared)
		if whole < blocks {
			reduce.DeviationRows(level, sums[whole:blocks], row[whole*block:], same[:1], cols%block, squared)
		}
		dst[i] = flat.Reduce(level, flat.Sum, sums[:blocks])
	}
}

// spread repeats a value for each result of a tile to one for each of its lines. Release the loan.
func spread[T elem.Float](level dispatch.Level, b *tile, values []T) (_ []T, loan *scratch.Loan) {
	for g := reduced + 2; g < b.groups; g += 2 {
		if times := b.sizes[g]; times > 1 {
			repeated, next := scratch.Get[T](len(values) * times)
			flat.Repeat(level, repeated, values, b.sizes[0]*product(&b.sizes, 2, g, 1), times)
			release(loan)
			values, loan = repeated, next
		}
	}
	return values, loan
}
