package strided

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/elem"
)

// Copy sets dst to x, which broadcasts to it and has elements of the same width.
func Copy(level dispatch.Level, dst, x *Array) {
	const tileBytes, transposedBytes = 64 << 10, 512 << 10
	arrays := []*Array{dst, x}
	if dst.Len == 0 || mapWhole(level, copier(dst.Width), parallel.Cheap, arrays) || dst.Same(x) {
		return
	}
	job := copyJob{level: level, width: dst.Width, dst: dst.Data, x: x.Data, value: [1]uint64{x.Value}}
	job.span(arrays)
	if job.crossing() < 0 {
		job.cut(tileBytes/int(dst.Width), math.MaxInt)
	} else { // the transposition has tiles of its own
		job.cut(transposedBytes/int(dst.Width), math.MaxInt)
	}
	parallel.For(job, job.count, (2 * parallel.Cheap).Of(dst.Len).On(dst.Crew))
}

type copyJob struct {
	tiling
	level  dispatch.Level
	width  uint8
	dst, x []byte
	value  [1]uint64 // stands in for an x that is nil
}

func (j copyJob) Run(from, to int) {
	x := j.x
	if x == nil {
		x = elem.Slice[byte](j.value[:])
	}
	var box tile
	for number := from; number < to; number++ {
		j.locate(&box, number)
		var n nest
		for i := j.rank - 1; i >= 0; i-- {
			n.wrap(flat.Loop{Count: box.sizes[i], DstStride: j.loops[i].strides[0], XStride: j.loops[i].strides[1]})
		}
		n.move(j.level, j.width, j.dst, box.starts[0], x, box.starts[1])
	}
}

// copier is the kernel that copies elements of so many bytes.
type copier uint8

func (copier) Scalars(constant Set) Set { return constant }

func (c copier) Apply(r Run) {
	if !r.Scalars.Has(1) {
		flat.Copy(r.Level, r.data[0], r.data[1])
		return
	}
	n := nest{rank: 1}
	n.loops[0] = flat.Loop{Count: len(r.data[0]) / int(c), DstStride: 1}
	n.move(r.Level, uint8(c), r.data[0], 0, elem.Slice[byte](r.values[1:]), 0)
}
