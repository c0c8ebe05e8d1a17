// Package stopwatch times calls in short turns. Contenders that take their turns
// alternately meet the same changes of clock speed and the same neighbours.
package stopwatch

import (
	"fmt"
	"slices"
	"time"
)

// Timer makes the given number of calls and returns how long they took.
type Timer func(calls int) (time.Duration, error)

// Loop returns a Timer of call.
func Loop(call func() error) Timer {
	return func(calls int) (time.Duration, error) {
		start := time.Now()
		for range calls {
			if err := call(); err != nil {
				return 0, err
			}
		}
		return time.Since(start), nil
	}
}

// Series is the turns of one contender.
type Series struct {
	timer   Timer
	calls   int       // in a turn
	samples []float64 // nanoseconds a call
}

// Start finds how many calls fill a turn, and takes the first one.
func Start(timer Timer, turn time.Duration) (*Series, error) {
	const maxGrowth = 100 // a coarse clock may have seen next to nothing
	for calls := 1; ; {
		took, err := timer(calls)
		if err != nil {
			return nil, err
		}
		if took >= turn/2 {
			return &Series{timer, calls, []float64{float64(took) / float64(calls)}}, nil
		}
		calls *= int(min(turn/max(took, 1), maxGrowth))
	}
}

// Turn takes one more turn.
func (s *Series) Turn() error {
	// Another contender has had the caches. Only a long call hardly notices.
	const long = float64(30 * time.Millisecond)
	if s.calls > 1 || s.samples[0] < long {
		if _, err := s.timer(1); err != nil {
			return err
		}
	}
	took, err := s.timer(s.calls)
	if err == nil {
		s.samples = append(s.samples, float64(took)/float64(s.calls))
	}
	return err
}

// Median returns the nanoseconds a call in the middle turn, or the faster of the middle two.
func (s *Series) Median() float64 {
	return slices.Sorted(slices.Values(s.samples))[(len(s.samples)-1)/2]
}

// Format writes nanoseconds to three digits, in a fitting unit.
func Format(nanoseconds float64) string {
	value, units := nanoseconds, []string{"ns", "µs", "ms", "s"}
	for value >= 999.5 && len(units) > 1 {
		value, units = value/1000, units[1:]
	}
	switch {
	case value < 9.995:
		return fmt.Sprintf("%.2f %s", value, units[0])
	case value < 99.95:
		return fmt.Sprintf("%.1f %s", value, units[0])
	}
	return fmt.Sprintf("%.0f %s", value, units[0])
}
