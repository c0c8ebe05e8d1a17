package reduction

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// ArgBest sets dst to the position of the extreme along an axis of x, which is not empty.
func ArgBest[T elem.Number, I elem.Index](level dispatch.Level, e flat.Extreme, dst, x *strided.Array, axis int) {
	const strip = 256 // tall tiles, since their winners are compared one by one
	axes := Axes(1) << axis
	if !x.Dense {
		dstCopy, xCopy := *dst, *x
		dst, x = &dstCopy, &xCopy
		axes = inMemoryOrder(dst, x, axes)
	}
	out := strided.Reserve[I](dst)
	job := argBestJob[T, I]{extreme: e, dst: out.Data}
	job.source.setView(level, x, axes, outline{strip: strip})
	parallel.For(job, job.source.counts[kept], parallel.Cheap.Of(x.Len).On(dst.Crew))
	out.Commit(level, dst)
}

type argBestJob[T elem.Number, I elem.Index] struct {
	source  source
	extreme flat.Extreme
	dst     []I
}

func (j argBestJob[T, I]) Run(from, to int) {
	s := &j.source
	var b tile
	for number := from; number < to; number++ {
		s.move(&b, kept, number)
		first, end := s.results(&b)
		if s.counts[reduced] > 1 {
			j.overTiles(&b, j.dst[first:end])
			continue
		}
		s.move(&b, reduced, 0)
		data, stride, loan := read(s, &b, elem.Slice[T](s.view.Data))
		j.inTile(&b, j.dst[first:end], data, stride)
		release(loan)
	}
}

// overTiles goes down the tiles of one plane.
func (j *argBestJob[T, I]) overTiles(b *tile, dst []I) {
	s := &j.source
	best, bestLoan := scratch.Get[T](len(dst))
	found, foundLoan := scratch.Get[I](len(dst))
	for number := range s.counts[reduced] {
		s.move(b, reduced, number)
		data, stride, loan := read(s, b, elem.Slice[T](s.view.Data))
		j.inTile(b, found, data, stride)
		for c, row := range found {
			if v := data[int(row)*stride+c]; number == 0 || flat.Beats(j.extreme, v, best[c]) {
				best[c], dst[c] = v, I(b.starts[1])+row
			}
		}
		release(loan)
	}
	bestLoan.Release()
	foundLoan.Release()
}

func (j *argBestJob[T, I]) inTile(b *tile, dst []I, x []T, stride int) {
	level, e, l := j.source.level, j.extreme, b.lines()
	switch area := l.size * l.width; {
	case stride != l.width:
		flat.ArgBestColumns(level, e, dst, x, l.size, stride)
	case l.width == 1:
		flat.ArgBest(level, e, dst, x, l.size)
	case l.tiny():
		sideBySide(level, dst, x, l, func(results []I, rows []T) { flat.ArgBestColumns(level, e, results, rows, l.size, len(results)) })
	case l.width < 32 && l.size >= 512:
		for plane := range l.planes {
			searchJoined(level, e, dst[plane*l.width:][:l.width], x[plane*area:][:area])
		}
	case l.width < narrowWidth:
		rows, loan := scratch.Get[T](l.planes * area)
		for at := 0; at < len(rows); at += area {
			flat.Transpose(level, rows[at:], x[at:], l.size, l.width, l.size, l.width)
		}
		flat.ArgBest(level, e, dst, rows, l.size)
		loan.Release()
	default:
		for plane := range l.planes {
			flat.ArgBestColumns(level, e, dst[plane*l.width:][:l.width], x[plane*area:][:area], l.size, l.width)
		}
	}
}

// searchJoined takes several narrow rows as one that fills its vectors. The winners
// among those, and the rows left over, are then compared one by one.
func searchJoined[T elem.Number, I elem.Index](level dispatch.Level, e flat.Extreme, dst []I, x []T) {
	const together = 16
	width, rows := len(dst), len(x)/len(dst)
	found, loan := scratch.Get[I](together * width)
	flat.ArgBestColumns(level, e, found, x, rows/together, len(found))
	for c := range dst {
		best := 0
		for i := range together + rows%together {
			row := rows/together*together + i - together
			if i < together {
				row = int(found[i*width+c])*together + i
			}
			if v, leader := x[row*width+c], x[best*width+c]; flat.Beats(e, v, leader) || row < best && !flat.Beats(e, leader, v) {
				best = row
			}
		}
		dst[c] = I(best)
	}
	loan.Release()
}
