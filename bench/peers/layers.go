package main

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"

	"github.com/lanes/lanes/bench/internal/workload"
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

// The targets of layers, which also tell the two tables apart.
const usualLayer, oddLayer = 0.95, 0.8

// layerRows returns products and convolutions of float32 with constant weights. Their operators are those of python/layers.py.
func layerRows() []workload.Workload {
	return slices.Concat(
		withTarget(usualLayer,
			product(128, 384, 1536), product(128, 1536, 384), product(16, 384, 1536), product(1, 768, 3072), product(1024, 1024, 1024),
			convolution{in: 3, out: 32, side: 224, size: 3, stride: 2, groups: 1}.row(),
			convolution{in: 64, out: 64, side: 56, size: 3, stride: 1, groups: 1}.row(),
			convolution{in: 256, out: 256, side: 14, size: 3, stride: 1, groups: 1}.row(),
			convolution{in: 64, out: 64, side: 52, size: 1, stride: 1, groups: 1}.row(),
			convolution{in: 960, out: 160, side: 7, size: 1, stride: 1, groups: 1}.row(),
			convolution{in: 144, out: 144, side: 56, size: 3, stride: 1, groups: 144}.row(),
			convolution{in: 240, out: 240, side: 28, size: 5, stride: 2, groups: 240}.row(),
		),
		withTarget(oddLayer,
			product(127, 251, 509), product(5, 768, 768), product(1000, 384, 27), product(4096, 256, 2), product(31, 37, 41),
			convolution{in: 3, out: 64, side: 224, size: 7, stride: 2, groups: 1}.row(),
			convolution{in: 96, out: 96, side: 56, size: 7, stride: 1, groups: 96}.row(),
			convolution{in: 64, out: 64, side: 28, size: 3, stride: 1, groups: 16}.row(),
			convolution{in: 256, out: 256, side: 14, size: 3, stride: 1, groups: 16}.row(),
			convolution{in: 37, out: 53, side: 29, size: 3, stride: 1, groups: 1}.row(),
			convolution{in: 128, out: 256, side: 28, size: 3, stride: 2, groups: 1}.row(),
			convolution{in: 512, out: 512, side: 7, size: 3, stride: 1, groups: 1}.row(),
			convolution{in: 16, out: 96, side: 112, size: 1, stride: 1, groups: 1}.row(),
			convolution{in: 64, out: 32, side: 40, size: 4, stride: 2, groups: 1, transposed: true}.row(),
		),
	)
}

func withTarget(target float64, rows ...workload.Workload) []workload.Workload {
	for i := range rows {
		rows[i].Target = target
	}
	return rows
}

// weightsFor returns random weights with which sums of so many terms are of the size of one.
func weightsFor(terms int, shape ...int) workload.Array {
	weights := random[float32](1, shape...)
	values := workload.Values[float32](weights)
	for i := range values {
		values[i] /= float32(math.Sqrt(float64(terms)))
	}
	return weights
}

// layer completes a job whose inputs are x and the weights, which pack takes once.
func layer(job workload.Job, out workload.Array, pack func() (call func() error, err error)) workload.Job {
	call, err := pack()
	if err != nil {
		call = func() error { return err }
	}
	job.Call, job.Results, job.Tolerance = call, workload.Fixed(out), peerTolerance
	return job
}

func product(rows, depth, cols int) workload.Workload {
	return workload.Workload{Name: "product " + workload.Size(rows, depth, cols), Build: func() workload.Job {
		x, weights, out := random[float32](0, rows, depth), weightsFor(depth, depth, cols), blank[float32](rows, cols)
		job := workload.Job{Operator: "product", Inputs: []workload.Array{x, weights}, Flops: 2 * float64(rows*depth) * float64(cols)}
		return layer(job, out, func() (func() error, error) {
			dst, a := view[float32](out), view[float32](x)
			packed, err := nn.Pack(view[float32](weights))
			return func() error { return packed.MatMul(dst, a, nn.Epilogue[float32]{}) }, err
		})
	}}
}

func goProduct(a, b workload.Array) []*contender {
	general := func(data []float32, rows, cols int) blas32.General {
		return blas32.General{Rows: rows, Cols: cols, Stride: cols, Data: data}
	}
	rows, depth, cols := a.Shape[0], a.Shape[1], b.Shape[1]
	return []*contender{filling(gonum, "Gemm", rows*cols, func(dst []float32) {
		blas32.Gemm(blas.NoTrans, blas.NoTrans, 1, general(workload.Values[float32](a), rows, depth), general(workload.Values[float32](b), depth, cols), 0, general(dst, rows, cols))
	})}
}

// convolution is a square one, of one image. It is padded by half its size or, if transposed, so as to multiply the side by the stride.
type convolution struct {
	in, out, side, size, stride, groups int
	transposed                          bool
}

func (c convolution) row() workload.Workload {
	name := fmt.Sprintf("%d×%[1]d, %d→%d at %d", c.size, c.in, c.out, c.side)
	if c.groups == c.in {
		name = fmt.Sprintf("%d×%[1]d, %d depthwise at %d", c.size, c.in, c.side)
	} else if c.groups > 1 {
		name += fmt.Sprintf(", %d groups", c.groups)
	}
	if c.stride > 1 {
		name += fmt.Sprintf(", stride %d", c.stride)
	}
	if c.transposed {
		name += ", transposed"
	}
	return workload.Workload{Name: name, Build: c.job}
}

func (c convolution) job() workload.Job {
	x, terms := random[float32](0, 1, c.in, c.side, c.side), c.in/c.groups*c.size*c.size
	weights, pad, side := weightsFor(terms, c.out, c.in/c.groups, c.size, c.size), c.size/2, (c.side-1)/c.stride+1
	job := workload.Job{Operator: "convolution", Flops: 2 * float64(terms*c.out) * float64(side*side)}
	if c.transposed {
		weights.Shape[0], weights.Shape[1], pad, side = c.in, c.out/c.groups, (c.size-c.stride)/2, c.side*c.stride
		job.Operator, job.Flops = "transposed_convolution", 2*float64(terms*c.out)*float64(c.side*c.side)
	}
	job.Inputs = []workload.Array{x, weights}
	job.Lists = workload.Lists{"stride": {c.stride, c.stride}, "padding": {pad, pad}}
	job.Options = workload.Options{"groups": float64(c.groups)}
	out := blank[float32](1, c.out, side, side)
	return layer(job, out, func() (func() error, error) { return convolver(job, view[float32](out), view[float32](x)) })
}

func convolver(job workload.Job, dst, x tensor.View[float32]) (func() error, error) {
	filters, err := nn.PackConv(view[float32](job.Inputs[1]), nn.ConvOptions{
		Window: nn.Window{Stride: job.Lists["stride"], Before: job.Lists["padding"], After: job.Lists["padding"]},
		Groups: int(job.Options["groups"]), Transposed: job.Operator == "transposed_convolution",
	})
	return func() error { return filters.Conv(dst, x, nn.Epilogue[float32]{}) }, err
}

// Our forms of a layer that do not count in its ratio.
const (
	channelsLast side = "channels last"
	oneWorker    side = "one worker"
)

// otherForms returns those forms of a job.
func otherForms(job workload.Job, threads int) (all []*contender) {
	if threads > 1 && job.Flops > 0 {
		all = append(all, inProcess(oneWorker, "lanes", string(oneWorker), func() error {
			dispatch.SetWorkers(1)
			defer dispatch.SetWorkers(0)
			return job.Call()
		}, job.Results))
	}
	if job.Operator != "convolution" && job.Operator != "transposed_convolution" {
		return all
	}
	moved := func(images workload.Array) tensor.View[float32] {
		s := images.Shape
		return nn.ChannelsLast(view[float32](blank[float32](s[0], s[2], s[3], s[1])))
	}
	out := blank[float32](job.Results()[0].Shape...)
	dst, x := moved(out), moved(job.Inputs[0])
	form := layer(job, out, func() (func() error, error) {
		if err := tensor.Copy(x, view[float32](job.Inputs[0])); err != nil {
			return nil, err
		}
		return convolver(job, dst, x)
	})
	c := inProcess(channelsLast, "lanes", string(channelsLast), form.Call, form.Results)
	c.run = func() ([]workload.Array, error) {
		return form.Results(), errors.Join(form.Call(), tensor.Copy(view[float32](out), dst))
	}
	return append(all, c)
}
