package flat

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/dispatch/reduce"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// Reduction is a way to make one value of many. Each can be applied to parts
// and then to their results, which is how long inputs are done.
type Reduction int

// The reductions. AbsMax and LogSumExp are for floats.
const (
	Sum Reduction = iota
	Min
	Max
	AbsMax
	LogSumExp
	Product
)

const (
	// ReduceBlock is the longest row that goes to a kernel whole. It bounds the
	// chain of additions in any one lane.
	ReduceBlock = 2048

	// ReducePiece is where workers may cut a reduction: Reduce of the results of
	// Reduce on each ReducePiece elements has the bits of Reduce on them all.
	ReducePiece = 32 * ReduceBlock

	// ReduceColumnsPiece is the same for the rows of ReduceColumns, when there are more than that.
	ReduceColumnsPiece = generic.ColumnBlock * generic.ColumnBlock
)

// OfNothing returns the reduction of no elements: the value that changes no other.
func OfNothing[T elem.Number](r Reduction) T {
	lowest, highest := generic.Limits[T]()
	switch r {
	case Min:
		return highest
	case Max, LogSumExp:
		return lowest
	case Product:
		return 1
	}
	return 0
}

// Reduce reduces all of x.
func Reduce[T elem.Number](level dispatch.Level, r Reduction, x []T) T {
	switch {
	case len(x) == 0:
		return OfNothing[T](r)
	case len(x) <= ReduceBlock:
		var result [1]T
		reduceShortRows(level, r, result[:], x, len(x))
		return result[0]
	case len(x) <= ReducePiece:
		var room [ReducePiece / ReduceBlock]T
		blocks := room[:len(x)/ReduceBlock]
		reduceShortRows(level, r, blocks, x[:len(blocks)*ReduceBlock], ReduceBlock)
		if rest := x[len(blocks)*ReduceBlock:]; len(rest) > 0 {
			blocks = room[:len(blocks)+1]
			blocks[len(blocks)-1] = Reduce(level, r, rest)
		}
		var result [1]T
		reduceShortRows(level, r, result[:], blocks, len(blocks))
		return result[0]
	}
	pieces, loan := scratch.Get[T]((len(x)-1)/ReducePiece + 1)
	for i := range pieces {
		rest := x[i*ReducePiece:]
		pieces[i] = Reduce(level, r, rest[:min(ReducePiece, len(rest))])
	}
	result := Reduce(level, r, pieces)
	loan.Release()
	return result
}

// ReduceRows sets dst[i] to Reduce of row i, with the same bits. Rows may be empty.
func ReduceRows[T elem.Number](level dispatch.Level, r Reduction, dst, x []T, cols int) {
	if 0 < cols && cols <= ReduceBlock {
		reduceShortRows(level, r, dst, x, cols)
		return
	}
	for i := range dst {
		dst[i] = Reduce(level, r, x[i*cols:][:cols])
	}
}

func reduceShortRows[T elem.Number](level dispatch.Level, r Reduction, dst, x []T, cols int) {
	switch r {
	case Sum:
		dispatch.SumRows(level, dst, x, cols)
	case Min:
		dispatch.MinRows(level, dst, x, cols)
	case Max:
		dispatch.MaxRows(level, dst, x, cols)
	case AbsMax:
		dispatch.AbsMaxRows(level, dst, x, cols)
	case LogSumExp:
		dispatch.LogSumExpRows(level, dst, x, cols)
	case Product:
		reduce.ProductRows(level, dst, x, cols)
	}
}

// ReduceColumns sets dst[j] to the reduction of x[i*stride+j] for i below rows.
// The stride is not negative. A column's bits depend on its elements alone, so
// workers may cut dst anywhere.
func ReduceColumns[T elem.Number](level dispatch.Level, r Reduction, dst, x []T, rows, stride int) {
	if rows == 0 {
		for j := range dst {
			dst[j] = OfNothing[T](r)
		}
		return
	}
	// A strip of this many columns bounds a kernel call, and keeps partial results in the cache.
	strip := 1024
	if rows <= generic.ColumnBlock { // there are none
		strip = 4096
	}
	for at := 0; at < len(dst); at += strip {
		reduceStrip(level, r, dst[at:at+min(strip, len(dst)-at)], x[at:], rows, stride)
	}
}

// reduceStrip is a tree in which each node combines up to ColumnBlock rows.
func reduceStrip[T elem.Number](level dispatch.Level, r Reduction, dst, x []T, rows, stride int) {
	cols := len(dst)
	if rows <= generic.ColumnBlock {
		reduceColumnBlocks(level, r, dst, x, rows, cols, stride)
		return
	}
	per := generic.ColumnBlock
	if rows > ReduceColumnsPiece {
		per = ReduceColumnsPiece
	}
	parts := (rows-1)/per + 1
	partials, loan := scratch.Get[T](parts * cols)
	if per == generic.ColumnBlock {
		reduceColumnBlocks(level, r, partials, x, rows, cols, stride)
	} else {
		for i := range parts {
			reduceStrip(level, r, partials[i*cols:][:cols], x[i*per*stride:], min(per, rows-i*per), stride)
		}
	}
	reduceStrip(level, r, dst, partials, parts, cols)
	loan.Release()
}

func reduceColumnBlocks[T elem.Number](level dispatch.Level, r Reduction, dst, x []T, rows, cols, stride int) {
	x = x[:(rows-1)*stride+cols]
	switch r {
	case Sum:
		dispatch.SumColumns(level, dst, x, rows, cols, stride)
	case Min:
		dispatch.MinColumns(level, dst, x, rows, cols, stride)
	case Max:
		dispatch.MaxColumns(level, dst, x, rows, cols, stride)
	case AbsMax:
		dispatch.AbsMaxColumns(level, dst, x, rows, cols, stride)
	case LogSumExp:
		dispatch.LogSumExpColumns(level, dst, x, rows, cols, stride)
	case Product:
		reduce.ProductColumns(level, dst, x, rows, cols, stride)
	}
}
