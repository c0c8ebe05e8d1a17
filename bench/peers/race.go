package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/lanes/lanes/bench/internal/stopwatch"
	"github.com/lanes/lanes/bench/internal/workload"
	"github.com/lanes/lanes/kernels"
)

// side is a group of contenders, of which the fastest counts.
type side string

const (
	ours       side = "lanes"
	pythonPeer side = "python"
	goPeer     side = "go"
	limit      side = "limit"
)

// identity names one way to compute a job.
type identity struct {
	Library string `json:"library"`
	Form    string `json:"form"`
}

func (id identity) String() string { return fmt.Sprintf("%s (%s)", id.Library, id.Form) }

type contender struct {
	identity
	side   side
	run    func() ([]workload.Array, error) // one call, for its results
	timer  stopwatch.Timer
	settle func() error // if set, waits until its threads stop spinning
	series *stopwatch.Series
}

// inProcess returns a contender that is written in Go.
func inProcess(s side, library, form string, call func() error, results func() []workload.Array) *contender {
	return &contender{
		identity: identity{library, form}, side: s, timer: stopwatch.Loop(call),
		run: func() ([]workload.Array, error) {
			if err := call(); err != nil {
				return nil, err
			}
			return results(), nil
		},
	}
}

// effort is how thoroughly a row is raced.
type effort struct {
	turn   time.Duration
	rounds int
	budget time.Duration // no round starts after it
}

var (
	fullEffort  = effort{15 * time.Millisecond, 21, 1500 * time.Millisecond}
	quickEffort = effort{8 * time.Millisecond, 11, 600 * time.Millisecond}
	modelEffort = effort{8 * time.Millisecond, 61, 2500 * time.Millisecond}
	sweepEffort = effort{3 * time.Millisecond, 9, 400 * time.Millisecond}
)

// track is what the rows of one run share.
type track struct {
	python  pythonPeers
	threads int
	effort  effort
}

// race checks every contender's results against ours, then times those that agree.
func (t *track) race(w workload.Workload) (row, error) {
	r := row{Name: w.Name, Target: w.Target, Skipped: w.Skip}
	if w.Skip != "" {
		return r, nil
	}
	job := w.Build()
	if err := job.Call(); err != nil {
		return r, err
	}
	if job.File != "" {
		return t.raceModel(r, job)
	}
	want, err := essence(job, job.Results())
	if err != nil {
		return r, fmt.Errorf("lanes: %w", err)
	}
	others, err := t.python.contenders(job)
	if err != nil {
		return r, err
	}
	others = slices.Concat(others, goContenders(job), otherForms(job, t.threads))
	if t.threads > 1 {
		others = append(others, overWorkers(job)...)
	}

	field := []*contender{inProcess(ours, "lanes", "public function", job.Call, job.Results)}
	for _, c := range others {
		if err := verify(c, job, want); err != nil {
			r.LeftOut = append(r.LeftOut, leftOut{c.identity, err.Error()})
		} else {
			field = append(field, c)
		}
	}
	if r.Bytes = job.Bytes(); job.Flops > 0 {
		field = append(field, atPeak(job.Flops/float64(t.threads))...)
	} else {
		field = append(field, copies(r.Bytes, t.threads)...)
	}
	runtime.GC()
	if err := t.alternate(field); err != nil {
		return r, err
	}
	return r, r.score(field)
}

// alternate gives each contender a turn in each round, until it is out of the running.
func (t *track) alternate(field []*contender) error {
	field, start := slices.Clone(field), time.Now()
	for round := range t.effort.rounds {
		for _, c := range field {
			if err := t.turn(c); err != nil {
				return fmt.Errorf("%v: %w", c.identity, err)
			}
		}
		if round == 0 {
			start = time.Now()
		}
		best := map[side]float64{}
		for _, c := range field {
			best[c.side] = min(cmp.Or(best[c.side], math.Inf(1)), c.series.Median())
		}
		field = slices.DeleteFunc(field, func(c *contender) bool { return hopeless(c.series.Median(), best[c.side], round) })
		if time.Since(start) > t.effort.budget {
			break
		}
	}
	return nil
}

// hopeless allows for more noise in few turns, and in short ones.
func hopeless(nanoseconds, best float64, round int) bool {
	switch {
	case round >= 4:
		return nanoseconds > 1.5*best
	case round >= 1 || nanoseconds > float64(100*time.Millisecond):
		return nanoseconds > 2.5*best
	}
	return false
}

func (t *track) turn(c *contender) (err error) {
	if t.threads > 1 && c.settle != nil {
		defer func() { err = errors.Join(err, c.settle()) }()
	}
	if c.series == nil {
		c.series, err = stopwatch.Start(c.timer, t.effort.turn)
		return err
	}
	return c.series.Turn()
}

// copies returns ways to move so many bytes, half read and half written, with no work in between.
func copies(bytes, threads int) []*contender {
	n := max(1, bytes/8)
	dst, src := make([]float32, n), slices.Repeat([]float32{1}, n)
	vectorLoop := func(dst, src []float32) error { return kernels.MaximumScalar(dst, src, 0) }
	builtIn := func(dst, src []float32) error {
		copy(dst, src)
		return nil
	}
	all := []*contender{
		inProcess(limit, "copy", "vector loop", func() error { return vectorLoop(dst, src) }, nil),
		inProcess(limit, "copy", "built in", func() error { return builtIn(dst, src) }, nil),
	}
	if threads > 1 {
		errs := make([]error, threads)
		all = append(all, inProcess(limit, "copy", "vector loop on all cores", func() error {
			var parts sync.WaitGroup
			for i := range threads {
				from, to := i*n/threads, (i+1)*n/threads
				parts.Go(func() { errs[i] = vectorLoop(dst[from:to], src[from:to]) })
			}
			parts.Wait()
			return errors.Join(errs...)
		}, nil))
	}
	clear(dst) // so that no turn pays for page faults
	return all
}
