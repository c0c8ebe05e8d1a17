package detect

import (
	"slices"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

// DecodeClasses picks one class at each position of scores, whose given axis has the
// background first and then C classes; no softmax is applied. It gives the first best
// of those C, counted from 0, and its score if that is above threshold, else (−1, 0).
// So a NaN among them gives (−1, 0).
//
// ids and best have the shape of scores without the axis. A negative axis counts from the end.
func DecodeClasses(ids tensor.View[int32], best, scores tensor.View[float32], axis int, threshold float32) error {
	const fn = "detect.DecodeClasses"
	axis, err := operand.Axis(fn, axis, scores.Rank())
	if err := check.First(operand.Readable(fn, "scores", scores), err); err != nil {
		return err
	}
	cols := scores.Size(axis)
	if err := check.First(
		operand.Want(fn, "scores", scores, cols >= 2, "the background and at least one class along the axis"),
		operand.Output(fn, "ids", ids, operand.BatchWithout(scores, axis).Of()...),
		operand.OutputLike(fn, "best", best, ids),
		operand.Disjoint(fn, operand.Out("ids", ids), operand.Out("best", best), operand.In("scores", scores)),
		checkCount(fn, "scores", cols),
		check.Number(fn, "threshold", threshold),
	); err != nil || scores.Len() == 0 {
		return err
	}
	decodeClasses(dispatch.Active(), ids, best, scores, axis, threshold)
	return nil
}

// decodeClasses halves strided scores until their copy is small, or they have too few positions for a vector.
func decodeClasses(level dispatch.Level, ids tensor.View[int32], best, scores tensor.View[float32], axis int, threshold float32) {
	if !scores.IsContiguous() && scores.Len() > operand.PartLen && ids.Len() > 4*narrow {
		cut := slices.IndexFunc(ids.Shape(), func(size int) bool { return size > 1 })
		cutOfScores, size := cut, ids.Size(cut)
		if cut >= axis {
			cutOfScores++
		}
		for _, half := range [...]struct{ from, to int }{{0, size / 2}, {size / 2, size}} {
			decodeClasses(level, ids.Slice(cut, half.from, half.to), best.Slice(cut, half.from, half.to),
				scores.Slice(cutOfScores, half.from, half.to), axis, threshold)
		}
		return
	}
	_, cols, inner := operand.Around(scores, axis)
	in, outIDs, outBest := operand.Read(level, scores), operand.Write(ids), operand.Write(best)
	defer in.Release()
	job := classJob{level, outIDs.Data, outBest.Data, in.Data, cols, inner, threshold}
	parallel.For(job, ids.Len(), (3 * parallel.Cheap).Of(scores.Len()))
	outIDs.Commit(level)
	outBest.Commit(level)
}

// classJob has an item for each position. The classes of one are inner elements apart.
type classJob struct {
	level        dispatch.Level
	ids          []int32
	best, scores []float32
	cols, inner  int
	threshold    float32
}

func (j classJob) Run(from, to int) {
	for from < to {
		end := min(to, from+block)
		if j.inner < block && end < to {
			end -= end % j.inner
		}
		for at := from; at < end; {
			at += j.search(at, end)
		}
		keepAbove(j.level, j.ids[from:end], j.best[from:end], j.threshold)
		from = end
	}
}

// search finds the best classes of the first positions from from up to to, and returns how many.
func (j classJob) search(from, to int) int {
	plane, place, size := from/j.inner, from%j.inner, j.cols*j.inner
	ids, best, foreground := j.ids[from:to], j.best[from:to], j.scores[plane*size+j.inner+place:]
	planes := (to - from) / j.inner
	switch {
	case j.inner == 1:
		bestInRows(j.level, best, ids, foreground, j.cols-1, j.cols, keepNaN)
		return to - from
	case place == 0 && planes >= narrow && (j.inner < narrow && size <= block || size <= 8*narrow):
		n := planes * j.inner
		bestInPlanes(j.level, best[:n], ids[:n], foreground, j.cols-1, j.inner, size, keepNaN)
		return n
	}
	n := min(to-from, j.inner-place)
	bestInColumns(j.level, best[:n], ids[:n], foreground, j.cols-1, j.inner, keepNaN)
	return n
}

// keepAbove puts (−1, 0) where the score is not above threshold. It takes at most a block.
func keepAbove(level dispatch.Level, ids []int32, scores []float32, threshold float32) {
	var room [block]bool
	above := room[:len(scores)]
	dispatch.CompareScalar(level, above, scores, threshold, generic.Greater)
	dispatch.WhereElseScalar(level, ids, above, ids, -1)
	dispatch.WhereElseScalar(level, scores, above, scores, 0)
}

// DecodePerClass drops the background from scores (…,C+1), and gives ids and kept,
// both (…,C): for class c, (c, its score) if that is above threshold, else (−1, 0).
func DecodePerClass(ids tensor.View[int32], kept, scores tensor.View[float32], threshold float32) error {
	const fn = "detect.DecodePerClass"
	rows, classes := operand.BatchOf(scores, 1), scores.Size(-1)-1
	if err := check.First(
		checkLogits(fn, "scores", scores, rows),
		operand.Output(fn, "ids", ids, rows.Of(classes)...),
		operand.OutputLike(fn, "kept", kept, ids),
		operand.Disjoint(fn, operand.Out("ids", ids), operand.Out("kept", kept), operand.In("scores", scores)),
		checkCount(fn, "scores", classes),
		check.Number(fn, "threshold", threshold),
	); err != nil {
		return err
	}
	level := dispatch.Active()
	in, outIDs, outKept := operand.Read(level, scores), operand.Write(ids), operand.Write(kept)
	defer in.Release()
	if 2*classes < narrow && len(in.Data) >= block {
		fewClassesAbove(level, outIDs.Data, outKept.Data, in.Data, classes, threshold)
	} else {
		dispatch.ForegroundAbove(level, outIDs.Data, outKept.Data, in.Data, classes, threshold)
	}
	outIDs.Commit(level)
	outKept.Commit(level)
	return nil
}

// fewClassesAbove is ForegroundAbove with vectors that run across the rows.
func fewClassesAbove(level dispatch.Level, ids []int32, kept, scores []float32, classes int, threshold float32) {
	var a arena
	defer a.release()
	cols := classes + 1
	step := block / cols
	isForeground, numbers := borrow[bool](&a, step*cols), borrow[int32](&a, step*classes)
	isForeground[0] = false
	for class := range classes {
		isForeground[class+1], numbers[class] = true, int32(class)
	}
	repeat(isForeground, cols)
	repeat(numbers, classes)
	for len(scores) > 0 {
		rows := min(step, len(scores)/cols)
		n := copy(ids, numbers[:rows*classes])
		dispatch.Compact(level, kept[:n], scores[:rows*cols], isForeground[:rows*cols])
		keepAbove(level, ids[:n], kept[:n], threshold)
		ids, kept, scores = ids[n:], kept[n:], scores[rows*cols:]
	}
}
