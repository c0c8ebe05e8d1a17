package parallel

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/lanes/lanes/internal/test/testkit"
)

type visit []int32

func (v visit) Run(from, to int) {
	for i := from; i < to; i++ {
		v[i]++
	}
}

func TestEachItemRunsOnceWhileCallsShareLoops(t *testing.T) {
	testkit.UseWorkers(t, 3)
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			for n := range 500 {
				visits := make(visit, n)
				For(visits, n, Sorted.Of(n))
				if slices.ContainsFunc(visits, func(count int32) bool { return count != 1 }) {
					t.Errorf("the %d items ran %v times", n, visits)
					return
				}
			}
		})
	}
	callers.Wait()
}

// With one thread, others run only if the caller waits. The scheduler may
// still preempt a call now and then, so one undisturbed call is enough.
func TestTheCallerDoesNotWaitForHelpersThatHaveNotBegun(t *testing.T) {
	testkit.UseWorkers(t, 2)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	for range 20 {
		var others sync.WaitGroup
		var begun atomic.Int32
		for range 10 {
			others.Go(func() { begun.Add(1) })
		}
		For(make(visit, 64), 64, Sorted.Of(64))
		during := begun.Load()
		if others.Wait(); during == 0 {
			return
		}
	}
	t.Error("every call let the goroutines run that were queued before its helper")
}

func TestHelpersThatCannotStartDoNotPileUp(t *testing.T) {
	testkit.UseWorkers(t, 2)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	visits := make(visit, 64)
	testkit.NoAllocations(t, "1000 calls", func() error {
		for range 1000 {
			For(visits, len(visits), Sorted.Of(len(visits)))
		}
		return nil
	})
}

func TestHelpersEndSoonAfterTheLastCall(t *testing.T) {
	testkit.UseWorkers(t, 4)
	// A bubble waits for every goroutine that was started in it, and its clock stands still while one runs.
	synctest.Test(t, func(t *testing.T) {
		visits := make(visit, 64)
		for range 200 {
			For(visits, len(visits), Sorted.Of(len(visits)))
		}
		testkit.Equal(t, "visits", visits, slices.Repeat(visit{200}, len(visits)))
	})
}
