package dense

import (
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
)

// BatchAxis is an axis along which a product repeats, with the stride of each operand.
type BatchAxis struct{ Size, A, B, Out, Residual int }

// Batch is a product at each position of some axes, of which the last varies fastest.
type Batch[T elem.Float] struct {
	Product[T]
	Rank int
	Axes [strided.MaxRank - 2]BatchAxis
}

// Multiply computes all the products, over the workers of Out.
func (b *Batch[T]) Multiply() {
	if b.Rows == 0 || b.Cols == 0 {
		return
	}
	b.joinRows()
	b.turnColumn()
	count := 1
	for _, axis := range b.Axes[:b.Rank] {
		count *= axis.Size
	}
	// With few rows or columns, reading the other operand takes the time.
	cost, columns := parallel.Product.Times(b.Depth+4).Times(max(b.Rows, Few)).Times(max(1, Few/b.Cols)), count*b.Cols
	job := batchJob[T]{Batch: *b, how: b.method(), rowStep: b.Rows, colStep: b.Cols}
	work := cost.Of(columns).On(b.Out.Crew)
	if pieces := work.Pieces(); pieces > 1 {
		job.cut((pieces+count-1)/count, pieces == work.Workers())
	}
	job.rowParts, job.colParts = (b.Rows+job.rowStep-1)/job.rowStep, (b.Cols+job.colStep-1)/job.colStep
	parallel.For(job, count*job.rowParts*job.colParts, work)
}

// joinRows makes one taller product of those that share B, where the strides allow.
func (b *Batch[T]) joinRows() {
	for ; b.Rank > 0; b.Rank-- {
		switch axis := b.Axes[b.Rank-1]; {
		case axis.Size == 1:
		case axis.B != 0 || len(b.RowTerms) > 0:
			return
		case b.Rows == 1:
			b.Rows, b.A.RowStride, b.Out.Stride, b.Out.ResidualStride = axis.Size, axis.A, axis.Out, axis.Residual
		case axis.A == b.Rows*b.A.RowStride && axis.Out == b.Rows*b.Out.Stride && axis.Residual == b.Rows*b.Out.ResidualStride:
			b.Rows *= axis.Size
		default:
			return
		}
	}
}

// turnColumn makes a row of a result that is one contiguous column, if A is transposed: that then streams as B.
func (b *Batch[T]) turnColumn() {
	out := &b.Out
	if b.Cols > 1 || b.A.ColStride == 1 || b.Packed.Cols > 0 || len(b.RowTerms)+len(out.Bias) > 0 || out.Stride != 1 || len(out.Residual) > 0 && out.ResidualStride != 1 {
		return
	}
	b.Rows, b.Cols, b.A, b.B = 1, b.Rows, b.B.Transposed(), b.A.Transposed()
	for i := range b.Rank {
		b.Axes[i].A, b.Axes[i].B = b.Axes[i].B, b.Axes[i].A
	}
}

type batchJob[T elem.Float] struct {
	Batch[T]
	how                method
	rowStep, colStep   int
	rowParts, colParts int
}

// cut divides each product into about so many parts. It cuts the longer side first, since
// each part reads, and may have to pack, all that it needs of both operands. But the rows of a small
// product by packed weights go first: the layers before and after it give each worker the same ones.
func (j *batchJob[T]) cut(parts int, small bool) {
	const leastRows, rowsToRepayWeights, colUnit = 12, 24, widestPanel
	rowUnit, _ := TileSize[T](j.Level)
	rowParts, colParts := 1, 1
	for rowParts*colParts < parts {
		rows, cols := j.Rows/rowParts, j.Cols/colParts
		if rows < 2*leastRows && cols < 2*colUnit {
			break
		}
		rowsFirst := small && j.Packed.Cols > 0 && rows >= 2*rowsToRepayWeights
		if rowsFirst || cols < 2*colUnit || 2*cols < rows {
			rowParts *= 2
		} else {
			colParts *= 2
		}
	}
	j.rowStep, j.colStep = EvenStep(j.Rows, (j.Rows+rowParts-1)/rowParts, rowUnit), EvenStep(j.Cols, (j.Cols+colParts-1)/colParts, colUnit)
}

func (j batchJob[T]) Run(from, to int) {
	for item := from; item < to && !j.Out.Crew.Stopped(); item++ {
		row, col := item%j.rowParts*j.rowStep, item/j.rowParts%j.colParts*j.colStep
		part := j.part(row, min(j.rowStep, j.Rows-row), col, min(j.colStep, j.Cols-col))
		for axis, position := j.Rank-1, item/j.rowParts/j.colParts; axis >= 0; axis-- {
			along := j.Axes[axis]
			i := position % along.Size
			part.A.Offset, part.B.Offset = part.A.Offset+i*along.A, part.B.Offset+i*along.B
			part.Out.Data, part.Out.Residual = part.Out.Data[i*along.Out:], Skip(part.Out.Residual, i*along.Residual)
			position /= along.Size
		}
		part.run(j.how)
	}
}
