// Package parallel splits a loop over the workers, without allocating once warm.
package parallel

import "sync"

// Job is a loop body with its arguments. It is a struct because a closure would
// be allocated. Its results must not depend on where the range is cut.
type Job interface {
	Run(from, to int)
}

// For runs job over items 0 to n-1. Each worker has a contiguous share, the caller the first, so that
// a series of loops finds its data in the same caches. One that is out of work takes from the ends of the
// others' shares: no call waits for a helper that has not begun, which in a busy process may take long.
func For[J Job](job J, n int, work Work) {
	crew := work.crew
	switch workers := min(n, work.Workers()); {
	case workers > 1:
		share(job, loop{items: n, workers: workers, piecesEach: min(work.piecesEach(workers), (n-1)/workers+1)}, crew)
	case crew == nil || crew.inLoop:
		job.Run(0, n)
	default:
		crew.inLoop = true
		job.Run(0, n)
		crew.inLoop = false
	}
}

// share runs job as the body of l.
func share[J Job](job J, l loop, crew *Crew) {
	pool := poolFor[J]()
	held := borrow[holder[J]](pool)
	held.job, l.job = job, held
	if crew != nil {
		crew.share(l)
	} else {
		spare := borrow[Crew](&spareCrews)
		spare.Begin(0, nil)
		l.workers = min(l.workers, spare.workers) // the default may just have changed
		spare.share(l)
		spare.End()
		spareCrews.Put(spare)
	}
	held.job = *new(J) // so that the pool does not keep the caller's tensors alive
	pool.Put(held)
}

// holder is a job's place on the heap, where helpers can reach it.
type holder[J Job] struct{ job J }

func (h *holder[J]) Run(from, to int) { h.job.Run(from, to) }

var (
	// spareCrews serve one loop of the default workers at a time. A caller
	// usually gets the one that it had last, whose helpers may still linger.
	spareCrews sync.Pool

	// pools has a pool of holders for each type of job, under a nil pointer to that type: Go has no generic variables.
	pools sync.Map
)

func poolFor[J Job]() *sync.Pool {
	pool, ok := pools.Load((*J)(nil))
	if !ok {
		pool, _ = pools.LoadOrStore((*J)(nil), new(sync.Pool))
	}
	return pool.(*sync.Pool)
}

func borrow[T any](pool *sync.Pool) *T {
	if spare, ok := pool.Get().(*T); ok {
		return spare
	}
	return new(T)
}
