package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lanes/lanes/internal/ground/tuning"
)

// loop is a job, cut into equally many pieces for each worker.
type loop struct {
	job                        Job
	items, workers, piecesEach int
}

func (l *loop) runPiece(piece int) {
	if from, to := l.start(piece), l.start(piece+1); from < to {
		l.job.Run(from, to)
	}
}

// start rounds up, so that an odd item goes to the caller, who begins first.
func (l *loop) start(piece int) int {
	pieces := l.workers * l.piecesEach
	return l.items/pieces*piece + (l.items%pieces*piece+pieces-1)/pieces
}

// team is a seat for each worker, the caller's first. A helper looks at the loop only once
// it has taken a piece of it, so one that starts late joins a later loop, or finds nothing.
type team struct {
	loop
	seats   []seat
	engaged atomic.Bool // more loops are to come
}

// seat is all that a waiting helper watches.
type seat struct {
	pieces
	taken       atomic.Bool // a helper is here, or on its way
	working     sync.Mutex  // which the helper holds while it may have a piece
	startHelper func()      // a closure would be allocated at each use
	_           [128]byte   // keeps the seats out of each other's cache lines, which come in pairs
}

func newTeam(workers int) *team {
	t := &team{seats: make([]seat, workers)}
	for i := range t.seats {
		t.seats[i].startHelper = func() { t.help(i) }
	}
	t.engaged.Store(true)
	return t
}

// run deals out the pieces of a loop, works on them, and waits for the helpers that took any.
func (t *team) run(l loop) {
	t.loop = l
	t.seats[0].deal(1, l.piecesEach)
	started := false
	for i := 1; i < l.workers; i++ {
		s := &t.seats[i]
		s.deal(i*l.piecesEach, (i+1)*l.piecesEach)
		if !s.taken.Load() && s.taken.CompareAndSwap(false, true) {
			go s.startHelper()
			started = true
		}
	}
	if started {
		// The scheduler keeps the newest goroutine for this thread, and other threads
		// wait some 50 µs before they steal it. So the newest has nothing to do.
		go idle()
	}
	t.work(0, 0)
	for i := 1; i < l.workers; i++ {
		working := &t.seats[i].working
		if !t.soon(working.TryLock) {
			working.Lock()
		}
		working.Unlock()
	}
}

func idle() {}

// work runs a piece that a worker has taken, then the rest of its share, and then what is left of the others'.
func (t *team) work(worker, piece int) {
	for ok := true; ok; piece, ok = t.seats[worker].takeFirst() {
		t.runPiece(piece)
	}
	for i := 1; i < t.workers; i++ {
		other := &t.seats[(worker+i)%t.workers]
		for piece, ok := other.takeLast(); ok; piece, ok = other.takeLast() {
			t.runPiece(piece)
		}
	}
}

// help serves a seat for as long as work keeps coming.
func (t *team) help(worker int) {
	s := &t.seats[worker]
	for {
		if !t.soon(s.remain) {
			s.taken.Store(false)
			// A caller that dealt just now saw the seat taken, and started nobody.
			if !s.remain() || !s.taken.CompareAndSwap(false, true) {
				return
			}
		}
		s.working.Lock()
		if piece, ok := s.takeFirst(); ok {
			t.work(worker, piece)
		}
		s.working.Unlock()
	}
}

// soon reports whether a condition comes true before a worker's patience ends. Now and then it lets
// other goroutines run. Their time counts too, so nobody spins for long in a busy process.
func (t *team) soon(condition func() bool) bool {
	var waited, lingered time.Duration
	for !condition() {
		if waited >= tuning.Patience || lingered >= tuning.Linger {
			return false
		}
		// Reading the clock leaves the core to its other hardware thread, as a tight loop
		// would not. The polls are counted as well, since the clock of a test may stand still.
		const shortestPoll = 10 * time.Nanosecond
		start := time.Now()
		for polls := tuning.Spin / shortestPoll; polls > 0 && time.Since(start) < tuning.Spin; polls-- {
			if condition() {
				return true
			}
		}
		runtime.Gosched()
		round := max(time.Since(start), tuning.Spin)
		if waited += round; !t.engaged.Load() {
			lingered += round
		}
	}
	return true
}

// pieces is the range of a share that nobody has taken yet. Its ends are the halves of one word.
type pieces struct{ ends atomic.Uint32 }

const endBits = 16 // enough for mostWorkers·mostPiecesEach

func (p *pieces) deal(from, to int) { p.ends.Store(uint32(to<<endBits | from)) }

func (p *pieces) load() (ends uint32, from, to int) {
	ends = p.ends.Load()
	return ends, int(ends % (1 << endBits)), int(ends >> endBits)
}

func (p *pieces) remain() bool {
	_, from, to := p.load()
	return from < to
}

func (p *pieces) takeFirst() (piece int, ok bool) {
	for ends, from, to := p.load(); from < to; ends, from, to = p.load() {
		if p.ends.CompareAndSwap(ends, ends+1) {
			return from, true
		}
	}
	return 0, false
}

func (p *pieces) takeLast() (piece int, ok bool) {
	for ends, from, to := p.load(); from < to; ends, from, to = p.load() {
		if p.ends.CompareAndSwap(ends, ends-1<<endBits) {
			return to - 1, true
		}
	}
	return 0, false
}
