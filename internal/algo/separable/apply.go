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
func Apply[T elem.Float](level dispatch.Level, dst, x *strided.Array, filters []Filter) {
	out, in, firstSpatial := *dst, *x, 2
	if prefersChannelsLast(dst, x) {
		out.MoveAxis(1, x.Rank-1)
		in.MoveAxis(1, x.Rank-1)
		firstSpatial = 1
	}
	j := job[T]{level: level, crew: dst.Crew}
	for i := range filters {
		f, axis := &filters[i], firstSpatial+i
		first, inputs := f.span(0, f.outputs())
		if copies := f.copiesOfEach(); copies == 1 {
			in.Narrow(axis, first, inputs, 1)
		} else {
			j.addPass(pass{*f, axis, inputs, copies})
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
// But many short rows fill the lanes so badly that copying both is faster, while they fit the cache.
func prefersChannelsLast(dst, x *strided.Array) bool {
	const shortRow, manyChannels, cached = 40, 16, 1 << 19
	larger := x
	if dst.Len > x.Len {
		larger = dst
	}
	channels, row := larger.Sizes[1], larger.Sizes[larger.Rank-1]
	return channels > 1 && larger.Strides[1] == 1 || row <= shortRow && channels >= manyChannels && larger.Len <= cached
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
	return innermost == 1 && !a.Inline
}

// job takes one tile of dst after another through all the passes, while it is in the cache.
type job[T elem.Float] struct {
	plan
	factors [sliding.MaxAxes][]T // of each pass
	level   dispatch.Level
	crew    *parallel.Crew
	dst, x  box[T]
	tile    extents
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
	j.tile = j.tileOf(j.dst.sizes, elem.Size[T]())
	tiles, taps := 1, 0
	for axis := range maxRank {
		tiles *= j.tilesAlong(axis)
	}
	for i := range j.count {
		taps += j.passes[i].most
		j.factors[i] = narrowInPlace[T](j.passes[i].factors)
	}
	parallel.For(*j, tiles, parallel.Cheap.Times(taps).Of(dst.Len).Or(parallel.Cheap.Of(x.Len)).On(dst.Crew))
	in.Release()
	out.Commit(j.level, dst)
}

// narrowInPlace overwrites the start of x with its values as T, and returns those.
func narrowInPlace[T elem.Float](x []float64) []T {
	narrowed := elem.Slice[T](x)[:len(x)]
	for i, value := range x {
		narrowed[i] = T(value)
	}
	return narrowed
}

func (j *job[T]) tilesAlong(axis int) int { return (j.dst.sizes[axis]-1)/j.tile[axis] + 1 }

func (j job[T]) Run(from, to int) {
	for number := from; number < to && !j.crew.Stopped(); number++ {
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
		output, n := starts[p.axis], sizes[p.axis]
		starts[p.axis], sizes[p.axis] = p.span(output, n)
		whole := sweep[T]{pass: p, level: j.level, crew: j.crew, taps: p.taps, factors: j.factors[i], origin: starts[p.axis]}
		sweeps[i] = whole.part(output, n)
	}
	x := j.x.part(starts, sizes)

	var loans [sliding.MaxAxes - 1]*scratch.Loan
	last := j.count - 1
	for i := range last {
		var room []T
		sizes[j.passes[i].axis] = sweeps[i].outputs()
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
