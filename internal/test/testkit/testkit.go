// Package testkit holds what the tests of several packages share.
package testkit

import (
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/race"
	"github.com/lanes/lanes/internal/ground/tuning"
)

// Levels returns the levels to test: all that are available, or only the one
// that LANES_TEST_ISA names. If that one is not available, the test fails.
func Levels(t testing.TB) []dispatch.Level {
	t.Helper()
	levels, only := dispatch.Available(), os.Getenv("LANES_TEST_ISA")
	if only == "" {
		return levels
	}
	at := slices.IndexFunc(levels, func(l dispatch.Level) bool { return l.String() == only })
	if at < 0 {
		t.Fatalf("LANES_TEST_ISA=%s, but only %v can run here", only, levels)
	}
	return levels[at : at+1]
}

// Use makes level the active one until the test ends.
func Use(t testing.TB, level dispatch.Level) {
	t.Helper()
	before := dispatch.Active()
	Must(t, dispatch.Use(level))
	t.Cleanup(func() { Must(t, dispatch.Use(before)) })
}

// EachLevel runs test as a subtest with each level active.
func EachLevel(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	for _, level := range Levels(t) {
		t.Run(level.String(), func(t *testing.T) {
			Use(t, level)
			test(t)
		})
	}
}

// UseWorkers makes even small operations split over n workers, until the test ends.
func UseWorkers(t testing.TB, n int) {
	worker, crew, piece := tuning.WorkerCost, tuning.CrewCost, tuning.PieceCost
	tuning.WorkerCost, tuning.CrewCost, tuning.PieceCost = 1, 1, 1
	dispatch.SetWorkers(n)
	t.Cleanup(func() {
		tuning.WorkerCost, tuning.CrewCost, tuning.PieceCost = worker, crew, piece
		dispatch.SetWorkers(0)
	})
}

// Must stops the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Refused checks that err is of the given kind and mentions each of words.
func Refused(t testing.TB, err, kind error, words ...string) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("the error is %v, want one that wraps %q", err, kind)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("the error %q does not mention %q", err, word)
		}
	}
}

// Equal checks for the same bits, except that one NaN is as good as another.
func Equal[T elem.Element](t testing.TB, name string, got, want []T) {
	t.Helper()
	agree(t, name, got, want, func(g, w T) bool {
		return isNaN(g) && isNaN(w) || slices.Equal(elem.Slice[byte]([]T{g}), elem.Slice[byte]([]T{w}))
	})
}

// Near checks that each element is within absolute + relative·|want|. NaN and infinities must agree.
func Near[G, W elem.Number](t testing.TB, name string, got []G, want []W, absolute, relative float64) {
	t.Helper()
	agree(t, name, got, want, func(got G, want W) bool {
		g, w := float64(got), float64(want)
		return g == w || isNaN(g) && isNaN(w) || !math.IsInf(w, 0) && math.Abs(g-w) <= absolute+relative*math.Abs(w)
	})
}

func agree[G, W elem.Element](t testing.TB, name string, got []G, want []W, same func(G, W) bool) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s has %d elements, want %d", name, len(got), len(want))
	}
	for i := range got {
		if !same(got[i], want[i]) {
			t.Fatalf("%s[%d] of %d is %v, want %v", name, i, len(got), got[i], want[i])
		}
	}
}

func isNaN[T elem.Element](x T) bool { return x != x }

// NoAllocations checks that call succeeds and, once warm, allocates nothing.
// Under the race detector, whose pools drop items, it only makes the call.
func NoAllocations(t testing.TB, name string, call func() error) {
	t.Helper()
	Must(t, call())
	if race.Enabled {
		return
	}
	// Warming up may go on: the first helper to find work needs scratch of its own, whenever that
	// happens. What a call allocates each time shows in every round.
	var n float64
	for range 10 {
		if n = testing.AllocsPerRun(5, func() { _ = call() }); n == 0 {
			return
		}
	}
	t.Errorf("%s allocates %v times a call", name, n)
}

// Rand returns a seeded source.
func Rand(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 0)) }

// Normal returns n standard normal values.
func Normal[T elem.Float](r *rand.Rand, n int) []T {
	x := make([]T, n)
	for i := range x {
		x[i] = T(r.NormFloat64())
	}
	return x
}

// Trials returns how many random cases to run: n, or a tenth under -short, which emulators use.
func Trials(n int) int {
	if testing.Short() {
		return (n + 9) / 10
	}
	return n
}

// StreamEverything makes even small outputs bypass the caches, until the test ends.
func StreamEverything(t testing.TB) {
	before := tuning.StreamBytes
	tuning.StreamBytes = 0
	t.Cleanup(func() { tuning.StreamBytes = before })
}
