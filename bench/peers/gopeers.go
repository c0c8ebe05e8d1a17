package main

import (
	"math"
	"runtime/debug"
	"slices"

	"github.com/tphakala/simd/f32"
	"github.com/viterin/vek/vek32"
	"gonum.org/v1/gonum/floats"
	"gorgonia.org/tensor"

	"github.com/lanes/lanes/bench/internal/workload"
)

const (
	vek      = "vek"
	tphakala = "tphakala/simd"
	gonum    = "gonum"
	gorgonia = "gorgonia/tensor"
)

// goVersions returns the versions of the Go peers that are built in.
func goVersions() map[string]string {
	libraries := map[string]string{
		"github.com/viterin/vek": vek, "github.com/tphakala/simd": tphakala,
		"gonum.org/v1/gonum": gonum, "gorgonia.org/tensor": gorgonia,
	}
	versions := map[string]string{}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if library, ok := libraries[module.Path]; ok {
				versions[library] = module.Version
			}
		}
	}
	return versions
}

// goContenders returns the forms of the job in Go libraries. Inputs are converted
// in advance to the types that each takes: gonum has only float64.
func goContenders(job workload.Job) []*contender {
	switch job.Operator {
	case "clip":
		return goClip(job.Inputs[0], float32(job.Options["lo"]), float32(job.Options["hi"]))
	case "gather":
		return goGather(job.Inputs[0], job.Inputs[1])
	case "log_softmax":
		return goLogSoftmax(job.Inputs[0], int(job.Options["axis"]))
	case "argsort":
		return goArgSort(job.Inputs[0])
	case "fake_quantise":
		return goFakeQuantise(job.Inputs[0], float32(job.Options["levels"]))
	case "product":
		return goProduct(job.Inputs[0], job.Inputs[1])
	case "heatmap_peaks":
		return goPeaks(job.Inputs[0])
	}
	return nil
}

// filling returns a Go peer that writes n elements.
func filling[T workload.Element](library, form string, n int, call func(dst []T)) *contender {
	dst := make([]T, n)
	return inProcess(goPeer, library, form, func() error {
		call(dst)
		return nil
	}, workload.Fixed(workload.Of(dst)))
}

func blank[T workload.Element](shape ...int) workload.Array {
	return workload.Of(make([]T, workload.Count(shape)), shape...)
}

func dense(x workload.Array) *tensor.Dense {
	return tensor.New(tensor.WithShape(x.Shape...), tensor.WithBacking(workload.Values[float32](x)))
}

// inGorgonia returns a peer whose call is offered an output like x. Some functions allocate regardless.
func inGorgonia(form string, x workload.Array, call func(reuse tensor.FuncOpt) (tensor.Tensor, error)) *contender {
	var result tensor.Tensor
	reuse := tensor.WithReuse(dense(blank[float32](x.Shape...)))
	return inProcess(goPeer, gorgonia, form, func() (err error) {
		result, err = call(reuse)
		return err
	}, func() []workload.Array {
		values, _ := result.Data().([]float32) // any other type fails the check, as empty
		return []workload.Array{workload.Of(values)}
	})
}

func goClip(input workload.Array, lo, hi float32) []*contender {
	x, source := workload.Values[float32](input), dense(input)
	return []*contender{
		filling(vek, "MaximumNumber, MinimumNumber", len(x), func(dst []float32) {
			vek32.MinimumNumber_Inplace(vek32.MaximumNumber_Into(dst, x, lo), hi)
		}),
		filling(tphakala, "Clamp", len(x), func(dst []float32) { f32.Clamp(dst, x, lo, hi) }),
		inGorgonia("Clamp", input, func(reuse tensor.FuncOpt) (tensor.Tensor, error) {
			return tensor.Clamp(source, lo, hi, reuse)
		}),
	}
}

// patience is the most elements for a form that takes 100 ns or more for each.
const patience = 3 * workload.Mi

func goGather(input, indices workload.Array) []*contender {
	x, idx := workload.Values[float32](input), converted[int](workload.Values[int64](indices))
	all := []*contender{filling(vek, "Gather", len(idx), func(dst []float32) { vek32.Gather_Into(dst, x, idx) })}
	if len(idx) > patience {
		return all
	}
	source, positions := dense(input), tensor.New(tensor.WithBacking(idx))
	return append(all, inGorgonia("ByIndices", input, func(reuse tensor.FuncOpt) (tensor.Tensor, error) {
		return tensor.ByIndices(source, positions, 0, reuse)
	}))
}

func goLogSoftmax(input workload.Array, axis int) []*contender {
	x, source, cols := workload.Values[float32](input), dense(input), input.Shape[axis]
	var all []*contender
	if len(x) <= patience {
		all = append(all, inGorgonia("LogSoftMax", input, func(reuse tensor.FuncOpt) (tensor.Tensor, error) {
			return tensor.LogSoftMax(source, axis, reuse)
		}))
	}
	if axis != len(input.Shape)-1 {
		return all
	}
	byRows := func(library string, shift func(dst, x []float32, by float32), largest, sumExp func([]float32) float32) *contender {
		return filling(library, "in steps, by rows", len(x), func(dst []float32) {
			for at := 0; at < len(x); at += cols {
				out, row := dst[at:at+cols], x[at:at+cols]
				shift(out, row, -largest(row))
				shift(out, out, -float32(math.Log(float64(sumExp(out)))))
			}
		})
	}
	exps := make([]float32, cols)
	all = append(all,
		byRows(vek, vekShift, vek32.Max, func(row []float32) float32 { return vek32.Sum(vek32.Exp_Into(exps, row)) }),
		byRows(tphakala, f32.AddScalar, f32.Max, func(row []float32) float32 {
			f32.Exp(exps, row)
			return f32.Sum(exps)
		}),
	)
	if len(x) > patience {
		return all
	}
	wide := converted[float64](x)
	return append(all, filling(gonum, "LogSumExp, float64", len(x), func(dst []float64) {
		copy(dst, wide)
		for row := range slices.Chunk(dst, cols) {
			floats.AddConst(-floats.LogSumExp(row), row)
		}
	}))
}

// vekShift is needed because vek has separate functions for working in place.
func vekShift(dst, x []float32, by float32) {
	if &dst[0] == &x[0] {
		vek32.AddNumber_Inplace(dst, by)
	} else {
		vek32.AddNumber_Into(dst, x, by)
	}
}

func goArgSort(input workload.Array) []*contender {
	x, cols := workload.Values[float32](input), input.Shape[1]
	if len(x) > patience {
		return nil
	}
	wide, keys, order := converted[float64](x), make([]float64, cols), make([]int, len(x))
	return []*contender{inProcess(goPeer, gonum, "Argsort, unstable, float64", func() error {
		for at := 0; at < len(x); at += cols {
			copy(keys, wide[at:]) // Argsort sorts its input
			floats.Argsort(keys, order[at:at+cols])
		}
		return nil
	}, func() []workload.Array { return []workload.Array{workload.Of(converted[int64](order))} })}
}

func goFakeQuantise(input workload.Array, levels float32) []*contender {
	x := workload.Values[float32](input)
	return []*contender{
		filling(vek, "in place", len(x), func(dst []float32) {
			step := max(vek32.Max(x), -vek32.Min(x)) / levels
			vek32.Round_Inplace(vek32.MulNumber_Into(dst, x, 1/step))
			vek32.MulNumber_Inplace(dst, step)
		}),
		filling(tphakala, "in place", len(x), func(dst []float32) {
			step := f32.MaxAbs(x) / levels
			f32.Scale(dst, x, 1/step)
			f32.Round(dst, dst)
			f32.Scale(dst, dst, step)
		}),
	}
}

func goPeaks(heatmaps workload.Array) []*contender {
	x, width := workload.Values[float32](heatmaps), heatmaps.Shape[3]
	maps, cells := heatmaps.Shape[0]*heatmaps.Shape[1], heatmaps.Shape[2]*width
	peaks := func(library, form string, find func(at []int) error) *contender {
		at, coords, scores := make([]int, maps), make([]float32, 2*maps), make([]float32, maps)
		return inProcess(goPeer, library, form, func() error {
			err := find(at)
			for m, cell := range at {
				coords[2*m], coords[2*m+1], scores[m] = float32(cell%width), float32(cell/width), x[m*cells+cell]
			}
			return err
		}, workload.Fixed(workload.Of(coords), workload.Of(scores)))
	}
	source := dense(workload.Of(x, maps, cells))
	return []*contender{
		peaks(vek, "ArgMax", eachRow(x, vek32.ArgMax)),
		peaks(tphakala, "MaxIdx", eachRow(x, f32.MaxIdx)),
		peaks(gonum, "MaxIdx, float64", eachRow(converted[float64](x), floats.MaxIdx)),
		peaks(gorgonia, "Argmax", func(at []int) error {
			found, err := source.Argmax(1)
			if err == nil {
				copy(at, found.Ints())
			}
			return err
		}),
	}
}

func eachRow[T workload.Float](x []T, argMax func([]T) int) func(at []int) error {
	return func(at []int) error {
		cols := len(x) / len(at)
		for r := range at {
			at[r] = argMax(x[r*cols:][:cols])
		}
		return nil
	}
}
