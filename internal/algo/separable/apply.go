package separable

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/sliding"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// maxRank covers the batch, the channels and the spatial axes.
const maxRank = 2 + sliding.MaxAxes

// Apply sets dst to x with a filter along each spatial axis, and releases the filters.
// Both have the shape [batch, channels, spatial axes…], and neither is empty.
func Apply[T elem.Float](level dispatch.Level, dst, x *strided.Array, filters []Filter[T]) {
	out, in, firstSpatial := *dst, *x, 2
	if prefersChannelsLast(dst, x) {
		out.MoveAxis(1, x.Rank-1)
		in.MoveAxis(1, x.Rank-1)
		firstSpatial = 1
	}
	j := job[T]{level: level}
	for i := range filters {
		if !filters[i].isIdentity() {
			j.addPass(firstSpatial+i, &filters[i])
		} else {
			in.Narrow(firstSpatial+i, 0, filters[i].outputs(), 1)
		}
	}
	if j.count == 0 {
		strided.Copy(level, &out, &in)
	} else {
		j.runOn(&out, &in)
	}
	for i := range filters {
		filters[i].release()
	}
}

// prefersChannelsLast follows the larger array, so that it is the smaller one that may have to be copied.
func prefersChannelsLast(dst, x *strided.Array) bool {
	larger := x
	if dst.Len > x.Len {
		larger = dst
	}
	return larger.Sizes[1] > 1 && larger.Strides[1] == 1
}

// hasRuns reports whether the kernels can work on an array where it lies.
func hasRuns(a *strided.Array) bool {
	innermost := 1
	for axis, size := range a.List() {
		if size > 1 {
			if innermost = a.Strides[axis]; innermost < 0 {
				return false
			}
		}
	}
	return innermost == 1
}

// job takes one tile of dst after another through all the passes, while it is in the cache.
type job[T elem.Float] struct {
	plan[T]
	level  dispatch.Level
	dst, x box[T]
	tile   extents
}

func (j *job[T]) runOn(dst, x *strided.Array) {
	var out, in strided.Packed[T]
	if j.x = boxOf[T](x); !hasRuns(x) {
		in = strided.Read[T](j.level, x)
		j.x = denseBox(in.Data, j.x.sizes)
	}
	if j.dst = boxOf[T](dst); !hasRuns(dst) {
		out = strided.Reserve[T](dst)
		j.dst = denseBox(out.Data, j.dst.sizes)
	}
	j.tile = j.tileOf(j.dst.sizes)
	tiles, taps := 1, 0
	for axis := range maxRank {
		tiles *= j.tilesAlong(axis)
	}
	for _, p := range j.passes[:j.count] {
		taps += p.most
	}
	parallel.For(*j, tiles, parallel.Cheap.Times(taps).Of(dst.Len).Or(parallel.Cheap.Of(x.Len)))
	in.Release()
	out.Commit(j.level, dst)
}

func (j *job[T]) tilesAlong(axis int) int { return (j.dst.sizes[axis]-1)/j.tile[axis] + 1 }

func (j job[T]) Run(from, to int) {
	for number := from; number < to; number++ {
		j.runTile(number)
	}
}

func (j *job[T]) runTile(number int) {
	var starts, sizes extents
	for axis := maxRank - 1; axis >= 0; axis-- {
		n := j.tilesAlong(axis)
		starts[axis], number = number%n*j.tile[axis], number/n
		sizes[axis] = min(j.tile[axis], j.dst.sizes[axis]-starts[axis])
	}
	dst := j.dst.part(starts, sizes)

	var sweeps [sliding.MaxAxes]sweep[T]
	for i := range j.count {
		p := &j.passes[i]
		filter := p.part(starts[p.axis], sizes[p.axis])
		starts[p.axis], sizes[p.axis] = filter.span()
		sweeps[i] = sweep[T]{Filter: filter, level: j.level, axis: p.axis, origin: starts[p.axis]}
	}
	x := j.x.part(starts, sizes)

	var loans [sliding.MaxAxes - 1]*scratch.Loan
	last := j.count - 1
	for i := range last {
		var room []T
		sizes[sweeps[i].axis] = sweeps[i].outputs()
		room, loans[i] = scratch.Get[T](sizes.product(0, maxRank))
		between := denseBox(room, sizes)
		sweeps[i].over(&between, &x)
		x = between
	}
	sweeps[last].over(&dst, &x)
	for _, loan := range loans[:last] {
		loan.Release()
	}
}
