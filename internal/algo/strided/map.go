package strided

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/elem"
)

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
// Where the arrays are not simply contiguous it merges what axes it can. If that
// leaves long rows, they go to the kernel as they are, and otherwise tiles do.
func Map(level dispatch.Level, kernel Kernel, cost parallel.Cost, arrays ...*Array) {
	out := arrays[0]
	if out.Len == 0 || mapWhole(level, kernel, cost, arrays) {
		return
	}
	w := walk{whole: Run{Level: level}, kernel: kernel, n: len(arrays)}
	for k, a := range arrays {
		w.whole.data[k], w.whole.values[k], w.widths[k] = a.Data, a.Value, a.Width
	}
	if w.span(arrays); !mapRows(&w, cost, out) {
		mapTiles(&w, cost, out)
	}
}

// walk is a kernel, and the loops over its operands.
type walk struct {
	tiling
	whole  Run // all of each array
	kernel Kernel
	widths [MaxOperands]uint8
	n      int
}

// MapDirectly is Map for arrays that nobody has checked, if they are plainly right: small,
// contiguous and of one shape, or scalars. It reports whether they are.
func MapDirectly(kernel Kernel, cost parallel.Cost, arrays []*Array) bool {
	out := arrays[0]
	if !out.Dense || out.Len == 0 || out.Crew.Shares(cost, out.Len) {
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
func mapWhole(level dispatch.Level, kernel Kernel, cost parallel.Cost, arrays []*Array) bool {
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
	if crew := arrays[0].Crew; crew.Shares(cost, n) {
		parallel.For(wholeJob{run, kernel, n}, (n-1)/granule+1, cost.Of(n).On(crew))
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
