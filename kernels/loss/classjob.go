package loss

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

// These sizes are fixed, since they decide the order of a sum.
const (
	tileLogits  = 32 << 10 // about as many as one assembly call takes
	tileQuantum = 64       // positions: the widest walk over planes
	// manyClasses is the most that are walked as planes, and the most over which
	// dense targets are added up in their own precision.
	manyClasses = 1024
)

// classJob is a softmax cross-entropy of logits of the shape (outer, classes,
// inner). It has an item for each tile of positions.
type classJob[T kernels.Float] struct {
	level          dispatch.Level
	classes, inner int
	terms, logits  []T
	grad           []T // may be empty
	weights        []T // by class; with labels, may be empty
	scale          T
	smoothing      float64 // above 0 it needs weights

	labels  []int32 // sparse, and negative where ignored; or else:
	targets []T
	ignored []bool
}

func (j *classJob[T]) dense() bool { return len(j.labels) == 0 }

// tiling returns the positions in a tile, and in a run of them that no tile leaves.
func (j *classJob[T]) tiling() (tile, run int) {
	if j.inner == 1 {
		return max(1, tileLogits/j.classes), len(j.terms)
	}
	if j.classes > manyClasses {
		return 16, j.inner // a cache line of each plane
	}
	return max(1, tileLogits/j.classes/tileQuantum) * tileQuantum, j.inner
}

func (j *classJob[T]) runOnWorkers() {
	switch work := (2 * parallel.Exponential).Of(len(j.logits)); {
	case len(j.terms) == 0:
	case j.isNarrow():
		j.runNarrow(work)
	default:
		tile, run := j.tiling()
		parallel.For(*j, len(j.terms)/run*blocksOf(run, tile), work)
	}
}

// borrowWork returns the room that the kernels over planes need.
func (j *classJob[T]) borrowWork() ([]T, *scratch.Loan) {
	return scratch.Get[T](j.classes * generic.EntropyWorkBytes / elem.Size[T]())
}

func (j classJob[T]) Run(from, to int) {
	var work []T
	if j.inner > 1 && j.classes <= manyClasses {
		room, loan := j.borrowWork()
		defer loan.Release()
		work = room
	}
	tile, run := j.tiling()
	tilesPerRun := blocksOf(run, tile)
	for item := from; item < to; item++ {
		outer, at := item/tilesPerRun, item%tilesPerRun*tile
		t := j.tile(outer*run+at, min(tile, run-at))
		switch {
		case j.inner == 1:
			t.tileOfRows()
		case j.classes <= manyClasses:
			t.tileOfPlanes(work, flat.StreamsPlanes(j.grad, j.logits))
		default:
			t.tileOfTallPlanes()
		}
	}
}

// tile returns the job for n positions of one run. Its logits reach from the
// first position's first to the last position's last.
func (j *classJob[T]) tile(first, n int) classJob[T] {
	start := func(position int) int { return position/j.inner*j.inner*j.classes + position%j.inner }
	t, from, to := *j, start(first), start(first+n-1)+(j.classes-1)*j.inner+1
	t.terms, t.labels, t.ignored = j.terms[first:first+n], part(j.labels, first, first+n), part(j.ignored, first, first+n)
	t.logits, t.grad, t.targets = j.logits[from:to], part(j.grad, from, to), part(j.targets, from, to)
	return t
}

func (j *classJob[T]) tileOfPlanes(work []T, stream bool) {
	switch {
	case j.smoothing > 0:
		j.smoothPlanes(work)
	case j.dense():
		dispatch.DenseEntropyPlanes(j.level, j.terms, j.grad, j.logits, j.targets, j.ignored, j.weights, work, j.classes, j.inner, j.scale, stream)
	default:
		dispatch.CrossEntropyPlanes(j.level, j.terms, j.grad, j.logits, j.labels, j.weights, work, j.classes, j.inner, j.scale, stream)
	}
}

// tileOfTallPlanes turns the planes into rows, and the gradient back.
func (j *classJob[T]) tileOfTallPlanes() {
	turned := func(planes []T) tensor.View[T] {
		if len(planes) == 0 {
			return tensor.View[T]{}
		}
		return tensor.Strided(planes, 0, []int{len(j.terms), j.classes}, []int{1, j.inner})
	}
	logits, targets, grad := operand.Read(j.level, turned(j.logits)), operand.Read(j.level, turned(j.targets)), operand.Write(turned(j.grad))
	rows := *j
	rows.inner, rows.logits, rows.targets, rows.grad = 1, logits.Data, targets.Data, grad.Data
	rows.runRows()
	logits.Release()
	targets.Release()
	grad.Commit(j.level)
}

// runRows does a whole job whose inner is 1, on the caller's goroutine.
func (j *classJob[T]) runRows() {
	tile, run := j.tiling()
	for at := 0; at < run; at += tile {
		t := j.tile(at, min(tile, run-at))
		t.tileOfRows()
	}
}

func (j *classJob[T]) tileOfRows() {
	switch {
	case j.smoothing > 0:
		j.smoothRows()
	case j.dense() && j.classes > manyClasses:
		for i := range j.terms {
			row := j.tile(i, 1)
			row.longDenseRow()
		}
	case j.dense():
		dispatch.DenseEntropyRows(j.level, j.terms, j.grad, j.logits, j.targets, j.ignored, j.weights, j.classes, j.scale)
	case j.classes > tileLogits:
		j.longRow()
	default:
		dispatch.CrossEntropyRows(j.level, j.terms, j.grad, j.logits, j.labels, j.weights, j.classes, j.scale)
	}
}

func (j *classJob[T]) skipRow() {
	j.terms[0] = 0
	clear(j.grad)
}

// longRow does a single row that is too much for one assembly call.
func (j *classJob[T]) longRow() {
	label, weight := j.labels[0], T(1)
	if label < 0 {
		j.skipRow()
		return
	}
	if len(j.weights) > 0 {
		weight = j.weights[label]
	}
	top, sum := flat.SoftmaxTerms(j.level, j.logits)
	j.terms[0] = weighed(weight, T(math.Log(float64(sum))+float64(top-j.logits[label])))
	if len(j.grad) > 0 {
		factor := weight * j.scale
		dispatch.SoftmaxFinish(j.level, j.grad, j.logits, top, sum/factor) // which scales the softmax for free
		j.grad[label] -= factor
	}
}

func (j *classJob[T]) longDenseRow() {
	if j.ignored[0] {
		j.skipRow()
		return
	}
	top, sum := flat.SoftmaxTerms(j.level, j.logits)
	var mass, dot float64
	for at := 0; at < j.classes; at += tileLogits {
		end := at + min(tileLogits, j.classes-at)
		blockMass, blockDot := dispatch.DenseEntropySums(j.level, j.logits[at:end], j.targets[at:end], j.weights[at:end], top)
		mass, dot = mass+blockMass, dot+blockDot
	}
	if j.terms[0] = T(0 - dot); mass != 0 {
		j.terms[0] = T(mass*math.Log(float64(sum)) - dot)
	}
	if len(j.grad) > 0 {
		dispatch.DenseEntropyGrad(j.level, j.grad, j.logits, j.targets, j.weights, top, T(mass/float64(sum)), j.scale)
	}
}
