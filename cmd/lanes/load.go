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

func (l *loader) load(model string) (*graph.Program, error) {
	switch {
	case l.workers < 0:
		return nil, usagef("-workers is %d, want at least 1", l.workers)
	case l.mebibytes < 0 || l.mebibytes > math.MaxInt>>20:
		return nil, usagef("-memory is %d, want 1 to %d", l.mebibytes, math.MaxInt>>20)
	}
	g, err := onnx.ReadFile(model)
	if err != nil {
		return nil, err
	}
	program, err := g.Compile(graph.Options{Workers: l.workers, MaxMemory: l.mebibytes << 20})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", model, err)
	}
	return program, nil
}
