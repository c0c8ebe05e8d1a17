// Package parallel splits a loop over the workers, without allocating once warm.
package parallel

import (
	"sync"
	"sync/atomic"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/ground/tuning"
)

// Job is a loop body with its arguments. It is a struct because a closure would
// be allocated. Its results must not depend on where the range is cut.
type Job interface {
	Run(from, to int)
}

// PiecesPerWorker lets the others make up for a worker that starts late.
const PiecesPerWorker = 4

// For runs job over items 0 to n-1. The caller works too, and takes the share of any
// helper that has not begun: in a busy process, that one may not run for a long time.
func For[J Job](job J, n int, work Work) {
	pieces := min(n, work.nanoseconds/tuning.WorkerCost)
	if pieces < 2 {
		job.Run(0, n)
		return
	}
	workers := min(dispatch.Workers(), pieces)
	if workers < 2 {
		job.Run(0, n)
		return
	}
	pool := poolFor[J]()
	l, ok := pool.Get().(*loop[J])
	if !ok {
		l = new(loop[J])
		l.task, l.startHelper = l.work, l.help
	}
	l.job, l.n, l.step = job, n, (n-1)/min(pieces, PiecesPerWorker*workers)+1
	l.next.Store(0)
	l.invite(workers - 1)
	l.work()
	l.close()
	l.job = *new(J) // so that the pool does not keep the caller's tensors alive
	pool.Put(l)
}

// loop serves one call after another.
type loop[J Job] struct {
	table
	job     J
	n, step int
	next    atomic.Int64
}

func (l *loop[J]) work() {
	for {
		from := l.next.Add(int64(l.step)) - int64(l.step)
		if from >= int64(l.n) {
			return
		}
		l.job.Run(int(from), int(from)+min(l.step, l.n-int(from)))
	}
}

// pools has a pool for each type of job, under a nil pointer to that type: Go
// has no generic variables.
var pools sync.Map

func poolFor[J Job]() *sync.Pool {
	pool, ok := pools.Load((*J)(nil))
	if !ok {
		pool, _ = pools.LoadOrStore((*J)(nil), new(sync.Pool))
	}
	return pool.(*sync.Pool)
}
