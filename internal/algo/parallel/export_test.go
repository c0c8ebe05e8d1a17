package parallel

import (
	"sync"
	"sync/atomic"
)

// WatchDefaultWorkers returns a flag that is set once a loop is shared among them.
func WatchDefaultWorkers() *atomic.Bool {
	used := new(atomic.Bool)
	spareCrews = sync.Pool{New: func() any {
		used.Store(true)
		return new(Crew)
	}}
	return used
}

// HasShared reports whether c has dealt out any loop.
func (c *Crew) HasShared() bool { return c.team != nil }
