package tensor

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/check"
	"github.com/lanes/lanes/internal/flat"
	"github.com/lanes/lanes/internal/scratch"
	"github.com/lanes/lanes/internal/strided"
)

// indexing is how indices choose from a table.
type indexing int

const (
	takeSlices indexing = iota
	takeElements
	takeOne
)

// check checks the shapes of idx and of the chosen elements, called name, against that of the table.
func (how indexing) check(fn, name string, chosen, idx *strided.Array, table *shape, axis int) error {
	switch how {
	case takeOne:
		return check.First(checkReduced(fn, "idx", idx, table, 1<<axis), checkReduced(fn, name, chosen, table, 1<<axis))
	case takeSlices:
		if isTakeShape(chosen.List(), table.List(), idx.List(), axis) {
			return nil // building the shape costs more than a small call
		}
		want, err := takeShape(fn, table, idx.List(), axis)
		return check.First(err, chosen.Shaped(fn, name, &want))
	}
	fits := idx.Rank == table.Rank
	for other, size := range idx.List() {
		fits = fits && (other == axis || size <= table.Sizes[other])
	}
	if !fits {
		return check.Errorf(check.ErrShape, fn, "idx has the shape %s, want one within %s on every axis but %d",
			strided.Format(idx.List()), strided.Format(table.List()), axis)
	}
	return chosen.Shaped(fn, name, &idx.Shape)
}

// lookup is checked indices into the lines of a contiguous table. An item is
// what one index chooses: a row of a plane for takeSlices, else one element.
type lookup[I Index] struct {
	lines
	level   dispatch.Level
	idx     []I
	mode    flat.IndexMode
	perLine int  // how many indices each line has
	shared  bool // every line has the same ones
}

// prepare makes the checks that both directions share, and sets l. Of dst and in, the
// one that is the table is narrowed to the part that the indices can reach.
func (l *lookup[I]) prepare(fn string, how indexing, dst, in, idx *strided.Array, axis int, mode IndexMode, backward bool) (strided.Packed[I], error) {
	table, chosen, inName, chosenName := in, dst, "x", "dst"
	if backward {
		table, chosen, inName, chosenName = dst, in, "grad", "grad"
	}
	axis, err := strided.Axis(fn, axis, table.Rank)
	if err = check.First(dst.Writable(fn, "dst"), in.Readable(fn, inName), idx.Readable(fn, "idx"), err); err == nil {
		err = check.First(how.check(fn, chosenName, chosen, idx, &table.Shape, axis), dst.Apart(fn, "dst", inName, in), dst.Apart(fn, "dst", "idx", idx))
	}
	if err != nil {
		return strided.Packed[I]{}, err
	}
	l.level, l.shared = dispatch.Active(), how == takeSlices
	indices := strided.Read[I](l.level, idx)
	if l.mode, err = flat.CheckIndices(l.level, fn, "idx", indices.Data, table.Sizes[axis], flat.IndexMode(mode)); err != nil {
		indices.Release()
		return indices, err
	}
	switch l.idx, l.perLine = indices.Data, 1; how {
	case takeSlices:
		l.perLine = idx.Len
	case takeElements:
		l.perLine = idx.Sizes[axis]
		for other, size := range idx.List() {
			if other != axis && size < table.Sizes[other] {
				table.Narrow(other, 0, size, 1)
			}
		}
	}
	l.lines = linesOf(&table.Shape, axis)
	return indices, nil
}

// items returns how many items a plane has, and how many elements an item.
func (l *lookup[I]) items() (perPlane, cols int) {
	if l.shared {
		return l.perLine, l.width
	}
	return l.perLine * l.width, 1
}

// fewIndices is how many a plane needs to be worth a kernel call of its own.
const fewIndices = 32

// byPlanes reports whether each plane's indices go to a kernel as they are.
func (l *lookup[I]) byPlanes() bool {
	return (l.shared || l.width == 1) && (l.perLine >= fewIndices || l.planes < 4)
}

// ofPlane returns the indices of a plane, if byPlanes.
func (l *lookup[I]) ofPlane(plane int) []I {
	if l.shared {
		return l.idx
	}
	return l.idx[plane*l.perLine:][:l.perLine]
}

// inBlocks calls use with the items from..to-1, a block at a time, as positions
// among the items of the table from the given plane on.
func (l *lookup[I]) inBlocks(from, to int, use func(from, to, plane int, positions []int64)) {
	block := 1024
	perPlane, cols := l.items()
	if l.shared {
		block -= block % perPlane // so that every block has the same positions
	}
	room, loan := scratch.Get[int64](min(to-from, block))
	if l.shared {
		var resolved [fewIndices]int64
		flat.ResolveIndices(l.level, resolved[:perPlane], l.idx, l.size, l.mode)
		repeatPositions(room, resolved[:perPlane], from%perPlane, l.size)
	}
	for ; from < to; from += block {
		positions, plane := room[:min(block, to-from)], from/perPlane
		if !l.shared {
			flat.ResolveIndices(l.level, positions, l.idx[from:from+len(positions)], l.size, l.mode)
			placePositions(positions, from%perPlane, l.lines, perPlane)
		}
		use(from*cols, (from+len(positions))*cols, plane, positions)
	}
	loan.Release()
}

// repeatPositions fills dst with the positions of one plane after another, starting at item at of the first.
func repeatPositions(dst, positions []int64, at, planeSize int) {
	start := int64(0)
	for i := range dst {
		dst[i] = start + positions[at]
		if at++; at == len(positions) {
			at, start = 0, start+int64(planeSize)
		}
	}
}

// placePositions turns positions along the lines into positions in the table, starting at item at of its first plane.
func placePositions(positions []int64, at int, l lines, perPlane int) {
	start, column := 0, at%l.width
	if column+len(positions) <= l.width { // all in one row, as in the planes of an image
		for i, row := range positions {
			positions[i] = row*int64(l.width) + int64(column+i)
		}
		return
	}
	for i, row := range positions {
		positions[i] = row*int64(l.width) + int64(start+column)
		if column++; column == l.width {
			column = 0
		}
		if at++; at == perPlane {
			at, start = 0, start+l.size*l.width
		}
	}
}
