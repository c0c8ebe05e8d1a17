package vision

import (
	"image"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// canvas is the tensor as a series of lines: its rows, or its columns if it is transposed.
// Before it is normalised a line is three planes of levels, of which a grey tensor takes the first.
type canvas[T elem.Number] struct {
	level      dispatch.Level
	dst        []T
	options    Options
	scales     [3]float32
	transposed bool
	// The size, and the part that is not fill, have x along a line.
	size    image.Point
	content image.Rectangle
}

func newCanvas[T elem.Number](dst []T, o *Options, content image.Rectangle, transposed bool) canvas[T] {
	c := canvas[T]{dispatch.Active(), dst, *o, o.scales(), transposed, image.Pt(o.Width, o.Height), content}
	if o.Grey {
		c.options.Layout = Planar
	}
	if transposed {
		c.size, c.content = image.Pt(o.Height, o.Width), image.Rect(content.Min.Y, content.Min.X, content.Max.Y, content.Max.X)
	}
	return c
}

// borrowLines returns n lines of fill.
func (c *canvas[T]) borrowLines(n int) ([]float32, *scratch.Loan) {
	size := c.lineSize()
	lines, loan := scratch.Get[float32](n * size)
	for channel, level := range c.options.Fill {
		dispatch.Fill(c.level, lines[channel*size/3:][:size/3], float32(level))
	}
	for i := 1; i < n; i++ {
		copy(lines[i*size:], lines[:size])
	}
	return lines, loan
}

// lineSize lets each plane start on a cache line.
func (c *canvas[T]) lineSize() int { return 3 * roundUp(c.size.X, 16) }

// inside returns the content's part of a plane of a line.
func (c *canvas[T]) inside(line []float32, channel int) []float32 {
	return line[channel*c.lineSize()/3:][c.content.Min.X:c.content.Max.X]
}

// hasPlainRows reports whether each line of the content is a whole row of three planes, which a kernel can write itself.
func (c *canvas[T]) hasPlainRows() bool {
	return !c.transposed && !c.options.Grey && c.options.Layout == Planar && c.content.Dx() == c.size.X
}

// bandLines is how many columns are written together, so that they fill cache lines.
const bandLines = 32

// pen writes a run of a canvas's lines, in order.
type pen[T elem.Number] struct {
	*canvas[T]
	next, end int
	band      []T // columns that wait to be transposed, each plane by plane
	waiting   int
}

// borrowPen returns the pen for the lines from up to to.
func (c *canvas[T]) borrowPen(from, to int) (pen[T], *scratch.Loan) {
	size := 1
	if c.transposed {
		size = min(bandLines, c.size.Y) * c.options.channels() * c.size.X
	}
	band, loan := scratch.Get[T](size)
	return pen[T]{canvas: c, next: from, end: to, band: band}, loan
}

// fillUpTo writes the line of fill until the given line or the end.
func (p *pen[T]) fillUpTo(line int, fill []float32) {
	for p.next < min(line, p.end) {
		p.write(fill, fill, 0)
	}
}

// plane returns where a channel of the next line goes, unless it is a row of an interleaved tensor.
func (p *pen[T]) plane(channel int) []T {
	n := p.size.X
	if p.transposed {
		return p.band[(p.waiting*p.options.channels()+channel)*n:][:n]
	}
	return p.dst[(channel*p.size.Y+p.next)*n:][:n]
}

// write normalises the line that lies a share of the way from upper to lower.
func (p *pen[T]) write(upper, lower []float32, share float32) {
	o, apart, n := &p.options, p.lineSize()/3, p.size.X
	if o.Layout == Interleaved && !p.transposed {
		dispatch.BlendPixels(p.level, p.dst[3*p.next*n:][:3*n], upper, lower, apart, share, o.Mean[:], p.scales[:])
	} else {
		for c := range o.channels() {
			dispatch.BlendRows(p.level, p.plane(c), upper[c*apart:][:n], lower[c*apart:][:n], share, o.Mean[c], p.scales[c])
		}
	}
	if p.next++; !p.transposed {
		return
	}
	if p.waiting++; p.next%bandLines == 0 || p.next == p.end {
		p.flush()
	}
}

func (p *pen[T]) flush() {
	o, first := &p.options, p.next-p.waiting
	if o.Layout == Interleaved {
		flat.Transpose(p.level, p.dst[3*first:], p.band, 3*p.waiting, o.Height, 3*o.Width, o.Height)
	} else {
		flat.Transpose(p.level, p.dst[first:], p.band, p.waiting, o.channels()*o.Height, o.Width, o.channels()*o.Height)
	}
	p.waiting = 0
}
