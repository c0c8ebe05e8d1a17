package main

import (
	"github.com/lanes/lanes/bench/internal/workload"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

func view[T workload.Element](a workload.Array) tensor.View[T] {
	return tensor.Of(workload.Values[T](a), a.Shape...)
}

// overWorkers returns a job of package kernels, which uses one thread, as a call of package tensor, which uses all.
func overWorkers(job workload.Job) []*contender {
	in := job.Inputs
	var out workload.Array
	var call func() error
	switch job.Operator {
	case "where":
		out = blank[float32](in[1].Shape...)
		dst, cond, a, b := view[float32](out), view[bool](in[0]), view[float32](in[1]), view[float32](in[2])
		call = func() error { return tensor.Where(dst, cond, a, b) }
	case "clip":
		out = blank[float32](in[0].Shape...)
		dst, x := view[float32](out), view[float32](in[0])
		lo, hi := tensor.Of([]float32{float32(job.Options["lo"])}), tensor.Of([]float32{float32(job.Options["hi"])})
		call = func() error { return tensor.Clip(dst, x, lo, hi) }
	case "clip_columns":
		out = blank[float32](in[0].Shape...)
		dst, x, lo, hi := view[float32](out), view[float32](in[0]), view[float32](in[1]), view[float32](in[2])
		call = func() error { return tensor.Clip(dst, x, lo, hi) }
	case "gather":
		out = blank[float32](in[1].Shape...)
		dst, x, idx := view[float32](out), view[float32](in[0]), view[int64](in[1])
		call = func() error { return tensor.Take(dst, x, idx, 0, kernels.Strict) }
	case "pick":
		out = blank[float32](in[1].Shape[0], 1)
		dst, x, idx := view[float32](out), view[float32](in[0]), tensor.Of(workload.Values[int64](in[1]), out.Shape...)
		call = func() error { return tensor.TakeAlong(dst, x, idx, 1, kernels.Strict) }
	case "log_softmax":
		if len(in[0].Shape) > 2 { // the job calls package tensor already
			return nil
		}
		out = blank[float32](in[0].Shape...)
		dst, x := view[float32](out), view[float32](in[0])
		call = func() error { return tensor.LogSoftmax(dst, x, 1) }
	case "argsort":
		out = blank[int64](in[0].Shape...)
		dst, x := view[int64](out), view[float32](in[0])
		call = func() error { return tensor.ArgSort(dst, x, 1, kernels.Ascending) }
	case "top_k":
		k := int(job.Options["k"])
		out = blank[int64](in[0].Shape[0], k)
		values, indices, x := view[float32](blank[float32](out.Shape...)), view[int64](out), view[float32](in[0])
		call = func() error { return tensor.TopK(values, indices, x, 1, k, kernels.Descending) }
	case "edge_pad":
		by := int(job.Options["by"])
		out = blank[float32](in[0].Shape[0], in[0].Shape[1]+2*by, in[0].Shape[2]+2*by)
		dst, x, widths := view[float32](out), view[float32](in[0]), []int{0, by, by}
		call = func() error { return tensor.Pad(dst, x, widths, widths, kernels.PadEdge, 0) }
	default:
		return nil
	}
	return []*contender{inProcess(ours, "lanes", "package tensor", call, workload.Fixed(out))}
}
