package tensor

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/reduction"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/check"
)

// ArgMax sets dst to the position along an axis of the first NaN, or else of the
// first largest element. dst has the axis as 1, or not at all. An empty axis is an error.
func ArgMax[T Number, I Index](dst View[I], x View[T], axis int) error {
	return argBest[T, I]("tensor.ArgMax", flat.Greatest, &dst.array, &x.array, axis)
}

// ArgMin is [ArgMax] for the first NaN, or else the first least element.
func ArgMin[T Number, I Index](dst View[I], x View[T], axis int) error {
	return argBest[T, I]("tensor.ArgMin", flat.Least, &dst.array, &x.array, axis)
}

func argBest[T Number, I Index](fn string, e flat.Extreme, dst, x *strided.Array, axis int) error {
	if directRows(x, axis, parallel.Cheap) && hasOnePerRowOf(dst, x) && !dst.Near(x) && lastSize(x) <= elem.MaxIndex[I]() {
		flat.ArgBest(dispatch.Active(), e, elements[I](dst), elements[T](x), lastSize(x))
		return nil
	}
	axis, err := checkAlong(fn, "x", x, axis)
	if err != nil {
		return err
	}
	err = check.First(checkReducedResult(fn, dst, x, 1<<axis), checkNotEmpty(fn, &x.Shape, 1<<axis), check.IndexFits[I](fn, "dst", x.Sizes[axis]))
	if err == nil && x.Len > 0 {
		reduction.ArgBest[T, I](dispatch.Active(), e, dst, x, axis)
	}
	return err
}
