package main

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/gomlx/compute"
	_ "github.com/gomlx/compute/gobackend"

	_ "github.com/lanes/lanes/frameworks/gomlx"
	"github.com/lanes/lanes/frameworks/gomlx/examples/internal/workloads"
)

const (
	workloadVariable = "LANES_RACE_WORKLOAD" // makes this program a worker
	turnLength       = 100 * time.Millisecond
)

// greeting is a worker's first message. After it, the worker answers each line with the milliseconds of a step.
type greeting struct {
	Results []float32
	NoModel string // how to get the workload's file, if it is missing
}

// worker is the process of a contender, seen from its parent.
type worker struct {
	name     string
	process  *exec.Cmd
	requests io.WriteCloser
	replies  *gob.Decoder
}

func start(c contender, workload string, o options) (*worker, error) {
	process := exec.Command(c.program, fmt.Sprint("-variables=", o.variables))
	process.Env = append(os.Environ(),
		workloadVariable+"="+workload, compute.ConfigEnvVar+"="+c.config, fmt.Sprint("GOMAXPROCS=", o.threads))
	process.Stderr = os.Stderr
	requests, err := process.StdinPipe()
	if err != nil {
		return nil, err
	}
	replies, err := process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &worker{c.name, process, requests, gob.NewDecoder(replies)}, process.Start()
}

func (w *worker) firstResults() ([]float32, error) {
	var g greeting
	if err := w.replies.Decode(&g); err != nil {
		return nil, fmt.Errorf("%s gave no results: %w", w.name, err)
	}
	if g.NoModel != "" {
		return nil, fmt.Errorf("%w%s", workloads.ErrNoModel, g.NoModel)
	}
	return g.Results, nil
}

func (w *worker) turn() (milliseconds float64, err error) {
	if _, err = fmt.Fprintln(w.requests); err == nil {
		err = w.replies.Decode(&milliseconds)
	}
	if err != nil {
		return 0, fmt.Errorf("%s did not finish its turn: %w", w.name, err)
	}
	return milliseconds, nil
}

func (w *worker) stop() {
	w.requests.Close()
	_ = w.process.Wait() // a worker that fails has said why
}

// serve is the worker's side, on the back end that GOMLX_BACKEND names.
func serve(name string, o workloads.Options, in io.Reader, out io.Writer) error {
	i := slices.IndexFunc(workloads.All, func(w workloads.Workload) bool { return w.Name == name })
	if i < 0 {
		return fmt.Errorf("%s is %q, which is no workload", workloadVariable, name)
	}
	backend, err := compute.New()
	if err != nil {
		return err
	}
	replies := gob.NewEncoder(out)
	run, err := workloads.All[i].SetUp(backend, o)
	if errors.Is(err, workloads.ErrNoModel) {
		return replies.Encode(greeting{NoModel: strings.TrimPrefix(err.Error(), workloads.ErrNoModel.Error())})
	} else if err != nil {
		return err
	}
	results, err := run.Step()
	if err != nil {
		return err
	}
	debug.FreeOSMemory() // now, and not in the background of another contender's turn
	if err := replies.Encode(greeting{Results: results}); err != nil {
		return err
	}
	for requests := bufio.NewScanner(in); requests.Scan(); {
		steps, begin := 0, time.Now()
		for ; time.Since(begin) < turnLength; steps++ {
			if _, err := run.Step(); err != nil {
				return err
			}
		}
		if err := replies.Encode(time.Since(begin).Seconds() * 1000 / float64(steps)); err != nil {
			return err
		}
	}
	return nil
}
