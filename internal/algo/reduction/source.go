package reduction

import (
	"cmp"
	"slices"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// source is an input, cut into tiles. Functions take its elements as an argument beside it:
// workers are given a source, so a caller's slice in it would escape to the heap.
type source struct {
	tiling
	level dispatch.Level
	view  strided.Array // absent for a slice of rows
	// strides are those of the groups, if gapped is set: the view is not dense, but each group is evenly spaced.
	strides [strided.MaxRank]int
	gapped  bool
	// shared is set if workers share the tiles of each result, rather than the results.
	shared bool
}

func (s *source) setRows(level dispatch.Level, rows, cols int) {
	s.level = level
	s.cut([]int{rows, cols}, 1<<1, outline{strip: tileLen})
}

func (s *source) setView(level dispatch.Level, x *strided.Array, axes Axes, o outline) {
	s.level, s.view = level, *x
	s.cut(x.List(), axes, o)
	if x.Dense || x.Inline || s.groups > strided.MaxRank {
		return
	}
	grouped, shape := *x, strided.Shape{Rank: s.groups}
	copy(shape.Sizes[:], s.sizes[:s.groups])
	slices.Reverse(shape.List())
	s.gapped, s.strides = grouped.Reshape(&shape), grouped.Strides
	slices.Reverse(s.strides[:s.groups])
}

// hasPlanesInPlace reports whether the planes of a view that is not dense are worth a
// call each, and can be reduced where they are in the same order as if they were packed.
func hasPlanesInPlace[T elem.Number](s *source, l lines) bool {
	if !s.gapped || l.size*l.width <= tinyArea || s.sizes[0] > 1 && s.strides[0] != 1 {
		return false
	}
	return s.strides[1] == l.width || s.strides[1] >= 0 && (s.inStrips() || l.width > 1 && rowsToJoin[T](l) == 1)
}

// planeStart returns where a plane of a tile starts in a gapped view.
func (s *source) planeStart(b *tile, plane int) int {
	at := s.view.Offset + b.starts[0] + b.starts[1]*s.strides[1]
	for g := 2; g < b.groups; g++ {
		at, plane = at+(b.starts[g]+plane%b.sizes[g])*s.strides[g], plane/b.sizes[g]
	}
	return at
}

// inMemoryOrder permutes the axes of x so that its strides fall, and those of a result to
// match. That spares a transposition, where the order of the elements does not matter.
func inMemoryOrder(dst, x *strided.Array, axes Axes) Axes {
	order, result := []int{0, 1, 2, 3, 4, 5, 6, 7}[:x.Rank], x.Shape
	span := func(axis int) int { return max(x.Strides[axis], -x.Strides[axis]) }
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(span(b), span(a)) })
	var moved Axes
	for to, from := range order {
		if x.Strides[from] == 0 { // a broadcast axis is better left outside
			return axes
		}
		if axes>>from&1 == 1 {
			result.Sizes[from], moved = 1, moved|1<<to
		}
	}
	if !dst.Reshape(&result) {
		return axes
	}
	dst.Permute(order)
	x.Permute(order)
	return moved
}

func (s *source) dense() bool { return s.view.Dense || s.view.Absent() }

// inPlace returns a tile of a dense array, whose rows are t.sizes[0] apart.
func inPlace[T elem.Number](t *tiling, b *tile, x []T) []T {
	n := b.len()
	if t.inStrips() {
		n = (b.sizes[1]-1)*t.sizes[0] + b.sizes[0]
	}
	return x[t.start(b):][:n]
}

// read returns a tile of the source, whose rows are stride apart. Release the loan.
func read[T elem.Number](s *source, b *tile, x []T) (data []T, stride int, loan *scratch.Loan) {
	if s.dense() {
		return inPlace(&s.tiling, b, x), s.sizes[0], nil
	}
	data, loan = readPacked(s, b, x)
	return data, b.sizes[0], loan
}

// readPacked is read with no gaps between the rows.
func readPacked[T elem.Number](s *source, b *tile, x []T) ([]T, *scratch.Loan) {
	if s.dense() && (!s.inStrips() || b.sizes[1] == 1) {
		return inPlace(&s.tiling, b, x), nil
	}
	room, loan := scratch.Get[T](b.len())
	c := tileCopy{level: s.level, ends: s.ends, tile: *b, view: s.view, packed: elem.Slice[byte](room)}
	c.run()
	return room, loan
}

func release(loan *scratch.Loan) {
	if loan != nil {
		loan.Release()
	}
}

// tileCopy moves a tile between a view of the source's shape and packed memory. The axes of
// a group need not be evenly spaced in the view, so a tile may take several boxes.
type tileCopy struct {
	level  dispatch.Level
	ends   [mostGroups]int
	tile   tile
	view   strided.Array
	packed []byte
	toView bool
	// The current box, with its strides in packed.
	sizes, strides [strided.MaxRank]int
}

func (c *tileCopy) run() { c.coverGroup(c.tile.groups-1, 0, c.view.Offset, 0) }

func (c *tileCopy) coverGroup(g, axis, inView, inPacked int) {
	c.cover(g, axis, c.tile.starts[g], c.tile.starts[g]+c.tile.sizes[g], inView, inPacked)
}

// cover copies the row-major positions from..to-1 of the axes of group g that start with the given one.
func (c *tileCopy) cover(g, axis, from, to, inView, inPacked int) {
	switch end := c.ends[g]; {
	case axis < end:
		inner, unit := c.view.Product(axis+1, end), product(&c.tile.sizes, 0, g, 1)
		for from < to {
			first, count := from%inner, 1
			last := first + min(inner-first, to-from)
			if last-first == inner {
				count = (to - from) / inner
			}
			c.sizes[axis], c.strides[axis] = count, inner*unit
			c.cover(g, axis+1, first, last, inView+from/inner*c.view.Strides[axis], inPacked)
			from, inPacked = from+count*(last-first), inPacked+count*(last-first)*unit
		}
	case g > 0:
		c.coverGroup(g-1, axis, inView, inPacked)
	default:
		c.copyBox(inView, inPacked)
	}
}

func (c *tileCopy) copyBox(inView, inPacked int) {
	box := c.view
	box.Sizes, box.Offset = c.sizes, inView
	packed := strided.Array{Data: c.packed, Shape: box.Shape, Strides: c.strides, Offset: inPacked, Width: box.Width, Crew: box.Crew}
	box.Settle()
	packed.Settle()
	if c.toView {
		strided.Copy(c.level, &box, &packed)
	} else {
		strided.Copy(c.level, &packed, &box)
	}
}
