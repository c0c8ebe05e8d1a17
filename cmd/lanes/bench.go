package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/kernels/tensor"
)

type bench struct {
	loader
	photos   photoFlags
	shapes   []string
	duration time.Duration
	all      bool
}

func (b *bench) declare(flags *flag.FlagSet) string {
	b.loader.declare(flags)
	b.photos.declare(flags)
	flags.Func("shape", "the `sizes` of the inputs that leave some open, as 1x3x480x640; or of one, as NAME=1x128. May be repeated", func(text string) error {
		b.shapes = append(b.shapes, text)
		return nil
	})
	flags.DurationVar(&b.duration, "time", time.Second, "repeat the run for this `long`")
	flags.BoolVar(&b.all, "all", false, fmt.Sprintf("list every layer in the order of the run, not the slowest %d", slowestLayers))
	return `usage: lanes bench [flags] MODEL [INPUT...]

Bench measures how long an ONNX model takes to load and to run, how much memory it
needs, and where the time goes. Inputs are as for "lanes run". One without a file
is made up: floats are random, from 0 to 1, and other elements are 1.

  lanes bench model.onnx -workers 1
  lanes bench faces.onnx -shape 1x3x480x640

`
}

func (b *bench) execute(ctx context.Context, model string, args []string, stdout io.Writer) error {
	if b.duration < 0 {
		return usagef("-time is %v, want a duration such as 5s", b.duration)
	}
	start := time.Now()
	program, err := b.load(model)
	if err != nil {
		return err
	}
	loading := time.Since(start)
	specs := program.Inputs()
	inputs, err := b.inputs(specs, args)
	if err != nil {
		return err
	}
	times, err := timeRuns(ctx, program, inputs, b.duration)
	if err != nil {
		return err
	}
	first, warm := times[0], slices.Sorted(slices.Values(times[1:]))
	heap := liveHeap()
	profile, err := medianProfile(ctx, program, inputs, min(len(warm), 15))
	if err != nil {
		return err
	}

	t := newTable(stdout)
	t.line("machine", dispatch.Describe())
	t.line("workers", fmt.Sprint(cmp.Or(b.workers, dispatch.Workers())))
	for i, input := range inputs {
		t.line("input", fmt.Sprintf("%s, %v %s", specs[i].Name, input.Type(), formatShape(input.Shape(), nil)))
	}
	t.line("load", fmt.Sprintf("%s ms to read and compile, and %s ms for the first run", milliseconds(loading), milliseconds(first)))
	t.line("run", fmt.Sprintf("%s ms, the median of %d runs from %s to %s ms", milliseconds(median(warm)), len(warm), milliseconds(warm[0]), milliseconds(warm[len(warm)-1])))
	t.line("memory", fmt.Sprintf("%s held between runs, weights included; the values of a run take %s", mebibytes(float64(heap)), mebibytes(float64(profile.Memory))))
	listOperators(t, profile.Steps)
	listLayers(t, profile.Steps, b.all)
	return t.Flush()
}

// inputs reads those that have a file, and makes up the others.
func (b *bench) inputs(specs []tensor.FeedSpec, args []string) ([]graph.Tensor, error) {
	files, err := assign(specs, args)
	if err != nil {
		return nil, err
	}
	shapes, err := b.chooseShapes(specs, files)
	if err != nil {
		return nil, err
	}
	inputs, err := readInputs(specs, files, &b.photos)
	for i := 0; i < len(specs) && err == nil; i++ {
		if files[i] == "" {
			inputs[i], err = madeUp(specs[i], shapes[i])
		}
	}
	return inputs, err
}

// chooseShapes returns, for each input, what -shape says of it, or nil.
func (b *bench) chooseShapes(specs []tensor.FeedSpec, files []string) ([][]int, error) {
	shapes := make([][]int, len(specs))
	for _, arg := range b.shapes {
		named, text := cutName(specs, arg)
		if named < 0 && strings.Contains(arg, "=") {
			return nil, usagef("-shape %s names no input: the model takes %s", arg, formatSpecs(specs))
		}
		shape, err := parseSizes(text)
		if err != nil {
			return nil, usagef("-shape is %q, %w", arg, err)
		}
		used := false
		for i, spec := range specs {
			if files[i] == "" && fits(spec, shape) && (i == named || named < 0 && shapes[i] == nil) {
				shapes[i], used = shape, true
			}
		}
		if !used {
			return nil, usagef("-shape %s fits no input that is left: the model takes %s", arg, formatSpecs(specs))
		}
	}
	return shapes, nil
}

// madeUp returns an input of the given shape. Without one, only the batch may be open, and is then 1.
func madeUp(spec tensor.FeedSpec, shape []int) (graph.Tensor, error) {
	if shape == nil {
		if shape = slices.Clone(spec.Shape); len(shape) > 1 && shape[0] == tensor.Dynamic {
			shape[0] = 1
		}
		if spec.Unchecked || slices.Contains(shape, tensor.Dynamic) {
			return graph.Tensor{}, usagef("the input %s leaves sizes open: give it a file, or all of its sizes, as in -shape 1x3x480x640 or -shape 1x128", formatSpec(spec))
		}
	}
	next := func() float32 { return 1 } // a valid token, and as a mask it hides nothing
	if isFloat(spec.Type) {
		next = rand.New(rand.NewPCG(1, 1)).Float32
	}
	input := graph.Zeros(tensor.TypeFloat32, shape...)
	values := graph.As[float32](input).Data()
	for i := range values {
		values[i] = next()
	}
	return cast(input, spec.Type)
}

// timeRuns times a first run, and then at least three more.
func timeRuns(ctx context.Context, program *graph.Program, inputs []graph.Tensor, duration time.Duration) (times []time.Duration, err error) {
	const fewest, most = 1 + 3, 1 + 100_000
	var outputs []graph.Tensor
	for begun := time.Now(); len(times) < fewest || len(times) < most && time.Since(begun)-times[0] < duration; {
		start := time.Now()
		if outputs, err = program.Run(ctx, outputs, inputs...); err != nil {
			return nil, err
		}
		times = append(times, time.Since(start))
	}
	return times, nil
}

func liveHeap() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}
