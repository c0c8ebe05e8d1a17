package loss

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// Smoothed labels are dense targets. They are made a tile at a time, which stays in the cache.

// smoothRows is tileOfRows with smoothing.
func (j *classJob[T]) smoothRows() {
	smooth := *j
	targets, targetLoan := scratch.Get[T](len(j.logits))
	defer targetLoan.Release()
	ignored, ignoredLoan := scratch.Get[bool](len(j.terms))
	defer ignoredLoan.Release()
	smooth.becomeDense(targets, ignored, j.classes, 1)
	smooth.tileOfRows()
}

// smoothPlanes is tileOfPlanes with smoothing. The kernel has one stride for logits
// and targets, so the tile's planes are moved side by side.
func (j *classJob[T]) smoothPlanes(work []T) {
	n := len(j.terms)
	move := func(dst []T, dstStride int, x []T, xStride int) {
		flat.MoveRows(j.level, flat.Forward, dst, x, n, flat.Loop{Count: 1}, flat.Loop{Count: j.classes, DstStride: dstStride, XStride: xStride})
	}
	room, roomLoan := scratch.Get[T](2 * j.classes * n)
	defer roomLoan.Release()
	ignored, ignoredLoan := scratch.Get[bool](n)
	defer ignoredLoan.Release()
	smooth, logits, targets := *j, room[:j.classes*n], room[j.classes*n:]
	move(logits, n, j.logits, j.inner)
	if j.dense() {
		move(targets, n, j.targets, j.inner)
	}
	smooth.inner, smooth.logits, smooth.targets, smooth.grad = n, logits, targets, logits[:min(len(logits), len(j.grad))]
	smooth.becomeDense(targets, ignored, 1, n)
	smooth.tileOfPlanes(work, false)
	if len(j.grad) > 0 {
		move(j.grad, j.inner, smooth.grad, n)
	}
}

// becomeDense makes j a job without smoothing that has the same result, in the given room.
func (j *classJob[T]) becomeDense(targets []T, ignored []bool, positionStride, classStride int) {
	kept, spread := T(1-j.smoothing), T(j.smoothing/float64(j.classes))
	if j.dense() {
		dispatch.ScaleShift(j.level, targets, j.targets, kept, spread)
	} else {
		dispatch.Fill(j.level, targets, spread)
		for i, label := range j.labels {
			if ignored[i] = label < 0; label >= 0 {
				targets[i*positionStride+int(label)*classStride] = kept + spread
			}
		}
		j.labels, j.ignored = nil, ignored
	}
	j.targets, j.smoothing = targets, 0
}
