package reduction

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/dispatch/reduce"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// CumSumRows sets dst, which may be x, to the running sums along each row. It starts no workers.
func CumSumRows[T elem.Number](level dispatch.Level, dst, x []T, cols int, exclusive bool) {
	if len(x) == 0 {
		return
	}
	c := scan{exclusive: exclusive}
	c.source.setRows(level, len(x)/cols, cols)
	scanTiles(&c, dst, x, 0, c.source.counts[kept])
}

// CumSum sets dst, which has the shape of x and may be x, to the running sums along an axis.
func CumSum[T elem.Number](level dispatch.Level, dst, x *strided.Array, axis int, exclusive bool) {
	if x.Len == 0 {
		return
	}
	job := scanJob[T]{scan{dst: *dst, exclusive: exclusive}}
	job.scan.source.setView(level, x, 1<<axis, outline{strip: 2048})
	parallel.For(job, job.scan.source.counts[kept], (3 * parallel.Cheap).Of(x.Len).On(dst.Crew))
}

type scan struct {
	source    source
	dst       strided.Array // absent for a slice of rows
	exclusive bool
}

type scanJob[T elem.Number] struct{ scan scan }

func (j scanJob[T]) Run(from, to int) {
	scanTiles(&j.scan, elem.Slice[T](j.scan.dst.Data), elem.Slice[T](j.scan.source.view.Data), from, to)
}

// scanTiles does the lines of the tiles from..to-1 along the kept groups.
func scanTiles[T elem.Number](c *scan, dst, x []T, from, to int) {
	s, denseDst := &c.source, c.dst.Dense || c.dst.Absent()
	totals, totalsLoan := scratch.Get[uint64](s.steps[0])
	var b tile
	for number := from; number < to; number++ {
		s.move(&b, kept, number)
		for along := range s.counts[reduced] {
			s.move(&b, reduced, along)
			totals := totals[:b.sizes[0]]
			if s.dense() && denseDst {
				scanTile(c, &b, inPlace(&s.tiling, &b, dst), inPlace(&s.tiling, &b, x), totals, s.sizes[0])
				continue
			}
			data, loan := readPacked(s, &b, x)
			if denseDst && !s.inStrips() {
				scanTile(c, &b, inPlace(&s.tiling, &b, dst), data, totals, len(totals))
			} else {
				sums, sumsLoan := scratch.Get[T](len(data))
				scanTile(c, &b, sums, data, totals, len(totals))
				write := tileCopy{level: s.level, ends: s.ends, tile: b, view: c.dst, packed: elem.Slice[byte](sums), toView: true}
				write.run()
				sumsLoan.Release()
			}
			release(loan)
		}
	}
	totalsLoan.Release()
}

// scanTile goes on from the totals that the tile before has left, as the bits of float64s or
// int64s. A kernel runs down a few columns at a time, so it is given no more than stays in the cache.
func scanTile[T elem.Number](c *scan, b *tile, dst, x []T, totals []uint64, stride int) {
	l := b.lines()
	planes, rows := l.planes, l.size
	if l.width > 1 {
		planes, rows = max(1, batchLen/(l.size*l.width)), max(8, batchLen/l.width)
	}
	for plane := 0; plane < l.planes; plane += planes {
		if b.starts[1] == 0 {
			clear(totals)
		}
		for row := 0; row < l.size; row += rows {
			part := lines{min(planes, l.planes-plane), min(rows, l.size-row), stride}
			at := (plane*l.size + row) * stride
			end := at + (part.planes*part.size-1)*stride + l.width
			scanLines(c, dst[at:end], x[at:end], totals, part)
		}
	}
}

// scanLines picks the kernels for a type. The rows of l are l.width apart.
func scanLines[T elem.Number](c *scan, dst, x []T, totals []uint64, l lines) {
	switch size := elem.Size[T](); {
	case elem.Is[float32, T]():
		scanFloats(c, elem.Slice[float32](dst), elem.Slice[float32](x), elem.Slice[float64](totals), l)
	case elem.Is[float64, T]():
		scanFloats(c, elem.Slice[float64](dst), elem.Slice[float64](x), elem.Slice[float64](totals), l)
	case size == 1:
		scanIntegers(c, elem.Slice[int8](dst), elem.Slice[int8](x), elem.Slice[int64](totals), l)
	case size == 2:
		scanIntegers(c, elem.Slice[int16](dst), elem.Slice[int16](x), elem.Slice[int64](totals), l)
	case size == 4:
		scanIntegers(c, elem.Slice[int32](dst), elem.Slice[int32](x), elem.Slice[int64](totals), l)
	default:
		scanIntegers(c, elem.Slice[int64](dst), elem.Slice[int64](x), elem.Slice[int64](totals), l)
	}
}

func scanFloats[T elem.Float](c *scan, dst, x []T, totals []float64, l lines) {
	const oneToALane = 4 // rows so short are added in order
	switch level := c.source.level; {
	case l.width > 1 || c.source.inStrips():
		reduce.CumSumColumns(level, dst, x, totals, l.planes, l.size, l.width, c.exclusive)
	case l.size <= oneToALane || addsInAnyOrder(level, x):
		reduce.CumSumRows(level, dst, x, totals, l.size, c.exclusive)
	default: // row by row, so that none depends on its neighbours
		for at, start := 0, totals[0]; at < len(x); at += l.size {
			row, rowLevel := x[at:][:l.size], level
			if !addsInAnyOrder(level, row) {
				rowLevel = dispatch.Generic
			}
			totals[0] = start
			reduce.CumSumRows(rowLevel, dst[at:][:l.size], row, totals, l.size, c.exclusive)
		}
	}
}

// addsInAnyOrder reports whether no vector of x can overflow a float64. Along
// a row, a vector's own sums come first, and might where no running sum does.
func addsInAnyOrder[T elem.Float](level dispatch.Level, x []T) bool {
	const mostLanes = 8
	return elem.Size[T]() == 4 || level == dispatch.Generic || float64(flat.Reduce(level, flat.AbsMax, x)) <= math.MaxFloat64/mostLanes
}

func scanIntegers[T elem.Signed](c *scan, dst, x []T, totals []int64, l lines) {
	if l.width == 1 && !c.source.inStrips() {
		reduce.WrappingCumSumRows(c.source.level, dst, x, totals, l.size, c.exclusive)
	} else {
		reduce.WrappingCumSumColumns(c.source.level, dst, x, totals, l.planes, l.size, l.width, c.exclusive)
	}
}
