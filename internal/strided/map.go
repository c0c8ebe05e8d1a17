package strided

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/flat"
	"github.com/lanes/lanes/internal/parallel"
	"github.com/lanes/lanes/internal/scratch"
	"github.com/lanes/lanes/internal/tuning"
)

// Cost is roughly the time that one element takes, in picoseconds.
type Cost int64

// The usual costs, on data in the cache.
const (
	Cheap       Cost = 80 // a copy, a sum, a comparison
	Exponential Cost = 300
	Indexed     Cost = 600
	Sorted      Cost = 6000
)

// Of returns the nanoseconds that n elements take.
func (c Cost) Of(n int) int { return int(min(int64(n)*int64(c)/1000, math.MaxInt32)) }

// Shared reports whether n elements may be worth a second worker, with their time rounded up.
func (c Cost) Shared(n int) bool {
	return int64(min(n, math.MaxInt32))*int64(c) > 1000*int64(tuning.WorkerCost-1)
}

// Set is a set of operands, by their numbers.
type Set uint8

// Has reports whether operand k is in the set.
func (s Set) Has(k int) bool { return s>>k&1 != 0 }

// First returns the set of only the lowest operand in s, if any.
func (s Set) First() Set { return s & -s }

// Kernel is an elementwise operation. To stay off the heap, its dynamic type is at most one byte.
type Kernel interface {
	// Scalars returns which of the inputs that are constant over a run Apply takes as one value.
	Scalars(constant Set) Set
	// Apply computes operand 0 from the others.
	Apply(Run)
}

// Run is a stretch of every operand: slices of one length, or scalars.
type Run struct {
	Level   dispatch.Level
	Scalars Set
	data    [MaxOperands][]byte
	values  [MaxOperands]uint64
}

// Slice returns an operand that is not a scalar.
func Slice[T elem.Element](r *Run, k int) []T { return elem.Slice[T](r.data[k]) }

// Value returns an operand that is a scalar.
func Value[T elem.Element](r *Run, k int) T { return elem.Bits[T](r.values[k]) }

// load sets the value of operand k to the element at a position of data, unless data is nil.
func (r *Run) load(k int, data []byte, at int, width uint8) {
	switch value := r.values[k:]; {
	case data == nil:
	case width == 4: // the usual case, without a call
		elem.Slice[uint32](value)[0] = elem.Slice[uint32](data)[at]
	default:
		copy(elem.Slice[byte](value)[:width], data[at*int(width):])
	}
}

// Map computes the first array from the others, which broadcast to it, and are
// each either the same as it or apart from it.
//
// Where the arrays are not simply contiguous it merges what axes it can, and
// cuts the rest into tiles. An operand that is contiguous over a tile goes to
// the kernel as it is, a constant one as a scalar, and any other through a
// buffer. A buffer is refilled only when its tile moves, so a row that is
// broadcast is repeated once, however short it is.
func Map(level dispatch.Level, kernel Kernel, cost Cost, arrays ...*Array) {
	const tileBytes, longRun = 16 << 10, 512
	out := arrays[0]
	if out.Len == 0 || mapWhole(level, kernel, cost, arrays) {
		return
	}
	job := tiledJob{whole: Run{Level: level}, kernel: kernel, n: len(arrays)}
	for k, a := range arrays {
		job.whole.data[k], job.whole.values[k], job.widths[k] = a.Data, a.Value, a.Width
		job.widest = max(job.widest, int(a.Width))
	}
	job.span(arrays)
	job.room = min(out.Len, tileBytes/job.widest)
	job.cut(job.room, longRun)
	parallel.For(job, job.count, (cost + Cheap).Of(out.Len))
}

// MapDirectly is Map for arrays that nobody has checked, if they are plainly right: small,
// contiguous and of one shape, or scalars. It reports whether they are.
func MapDirectly(kernel Kernel, cost Cost, arrays []*Array) bool {
	out := arrays[0]
	if !out.Dense || out.Len == 0 || cost.Shared(out.Len) {
		return false
	}
	var run Run
	run.Level, run.data[0] = dispatch.Active(), out.Data
	for k := 1; k < len(arrays); k++ {
		switch a := arrays[k]; {
		case a.Inline && a.Rank == 0:
			run.Scalars, run.values[k] = run.Scalars|1<<k, a.Value
		case a.Dense && a.Equal(&out.Shape) && (!a.Near(out) || &a.Data[0] == &out.Data[0] && a.Width == out.Width):
			run.data[k] = a.Data
		default:
			return false
		}
	}
	if run.Scalars != 0 && kernel.Scalars(run.Scalars) != run.Scalars {
		return false
	}
	kernel.Apply(run)
	return true
}

// mapWhole is Map for arrays that make a single run. It reports whether they do.
func mapWhole(level dispatch.Level, kernel Kernel, cost Cost, arrays []*Array) bool {
	n, run := arrays[0].Len, Run{Level: level}
	for k, a := range arrays {
		switch {
		case k > 0 && a.Len == 1:
			run.Scalars, run.values[k] = run.Scalars|1<<k, a.Value
			run.load(k, a.Data, 0, a.Width)
		case a.Dense && a.Len == n:
			run.data[k] = a.Data
		default:
			return false
		}
	}
	if run.Scalars != 0 && kernel.Scalars(run.Scalars) != run.Scalars {
		return false
	}
	if cost.Shared(n) {
		parallel.For(wholeJob{run, kernel, n}, (n-1)/granule+1, cost.Of(n))
	} else {
		kernel.Apply(run)
	}
	return true
}

// granule is how many elements workers take at the least, so that they share no cache line.
const granule = 64

type wholeJob struct {
	run    Run
	kernel Kernel
	length int
}

func (j wholeJob) Run(from, to int) {
	for k, data := range j.run.data {
		width := len(data) / j.length
		j.run.data[k] = data[from*granule*width : min(to*granule, j.length)*width]
	}
	j.kernel.Apply(j.run)
}

type tiledJob struct {
	tiling
	whole     Run // all of each array
	kernel    Kernel
	widths    [MaxOperands]uint8
	n, widest int
	room      int // elements in a buffer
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
