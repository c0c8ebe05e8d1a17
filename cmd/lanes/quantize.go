package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/graph/onnx"
	"github.com/lanes/lanes/graph/quantize"
)

type quantise struct {
	loader
	photos    photoFlags
	data, out string
	options   quantize.Options
	progress  progress
}

func (q *quantise) declare(flags *flag.FlagSet) string {
	q.loader.declare(flags)
	q.photos.declare(flags)
	flags.StringVar(&q.data, "data", "", "the `folder` of samples")
	flags.StringVar(&q.out, "o", "", "the `file` to write")
	flags.Func("budget", fmt.Sprintf("leave layers in float until the outputs keep a signal-to-noise ratio of so many `dB`; with 0, leave none (default %g, and up to %g for a classifier's logits)", quantize.DefaultBudget, quantize.LogitsBudget), q.setBudget)
	flags.Func("percentile", "end each range at this `percent` of the values, such as 99.999, or 100 to clip none (default: where the error is least)", q.setPercentile)
	return `usage: lanes quantize [flags] -data DIR -o OUT MODEL

Quantize makes an int8 ONNX model of a float one. It runs the model on samples of its
real inputs, and leaves in float the layers that would harm the outputs most.

DIR holds a .npy file or a photo for each sample; a few dozen are enough. For a model
with several inputs it holds a .npz file for each sample, with an array for each input.

  lanes quantize -data samples -o int8.onnx model.onnx
  lanes quantize -data photos -o int8.onnx yolox.onnx -fit top-left -order bgr -scale 1

A photo's levels, 0 to 255, become (level × scale − mean) / std.

`
}

func (q *quantise) setBudget(text string) (err error) {
	if q.options.Budget, err = strconv.ParseFloat(text, 64); err != nil || !(q.options.Budget >= 0 && q.options.Budget <= math.MaxFloat64) {
		return errors.New("want decibels, such as 30, or 0 to quantise every layer")
	}
	if q.options.Budget == 0 {
		q.options.Budget = math.Inf(-1)
	}
	return nil
}

func (q *quantise) setPercentile(text string) error {
	percent, err := strconv.ParseFloat(text, 64)
	if err != nil || !(percent > 50 && percent <= 100) {
		return errors.New("want more than 50 and at most 100, such as 99.999")
	}
	q.options.Ranges, q.options.Percentile = quantize.Percentile, percent
	return nil
}

func (q *quantise) execute(ctx context.Context, model string, args []string, stdout io.Writer) error {
	switch {
	case len(args) > 0:
		return usagef("got %d files, want one model; name the samples' folder with -data", 1+len(args))
	case q.data == "":
		return usagef("name a folder of samples with -data")
	case q.out == "":
		return usagef("name the file to write with -o")
	}
	g, program, err := q.read(model)
	if err != nil {
		return err
	}
	sources, err := modelFiles(model)
	if err != nil {
		return err
	}
	folder, err := findSamples(ctx, q.data, program.Inputs(), &q.photos)
	if err != nil {
		return err
	}
	if err := checkWritable(q.out, append(folder.files(), sources...)); err != nil {
		return err
	}
	quantised, report, err := q.calibrate(ctx, g, folder)
	if err != nil {
		return err
	}
	before, after := costs{bytes: sizeOf(sources...)}, costs{}
	if before.time, after.time, err = q.race(ctx, program, quantised, folder); err != nil {
		return err
	}
	if err := onnx.WriteFile(q.out, quantised); err != nil {
		return err
	}
	after.bytes = sizeOf(q.out)
	return printReport(stdout, q.out, report, before, after)
}

func (q *quantise) calibrate(ctx context.Context, g *graph.Graph, folder *sampleFolder) (*graph.Graph, quantize.Report, error) {
	if len(folder.skipped) > 0 {
		q.progress.say(fmt.Sprintf("skipping %s: no .npy, .npz, JPEG or PNG", folder.describeSkipped()))
	}
	defer q.progress.endLine()
	if q.workers > 0 { // for the kernels that run outside a program
		defer dispatch.SetWorkers(0)
		dispatch.SetWorkers(q.workers)
	}
	running := "" // the sample that an error is about
	samples := func(yield func([]graph.Tensor, error) bool) {
		for i, s := range folder.samples {
			q.progress.show("reading samples", i, len(folder.samples))
			inputs, err := folder.read(s)
			if running = ""; err == nil {
				running = s.name
			}
			if !yield(inputs, err) {
				return
			}
		}
		running = ""
		q.progress.show("reading samples", len(folder.samples), len(folder.samples))
	}
	q.options.Run = q.runOptions()
	q.options.Progress = func(done, most int) { q.progress.show("trying layers", done, most) }
	quantised, report, err := quantize.Quantize(ctx, g, samples, q.options)
	if cause := errors.Unwrap(err); cause != nil { // without the name of a Go function
		err = cause
	}
	if cause := errors.Unwrap(err); cause != nil && running != "" { // and with a name for the sample's number
		err = fmt.Errorf("%s: %w", running, cause)
	}
	return quantised, report, err
}

// race times both models on the first sample, in turns, so that a busy machine slows them alike.
func (q *quantise) race(ctx context.Context, float *graph.Program, quantised *graph.Graph, folder *sampleFolder) (before, after time.Duration, err error) {
	const rounds, round = 3, 50 * time.Millisecond
	inputs, err := folder.read(folder.samples[0])
	if err != nil {
		return 0, 0, err
	}
	programs := [2]*graph.Program{float}
	if programs[1], err = quantised.Compile(q.runOptions()); err != nil {
		return 0, 0, err
	}
	var warm [2][]time.Duration
	for i := range 2 * rounds {
		times, err := timeRuns(ctx, programs[i%2], inputs, round)
		if err != nil {
			return 0, 0, err
		}
		warm[i%2] = append(warm[i%2], times[1:]...)
	}
	return median(warm[0]), median(warm[1]), ctx.Err()
}

// checkWritable finds out before the long work whether a file can be written, and that it is none of those that are read.
func checkWritable(path string, read []string) error {
	if err := checkReplaceable(path, read); err != nil {
		return err
	}
	target, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		target, err = path, nil
	}
	var probe *os.File
	if err == nil {
		probe, err = os.CreateTemp(filepath.Dir(target), ".lanes-")
	}
	if cause := new(fs.PathError); errors.As(err, &cause) {
		err = cause.Err
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// sizeOf returns the bytes of some files. A pipe has none.
func sizeOf(paths ...string) (bytes int64) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			bytes += info.Size()
		}
	}
	return bytes
}
