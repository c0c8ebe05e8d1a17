package dense

import (
	"github.com/lanes/lanes/dispatch"
	kernel "github.com/lanes/lanes/dispatch/dense"
	generic "github.com/lanes/lanes/generic/dense"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/elem"
)

// Matrix has its element (i, j) at Data[Offset + i·RowStride + j·ColStride].
type Matrix[T elem.Float] struct {
	Data                         []T
	Offset, RowStride, ColStride int
}

// RowMajor returns the matrix whose rows start stride apart in data.
func RowMajor[T elem.Float](data []T, stride int) Matrix[T] {
	return Matrix[T]{Data: data, RowStride: stride, ColStride: 1}
}

// From returns the part of m that starts at an element.
func (m Matrix[T]) From(row, col int) Matrix[T] {
	m.Offset += row*m.RowStride + col*m.ColStride
	return m
}

// Transposed returns m with rows for columns.
func (m Matrix[T]) Transposed() Matrix[T] {
	m.RowStride, m.ColStride = m.ColStride, m.RowStride
	return m
}

func (m Matrix[T]) hasForwardRows() bool { return m.ColStride == 1 && m.RowStride >= 0 }

// CopyTo writes so many rows and columns of m to rows that start stride apart in dst.
func (m Matrix[T]) CopyTo(level dispatch.Level, dst []T, stride, rows, cols int) {
	switch {
	case rows == 0 || cols == 0:
	case m.hasForwardRows():
		flat.MoveRows(level, flat.Forward, dst, m.Data[m.Offset:], cols, flat.Loop{Count: 1}, flat.Loop{Count: rows, DstStride: stride, XStride: m.RowStride})
	case m.Transposed().hasForwardRows():
		flat.Transpose(level, dst, m.Data[m.Offset:], cols, rows, stride, m.ColStride)
	default:
		for i := range rows {
			for j := range cols {
				dst[i*stride+j] = m.Data[m.Offset+i*m.RowStride+j*m.ColStride]
			}
		}
	}
}

// LineLen returns how many elements the kernels may read at once.
func LineLen[T elem.Float]() int { return generic.LineBytes / elem.Size[T]() }

// WholeLines rounds a number of columns up to what the kernels read of them.
func WholeLines[T elem.Float](cols int) int { return (cols + LineLen[T]() - 1) &^ (LineLen[T]() - 1) }

// TileSize returns the rows and columns that the kernel computes at once.
func TileSize[T elem.Float](level dispatch.Level) (rows, cols int) {
	rows, bytes := kernel.ProductTile(level)
	return rows, bytes / elem.Size[T]()
}

// widestPanel is a whole number of panels at every level.
const widestPanel = 64

// Panels is the right operand of a product, cut into strips as wide as a tile, each with its rows in
// sequence. The last strip may be narrower, and is padded to whole lines.
type Panels[T elem.Float] struct {
	Data               []T
	Depth, Cols, Width int
}

// PanelsLen returns how many elements the panels of a matrix take.
func PanelsLen[T elem.Float](depth, cols int) int { return depth * WholeLines[T](cols) }

// Aligned allocates n elements that start a cache line, so that no vector of a panel straddles two.
func Aligned[T elem.Float](n int) []T {
	room := make([]T, n+LineLen[T]())
	return room[int(-elem.Address(room)%generic.LineBytes)/elem.Size[T]():][:n]
}

// NewPanels lays out panels for a level in room. Other levels can read them too, more slowly.
func NewPanels[T elem.Float](level dispatch.Level, room []T, depth, cols int) Panels[T] {
	_, width := TileSize[T](level)
	return Panels[T]{room[:PanelsLen[T](depth, cols)], depth, cols, width}
}

// Panel returns the panel that starts at a column: its elements, its columns, and the stride of its rows.
func (p *Panels[T]) Panel(col int) (data []T, cols, stride int) {
	cols = min(p.Width, p.Cols-col)
	stride = WholeLines[T](cols)
	return p.Data[col*p.Depth:][:p.Depth*stride], cols, stride
}

// Columns returns the panels of n columns from the start of one.
func (p *Panels[T]) Columns(from, n int) Panels[T] {
	return Panels[T]{p.Data[from*p.Depth:], p.Depth, n, p.Width}
}

// Pack lays out a matrix as panels in room, which has at least PanelsLen elements.
func Pack[T elem.Float](level dispatch.Level, room []T, b Matrix[T], depth, cols int) Panels[T] {
	p, col := NewPanels(level, room, depth, cols), 0
	if whole := cols / p.Width; b.hasForwardRows() && whole > 1 {
		// A few rows at a time across all panels, so that both sides move through memory in sequence.
		const rowsAtOnce = 8
		for row := 0; row < depth; row += rowsAtOnce {
			flat.MoveRows(level, flat.Forward, p.Data[row*p.Width:], b.Data[b.From(row, 0).Offset:], p.Width,
				flat.Loop{Count: whole, DstStride: depth * p.Width, XStride: p.Width},
				flat.Loop{Count: min(rowsAtOnce, depth-row), DstStride: p.Width, XStride: b.RowStride})
		}
		col = whole * p.Width
	}
	for ; col < cols; col += p.Width {
		panel, n, stride := p.Panel(col)
		if n < stride {
			clear(panel) // what was there might be subnormal, and slow
		}
		b.From(0, col).CopyTo(level, panel, stride, depth, n)
	}
	return p
}
