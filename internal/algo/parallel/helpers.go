package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/lanes/lanes/dispatch"
)

// table is where helpers join a call. One looks at the task only once it has a
// seat, so one that starts late joins a later call, or finds no seat.
type table struct {
	task        func()
	startHelper func() // t.help, which would be allocated at each use
	freeSeats   atomic.Int32
	unstarted   atomic.Int32
	seated      sync.RWMutex // helpers hold it for reading
}

// Waking a thread takes as long as a small layer does. So a helper lingers for
// a moment after its work, in case the next call follows at once.
var (
	lingering   atomic.Int32 // those that no caller has claimed
	invitations = make(chan *table, 1024)
)

// invite offers seats, and gets as many helpers as are not on their way already.
func (t *table) invite(helpers int) {
	t.freeSeats.Store(int32(helpers))
	started := false
	for missing := int32(helpers) - t.unstarted.Load(); missing > 0; missing-- {
		t.unstarted.Add(1)
		if len(invitations) < cap(invitations)/2 && takeOne(&lingering) {
			invitations <- t
			continue
		}
		go t.startHelper()
		started = true
	}
	if started {
		// The scheduler keeps the newest goroutine for this thread, and other threads
		// wait some 50 µs before they steal it. So the newest has nothing to do.
		go idle()
	}
}

func idle() {}

// close withdraws the free seats, and waits for those who took one.
func (t *table) close() {
	t.freeSeats.Store(0)
	if !soon(t.seated.TryLock) {
		t.seated.Lock()
	}
	t.seated.Unlock()
}

func (t *table) help() {
	for t != nil {
		t.unstarted.Add(-1)
		if t.freeSeats.Load() > 0 {
			t.seated.RLock()
			if takeOne(&t.freeSeats) {
				t.task()
			}
			t.seated.RUnlock()
		}
		t = linger()
	}
}

// linger returns the next call that wants a helper, or nil if none comes soon.
func linger() (next *table) {
	if int(lingering.Load()) >= dispatch.Workers()-1 {
		return nil
	}
	lingering.Add(1)
	invited := func() bool {
		select {
		case next = <-invitations:
		default:
		}
		return next != nil
	}
	// With the count at 0, a caller is about to send. A newer helper may get that
	// invitation, though, and leave its own count behind, so this one must not block.
	for {
		if soon(invited) || takeOne(&lingering) {
			return next
		}
	}
}

// soon reports whether a condition comes true within about 100 µs. Meanwhile it lets other goroutines run.
func soon(condition func() bool) bool {
	const rounds, polls = 16, 500
	for range rounds {
		for range polls {
			if condition() {
				return true
			}
		}
		runtime.Gosched()
	}
	return false
}

// takeOne lowers a count, unless it is 0.
func takeOne(count *atomic.Int32) bool {
	for n := count.Load(); n > 0; n = count.Load() {
		if count.CompareAndSwap(n, n-1) {
			return true
		}
	}
	return false
}
