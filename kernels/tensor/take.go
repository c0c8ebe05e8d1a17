package tensor

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/flat"
	"github.com/lanes/lanes/internal/parallel"
	"github.com/lanes/lanes/internal/strided"
	"github.com/lanes/lanes/kernels"
)

// Take replaces an axis of x with the shape of idx, copying whole slices, as numpy.take does.
func Take[T Element, I Index](dst, x View[T], idx View[I], axis int, mode IndexMode) error {
	if takeDirectly[T, I](&dst.array, &x.array, &idx.array, axis, mode) {
		return nil
	}
	return gather[T, I]("tensor.Take", takeSlices, &dst.array, &x.array, &idx.array, axis, mode)
}

// TakeAlong sets each element of dst to the element of x that has the same
// indices, except along the axis, where idx gives it. This is torch.gather:
// dst has the shape of idx, which has the rank of x and is no larger on any other axis.
func TakeAlong[T Element, I Index](dst, x View[T], idx View[I], axis int, mode IndexMode) error {
	return gather[T, I]("tensor.TakeAlong", takeElements, &dst.array, &x.array, &idx.array, axis, mode)
}

// Pick takes one element along an axis for each position of the others, such as
// each sample's score for its label. dst and idx each have the axis as 1, or not at all.
func Pick[T Element, I Index](dst, x View[T], idx View[I], axis int, mode IndexMode) error {
	out, table, i := &dst.array, &x.array, &idx.array
	if directRows(table, axis, strided.Cheap) && hasOnePerRowOf(out, table) && hasOnePerRowOf(i, table) &&
		kernels.Pick(elements[T](out), elements[T](table), lastSize(table), elements[I](i), mode) == nil {
		return nil
	}
	return gather[T, I]("tensor.Pick", takeOne, out, table, i, axis, mode)
}

// TakeGrad sets dst to the gradient for the x of [Take], from the gradient grad
// for its result. Repeated indices add up, in the order of idx.
func TakeGrad[T Float, I Index](dst, grad View[T], idx View[I], axis int, mode IndexMode) error {
	return scatter[T, I]("tensor.TakeGrad", takeSlices, &dst.array, &grad.array, &idx.array, axis, mode)
}

// TakeAlongGrad is to [TakeAlong] what [TakeGrad] is to [Take].
func TakeAlongGrad[T Float, I Index](dst, grad View[T], idx View[I], axis int, mode IndexMode) error {
	return scatter[T, I]("tensor.TakeAlongGrad", takeElements, &dst.array, &grad.array, &idx.array, axis, mode)
}

// PickGrad is to [Pick] what [TakeGrad] is to [Take]: grad at the picked places, and 0 elsewhere.
func PickGrad[T Float, I Index](dst, grad View[T], idx View[I], axis int, mode IndexMode) error {
	return scatter[T, I]("tensor.PickGrad", takeOne, &dst.array, &grad.array, &idx.array, axis, mode)
}

func gather[T Element, I Index](fn string, how indexing, dst, x, idx *strided.Array, axis int, mode IndexMode) error {
	var job gatherJob[T, I]
	indices, err := job.prepare(fn, how, dst, x, idx, axis, mode, false)
	if err != nil {
		return err
	}
	if dst.Len > 0 {
		in, out := strided.Read[T](job.level, x), strided.Reserve[T](dst)
		job.dst, job.x = out.Data, in.Data
		perPlane, _ := job.items()
		items := job.planes * perPlane
		parallel.For(job, items, max(strided.Indexed.Of(items), strided.Cheap.Of(dst.Len)))
		in.Release()
		out.Commit(job.level, dst)
	}
	indices.Release()
	return nil
}

type gatherJob[T Element, I Index] struct {
	lookup[I]
	dst, x []T
}

func (j gatherJob[T, I]) Run(from, to int) {
	perPlane, cols := j.items()
	switch size := j.size * j.width; {
	case !j.shared && perPlane == 1:
		flat.Pick(j.level, j.dst[from:to], j.x[from*size:to*size], size, j.idx[from:to], j.mode)
	case j.byPlanes():
		inGroups(from, to, perPlane, func(plane, from, to int) {
			flat.GatherRows(j.level, j.dst[plane*perPlane*cols:][from*cols:to*cols], j.x[plane*size:][:size], cols, j.ofPlane(plane)[from:to], j.mode)
		})
	default:
		j.inBlocks(from, to, func(from, to, plane int, positions []int64) {
			flat.GatherRows(j.level, j.dst[from:to], j.x[plane*size:], cols, positions, flat.Strict)
		})
	}
}

func scatter[T Float, I Index](fn string, how indexing, dst, grad, idx *strided.Array, axis int, mode IndexMode) error {
	var job scatterJob[T, I]
	reached := *dst
	indices, err := job.prepare(fn, how, &reached, grad, idx, axis, mode, true)
	if err != nil {
		return err
	}
	if reached.Len < dst.Len || grad.Len == 0 {
		fill(job.level, dst, T(0))
	}
	if grad.Len > 0 {
		in, out := strided.Read[T](job.level, grad), strided.Reserve[T](&reached)
		job.dst, job.grad = out.Data, in.Data
		parallel.For(job, job.planes, max(strided.Indexed.Of(grad.Len), strided.Cheap.Of(dst.Len)))
		in.Release()
		out.Commit(job.level, &reached)
	}
	indices.Release()
	return nil
}

// scatterJob gives workers whole planes, so that they never add to the same element.
type scatterJob[T Float, I Index] struct {
	lookup[I]
	dst, grad []T
}

func (j scatterJob[T, I]) Run(from, to int) {
	perPlane, cols := j.items()
	size := j.size * j.width
	dispatch.Fill(j.level, j.dst[from*size:to*size], 0)
	if j.byPlanes() {
		for plane := from; plane < to; plane++ {
			flat.ScatterAddRows(j.level, j.dst[plane*size:][:size], j.grad[plane*perPlane*cols:][:perPlane*cols], cols, j.ofPlane(plane), j.mode)
		}
		return
	}
	j.inBlocks(from*perPlane, to*perPlane, func(start, end, plane int, positions []int64) {
		flat.ScatterAddRows(j.level, j.dst[plane*size:to*size], j.grad[start:end], cols, positions, flat.Strict)
	})
}
