package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/lanes/lanes/bench/internal/stopwatch"
	"github.com/lanes/lanes/bench/internal/workload"
	"github.com/lanes/lanes/dispatch"
)

const rounds = 7

// measure checks w and times it, at level and at Generic by turns. It leaves level active.
func measure(w workload.Workload, level dispatch.Level, turn time.Duration) (row, error) {
	job, err := verified(w, level)
	if err != nil {
		return row{}, err
	}
	plain, plainErr := stopwatch.Start(timerAt(dispatch.Generic, job), turn)
	ours, err := stopwatch.Start(timerAt(level, job), turn)
	err = errors.Join(plainErr, err)
	for round := 1; round < rounds && err == nil; round++ {
		err = errors.Join(plain.Turn(), ours.Turn())
	}
	if err != nil {
		return row{}, err
	}
	return row{
		Name: w.Name, Bytes: job.Bytes(), Nanoseconds: ours.Median(), GenericNanoseconds: plain.Median(),
		GBPerSecond: float64(job.Bytes()) / ours.Median(), SpeedUp: plain.Median() / ours.Median(),
	}, nil
}

// verified returns a job that has given the same results at level as at Generic.
func verified(w workload.Workload, level dispatch.Level) (workload.Job, error) {
	reference, job := w.Build(), w.Build()
	if err := errors.Join(dispatch.Use(dispatch.Generic), reference.Call(), dispatch.Use(level), job.Call()); err != nil {
		return job, err
	}
	if err := workload.Agree(job.Results(), reference.Results(), job.Tolerance); err != nil {
		return job, fmt.Errorf("%v differs from generic, which is a bug in lanes: %w", level, err)
	}
	return job, nil
}

func timerAt(level dispatch.Level, job workload.Job) stopwatch.Timer {
	loop := stopwatch.Loop(job.Call)
	return func(calls int) (time.Duration, error) {
		if err := dispatch.Use(level); err != nil {
			return 0, err
		}
		return loop(calls)
	}
}
