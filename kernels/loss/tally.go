package loss

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
	"github.com/lanes/lanes/kernels"
)

// tally is a sum of terms, and that sum times shrink. Finite terms cannot make the
// latter overflow, so their mean is finite. It is an array so that scratch can hold it.
type tally [tallyLen]float64

const (
	tallyLen = 2
	shrink   = 0x1p-64
)

// sumTerms adds in float64, in fixed blocks.
func sumTerms[T kernels.Float](level dispatch.Level, terms []T) (total tally) {
	const blockLen = 16 << 10
	for at := 0; at < len(terms); at += blockLen {
		block := terms[at:][:min(blockLen, len(terms)-at)]
		sum := dispatch.SumTerms(level, block)
		shrunk := sum * shrink
		if elem.Size[T]() == 8 && !finite(sum) {
			shrunk = 0
			for _, term := range block {
				shrunk += float64(term) * shrink
			}
		}
		total.add(tally{sum, shrunk})
	}
	return total
}

func (t *tally) add(other tally) { t[0], t[1] = t[0]+other[0], t[1]+other[1] }

// over returns the sum divided by divisor.
func (t tally) over(divisor float64) float64 {
	if finite(t[0]) {
		return t[0] / divisor
	}
	return t[1] / divisor / shrink
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// sampleMeans sets each of means to that of size terms.
func sampleMeans[T kernels.Float](level dispatch.Level, means, terms []T, size int) {
	// Short samples are taken a block at a time, as the rows of a matrix of float64.
	const short, block = 64, 2048
	mean := func(i int) T { return T(sumTerms(level, terms[i*size:][:size]).over(float64(max(1, size)))) }
	if size == 0 || size > short {
		for i := range means {
			means[i] = mean(i)
		}
		return
	}
	room, loan := scratch.Get[float64](2 * block)
	defer loan.Release()
	for first := 0; first < len(means); first += block / size {
		n := min(block/size, len(means)-first)
		rows, sums := room[:n*size], room[block:][:n]
		flat.Convert(level, rows, terms[first*size:][:n*size])
		flat.ReduceRows(level, flat.Sum, sums, rows, size)
		dispatch.DivideScalar(level, sums, sums, float64(size))
		flat.Convert(level, means[first:][:n], sums)
		if elem.Size[T]() == 8 && !finite(dispatch.SumTerms(level, sums)) {
			for i, sum := range sums {
				if !finite(sum) {
					means[first+i] = mean(first + i)
				}
			}
		}
	}
}
