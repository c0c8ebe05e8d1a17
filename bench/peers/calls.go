package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lanes/lanes/bench/internal/workload"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

// This file has a builder for each kind of call in the broad race. Its operator is the one of python/broad.py.

type (
	dims    = []int
	numeric interface {
		uint8 | int32 | int64 | float32 | float64
	}
)

// random returns normal floats, or integers from 1 to 255.
func random[T numeric](seed int, shape ...int) workload.Array {
	r, data := testkit.Rand(seed), make([]T, workload.Count(shape))
	for i := range data {
		if elem.IsFloat[T]() {
			data[i] = T(r.NormFloat64())
		} else {
			data[i] = T(1 + r.IntN(255))
		}
	}
	return workload.Of(data, shape...)
}

// positive returns the magnitudes of [random].
func positive[T numeric](seed int, shape ...int) workload.Array {
	x := random[T](seed, shape...)
	for i, value := range workload.Values[T](x) {
		workload.Values[T](x)[i] = max(value, -value)
	}
	return x
}

func randomIndices(limit int, shape ...int) workload.Array {
	return workload.Of(workload.Indices(workload.Count(shape), limit), shape...)
}

func randomBools(shape ...int) workload.Array {
	r, mask := testkit.Rand(0), make([]bool, workload.Count(shape))
	for i := range mask {
		mask[i] = r.IntN(2) == 0
	}
	return workload.Of(mask, shape...)
}

// shapeOf unwraps what the shape helpers of package tensor return: the rows are fixed, so an error is a mistake in one.
func shapeOf(shape []int, err error) dims {
	if err != nil {
		panic(err)
	}
	return shape
}

// everyday names a row after its element type too, unless that is float32.
func everyday[T workload.Element](name string, build func() workload.Job) workload.Workload {
	if t := workload.Of([]T{}).Type; t != "float32" && t != "bool" {
		name += ", " + t
	}
	return workload.Workload{Name: strings.ReplaceAll(name, "_", " "), Target: 0.9, Build: build}
}

// writing returns a job whose call writes a tensor of the given shape.
func writing[D workload.Element](operator string, shape dims, call func(dst tensor.View[D]) error, inputs ...workload.Array) workload.Job {
	out := blank[D](shape...)
	dst := view[D](out)
	return workload.Job{Operator: operator, Inputs: inputs, Call: func() error { return call(dst) }, Results: workload.Fixed(out)}
}

func list(sizes []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(sizes), "[]"), " ", ",")
}

func binary[T numeric, D workload.Element](operator string, op func(dst tensor.View[D], a, b tensor.View[T]) error, aShape, bShape dims) workload.Workload {
	return everyday[T](fmt.Sprintf("%s, %s and %s", operator, workload.Size(aShape...), workload.Size(bShape...)), func() workload.Job {
		x, y := positive[T](0, aShape...), random[T](1, bShape...)
		a, b := view[T](x), view[T](y)
		job := writing(operator, shapeOf(tensor.BroadcastShape(nil, aShape, bShape)), func(dst tensor.View[D]) error { return op(dst, a, b) }, x, y)
		job.Tolerance = peerTolerance
		return job
	})
}

func greater[T numeric](dst tensor.View[bool], a, b tensor.View[T]) error {
	return tensor.Compare(dst, a, b, kernels.Greater)
}

func unary[T numeric, D workload.Element](operator string, op func(tensor.View[D], tensor.View[T]) error, draw func(int, ...int) workload.Array, shape ...int) workload.Workload {
	return everyday[T](operator+", "+workload.Size(shape...), func() workload.Job {
		in := draw(0, shape...)
		x := view[T](in)
		job := writing(operator, shape, func(dst tensor.View[D]) error { return op(dst, x) }, in)
		job.Tolerance = peerTolerance
		return job
	})
}

func cast[T, D numeric](n int) workload.Workload {
	return unary("to_"+workload.Of([]D{}).Type, tensor.Convert[D, T], positive[T], n)
}

func clipBytes(shape ...int) workload.Workload {
	return unary("clip_bytes", func(dst, x tensor.View[uint8]) error {
		return tensor.Clip(dst, x, tensor.Scalar[uint8](16), tensor.Scalar[uint8](235))
	}, random[uint8], shape...)
}

func maskedFill(mask, shape dims) workload.Workload {
	return everyday[float32](fmt.Sprintf("masked fill, %s by %s", workload.Size(shape...), workload.Size(mask...)), func() workload.Job {
		keep, in := randomBools(mask...), random[float32](0, shape...)
		cond, x := view[bool](keep), view[float32](in)
		return writing("masked_fill", shape, func(dst tensor.View[float32]) error {
			return tensor.Where(dst, cond, x, tensor.Scalar[float32](-1e9))
		}, keep, in)
	})
}

// copying returns a row that makes a view of its input contiguous.
func copying[T numeric](name, operator string, shape dims, lists workload.Lists, of func(tensor.View[T]) tensor.View[T]) workload.Workload {
	return everyday[T](name, func() workload.Job {
		in := random[T](0, shape...)
		x := of(view[T](in))
		job := writing(operator, x.Shape(), func(dst tensor.View[T]) error { return tensor.Copy(dst, x) }, in)
		job.Lists = lists
		return job
	})
}

func permute[T numeric](shape dims, axes ...int) workload.Workload {
	return copying(fmt.Sprintf("permute %s to %s", workload.Size(shape...), list(axes)), "permute", shape, workload.Lists{"axes": axes},
		func(x tensor.View[T]) tensor.View[T] { return x.Transpose(axes...) })
}

// sliceLast takes every step-th position below end on the last axis, from the back if step is -1.
func sliceLast[T numeric](shape dims, end, step int) workload.Workload {
	name := fmt.Sprintf("slice %s, first %d by steps of %d", workload.Size(shape...), end, step)
	return copying(name, "slice_last", shape, workload.Lists{"span": {end, step}}, func(x tensor.View[T]) tensor.View[T] {
		if x = x.Slice(-1, 0, end); step < 0 {
			return x.Reverse(-1)
		}
		return x.Step(-1, step)
	})
}

func expand[T numeric](shape, to dims) workload.Workload {
	return copying(fmt.Sprintf("expand %s to %s", workload.Size(shape...), workload.Size(to...)), "expand", shape, workload.Lists{"shape": to},
		func(x tensor.View[T]) tensor.View[T] { return x.Expand(to...) })
}

// concat joins parts of the shape, but for their sizes along the axis.
func concat[T numeric](shape dims, axis int, sizes ...int) workload.Workload {
	whole := slices.Clone(shape)
	for _, size := range sizes {
		whole[axis] += size
	}
	return everyday[T](fmt.Sprintf("concat %s along axis %d to %s", list(sizes), axis, workload.Size(whole...)), func() workload.Job {
		var inputs []workload.Array
		var parts []tensor.View[T]
		for i, size := range sizes {
			inputs = append(inputs, random[T](i, slices.Replace(slices.Clone(shape), axis, axis+1, size)...))
			parts = append(parts, view[T](inputs[i]))
		}
		job := writing("concat", whole, func(dst tensor.View[T]) error { return tensor.Concat(dst, axis, parts...) }, inputs...)
		job.Options = workload.Options{"axis": float64(axis)}
		return job
	})
}

func reduction[T numeric](operator string, op func(dst, x tensor.View[T], axes ...int) error, shape dims, axes ...int) workload.Workload {
	return everyday[T](fmt.Sprintf("%s, %s over %s", operator, workload.Size(shape...), list(axes)), func() workload.Job {
		in := random[T](0, shape...)
		x := view[T](in)
		job := writing(operator, shapeOf(tensor.ReduceShape(nil, shape, true, axes...)), func(dst tensor.View[T]) error { return op(dst, x, axes...) }, in)
		// A peer may add a million terms one after the other.
		job.Lists, job.Tolerance = workload.Lists{"axes": axes}, 100*peerTolerance
		return job
	})
}

func variance(dst, x tensor.View[float32], axes ...int) error {
	return tensor.Variance(dst, x, 0, axes...)
}

// along returns a row for an operator that takes an axis. Its result has that axis as 1 if reduces is set.
func along[T numeric, D workload.Element](operator string, op func(tensor.View[D], tensor.View[T], int) error, reduces bool, shape dims, axis int) workload.Workload {
	return everyday[T](fmt.Sprintf("%s, %s along axis %d", operator, workload.Size(shape...), axis), func() workload.Job {
		in, result := random[T](0, shape...), shape
		if reduces {
			result = shapeOf(tensor.ReduceShape(nil, shape, true, axis))
		}
		x := view[T](in)
		job := writing(operator, result, func(dst tensor.View[D]) error { return op(dst, x, axis) }, in)
		job.Options, job.Tolerance = workload.Options{"axis": float64(axis)}, peerTolerance
		return job
	})
}

func argMax[T numeric](shape dims, axis int) workload.Workload {
	return along("argmax", tensor.ArgMax[T, int64], true, shape, axis)
}

func softmax[T float32 | float64](shape dims, axis int) workload.Workload {
	return along("softmax", tensor.Softmax[T], false, shape, axis)
}

func causalSoftmax(heads, tokens int) workload.Workload {
	shape := dims{heads, tokens, tokens}
	return everyday[float32]("softmax with causal −Inf, "+workload.Size(shape...), func() workload.Job {
		job := softmax[float32](shape, 2).Build()
		scores := workload.Values[float32](job.Inputs[0])
		for i := range scores {
			if i%tokens > i/tokens%tokens {
				scores[i] = float32(math.Inf(-1))
			}
		}
		return job
	})
}

func stableArgSort[T numeric](shape ...int) workload.Workload {
	return along("stable_argsort", func(dst tensor.View[int64], x tensor.View[T], axis int) error {
		return tensor.ArgSort(dst, x, axis, kernels.Ascending)
	}, false, shape, len(shape)-1)
}

func indexing[T numeric](operator string, op func(dst, x tensor.View[T], idx tensor.View[int64], axis int, mode tensor.IndexMode) error, shape, indices, result dims, axis int) workload.Workload {
	return everyday[T](fmt.Sprintf("%s, %s of %s along axis %d", operator, workload.Size(indices...), workload.Size(shape...), axis), func() workload.Job {
		table, chosen := random[T](0, shape...), randomIndices(shape[axis], indices...)
		x, idx := view[T](table), view[int64](chosen)
		job := writing(operator, result, func(dst tensor.View[T]) error { return op(dst, x, idx, axis, kernels.Strict) }, table, chosen)
		job.Options, job.Unread = workload.Options{"axis": float64(axis)}, max(0, len(table.Data)-len(job.Results()[0].Data))
		return job
	})
}

func take[T numeric](shape dims, axis, count int) workload.Workload {
	return indexing("take", tensor.Take[T, int64], shape, dims{count}, shapeOf(tensor.TakeShape(nil, shape, dims{count}, axis)), axis)
}

func takeAlong[T numeric](shape dims, axis int, indices dims) workload.Workload {
	return indexing("take_along", tensor.TakeAlong[T, int64], shape, indices, indices, axis)
}

// pad adds the same widths before and after.
func pad[T numeric](mode kernels.PadMode, shape dims, widths ...int) workload.Workload {
	operator := [...]string{"constant", "edge", "reflect", "wrap"}[mode] + "_pad_axes"
	return everyday[T](fmt.Sprintf("%s, %s by %s", strings.TrimSuffix(operator, "_axes"), workload.Size(shape...), list(widths)), func() workload.Job {
		in := random[T](0, shape...)
		x := view[T](in)
		job := writing(operator, shapeOf(tensor.PadShape(nil, shape, widths, widths)), func(dst tensor.View[T]) error {
			return tensor.Pad(dst, x, widths, widths, mode, 0)
		}, in)
		job.Lists = workload.Lists{"widths": widths}
		return job
	})
}
