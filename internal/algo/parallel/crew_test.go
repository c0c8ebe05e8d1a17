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

type jobFunc func(from, to int)

func (f jobFunc) Run(from, to int) { f(from, to) }

// meeting returns a job whose first n calls wait for each other, and so need n workers.
func meeting(n int32, then jobFunc) jobFunc {
	var arrived atomic.Int32
	return func(from, to int) {
		then(from, to)
		for arrived.Add(1); arrived.Load() < n; {
			runtime.Gosched()
		}
	}
}

func TestEachItemRunsOnceWhileCrewsChangeTheirSize(t *testing.T) {
	testkit.UseWorkers(t, 2)
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			var crew Crew
			for run := range 50 {
				crew.Begin(1+run/3%5, nil)
				for n := range 40 {
					visits := make(visit, n)
					if For(visits, n, Sorted.Of(n).On(&crew)); !slices.Equal(visits, slices.Repeat(visit{1}, n)) {
						t.Errorf("the %d items ran %v times", n, visits)
					}
				}
				crew.End()
			}
		})
	}
	callers.Wait()
}

func TestACrewHasItsOwnWorkersWhoBeginWithTheirOwnShares(t *testing.T) {
	testkit.UseWorkers(t, 2)
	var crew Crew
	for _, workers := range []int{5, 3, 1} {
		var lock sync.Mutex
		var starts []int
		var inside, most int
		count := func(change int) {
			lock.Lock()
			defer lock.Unlock()
			inside += change
			most = max(most, inside)
		}
		meet := meeting(int32(workers), func(from, _ int) {
			lock.Lock()
			defer lock.Unlock()
			starts = append(starts, from)
		})
		crew.Begin(workers, nil)
		For(jobFunc(func(from, to int) {
			count(1)
			meet(from, to)
			count(-1)
		}), 100*workers, Sorted.Of(1000).On(&crew))
		crew.End()
		if most != workers {
			t.Errorf("%d workers met in a crew of %d", most, workers)
		}
		testkit.Equal(t, "first items", slices.Sorted(slices.Values(starts[:workers])), []int{0, 100, 200, 300, 400}[:workers])
	}
}

func TestALoopWithinAJobIsNotCut(t *testing.T) {
	testkit.UseWorkers(t, 4)
	var crew Crew
	crew.Begin(3, nil)
	defer crew.End()
	inner := jobFunc(func(from, to int) {
		if from != 0 || to != 64 {
			t.Errorf("the inner loop ran from %d to %d", from, to)
		}
	})
	for _, n := range []int{1, 3} {
		For(meeting(int32(n), func(int, int) { For(inner, 64, Sorted.Of(64).On(&crew)) }), n, Sorted.Of(64).On(&crew))
	}
}

func TestACrewSharesLoopsThatAreTooSmallToWakeAWorker(t *testing.T) {
	var crew Crew
	crew.Begin(2, nil)
	defer crew.End()
	if small := Sorted.Of(2000); small.Workers() != 1 || small.On(&crew).Workers() != 2 || small.On(&crew).Pieces() != 2 {
		t.Errorf("12 µs go to %d default workers, and in %d pieces to %d of a crew", small.Workers(), small.On(&crew).Pieces(), small.On(&crew).Workers())
	}
}

func TestTheHelpersOfAnIdleCrewEnd(t *testing.T) {
	testkit.UseWorkers(t, 2)
	synctest.Test(t, func(*testing.T) {
		var crew Crew
		crew.Begin(3, nil)
		for range 3 {
			For(meeting(3, func(int, int) {}), 3, Sorted.Of(64).On(&crew))
			synctest.Wait() // for as long as a helper spins
		}
	})
}

func TestACrewServesAgainAfterAJobPanicked(t *testing.T) {
	testkit.UseWorkers(t, 2)
	var crew Crew
	crew.Begin(2, nil)
	func() {
		defer func() { _ = recover() }()
		For(jobFunc(func(int, int) { panic("a bug") }), 1, Sorted.Of(64).On(&crew))
	}()
	crew.End()
	crew.Begin(2, nil)
	defer crew.End()
	if workers := Sorted.Of(64).On(&crew).Workers(); workers != 2 {
		t.Errorf("the crew of 2 has %d workers", workers)
	}
}

func TestACrewIsStoppedFromDoneUntilEnd(t *testing.T) {
	var crew Crew
	done := make(chan struct{})
	crew.Begin(1, done)
	before := crew.Stopped()
	close(done)
	after := crew.Stopped()
	crew.End()
	testkit.Equal(t, "stopped", []bool{before, after, crew.Stopped(), (*Crew)(nil).Stopped()}, []bool{false, true, false, false})
}
