package tensor

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/kernels"
)

// ArgSort sets dst to the positions along an axis in the order of their values. The sort is stable.
func ArgSort[T Number, I Index](dst View[I], x View[T], axis int, order Order) error {
	return sortAll("tensor.ArgSort", sortJob[T, I]{}, &dst.array, &x.array, axis, order)
}

// Rank sets dst to each element's place when an axis is sorted: the argsort of the argsort.
func Rank[T Number, I Index](dst View[I], x View[T], axis int, order Order) error {
	return sortAll("tensor.Rank", sortJob[T, I]{inverse: true}, &dst.array, &x.array, axis, order)
}

func sortAll[T Number, I Index](fn string, job sortJob[T, I], dst, x *strided.Array, axis int, order Order) error {
	if directRows(x, axis, parallel.Sorted) && hasRowsOf(dst, x, lastSize(x)) {
		out, in := elements[I](dst), elements[T](x)
		if job.inverse && kernels.Rank(out, in, lastSize(x), order) == nil || !job.inverse && kernels.ArgSort(out, in, lastSize(x), order) == nil {
			return nil
		}
	}
	axis, err := checkAlong(fn, "x", x, axis)
	if err = check.First(err, checkResult(fn, "dst", dst, &x.Shape, x), checkOrder[I](fn, "dst", x.Sizes[axis], order)); err != nil {
		return err
	}
	job.sort(&strided.Array{}, dst, x, axis, order, parallel.Sorted)
	return nil
}

func checkOrder[I Index](fn, name string, size int, order Order) error {
	return check.First(check.Choice(fn, "the order", order, kernels.Descending), check.IndexFits[I](fn, name, size))
}

// TopK writes the first k positions of the [ArgSort] along an axis, and their
// values. Descending gives the largest. Either destination may be absent.
// In any layout, its scratch grows with the result and not with x.
func TopK[T Number, I Index](values View[T], indices View[I], x View[T], axis, k int, order Order) error {
	const fn = "tensor.TopK"
	a := &x.array
	if directRows(a, axis, parallel.Indexed) && hasRowsOf(&values.array, a, k) && hasRowsOf(&indices.array, a, k) &&
		kernels.TopK(elements[T](&values.array), elements[I](&indices.array), elements[T](a), lastSize(a), k, order) == nil {
		return nil
	}
	axis, err := checkAlong(fn, "x", a, axis)
	if err != nil {
		return err
	}
	want := a.Shape
	err = cutToK(fn, &want, axis, k)
	if err == nil && (!values.array.Absent() || indices.array.Absent()) {
		err = checkResult(fn, "values", &values.array, &want, a)
	}
	if err == nil && !indices.array.Absent() {
		err = check.First(checkResult(fn, "indices", &indices.array, &want, a), values.array.Apart(fn, "values", "indices", &indices.array))
	}
	if err = check.First(err, checkOrder[I](fn, "indices", a.Sizes[axis], order)); err != nil || k == 0 {
		return err
	}
	if topInTiles[T, I](&values.array, &indices.array, a, axis, k, order) {
		return nil
	}
	if indices.array.Absent() {
		unwanted, loan := temporary[I](&want, values.array.Crew)
		defer loan.Release()
		indices.array = unwanted
	}
	job := sortJob[T, I]{k: k}
	job.sort(&values.array, &indices.array, a, axis, order, parallel.Indexed)
	return nil
}

type sortJob[T Number, I Index] struct {
	level               dispatch.Level
	values, x           []T
	indices             []I
	cols, k             int // k is 0 for a whole sort
	inverse, descending bool
}

// sort runs the job on checked arrays, of which values may be absent.
func (j *sortJob[T, I]) sort(values, indices, x *strided.Array, axis int, order Order, cost parallel.Cost) {
	if x.Len == 0 {
		return
	}
	j.level, j.cols, j.descending = dispatch.Active(), x.Sizes[axis], order == kernels.Descending
	if makeRows(axis, indices, x); !values.Absent() {
		makeRows(axis, values)
	}
	in, outValues, outIndices := strided.Read[T](j.level, x), strided.Reserve[T](values), strided.Reserve[I](indices)
	j.x, j.values, j.indices = in.Data, outValues.Data, outIndices.Data
	parallel.For(*j, x.Len/j.cols, cost.Of(x.Len).On(indices.Crew))
	in.Release()
	outValues.Commit(j.level, values)
	outIndices.Commit(j.level, indices)
}

func (j sortJob[T, I]) Run(from, to int) {
	switch x := j.x[from*j.cols : to*j.cols]; {
	case j.k > 0:
		if len(j.values) > 0 {
			j.values = j.values[from*j.k : to*j.k]
		}
		flat.TopK(j.level, j.values, j.indices[from*j.k:to*j.k], x, j.cols, j.k, j.descending)
	case j.inverse:
		flat.Rank(j.level, j.indices[from*j.cols:to*j.cols], x, j.cols, j.descending)
	default:
		flat.ArgSort(j.level, j.indices[from*j.cols:to*j.cols], x, j.cols, j.descending)
	}
}
