package main

import (
	"flag"
	"fmt"
	"math"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/graph/onnx"
)

// loader makes a program of a file.
type loader struct{ workers, mebibytes int }

func (l *loader) declare(flags *flag.FlagSet) {
	flags.IntVar(&l.workers, "workers", 0, "compute on `n` threads (default: one for each core)")
	flags.IntVar(&l.mebibytes, "memory", graph.DefaultMaxMemory>>20, "refuse a run whose values, weights apart, need more than so many `MiB`")
}

func (l *loader) runOptions() graph.Options {
	return graph.Options{Workers: l.workers, MaxMemory: l.mebibytes << 20}
}

func (l *loader) load(model string) (*graph.Program, error) {
	_, program, err := l.read(model)
	return program, err
}

// read is load for a command that needs the graph too.
func (l *loader) read(model string) (*graph.Graph, *graph.Program, error) {
	switch {
	case l.workers < 0:
		return nil, nil, usagef("-workers is %d, want at least 1", l.workers)
	case l.mebibytes < 0 || l.mebibytes > math.MaxInt>>20:
		return nil, nil, usagef("-memory is %d, want 1 to %d", l.mebibytes, math.MaxInt>>20)
	}
	g, err := onnx.ReadFile(model)
	if err != nil {
		return nil, nil, err
	}
	program, err := g.Compile(l.runOptions())
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", model, err)
	}
	return g, program, nil
}
