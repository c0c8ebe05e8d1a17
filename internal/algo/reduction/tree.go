package reduction

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// pass is one reading of the elements behind the results of a tile.
type pass[T elem.Number] struct {
	flat.Reduction
	// The terms are x·scale − pivot, perhaps squared. The zero values leave each step out.
	scale  T
	pivots []T // in scratch, one for each result
	square bool
}

// over reduces all the tiles that b stands for: its kept groups are set, and its others change.
func (p pass[T]) over(s *source, b *tile, dst, x []T) {
	p.overTiles(s, b, dst, x, 0, s.counts[reduced])
}

// overTiles is a tree, in which the results that a node combines fill about a tile.
func (p pass[T]) overTiles(s *source, b *tile, dst, x []T, from, to int) {
	if to-from == 1 {
		s.move(b, reduced, from)
		p.overTile(s, b, dst, x)
		return
	}
	per := (to-from-1)/max(8, tileLen/len(dst)) + 1
	count := (to-from-1)/per + 1
	partial, loan := scratch.Get[T](count * len(dst))
	n := node[T]{p, partial, len(dst), from, to, per}
	if s.shared {
		job := sharedNode[T]{n, *s, *b}
		job.source.shared = false
		parallel.For(job, count, costOf(p.Reduction).Times(tileLen).Of(to-from).On(s.view.Crew))
	} else {
		n.reduceBranches(s, b, x, 0, count)
	}
	reduceLines(s.level, p.Reduction, dst, partial, lines{1, count, len(dst)})
	loan.Release()
}

// node reduces each branch of per tiles to a row of partial.
type node[T elem.Number] struct {
	pass                 pass[T]
	partial              []T
	width, from, to, per int
}

func (n *node[T]) reduceBranches(s *source, b *tile, x []T, from, to int) {
	for i := from; i < to; i++ {
		first := n.from + i*n.per
		n.pass.overTiles(s, b, n.partial[i*n.width:][:n.width], x, first, min(first+n.per, n.to))
	}
}

type sharedNode[T elem.Number] struct {
	node   node[T]
	source source
	tile   tile
}

func (j sharedNode[T]) Run(from, to int) {
	j.node.reduceBranches(&j.source, &j.tile, elem.Slice[T](j.source.view.Data), from, to)
}

// overTile reduces the innermost group, and then the others in that result.
func (p pass[T]) overTile(s *source, b *tile, dst, x []T) {
	l := b.lines()
	if l.planes*l.width == len(dst) {
		p.overLines(s, b, dst, x)
		return
	}
	partial, loan := scratch.Get[T](l.planes * l.width)
	p.overLines(s, b, partial, x)
	reduceGroups(s.level, p.Reduction, dst, partial, b.sizes[3:b.groups], l.width*b.sizes[2])
	loan.Release()
}

// reduceGroups reduces every other of the sizes, starting with the first, whose rows have the given width.
func reduceGroups[T elem.Number](level dispatch.Level, r flat.Reduction, dst, x []T, sizes []int, width int) {
	left := len(x) / sizes[0]
	l := lines{left / width, sizes[0], width}
	if left == len(dst) {
		reduceLines(level, r, dst, x, l)
		return
	}
	partial, loan := scratch.Get[T](left)
	reduceLines(level, r, partial, x, l)
	reduceGroups(level, r, dst, partial, sizes[2:], width*sizes[1])
	loan.Release()
}

// overLines reduces each line of a tile to one element of dst.
func (p pass[T]) overLines(s *source, b *tile, dst, x []T) {
	l := b.lines()
	if p.scale == 0 && p.pivots == nil && hasPlanesInPlace[T](s, l) {
		for plane := range l.planes {
			out, in := dst[plane*l.width:][:l.width], x[s.planeStart(b, plane):]
			if s.inStrips() || s.strides[1] != l.width {
				flat.ReduceColumns(s.level, p.Reduction, out, in, l.size, s.strides[1])
			} else {
				reduceLines(s.level, p.Reduction, out, in[:l.size*l.width], lines{1, l.size, l.width})
			}
		}
		return
	}
	data, stride, loan := read(s, b, x)
	if p.scale != 0 {
		scaled, scaledLoan := scratch.Get[T](b.len())
		if stride != l.width {
			flat.MoveRows(s.level, flat.Forward, scaled, data, l.width, flat.Loop{Count: 1}, flat.Loop{Count: l.size, DstStride: l.width, XStride: stride})
			data = scaled
		}
		dispatch.MultiplyScalar(s.level, scaled, data, p.scale)
		release(loan)
		data, stride, loan = scaled, l.width, scaledLoan
	}
	switch {
	case p.pivots != nil && elem.Size[T]() == 4:
		sumDeviations(s, b, elem.Slice[float32](dst), elem.Slice[float32](data), elem.Slice[float32](p.pivots), stride, p.square)
	case p.pivots != nil:
		sumDeviations(s, b, elem.Slice[float64](dst), elem.Slice[float64](data), elem.Slice[float64](p.pivots), stride, p.square)
	case s.inStrips():
		flat.ReduceColumns(s.level, p.Reduction, dst, data, l.size, stride)
	default:
		reduceLines(s.level, p.Reduction, dst, data, l)
	}
	release(loan)
}

func costOf(r flat.Reduction) parallel.Cost {
	if r == flat.LogSumExp {
		return parallel.Exponential
	}
	return parallel.Cheap
}
