package strided

import (
	"slices"

	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// mapTiles is Map for any layout. An operand that is contiguous over a tile goes to
// the kernel as it is, a constant one as a scalar, and any other through a
// buffer. A buffer is refilled only when its tile moves, so a row that is
// broadcast is repeated once, however short it is.
func mapTiles(w *walk, cost parallel.Cost, out *Array) {
	const tileBytes, longRun = 16 << 10, 512
	job := tiledJob{walk: *w, widest: int(slices.Max(w.widths[:]))}
	job.room = min(out.Len, tileBytes/job.widest)
	job.cut(job.room, longRun)
	parallel.For(job, job.count, (cost + parallel.Cheap).Of(out.Len).On(out.Crew))
}

type tiledJob struct {
	walk
	widest int // in bytes
	room   int // elements in a buffer
}

func (j tiledJob) Run(from, to int) {
	const nowhere = -1
	size := (j.room*j.widest + granule - 1) &^ (granule - 1)
	buffers, loan := scratch.Get[byte](j.n * size)
	var (
		box, classified tile
		direct          Set
		length          int
		buffered        [MaxOperands]int // the start of the tile that each buffer holds
	)
	run := j.whole
	for number := from; number < to; number++ {
		j.locate(&box, number)
		if box.sizes != classified.sizes {
			classified = box
			length, direct, run.Scalars = j.classify(&box)
			buffered = [...]int{nowhere, nowhere, nowhere, nowhere, nowhere}
		}
		for k, width := range j.widths[:j.n] {
			start, bytes := box.starts[k], length*int(width)
			switch {
			case run.Scalars.Has(k):
				run.load(k, j.whole.data[k], start, width)
			case direct.Has(k):
				run.data[k] = j.whole.data[k][start*int(width):][:bytes]
			case buffered[k] != start:
				run.data[k], buffered[k] = buffers[k*size:][:bytes], start
				if k > 0 {
					j.gather(run.data[k], &box, k)
				}
			}
		}
		j.kernel.Apply(run)
		if !direct.Has(0) {
			j.scatter(run.data[0], &box)
		}
	}
	loan.Release()
}

// classify returns the length of a tile, the operands that are contiguous over
// it, and those that the kernel takes as scalars.
func (j *tiledJob) classify(box *tile) (length int, direct, scalars Set) {
	var constant Set
	for k := range j.n {
		isDirect, isConstant := j.whole.data[k] != nil, k > 0
		length = 1
		for i := j.rank - 1; i >= 0; i-- {
			if stride := j.loops[i].strides[k]; box.sizes[i] > 1 {
				isDirect, isConstant = isDirect && stride == length, isConstant && stride == 0
				length *= box.sizes[i]
			}
		}
		if isDirect {
			direct |= 1 << k
		}
		if isConstant {
			constant |= 1 << k
		}
	}
	return length, direct, j.kernel.Scalars(constant)
}

func (j *tiledJob) gather(buffer []byte, box *tile, k int) {
	var n nest
	for i, packed := j.rank-1, 1; i >= 0; i, packed = i-1, packed*box.sizes[i] {
		n.wrap(flat.Loop{Count: box.sizes[i], DstStride: packed, XStride: j.loops[i].strides[k]})
	}
	x := j.whole.data[k]
	if x == nil {
		x = elem.Slice[byte](j.whole.values[k:])
	}
	n.move(j.whole.Level, j.widths[k], buffer, 0, x, box.starts[k])
}

func (j *tiledJob) scatter(buffer []byte, box *tile) {
	var n nest
	for i, packed := j.rank-1, 1; i >= 0; i, packed = i-1, packed*box.sizes[i] {
		n.wrap(flat.Loop{Count: box.sizes[i], DstStride: j.loops[i].strides[0], XStride: packed})
	}
	n.move(j.whole.Level, j.widths[0], j.whole.data[0], box.starts[0], buffer, 0)
}
