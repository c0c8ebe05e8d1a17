// Bench checks each hot path against the generic back end, then times both.
//
//	go run ./bench [-run regexp] [-json] [-input file.npy | -sweep]
//
// LANES_ISA chooses the back end. The race against other libraries is in bench/peers.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/lanes/lanes/bench/internal/progress"
	"github.com/lanes/lanes/bench/internal/workload"
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/files/npy"
)

type options struct {
	filter, input string
	json, sweep   bool
	turn          time.Duration
}

func main() {
	var o options
	flag.StringVar(&o.filter, "run", "", "run only the hot paths that match this `regexp`, in any case")
	flag.StringVar(&o.input, "input", "", "run on the float32 or float64 tensor in this NumPy `file`, which repeated or padded takes at most 512 MiB")
	flag.BoolVar(&o.json, "json", false, "print JSON instead of a table")
	flag.BoolVar(&o.sweep, "sweep", false, "run sizes from 64 elements up, and list those slower than generic")
	flag.Parse()
	if flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "bench: unexpected argument %q: name a file with -input, or hot paths with -run\n", flag.Arg(0))
		os.Exit(2)
	}
	o.turn = 15 * time.Millisecond
	if o.sweep {
		o.turn = 2 * time.Millisecond
	}
	if err := run(o, os.Stdout, os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(o options, out, log io.Writer) error {
	workloads, err := choose(o)
	if err != nil {
		return err
	}
	r := report{
		Machine: dispatch.Describe(), Backend: dispatch.Active().String(), Input: o.input,
		Go: fmt.Sprintf("%s %s/%s", runtime.Version(), runtime.GOOS, runtime.GOARCH),
	}
	if !o.json {
		r.printHeading(out)
	}
	meter := progress.New(log, len(workloads))
	for _, w := range workloads {
		meter.Next(w.Name)
		row, err := measure(w, dispatch.Active(), o.turn)
		if err == nil && o.sweep && row.SpeedUp < 1 && dispatch.Active() != dispatch.Generic {
			row, err = measure(w, dispatch.Active(), 5*o.turn) // short turns are easily disturbed
		}
		if err != nil {
			meter.Clear()
			return fmt.Errorf("%s: %w", w.Name, err)
		}
		r.Rows = append(r.Rows, row)
	}
	meter.Clear()
	if o.json {
		return r.printJSON(out)
	}
	return r.printTable(out)
}

func choose(o options) (all []workload.Workload, err error) {
	switch {
	case o.sweep && o.input != "":
		return nil, errors.New("-sweep makes its own tensors, so it cannot take -input")
	case o.sweep:
		all = workload.Sweep()
	case o.input != "":
		if all, err = fromFile(o.input); err != nil {
			return nil, err
		}
	default:
		all = workload.HotPaths()
	}
	return workload.Filter(all, o.filter)
}

func fromFile(path string) ([]workload.Workload, error) {
	array, err := npy.ReadFileIf(path, checkInput)
	switch {
	case err != nil:
		return nil, err
	case array.Type == "float32":
		return fromArray[float32](array)
	}
	return fromArray[float64](array)
}

// maxResultBytes bounds the memory of a run, which holds each result twice.
const maxResultBytes = 512 << 20

func checkInput(array npy.Array) error {
	size := map[string]int64{"float32": 4, "float64": 8}[array.Type]
	switch result := size * workload.LargestResult(array.Shape); {
	case size == 0:
		return fmt.Errorf("the element type is %s, want float32 or float64: convert it with astype", array.Type)
	case slices.Contains(array.Shape, 0):
		return fmt.Errorf("the shape is %v, so there are no elements to time", array.Shape)
	case result > maxResultBytes:
		return fmt.Errorf("the array is too large: repeated or padded, %s%v takes %d bytes, want at most %d: save a part of it",
			array.Type, array.Shape, result, maxResultBytes)
	}
	return nil
}

func fromArray[T workload.Float](array npy.Array) ([]workload.Workload, error) {
	values, err := npy.Values[T](array)
	if err != nil {
		return nil, err
	}
	return workload.HotPathsOn(workload.Tensor[T]{Data: values, Shape: array.Shape}), nil
}
