package quant

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// Rule says how a tensor's scale follows A, its largest magnitude, from step to step.
type Rule int

// The rules.
const (
	// AbsMax takes A itself, in training and after it.
	AbsMax Rule = iota
	// RangeAbsMax takes the largest A in a window of steps. It starts at 0.001.
	RangeAbsMax
	// MovingAverageAbsMax takes a decaying mean of A, so large values clip. It
	// starts at 0.001, and counts an observation of 1 before the first.
	MovingAverageAbsMax
)

var ruleNames = []string{"abs_max", "range_abs_max", "moving_average_abs_max"}

// String returns Paddle's name for the rule, such as "range_abs_max".
func (r Rule) String() string { return spell("Rule", r, ruleNames) }

func spell[E ~int](typeName string, value E, names []string) string {
	if value < 0 || int(value) >= len(names) {
		return fmt.Sprintf("%s(%d)", typeName, int(value))
	}
	return names[value]
}

// ParseRule is the inverse of [Rule.String].
func ParseRule(name string) (Rule, error) {
	if at := slices.Index(ruleNames, name); at >= 0 {
		return Rule(at), nil
	}
	return 0, check.Errorf(check.ErrArgument, "quant.ParseRule", "unknown rule %q, want one of %s", name, strings.Join(ruleNames, ", "))
}

// Config says how to quantise a tensor.
type Config struct {
	_ [0]func()
	// Rule finds the scale. Zero is AbsMax.
	Rule Rule
	// Bits is the width of the integers, from 2 to 16. Zero is an error.
	Bits int
	// Window is how many steps RangeAbsMax remembers, up to 2^24. Zero is an
	// error under that rule, and the others do not use it.
	Window int
	// Rate is the share of its past that MovingAverageAbsMax keeps at each step,
	// up to 1. Zero keeps nothing.
	Rate float32
}

// DefaultConfig returns Paddle's defaults: AbsMax, 8 bits, a window of 10000 and a rate of 0.9.
func DefaultConfig() Config { return Config{Bits: 8, Window: 10000, Rate: 0.9} }

const maxWindow = 1 << 24

// fault says what is wrong with the configuration, if anything.
func (c Config) fault() string {
	switch {
	case c.Rule < AbsMax || c.Rule > MovingAverageAbsMax:
		return fmt.Sprintf("Rule is the unknown rule %d, want one of %s", int(c.Rule), strings.Join(ruleNames, ", "))
	case c.Bits < minBits || c.Bits > maxBits:
		return fmt.Sprintf("Bits is %d, want %d to %d", c.Bits, minBits, maxBits)
	case c.Window < 0 || c.Window > maxWindow || c.Window == 0 && c.Rule == RangeAbsMax:
		return fmt.Sprintf("Window is %d, want 1 to %d", c.Window, maxWindow)
	case !(c.Rate >= 0 && c.Rate <= 1):
		return fmt.Sprintf("Rate is %v, want 0 to 1", c.Rate)
	}
	return ""
}

func (c Config) check(fn, name string) error {
	if fault := c.fault(); fault != "" {
		return check.Errorf(check.ErrArgument, fn, "%s.%s", name, fault)
	}
	return nil
}

// slotOf returns the place of a step in the ring of RangeAbsMax.
func (c Config) slotOf(step int64) int { return int(step % int64(c.Window)) }

// history is what a rule remembers of one tensor.
type history struct {
	scale float32
	steps int64
	// The mean of MovingAverageAbsMax is sum/weight. Paddle calls them accum and state.
	sum, weight float32
	ring        ring // of RangeAbsMax
}

func newHistory(c Config) history {
	h := history{scale: 0.001, sum: 1, weight: 1}
	if c.Rule == RangeAbsMax {
		h.ring = newRing(c.Window)
	}
	return h
}

// observe takes a training step on the tensor x. On an error nothing changes.
func (h *history) observe(level dispatch.Level, c Config, x []float32) (fault string) {
	a, fault := absMax(level, x)
	if fault != "" {
		return fault
	}
	if h.steps == math.MaxInt64 {
		return "has used up its step counter"
	}
	switch c.Rule {
	case AbsMax:
		h.scale = a
	case RangeAbsMax:
		evicted, largest := h.ring.put(c.slotOf(h.steps+1), a)
		if h.scale < a {
			h.scale = a
		} else if gap := evicted - h.scale; -1e-6 < gap && gap < 1e-6 {
			h.scale = largest
		}
	case MovingAverageAbsMax:
		sum, weight := float32(c.Rate*h.sum)+a, float32(c.Rate*h.weight)+1
		if !isScale(sum) {
			return fmt.Sprintf("has the largest magnitude %v, which overflows the moving average: want a finite scale", a)
		}
		h.sum, h.weight, h.scale = sum, weight, sum/weight
	}
	h.steps++
	return ""
}

// settledScale returns the scale for x outside training, given the stored one.
func settledScale(level dispatch.Level, rule Rule, stored float32, x []float32) (scale float32, fault string) {
	if rule == AbsMax {
		return absMax(level, x)
	}
	return stored, ""
}

// absMax returns the largest magnitude in x, which must be finite.
func absMax(level dispatch.Level, x []float32) (a float32, fault string) {
	if len(x) > longestRun {
		maxima, loan := scratch.Get[float32]((len(x)-1)/longestRun + 1)
		defer loan.Release()
		parallel.For(absMaxJob{level, maxima, x}, len(maxima), parallel.Cheap.Of(len(x)))
		x = maxima
	}
	if a = flat.Reduce(level, flat.AbsMax, x); !isScale(a) {
		return 0, fmt.Sprintf("has the largest magnitude %v, want a finite one for a scale", a)
	}
	return a, ""
}

type absMaxJob struct {
	level     dispatch.Level
	maxima, x []float32
}

func (j absMaxJob) Run(from, to int) {
	for i := from; i < to; i++ {
		block := j.x[i*longestRun:]
		j.maxima[i] = flat.Reduce(j.level, flat.AbsMax, block[:min(len(block), longestRun)])
	}
}
