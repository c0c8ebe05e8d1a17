package reduction

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
)

// Statistic is one value made of many.
type Statistic struct {
	combine    flat.Reduction
	method     method
	correction int
}

// method is what a statistic does beyond combining its elements.
type method int

const (
	plain method = iota
	mean
	variance
	truth // it may stop at the first bool that settles it
)

// The statistics. Mean, AbsMax and LogSumExp are for floats. Any and All are for bools, as bytes.
var (
	Sum       = Statistic{combine: flat.Sum}
	Mean      = Statistic{combine: flat.Sum, method: mean}
	Min       = Statistic{combine: flat.Min}
	Max       = Statistic{combine: flat.Max}
	AbsMax    = Statistic{combine: flat.AbsMax}
	LogSumExp = Statistic{combine: flat.LogSumExp}
	Product   = Statistic{combine: flat.Product}
	Any       = Statistic{combine: flat.Max, method: truth}
	All       = Statistic{combine: flat.Min, method: truth}
)

// Variance divides the squared deviations of floats by their number less the correction.
func Variance(correction int) Statistic { return Statistic{flat.Sum, variance, correction} }

// NeedsElements reports whether the statistic of nothing is an error.
func (st Statistic) NeedsElements() bool { return st == Min || st == Max }

// Cost is that of one element.
func (st Statistic) Cost() parallel.Cost {
	if st.method == variance {
		return 3 * parallel.Cheap
	}
	return costOf(st.combine)
}

func ofNothing[T elem.Number](st Statistic) T {
	switch {
	case st.method == mean || st.method == variance:
		return T(math.NaN())
	case st == All:
		return 1
	}
	return flat.OfNothing[T](st.combine)
}

// Of returns the statistic of all of x.
func Of[T elem.Number](level dispatch.Level, st Statistic, x []T) T {
	if st.method <= mean && len(x) <= tileLen || st.method == truth && 0 < len(x) && len(x) <= firstLook {
		if v := flat.Reduce(level, st.combine, x); inRange(st, v) {
			if st.method == mean {
				v /= T(len(x))
			}
			return v
		}
	}
	var result [1]T
	Rows(level, st, result[:], x, len(x))
	return result[0]
}

// Rows sets dst[i] to [Of] row i, with the same bits. Rows may be empty. It starts no workers.
func Rows[T elem.Number](level dispatch.Level, st Statistic, dst, x []T, cols int) {
	if len(x) == 0 {
		for i := range dst {
			dst[i] = ofNothing[T](st)
		}
		return
	}
	if st.method == plain && len(x) <= tileLen {
		if flat.ReduceRows(level, st.combine, dst, x, cols); allInRange(level, st, dst) {
			return
		}
	}
	var s source
	s.setRows(level, len(dst), cols)
	solve(&s, st, dst, x, 0, s.counts[kept])
}

// Over sets dst, which has as many elements as the result, to the statistic of x over the axes.
func Over[T elem.Number](level dispatch.Level, st Statistic, dst, x *strided.Array, axes Axes) {
	if x.Len == 0 {
		nothing := strided.Scalar(ofNothing[T](st))
		strided.Copy(level, dst, &nothing)
		return
	}
	if anyOrder := !elem.IsFloat[T]() || st == Min || st == Max || st == AbsMax; anyOrder && !x.Dense {
		dstCopy, xCopy := *dst, *x
		dst, x = &dstCopy, &xCopy
		axes = inMemoryOrder(dst, x, axes)
	}
	out := strided.Reserve[T](dst)
	job := statisticJob[T]{statistic: st, dst: out.Data}
	job.source.setView(level, x, axes, outline{strip: 4096, wide: 4096 / elem.Size[T]()})
	counts := job.source.counts
	if job.source.shared = counts[kept] < min(8, counts[reduced]); job.source.shared {
		job.Run(0, counts[kept])
	} else {
		parallel.For(job, counts[kept], st.Cost().Of(x.Len).On(dst.Crew))
	}
	out.Commit(level, dst)
}

type statisticJob[T elem.Number] struct {
	source    source
	statistic Statistic
	dst       []T
}

func (j statisticJob[T]) Run(from, to int) {
	solve(&j.source, j.statistic, j.dst, elem.Slice[T](j.source.view.Data), from, to)
}

// solve computes the results of the tiles from..to-1 along the kept groups.
func solve[T elem.Number](s *source, st Statistic, dst, x []T, from, to int) {
	var b tile
	for number := from; number < to; number++ {
		s.move(&b, kept, number)
		first, end := s.results(&b)
		switch results := dst[first:end]; {
		case elem.Is[float32, T]():
			solveFloats(s, &b, st, elem.Slice[float32](results), elem.Slice[float32](x))
		case elem.Is[float64, T]():
			solveFloats(s, &b, st, elem.Slice[float64](results), elem.Slice[float64](x))
		case st.method == truth && s.hasLongRows():
			settleRows(s.level, st, results, x[first*s.sizes[1]:], s.sizes[1])
		default:
			pass[T]{Reduction: st.combine}.over(s, &b, results, x)
		}
	}
}

// firstLook is how many bools of a row are read before asking whether they settle it.
const firstLook = 2048

// hasLongRows reports whether each result comes from one long run of memory.
func (s *source) hasLongRows() bool {
	return s.dense() && s.groups <= 3 && s.sizes[0] == 1 && s.sizes[1] > firstLook
}

// settleRows is Any or All of each row. It reads ever longer parts, until one settles the row.
func settleRows[T elem.Number](level dispatch.Level, st Statistic, dst, x []T, cols int) {
	open := ofNothing[T](st)
	for i := range dst {
		dst[i] = open
		for row, n := x[i*cols:][:cols], firstLook; len(row) > 0 && dst[i] == open; n = min(4*n, tileLen) {
			n = min(n, len(row))
			dst[i], row = flat.Reduce(level, st.combine, row[:n]), row[n:]
		}
	}
}
