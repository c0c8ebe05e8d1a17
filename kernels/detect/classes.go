package detect

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/check"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/internal/parallel"
	"github.com/lanes/lanes/kernels/tensor"
)

// DecodeClasses picks one class at each position of scores, whose given axis has the
// background first and then C classes; no softmax is applied. It gives the first best
// of those C, counted from 0, and its score if that is above threshold, else (−1, 0).
// So a NaN among them gives (−1, 0).
//
// ids and best have the shape of scores without the axis. A negative axis counts from the end.
func DecodeClasses(ids tensor.View[int32], best, scores tensor.View[float32], axis int, threshold float32) error {
	c := begin("detect.DecodeClasses")
	defer c.release()
	outIDs, outBest, in := output(&c, "ids", ids), output(&c, "best", best), input(&c, "scores", scores)
	axis, err := operand.Axis(c.fn, axis, in.rank)
	if c.note(err); c.err != nil {
		return c.err
	}
	outer, cols, inner := shapeOf(in.dims[:axis]...), in.dims[axis], shapeOf(in.dims[axis+1:in.rank]...)
	if cols < 2 {
		in.refuse(&c, "the background and at least one class along the axis")
	}
	outIDs.is(&c, outer.with(inner.list()...))
	outBest.is(&c, outIDs.shape)
	apart(&c, &outIDs, &outBest, &in)
	apart(&c, &outBest, &in)
	if c.note(checkCount(c.fn, "scores", cols), check.Number(c.fn, "threshold", threshold)); c.err != nil || in.size() == 0 {
		return c.err
	}
	job := classJob{c.level, outIDs.open(&c), outBest.open(&c), in.read(&c), cols, inner.size(), threshold}
	parallel.For(job, outIDs.size(), in.size()/4)
	outIDs.commit(&c)
	outBest.commit(&c)
	return c.err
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
	var above [block]bool
	for from < to {
		n, plane, place := min(to-from, block), from/j.inner, from%j.inner
		foreground := j.scores[(plane*j.cols+1)*j.inner+place:]
		if j.inner > 1 {
			n = min(n, j.inner-place)
		}
		ids, best := j.ids[from:][:n], j.best[from:][:n]
		if j.inner > 1 {
			bestInColumns(j.level, best, ids, foreground, j.cols-1, j.inner, keepNaN)
		} else {
			bestInRows(j.level, best, ids, foreground, j.cols-1, j.cols, keepNaN)
		}
		dispatch.CompareScalar(j.level, above[:n], best, j.threshold, generic.Greater)
		dispatch.WhereElseScalar(j.level, ids, above[:n], ids, -1)
		dispatch.WhereElseScalar(j.level, best, above[:n], best, 0)
		from += n
	}
}

// DecodePerClass drops the background from scores (…,C+1), and gives ids and kept,
// both (…,C): for class c, (c, its score) if that is above threshold, else (−1, 0).
func DecodePerClass(ids tensor.View[int32], kept, scores tensor.View[float32], threshold float32) error {
	c := begin("detect.DecodePerClass")
	defer c.release()
	outIDs, outKept, in := output(&c, "ids", ids), output(&c, "kept", kept), input(&c, "scores", scores)
	rows, classes := in.endsIn(&c, "(…,C+1)", anySize), in.last(0)-1
	if classes < 1 {
		in.refuse(&c, "the background and at least one class along the last axis")
	}
	outIDs.is(&c, rows.with(classes))
	outKept.is(&c, outIDs.shape)
	apart(&c, &outIDs, &outKept, &in)
	apart(&c, &outKept, &in)
	if c.note(checkCount(c.fn, "scores", classes), check.Number(c.fn, "threshold", threshold)); c.err != nil {
		return c.err
	}
	dispatch.ForegroundAbove(c.level, outIDs.open(&c), outKept.open(&c), in.read(&c), classes, threshold)
	outIDs.commit(&c)
	outKept.commit(&c)
	return c.err
}
