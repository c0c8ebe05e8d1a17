package tensor

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
	"github.com/lanes/lanes/kernels"
)

const (
	// topTileBytes is how much of x is turned into rows at a time, unless k needs more.
	topTileBytes = 256 << 10
	// topTileWidth is how many bytes of neighbouring lines are read together, if there are so many.
	topTileWidth = 256
)

// topJob is TopK for lines that are not rows in memory. A tile is some neighbouring lines.
type topJob[T Number, I Index] struct {
	level              dispatch.Level
	values, indices, x strided.Array        // with the axis last
	extent             [strided.MaxRank]int // of a tile, along each axis of x
	k                  int
	descending         bool
}

// topInTiles does TopK on checked arrays, unless x is one tile or needs no copy.
func topInTiles[T Number, I Index](values, indices, x *strided.Array, axis, k int, order Order) (done bool) {
	if x.Len <= topTileBytes/elem.Size[T]() {
		return false
	}
	j := topJob[T, I]{level: dispatch.Active(), values: *values, indices: *indices, x: *x, k: k, descending: order == kernels.Descending}
	if makeRows(axis, &j.x); j.x.Dense {
		return false
	}
	for _, result := range j.results() {
		if !result.Absent() {
			makeRows(axis, result)
		}
	}
	tiles := j.cut()
	parallel.For(j, tiles, parallel.Indexed.Of(x.Len).On(x.Crew))
	return true
}

func (j *topJob[T, I]) results() [2]*strided.Array { return [2]*strided.Array{&j.values, &j.indices} }

// cut sets the extent of a tile, and returns how many there are. The axes with the shortest strides get the most.
func (j *topJob[T, I]) cut() (tiles int) {
	const leastPerK = 4 // elements of a piece, since each piece ends in a sort of k
	last, room := j.x.Rank-1, topTileBytes/elem.Size[T]()
	size := j.x.Sizes[last]
	piece := room / min(j.x.Len/size, topTileWidth/elem.Size[T]())
	if size/leastPerK > j.k {
		size = min(size, max(piece, leastPerK*j.k))
	}
	j.extent[last] = size
	lines, distance := max(1, room/size), func(axis int) int { return max(j.x.Strides[axis], -j.x.Strides[axis]) }
	tiles = 1
	for range last {
		nearest := -1
		for axis := last - 1; axis >= 0; axis-- {
			if j.extent[axis] == 0 && (nearest < 0 || distance(axis) < distance(nearest)) {
				nearest = axis
			}
		}
		j.extent[nearest] = min(lines, j.x.Sizes[nearest])
		lines /= j.extent[nearest]
		tiles *= (j.x.Sizes[nearest]-1)/j.extent[nearest] + 1
	}
	return tiles
}

func (j topJob[T, I]) Run(from, to int) {
	for number := from; number < to; number++ {
		tile := j
		tile.narrowTo(number)
		tile.selectTop()
	}
}

func (j *topJob[T, I]) narrowTo(tile int) {
	for axis := j.x.Rank - 2; axis >= 0; axis-- {
		size, extent := j.x.Sizes[axis], j.extent[axis]
		along := (size-1)/extent + 1
		start := tile % along * extent
		j.x.Narrow(axis, start, min(extent, size-start), 1)
		for _, result := range j.results() {
			if !result.Absent() {
				result.Narrow(axis, start, j.x.Sizes[axis], 1)
			}
		}
		tile /= along
	}
}

// selectTop reads the lines a piece at a time. Each piece becomes a row that starts
// with the line's first k so far, which therefore win their ties with later elements.
func (j *topJob[T, I]) selectTop() {
	shape, last, k := j.x.Shape, j.x.Rank-1, j.k
	size, lines := shape.Sizes[last], shape.Product(0, last)
	rows, rowsLoan := scratch.Get[T](lines * j.extent[last])
	defer rowsLoan.Release()
	values, valuesLoan := scratch.Get[T](lines * k)
	defer valuesLoan.Release()
	room, roomLoan := scratch.Get[I](2 * lines * k)
	defer roomLoan.Release()
	positions, earlier := room[:lines*k], room[lines*k:]
	for at, kept := 0, 0; at < size; kept = k {
		n := min(j.extent[last]-kept, size-at)
		cols := kept + n
		for line := 0; line < lines && kept > 0; line++ {
			copy(rows[line*cols:], values[line*k:][:k])
		}
		shape.Sizes[last] = cols
		into, piece := strided.Contiguous(rows, shape), j.x
		into.Crew = piece.Crew
		into.Narrow(last, kept, n, 1)
		piece.Narrow(last, at, n, 1)
		strided.Copy(j.level, &into, &piece)
		positions, earlier = earlier, positions
		flat.TopK(j.level, values, positions, rows[:lines*cols], cols, k, j.descending)
		for line := 0; line < lines && kept > 0; line++ {
			placeInLine(positions[line*k:][:k], earlier[line*k:][:k], at)
		}
		at += n
	}
	shape.Sizes[last] = k
	packed := [2]strided.Array{strided.Contiguous(values, shape), strided.Contiguous(positions, shape)}
	for i, result := range j.results() {
		if !result.Absent() {
			strided.Copy(j.level, result, &packed[i])
		}
	}
}

// placeInLine turns positions in a row into those in its line. The row holds the elements at earlier, then a piece from start.
func placeInLine[I Index](positions, earlier []I, start int) {
	for i, position := range positions {
		if int(position) < len(earlier) {
			positions[i] = earlier[position]
		} else {
			positions[i] += I(start - len(earlier))
		}
	}
}
