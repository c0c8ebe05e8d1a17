package loss

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/ground/scratch"
	"github.com/lanes/lanes/kernels"
)

const (
	// narrowPlane is the most positions that leave the kernels over planes mostly idle.
	narrowPlane = 24
	// narrowDenseRow is the same for the classes of the kernel over dense rows.
	narrowDenseRow = 12
	// A group has about groupLogits, in a multiple of groupQuantum samples: the side of the widest transposition.
	groupLogits  = 4 << 10
	groupQuantum = 16
)

func groupSamples(sampleSize int) int {
	return max(1, groupLogits/sampleSize/groupQuantum) * groupQuantum
}

// isNarrow reports whether the job is better done as a narrowJob.
func (j *classJob[T]) isNarrow() bool {
	if j.inner == 1 {
		return (j.dense() || j.smoothing > 0) && j.classes <= narrowDenseRow
	}
	return j.inner <= narrowPlane && j.classes <= manyClasses && len(j.terms) > j.inner
}

// narrowJob has an item for each group of samples. Transposed, a group of the shape
// (samples, classes, inner) is (classes, inner·samples): a single sample with wide planes.
type narrowJob[T kernels.Float] struct {
	classJob[T]
	group int
}

func (j *classJob[T]) runNarrow(work parallel.Work) {
	group := groupSamples(j.classes * j.inner)
	parallel.For(narrowJob[T]{*j, group}, blocksOf(len(j.terms)/j.inner, group), work)
}

func (j narrowJob[T]) Run(from, to int) {
	work, loan := j.borrowWork()
	defer loan.Release()
	for item := from; item < to; item++ {
		first := item * j.group * j.inner
		group := j.tile(first, min(j.group*j.inner, len(j.terms)-first))
		group.runTurned(work)
	}
}

func (j *classJob[T]) runTurned(work []T) {
	level, samples := j.level, len(j.terms)/j.inner
	wide := *j
	var loans [5]*scratch.Loan
	wide.inner = len(j.terms)
	wide.terms, loans[0] = scratch.Get[T](len(j.terms))
	wide.logits, loans[1] = borrowTurned(level, j.logits, samples)
	wide.labels, loans[2] = borrowTurned(level, j.labels, samples)
	wide.targets, loans[3] = borrowTurned(level, j.targets, samples)
	wide.ignored, loans[4] = borrowTurned(level, j.ignored, samples)
	wide.grad = wide.logits[:len(j.grad)]
	tile, run := wide.tiling()
	for at := 0; at < run; at += tile {
		t := wide.tile(at, min(tile, run-at))
		t.tileOfPlanes(work, false)
	}
	turn(level, j.terms, wide.terms, j.inner)
	turn(level, j.grad, wide.grad, j.classes*j.inner)
	for _, loan := range loans {
		loan.Release()
	}
}

// markIgnoredInGroups is markIgnored for planes or rows that are too short to take one at a time.
func (s *classShape[T]) markIgnoredInGroups(level dispatch.Level, ignored []bool, targets []T, ignore T) {
	size := s.classes * s.inner
	most := min(groupSamples(size), len(targets)/size) * size
	room, loan := scratch.Get[bool](2 * most)
	defer loan.Release()
	for at := 0; at < len(targets); at += most {
		hits := room[:min(most, len(targets)-at)]
		dispatch.CompareScalar(level, hits, targets[at:][:len(hits)], ignore, generic.Equal)
		if dispatch.Count(level, hits) == 0 {
			continue
		}
		planes, positions := room[most:][:len(hits)], len(hits)/s.classes
		turn(level, planes, hits, len(hits)/size)
		for left := s.classes; left > 1; left -= left / 2 { // fold the last half of the planes onto the first
			half := left / 2 * positions
			dispatch.Or(level, planes[:half], planes[:half], planes[left*positions-half:][:half])
		}
		turn(level, ignored[at/s.classes:][:positions], planes[:positions], s.inner)
	}
}

func borrowTurned[T kernels.Element](level dispatch.Level, x []T, rows int) ([]T, *scratch.Loan) {
	turned, loan := scratch.Get[T](len(x))
	turn(level, turned, x, rows)
	return turned, loan
}

// turn transposes a matrix of so many rows.
func turn[T kernels.Element](level dispatch.Level, dst, x []T, rows int) {
	cols := len(x) / rows
	flat.Transpose(level, dst, x, rows, cols, rows, cols)
}
