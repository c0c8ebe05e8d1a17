package dense

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
	"github.com/lanes/lanes/internal/ground/tuning"
)

// Product is Out = A·B, for an A of Rows×Depth and a B of Depth×Cols.
type Product[T elem.Float] struct {
	Level             dispatch.Level
	Rows, Depth, Cols int
	A, B              Matrix[T]
	Packed            Panels[T] // stands for B, if it has columns
	RowTerms          []T       // if not empty, one more term for each sum of a row
	Out               Output[T]
}

// A method computes a product, or any part of it with the same bits.
type method int

const (
	byPanels     method = iota // tiles, over panels that are packed already or on the way
	streamingB                 // tiles over B where it lies, since few rows would not repay packing it
	dotsByColumn               // dot products, since few columns would not fill a vector
	dotsByRow                  // likewise, for few rows and a transposed B
)

// Few is the most rows or columns for which dot products beat tiles.
const Few = 4

// leastDot is the length at which a dot product repays the sum across its lanes.
const leastDot = 32

func (p *Product[T]) method() method {
	const fewToStream = 6
	switch {
	case p.Packed.Cols > 0 || len(p.RowTerms) > 0:
		return byPanels
	case p.Cols <= Few && p.Depth >= leastDot && p.A.hasForwardRows():
		return dotsByColumn
	case p.Rows <= Few && p.Depth >= leastDot && p.B.Transposed().hasForwardRows():
		return dotsByRow
	case p.Rows <= fewToStream && p.Depth > 0 && p.B.hasForwardRows():
		return streamingB
	}
	return byPanels
}

// Run computes the product on this goroutine.
func (p *Product[T]) Run() { p.run(p.method()) }

func (p *Product[T]) run(m method) {
	switch {
	case p.Rows == 0 || p.Cols == 0:
	case m == dotsByColumn || m == dotsByRow:
		p.byDots(m == dotsByRow)
	default:
		for col, step := 0, p.blockCols(m); col < p.Cols && !p.stopped(); col += step {
			if part := p.part(0, p.Rows, col, min(step, p.Cols-col)); m == streamingB {
				part.streaming()
			} else {
				part.byPanels()
			}
		}
	}
}

func (p *Product[T]) stopped() bool { return p.Out.Crew.Stopped() }

// blockCols returns how many columns to finish at once.
func (p *Product[T]) blockCols(m method) int {
	if m == streamingB { // one assembly call takes them all, and their sums stay in the cache
		const rowBytes = 16 << 10
		return EvenStep(p.Cols, rowBytes/elem.Size[T](), widestPanel)
	}
	// Panels take a few second-level caches' worth of the last level: smaller blocks would read A too often, and larger ones gain nothing.
	return EvenStep(p.Cols, max(1, 4*tuning.SecondCacheBytes/elem.Size[T]()/BlockDepth/widestPanel)*widestPanel, widestPanel)
}

// part returns the product that gives so many rows and columns of p's, from the given ones.
func (p *Product[T]) part(row, rows, col, cols int) Product[T] {
	part := Product[T]{
		Level: p.Level, Rows: rows, Depth: p.Depth, Cols: cols,
		A: p.A.From(row, 0), B: p.B.From(0, col), RowTerms: Skip(p.RowTerms, row), Out: p.Out.From(row, col),
	}
	if p.Packed.Cols > 0 {
		part.Packed = p.Packed.Columns(col, cols)
	}
	return part
}

func (p *Product[T]) byPanels() {
	step := EvenStep(p.Depth, BlockDepth, 1)
	var room []T
	if p.Packed.Cols == 0 {
		var loan *scratch.Loan
		room, loan = scratch.Get[T](PanelsLen[T](step, p.Cols))
		defer loan.Release()
	}
	for k := 0; k == 0 || k < p.Depth && !p.stopped(); k += step { // a product of no terms still has its epilogue
		depth, panels, first := min(step, p.Depth-k), p.Packed, k
		if room != nil {
			panels, first = Pack(p.Level, room, p.B.From(k, 0), depth, p.Cols), 0
		}
		p.eachBlockOfA(k, depth, func(out Output[T], a Rows[T]) { panels.multiplyBlock(p.Level, &out, &a, first) })
	}
}

// streaming takes a few rows of B at a time, so that it reads B in sequence, and keeps the sums in the cache.
func (p *Product[T]) streaming() {
	const step = 32
	lineLen := LineLen[T]()
	whole := p.Cols / lineLen * lineLen
	room, loan := scratch.Get[T](step * lineLen)
	defer loan.Release()
	for k := 0; k < p.Depth && !p.stopped(); k += step {
		b, depth := p.B.From(k, 0), min(step, p.Depth-k)
		rest := Pack(p.Level, room, b.From(0, whole), depth, p.Cols-whole) // a line of it could end beyond B
		p.eachBlockOfA(k, depth, func(out Output[T], a Rows[T]) {
			col := 0
			if p.Rows == 1 {
				col = out.rowProduct(p.Level, &a, b.Data[b.Offset:], whole, lineLen, lineLen, b.RowStride)
			}
			if col < whole {
				out.product(p.Level, &a, plainStrips(b.Data[b.Offset+col:], b.RowStride), col, whole-col)
			}
			if rest.Cols > 0 {
				out.product(p.Level, &a, plainStrips(rest.Data, lineLen), whole, rest.Cols)
			}
		})
	}
}

// eachBlockOfA visits depth columns of A from k, a block of rows at a time, with the output for those terms.
func (p *Product[T]) eachBlockOfA(k, depth int, visit func(Output[T], Rows[T])) {
	tileRows, _ := TileSize[T](p.Level)
	step, stage := EvenStep(p.Rows, BlockRows[T](p.Level, depth), tileRows), p.Out.stage(k == 0, k+depth == p.Depth)
	offsets, loan := scratch.Get[int](step + 1)
	defer loan.Release()
	starts, noTap := offsets[:step], offsets[step:]
	noTap[0] = 0
	var room, terms []T
	if k == 0 {
		terms = p.RowTerms
	}
	if p.A.ColStride != 1 || depth == 0 {
		var loan *scratch.Loan
		room, loan = scratch.Get[T](step * depth)
		defer loan.Release()
	}
	for row := 0; row < p.Rows && !p.stopped(); row += step {
		a, rows := p.A.From(row, k), min(step, p.Rows-row)
		if room != nil {
			a.CopyTo(p.Level, room, depth, rows, depth)
			a = RowMajor(room, depth)
		}
		if a.RowStride >= 0 { // then every block has the same starts
			a.Data, a.Offset = Skip(a.Data, a.Offset), 0
		}
		for i := 0; i < rows && (row == 0 || a.RowStride < 0); i++ {
			starts[i] = a.Offset + i*a.RowStride
		}
		visit(stage.From(row, 0), Rows[T]{a.Data, starts[:rows], noTap, depth, Skip(terms, row)})
	}
}
