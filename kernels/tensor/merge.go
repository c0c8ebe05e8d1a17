package tensor

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// Merge says what a scatter makes of an element of the destination and one that is sent there.
// Repeated indices are merged one after another, in the row-major order of idx.
type Merge int

// The ways to merge. They round, wrap and treat NaN as [Add], [Multiply], [Minimum] and [Maximum] do.
const (
	MergeReplace Merge = iota
	MergeAdd
	MergeMultiply
	MergeMinimum
	MergeMaximum
)

func (m Merge) check(fn string) error { return check.Choice(fn, "the merge", m, MergeMaximum) }

// MergeAlong is [ScatterAlong] with a choice of how x is merged into what dst holds. This is torch.scatter_reduce_.
func MergeAlong[T Number, I Index](dst, x View[T], idx View[I], axis int, mode IndexMode, merge Merge) error {
	const fn = "tensor.MergeAlong"
	if err := merge.check(fn); err != nil {
		return err
	}
	return scatter(fn, takeElements, merger[T, I]{merge}, &dst.array, &x.array, &idx.array, axis, mode)
}

type merger[T Number, I Index] struct{ merge Merge }

func (m merger[T, I]) moveRows(level dispatch.Level, table, chosen []T, cols int, idx []I, mode flat.IndexMode) {
	switch m.merge {
	case MergeReplace:
		flat.ScatterRows(level, table, chosen, cols, idx, mode)
	case MergeAdd:
		flat.ScatterAddRows(level, table, chosen, cols, idx, mode)
	default:
		starts, loan := scratch.Get[int64](len(idx))
		flat.ResolveIndices(level, starts, idx, len(table)/cols, mode)
		dispatch.MultiplyScalar(level, starts, starts, int64(cols))
		m.moveAt(level, table, chosen, cols, starts)
		loan.Release()
	}
}

func (m merger[T, I]) moveAt(_ dispatch.Level, table, chosen []T, cols int, starts []int64) {
	for item, start := range starts {
		held, sent := table[start:][:cols], chosen[item*cols:][:cols]
		switch m.merge {
		case MergeReplace:
			copy(held, sent)
		case MergeAdd:
			generic.Add(held, held, sent)
		case MergeMultiply:
			generic.Multiply(held, held, sent)
		case MergeMinimum:
			generic.Minimum(held, held, sent)
		case MergeMaximum:
			generic.Maximum(held, held, sent)
		}
	}
}
