package stopwatch

import (
	"errors"
	"testing"
	"time"

	"github.com/lanes/lanes/internal/test/testkit"
)

func TestMedianIgnoresADisturbedTurn(t *testing.T) {
	each := 40 * time.Nanosecond
	series, err := Start(func(calls int) (time.Duration, error) { return time.Duration(calls) * each, nil }, time.Millisecond)
	testkit.Must(t, err)
	if turn := time.Duration(series.calls) * each; turn < time.Millisecond/2 || turn > time.Millisecond {
		t.Errorf("a turn takes %v, want about 1ms", turn)
	}
	for _, each = range []time.Duration{9000, 42} {
		testkit.Must(t, series.Turn())
	}
	if got := series.Median(); got != 42 {
		t.Errorf("the median of 40, 9000 and 42 is %v", got)
	}
}

func TestOnlyALongCallGoesWithoutWarmingUp(t *testing.T) {
	for each, want := range map[time.Duration]int{3 * time.Millisecond: 2, time.Second: 1} {
		made := 0
		series, err := Start(func(calls int) (time.Duration, error) {
			made += calls
			return time.Duration(calls) * each, nil
		}, time.Millisecond)
		testkit.Must(t, err)
		made = 0
		if testkit.Must(t, series.Turn()); made != want {
			t.Errorf("a turn makes %d calls of %v, want %d", made, each, want)
		}
	}
}

func TestAFailingCallIsNotTimed(t *testing.T) {
	_, err := Start(Loop(func() error { return errors.ErrUnsupported }), time.Millisecond)
	testkit.Refused(t, err, errors.ErrUnsupported)
}

func TestFormat(t *testing.T) {
	for nanoseconds, want := range map[float64]string{
		3.14159: "3.14 ns", 999.4: "999 ns", 999.6: "1.00 µs", 9996: "10.0 µs", 23.3e6: "23.3 ms", 2e12: "2000 s",
	} {
		if got := Format(nanoseconds); got != want {
			t.Errorf("Format(%v) is %q, want %q", nanoseconds, got, want)
		}
	}
}
