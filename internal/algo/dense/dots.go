package dense

import (
	kernel "github.com/lanes/lanes/dispatch/dense"
	generic "github.com/lanes/lanes/generic/dense"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// byDots multiplies the many rows of A by the few columns of B, or the many columns of B by the few rows of A.
func (p *Product[T]) byDots(fewRows bool) {
	const sumsAtOnce, longestDot, cachedElements = 256, 4096, 4096
	many, n, few, lines := p.A, p.Rows, p.B.Transposed(), p.Cols
	if fewRows {
		many, n, few, lines = p.B.Transposed(), p.Cols, p.A, p.Rows
	}
	step := min(p.Depth, longestDot)
	room, loan := scratch.Get[T](lines * (sumsAtOnce + step))
	defer loan.Release()
	sums, factors := room[:lines*sumsAtOnce], room[lines*sumsAtOnce:]
	for first := 0; first < n && !p.stopped(); first += sumsAtOnce {
		count := min(sumsAtOnce, n-first)
		clear(sums)
		for k := 0; k < p.Depth && !p.stopped(); k += step {
			depth, together := min(step, p.Depth-k), count
			if first == 0 || step < p.Depth {
				few.From(0, k).CopyTo(p.Level, factors, step, lines, depth)
			}
			if lines > 1 { // they are read again for each line
				together = max(4, cachedElements/depth&^3)
			}
			for i := 0; i < count; i += together {
				for line := range lines {
					kernel.AddDots(p.Level, sums[line*sumsAtOnce+i:][:min(together, count-i)],
						many.Data[many.From(first+i, k).Offset:], factors[line*step:][:depth], many.RowStride)
				}
			}
		}
		for line := range lines {
			if fewRows {
				p.finish(sums[line*sumsAtOnce:][:count], line, first, 0, 1)
			} else {
				p.finish(sums[line*sumsAtOnce:][:count], first, line, 1, 0)
			}
		}
	}
}

// finish applies the epilogue to sums, which belong to the elements from (row, col) in steps of (down, across).
func (p *Product[T]) finish(sums []T, row, col, down, across int) {
	out := p.Out.From(row, col)
	for i, sum := range sums {
		if sum *= out.Alpha; len(out.Bias) > 0 {
			sum += out.Bias[i*across]
		}
		if len(out.Residual) > 0 {
			sum += out.Beta * out.Residual[i*(down*out.ResidualStride+across)]
		}
		sums[i] = sum
	}
	if out.Kind != generic.Identity {
		out.Apply(p.Level, sums, sums)
	}
	for i, sum := range sums {
		out.Data[i*(down*out.Stride+across)] = sum
	}
}
