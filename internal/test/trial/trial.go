// Package trial runs a kernel on a back end and on generic with the same
// arguments, and compares what they did.
//
// A tester draws the arguments from a [Case] and calls the kernel inside
// [Case.Run]. It runs once for each level and draws the same values each time,
// so one function serves fuzzing, guard-page tests and benchmarks.
package trial

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"runtime/debug"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/ground/tuning"
)

// Tester makes one call of a kernel.
type Tester func(*Case)

// Placement is where arguments lie between the unreadable pages that surround each.
type Placement int

// The placements.
const (
	Anywhere Placement = iota // at a random element offset
	AtStart
	AtEnd
)

// Setup determines the arguments of a trial.
type Setup struct {
	Len       int
	Seed      uint64
	Placement Placement
	Raw       []byte // if not empty, the bit patterns that inputs are made of
}

// Case is one run of a tester.
type Case struct {
	Level dispatch.Level
	// Rand is for choices that the functions of this package do not cover.
	Rand *rand.Rand

	setup   Setup
	flavour flavour
	centre  float64 // of the offset flavour
	rawAt   int
	buffers []*buffer
	timer   Timer // set in benchmarks
	ran     bool
	err     error
}

func newCase(level dispatch.Level, s Setup) *Case {
	c := &Case{Level: level, Rand: rand.New(rand.NewPCG(s.Seed, uint64(s.Len))), setup: s}
	c.flavour = flavour(c.Rand.IntN(int(flavours)))
	c.centre = []float64{-1e4, -90, -20, 20, 90}[c.Rand.IntN(5)]
	return c
}

// Len returns the size of the case, from 0 up. Tests sweep it past several
// vectors, so a tester uses it for the dimension that lanes run along.
func (c *Case) Len() int { return c.setup.Len }

// Int returns a number from lo to hi; in benchmarks, typical.
func (c *Case) Int(typical, lo, hi int) int {
	if c.timer != nil {
		return typical
	}
	return lo + c.Rand.IntN(hi-lo+1)
}

// Timed reports whether this is a benchmark.
func (c *Case) Timed() bool { return c.timer != nil }

// Run calls the kernel. A benchmark calls it many times.
func (c *Case) Run(call func()) {
	c.ran = true
	if c.timer != nil {
		total := 0
		for _, b := range c.buffers {
			total += len(b.data)
		}
		c.timer(func(level dispatch.Level) { c.Level = level; call() }, total)
		return
	}
	for _, b := range c.buffers {
		if b.role == input {
			b.before = bytes.Clone(b.data)
		}
	}
	if c.Rand.IntN(4) == 0 {
		// Take the paths of large inputs: many runs, and streaming stores.
		defer func(cost, stream int) { tuning.RunCost, tuning.StreamBytes = cost, stream }(tuning.RunCost, tuning.StreamBytes)
		tuning.RunCost, tuning.StreamBytes = 64<<c.Rand.IntN(5), 0
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if fault := recover(); fault != nil {
			c.err = fmt.Errorf("%v\n%s", fault, debug.Stack())
		}
	}()
	call()
}

// Check runs tester on generic and on each of levels, and returns the first
// difference, fault, changed input or write outside a slice. It changes package
// tuning while it runs, so nothing may run beside it.
func Check(tester Tester, levels []dispatch.Level, s Setup) error {
	oracle := newCase(dispatch.Generic, s)
	defer oracle.release()
	tester(oracle)
	if err := oracle.verify(oracle); err != nil {
		return fmt.Errorf("generic, %+v: %w", s, err)
	}
	for _, level := range levels {
		if level == dispatch.Generic {
			continue
		}
		c := newCase(level, s)
		tester(c)
		err := c.verify(oracle)
		c.release()
		if err != nil {
			return fmt.Errorf("%v, %+v: %w", level, s, err)
		}
	}
	return nil
}

func (c *Case) verify(oracle *Case) error {
	switch {
	case c.err != nil:
		return c.err
	case !c.ran:
		return fmt.Errorf("the tester did not call Run")
	case len(c.buffers) != len(oracle.buffers):
		return fmt.Errorf("%d buffers and results, but generic has %d", len(c.buffers), len(oracle.buffers))
	}
	for i, b := range c.buffers {
		if err := b.verify(oracle.buffers[i]); err != nil {
			return fmt.Errorf("buffer %d of the tester: %w", i, err)
		}
	}
	return nil
}

func (c *Case) release() {
	for _, b := range c.buffers {
		b.release()
	}
}

// Timer is given a kernel call, and the bytes that it covers.
type Timer func(call func(dispatch.Level), bytes int)

// Time hands timer the kernel call for ordinary data of size n. Sizes that depend on the level are those of the one given.
func Time(tester Tester, level dispatch.Level, n int, timer Timer) {
	c := newCase(level, Setup{Len: n, Placement: AtStart})
	defer c.release()
	c.flavour, c.timer = ordinary, timer
	tester(c)
}
