package sequence

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/ground/scratch"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

var minusInf = float32(math.Inf(-1))

// MaskedSoftmax is [tensor.Softmax] along the last axis, over the elements that
// count. The others get 0, and so does a whole row with nothing above −Inf left
// in it. The mask broadcasts to x, and may be absent. It works in place.
func MaskedSoftmax[M Mask](dst, x tensor.View[float32], mask tensor.View[M]) error {
	const fn = "sequence.MaskedSoftmax"
	err := checkRows(fn, dst, "x", x)
	if err == nil && !mask.IsAbsent() {
		err = check.First(operand.Elementwise(fn, dst, "mask", mask), operand.Apart(fn, "dst", dst, "mask", mask))
	}
	if err != nil || x.Len() == 0 {
		return err
	}
	job := softmaxJob{level: dispatch.Active(), cols: x.Size(x.Rank() - 1)}
	if !mask.IsAbsent() {
		counts, loan := readMask(job.level, mask)
		defer loan.Release()
		job.counts = tensor.Of(counts, mask.Shape()...).Expand(x.Shape()...)
	}
	in, out := operand.Read(job.level, x), operand.Write(dst)
	defer in.Release()
	job.dst, job.x = out.Data, in.Data
	parallel.For(job, x.Len()/job.cols, parallel.Exponential.Of(x.Len()))
	out.Commit(job.level)
	return nil
}

// softmaxJob has an item for each row.
type softmaxJob struct {
	level  dispatch.Level
	dst, x []float32
	counts tensor.View[bool]
	cols   int
}

func (j softmaxJob) Run(from, to int) {
	const cached = 4 << 10 // elements, which are passed over three times
	room, loan := scratch.Get[float32](max(1, cached/j.cols))
	defer loan.Release()
	for ; from < to; from += len(room) {
		peaks := room[:min(len(room), to-from)]
		first, n := from*j.cols, len(peaks)*j.cols
		dst, x := j.dst[first:][:n], j.x[first:][:n]
		if !j.counts.IsAbsent() {
			counts := operand.ReadRange(j.level, j.counts, first, n)
			dispatch.WhereElseScalar(j.level, dst, counts.Data, x, minusInf)
			counts.Release()
			x = dst
		}
		flat.ReduceRows(j.level, flat.Max, peaks, x, j.cols)
		flat.Softmax(j.level, dst, x, j.cols)
		for row, peak := range peaks {
			if peak == minusInf {
				clear(dst[row*j.cols:][:j.cols])
			}
		}
	}
}
