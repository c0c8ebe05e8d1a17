package dense

import (
	"github.com/lanes/lanes/dispatch"
	kernel "github.com/lanes/lanes/dispatch/dense"
	generic "github.com/lanes/lanes/generic/dense"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/tuning"
)

// BlockDepth is the most terms that a sum takes before it goes to memory. Results
// depend on it, so it is the same on every CPU, and the other sides of a block adapt.
const BlockDepth = 1024

// mostBlockRows is where more rows no longer save traffic that matters.
const mostBlockRows = 192

// BlockRows returns how many rows of so many elements to multiply at once. They stay in the
// second-level cache while the panels pass through it.
func BlockRows[T elem.Float](level dispatch.Level, depth int) int {
	tileRows, _ := TileSize[T](level)
	rows := tuning.SecondCacheBytes / 2 / elem.Size[T]() / min(max(depth, 1), BlockDepth)
	return min(max(rows, 4*tileRows), mostBlockRows) / tileRows * tileRows
}

// EvenStep returns the step that cuts n into the fewest parts of at most limit, as alike as multiples of unit can be.
func EvenStep(n, limit, unit int) int {
	parts := max(1, (n+limit-1)/limit)
	return max(1, ((n+parts-1)/parts+unit-1)/unit) * unit
}

// Rows is the left operand of a product. Row i is, for each of Taps in turn, the
// Run elements of Data from Starts[i] + tap: a matrix, or the windows of an image.
type Rows[T elem.Float] struct {
	Data         []T
	Starts, Taps []int
	Run          int
	terms        []T // of Product.RowTerms
}

// Multiply sets out to the product of a and the rows of p from the given one.
func (p *Panels[T]) Multiply(level dispatch.Level, out *Output[T], a *Rows[T], row int) {
	if len(a.Taps)*a.Run <= BlockDepth {
		p.multiplyBlock(level, out, a, row)
		return
	}
	run := EvenStep(a.Run, BlockDepth, 1)
	taps := EvenStep(len(a.Taps), BlockDepth/run, 1)
	for tap := 0; tap < len(a.Taps); tap += taps {
		for k := 0; k < a.Run && !out.Crew.Stopped(); k += run {
			block := Rows[T]{Data: a.Data[k:], Starts: a.Starts, Taps: a.Taps[tap:min(tap+taps, len(a.Taps))], Run: min(run, a.Run-k)}
			stage := out.stage(tap == 0 && k == 0, tap+taps >= len(a.Taps) && k+run >= a.Run)
			p.multiplyBlock(level, &stage, &block, row+tap*a.Run+k)
		}
	}
}

func (p *Panels[T]) multiplyBlock(level dispatch.Level, out *Output[T], a *Rows[T], row int) {
	col := 0
	if len(a.Starts) == 1 && len(a.Taps) == 1 && len(a.terms) == 0 && p.Cols >= p.Width {
		col = out.rowProduct(level, a, p.Data[row*p.Width:], p.Cols/p.Width*p.Width, p.Width, p.Depth*p.Width, p.Width)
	}
	depth := len(a.Taps) * a.Run
	for together := p.together(level, depth); col < p.Cols && !out.Crew.Stopped(); {
		_, cols, stride := p.Panel(col)
		if stride == p.Width { // and so are the next, but for a last one that is narrower
			cols = min(together, p.Cols-col, (WholeLines[T](p.Cols)-col)&-p.Width)
		}
		b := strips[T]{p.Data[col*p.Depth+row*stride:], stride, p.Width, (p.Depth - 1) * p.Width, cols * p.Depth}
		if col+cols == p.Cols { // next come the first columns, and their next rows if there are any
			b.ahead = (min(row+depth, p.Depth)%max(p.Depth, 1)-row)*p.Width - col*p.Depth
		}
		out.product(level, a, b, col, cols)
		col += cols
	}
}

// together returns how many columns a tile of rows crosses before the next one starts: as many as take an eighth of the
// second-level cache. So the rows stay in the first, and are written in long runs.
func (p *Panels[T]) together(level dispatch.Level, depth int) int {
	if _, width := TileSize[T](level); width > p.Width { // they were packed for another level
		return p.Width
	}
	return max(p.Width, (tuning.SecondCacheBytes/8/elem.Size[T]()/max(depth, 1))&-p.Width)
}

// strips is the right operand of the kernel.
type strips[T elem.Float] struct {
	data                      []T
	stride, width, gap, ahead int
}

func plainStrips[T elem.Float](data []T, stride int) strips[T] {
	return strips[T]{data, stride, widestPanel, 0, 0}
}

// product computes so many columns of o, from the given one. b starts at that column.
func (o *Output[T]) product(level dispatch.Level, a *Rows[T], b strips[T], col, cols int) {
	kernel.Product(level, o.Data[col:], a.Data, a.Starts, a.Taps, b.data, a.terms, a.Run, b.stride, b.width, b.gap, b.ahead,
		cols, o.Stride, o.Alpha, Skip(o.Bias, col), o.Beta, Skip(o.Residual, col), o.ResidualStride, o.Kind, o.P, o.Q)
}

// rowProduct is product for a single row, and a b whose strips of width columns start stripStride apart.
// It computes as many of the first cols as make whole tiles, and returns their number.
func (o *Output[T]) rowProduct(level dispatch.Level, a *Rows[T], b []T, cols, width, stripStride, bStride int) int {
	var lines [8 * generic.RowLines]int
	lineLen, strip, inStrip := LineLen[T](), 0, 0
	cols -= cols % (generic.RowLines * lineLen)
	for col := 0; col < cols; col += len(lines) * lineLen {
		n := min(len(lines), (cols-col)/lineLen)
		for i := range n {
			lines[i] = strip + inStrip
			if inStrip += lineLen; inStrip == width {
				strip, inStrip = strip+stripStride, 0
			}
		}
		kernel.RowProduct(level, o.Data[col:], a.Data[a.Starts[0]+a.Taps[0]:][:a.Run], b, lines[:n], bStride,
			n*lineLen, o.Stride, o.Alpha, Skip(o.Bias, col), o.Beta, Skip(o.Residual, col), o.ResidualStride, o.Kind, o.P, o.Q)
	}
	return cols
}
